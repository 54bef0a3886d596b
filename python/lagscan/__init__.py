"""How much memory a sequence has, and where it lies.

>>> import lagscan
>>> bits = lagscan.simulate(mtd={1: 0.16, 15: 0.16}, n=8192, seed=1)
>>> lagscan.lags(bits).lags
[1, 15]
"""

from ._native import VERSION as _VERSION
from ._native import Model as Model

__version__ = _VERSION

# The command starts through this file, and importing NumPy would take longer than most of its jobs.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._analyses import *  # noqa: F403
    from ._results import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            from . import _analyses, _results

            for module in (_analyses, _results):
                globals().update({each: getattr(module, each) for each in module.__all__})
            globals()["__all__"] = ["Model", *_analyses.__all__, *_results.__all__]
        if name not in globals():
            raise AttributeError(f"module 'lagscan' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
