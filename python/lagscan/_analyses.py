"""One function for each command. Flags are keyword arguments: `--max-order 8` is `max_order=8`."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._data import Input, convert, spare
from ._flags import LagsOptions, Options, Path, RunOptions, call, items
from ._native import Model
from ._results import (
    Check,
    Counts,
    Estimate,
    Fit,
    Lags,
    Order,
    Prediction,
    Simulation,
    Tree,
    from_native,
)

ModelLike: TypeAlias = Model | Estimate | Path
Effects: TypeAlias = Mapping[int, float] | Iterable[tuple[int, float]] | str


def order(
    data: Input,
    max_order: int | None = None,
    *,
    packed: bool = False,
    plot: Path | None = None,
    **options: Unpack[Options],
) -> Order:
    """Estimates the Markov order by BIC, KT and NML.

    `data` is a path or a list of paths, a NumPy array (`packed=True` for packed bits), a string, a
    list, a Series or a DataFrame. Without `max_order`, every order that could win by BIC is examined.
    """
    spare([data], [plot])
    flags = call(options, max_order=max_order, plot=plot)
    return Order(_native.order(convert(data, packed), flags))


def count(
    data: Input,
    k: int,
    *,
    cyclic: bool = False,
    packed: bool = False,
    output: Path | None = None,
    **options: Unpack[Options],
) -> Counts:
    """Counts overlapping blocks of `k` symbols. `data` is as for `order`.

    With `output`, the table goes to that .npy or .tsv file instead, and need not fit in memory.
    """
    spare([data], [output])
    flags = call(options, k=k, cyclic=cyclic, output=output)
    return Counts(*_native.count(convert(data, packed), flags))


def lags(
    data: Input,
    max_lag: int | None = None,
    *,
    packed: bool = False,
    plot: Path | None = None,
    **options: Unpack[LagsOptions],
) -> Lags:
    """Finds the lags that the present symbol depends on. `data` is as for `order`.

    `max_lag` defaults to 1024 or an eighth of the longest record, whichever is less. `method` is
    "test" (with `level` and `steps`), "fsc", "fs", "cut" (with `lags`), "pcp" or "bic".
    """
    spare([data], [plot])
    return Lags(_native.lags(convert(data, packed), call(options, max_lag=max_lag, plot=plot)))


def fit(
    data: Input,
    order: int | None = None,
    *,
    lags: Iterable[int] | None = None,
    model: Literal["full", "mtd", "minimal"] = "full",
    max_lag: int | None = None,
    skip: int | None = None,
    confidence: float | None = None,
    packed: bool = False,
    output: Path | None = None,
    plot: Path | None = None,
    **options: Unpack[Options],
) -> Fit:
    """Estimates transition probabilities on an `order` or on `lags`. `data` is as for `order`.

    With neither, both are estimated and the better by BIC is fitted. `output` saves the model.
    """
    spare([data], [output, plot])
    own = {"order": order, "lags": lags, "model": model, "max_lag": max_lag, "skip": skip}
    flags = call(options, **own, confidence=confidence, output=output, plot=plot)
    return Fit(*_native.fit(convert(data, packed), flags))


def tree(
    data: Input,
    max_depth: int | None = None,
    *,
    criterion: Literal["bic", "kt"] = "bic",
    packed: bool = False,
    output: Path | None = None,
    plot: Path | None = None,
    **options: Unpack[Options],
) -> Tree:
    """Finds the best context tree. `data` is as for `order`, and `output` saves the model."""
    spare([data], [output, plot])
    flags = call(options, max_depth=max_depth, criterion=criterion, output=output, plot=plot)
    return Tree(*_native.tree(convert(data, packed), flags))


def check(
    data: Input,
    model: ModelLike,
    max_order: int | None = None,
    *,
    level: float | None = None,
    packed: bool = False,
    **options: Unpack[Options],
) -> Check:
    """Checks whether `data` is typical of a model, a model file, or a result of `fit` or `tree`."""
    flags = call(options, max_order=max_order, level=level)
    return Check(_native.check(convert(data, packed), _model(model), flags))


def predict(
    data: Input,
    model: ModelLike,
    *,
    probabilities: bool = False,
    packed: bool = False,
    output: Path | None = None,
    **options: Unpack[Options],
) -> Prediction:
    """Predicts the next symbol, and measures how well `model` predicts `data`.

    The probabilities at every position go to the file `output`, or with `probabilities=True` to the
    result's attribute of that name.
    """
    if probabilities and output is not None:
        raise TypeError("give probabilities=True or output, not both")
    spare([data, model], [output])
    flags = call(options, output=output)
    rendered, npy = _native.predict(convert(data, packed), _model(model), probabilities, flags)
    result = Prediction(rendered)
    if probabilities:
        rows, columns = result.input.symbols + result.input.missing, len(result.alphabet)
        after_header = from_native(npy, np.uint8)[-8 * rows * columns :]
        result.probabilities = after_header.view(np.float64).reshape(rows, columns)
    return result


@overload
def simulate(
    model: ModelLike | None = None,
    *,
    n: int,
    mtd: Effects | None = None,
    iid: Iterable[float] | None = None,
    seed: int | None = None,
    packed: bool = False,
    **options: Unpack[RunOptions],
) -> NDArray[Any]: ...
@overload
def simulate(
    model: ModelLike | None = None,
    *,
    n: int,
    mtd: Effects | None = None,
    iid: Iterable[float] | None = None,
    seed: int | None = None,
    output: Path,
    format: Literal["bits", "bytes", "text", "table", "fasta", "npy"] | None = None,
    **options: Unpack[RunOptions],
) -> Simulation: ...
def simulate(
    model: ModelLike | None = None,
    *,
    mtd: Effects | None = None,
    iid: Iterable[float] | None = None,
    packed: bool = False,
    output: Path | None = None,
    **options: Any,
) -> NDArray[Any] | Simulation:
    """Draws `n` symbols of a `model`, of an `mtd` such as `{1: 0.16, 15: 0.16}`, or `iid`.

    The array holds numbers if the symbols are whole numbers, and otherwise their names; with
    `packed=True` it holds packed bits. With `output`, the path goes to that file, in `format`.
    """
    if [model is None, mtd is None, iid is None].count(False) != 1 or "n" not in options:
        raise TypeError("give n, and one of model, mtd and iid")
    spare([model], [output])
    if mtd is not None:
        pairs = mtd.items() if isinstance(mtd, Mapping) else items(mtd)
        pairs = [pair.split(":") if isinstance(pair, str) else pair for pair in pairs]
        model = Model.mtd([(_lag(lag), float(effect)) for lag, effect in pairs])
    source = Model.iid([float(p) for p in items(iid)]) if model is None else _model(model)
    if output is not None:
        flags = call(options, format="bits") if packed else call(options)
        return Simulation(_native.write_path(source, output, flags))
    path = from_native(_native.simulate(source, packed, call(options)), np.uint8)
    names = source.alphabet
    # Symbols that all fit in a byte come as their values, and others as their ranks.
    if packed or all(name.isdecimal() and int(name) < 256 for name in names):
        return path
    is_whole = all(name.removeprefix("-").isdecimal() for name in names)
    named: NDArray[Any] = np.array([int(name) for name in names] if is_whole else names)[path]
    return named


def _lag(value: Any) -> int:
    lag = float(value)
    if not (lag.is_integer() and 1 <= lag < 2**63):
        raise ValueError(f"a lag is a whole number from 1 up, not {value}")
    return int(lag)


def _model(model: ModelLike) -> Model:
    if isinstance(model, Estimate):
        return model.to_model()
    return model if isinstance(model, Model) else Model.load(model)
