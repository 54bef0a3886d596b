"""How much memory a sequence has, and where it lies.

>>> import lagscan
>>> bits = lagscan.simulate(mtd={1: 0.16, 15: 0.16}, n=8192, seed=1)
>>> lagscan.lags(bits).lags
[1, 15]
"""

from ._native import VERSION, Model

__version__ = VERSION
__all__ = [
    "Check",
    "Counts",
    "Fit",
    "Lags",
    "Model",
    "Order",
    "Prediction",
    "Result",
    "Simulation",
    "Tree",
    "check",
    "count",
    "fit",
    "lags",
    "order",
    "predict",
    "simulate",
    "tree",
]

# The command starts through this file, and importing NumPy would take longer than most of its jobs.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._analyses import check, count, fit, lags, order, predict, simulate, tree
    from ._results import Check, Counts, Fit, Lags, Order, Prediction, Result, Simulation, Tree
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lagscan' has no attribute {name!r}")
        from . import _analyses, _results

        globals()[name] = getattr(_results if name[0].isupper() else _analyses, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
