"""One function for each command. Flags are keyword arguments: `--max-order 8` is `max_order=8`."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from ._data import Input
from ._flags import LagsOptions, Options, Path, RunOptions, SourceOptions, items
from ._native import Model
from ._results import (
    Check,
    Counts,
    Each,
    Fit,
    Lags,
    Order,
    Prediction,
    Scan,
    Simulation,
    Tree,
    from_native,
)
from ._run import NO_DATA, ModelLike, as_model, run
from .fields import NamedCheck, NamedFit, NamedLags, NamedOrder

__all__ = ["check", "count", "fit", "lags", "order", "predict", "scan", "simulate", "tree"]

Effects: TypeAlias = Mapping[int, float] | Iterable[tuple[int, float]] | str


@overload
def order(
    data: Input,
    max_order: int | None = None,
    *,
    given: str = "auto",
    level: float | None = None,
    each: Literal[False] = False,
    packed: bool = False,
    plot: Path | None = None,
    **options: Unpack[Options],
) -> Order: ...
@overload
def order(
    data: Input, max_order: int | None = None, *, each: Literal[True], **options: Any
) -> Each[NamedOrder]: ...
def order(
    data: Input,
    max_order: int | None = None,
    *,
    given: str = "auto",
    level: float | None = None,
    each: bool = False,
    packed: bool = False,
    plot: Path | None = None,
    output: Path | None = None,
    **options: Any,
) -> Order | Each[NamedOrder]:
    """Estimates the Markov order by BIC, KT and NML.

    `data` is a path or a list of paths, a NumPy array (`packed=True` for packed bits), a string, a
    list, a Series or a DataFrame. Without `max_order`, every order that could win is examined.
    `given` is "auto", "none", "cycle:P", "segment", "record", "position" or "column:NAME". `each`
    gives a result for each file, or for each record, and `output` saves their table.
    """
    own = {"max_order": max_order, "given": given, "level": level, "output": output, "plot": plot}
    return (Each if each else Order)(run("order", data, packed, options, each=each, **own))


def scan(
    data: Input,
    window: int | None = None,
    *,
    level: float | None = None,
    packed: bool = False,
    plot: Path | None = None,
    **options: Unpack[Options],
) -> Scan:
    """Finds where the frequencies or the transitions change. `data` is as for `order`.

    `window` adds a row for each stretch of so many symbols.
    """
    return Scan(run("scan", data, packed, options, window=window, level=level, plot=plot))


def count(
    data: Input,
    k: int,
    *,
    cyclic: bool = False,
    canonical: bool = False,
    packed: bool = False,
    output: Path | None = None,
    **options: Unpack[Options],
) -> Counts:
    """Counts overlapping blocks of `k` symbols. `data` is as for `order`.

    With `output`, the table goes to that .npy or .tsv file instead, and need not fit in memory.
    With `canonical`, a block of DNA and its reverse complement count under the first of the two.
    """
    return Counts(
        run("count", data, packed, options, k=k, cyclic=cyclic, canonical=canonical, output=output)
    )


@overload
def lags(
    data: Input,
    max_lag: int | None = None,
    *,
    each: Literal[False] = False,
    packed: bool = False,
    plot: Path | None = None,
    **options: Unpack[LagsOptions],
) -> Lags: ...
@overload
def lags(
    data: Input, max_lag: int | None = None, *, each: Literal[True], **options: Any
) -> Each[NamedLags]: ...
def lags(
    data: Input,
    max_lag: int | None = None,
    *,
    each: bool = False,
    packed: bool = False,
    plot: Path | None = None,
    output: Path | None = None,
    **options: Any,
) -> Lags | Each[NamedLags]:
    """Finds the lags that the present symbol depends on. `data` is as for `order`.

    `max_lag` defaults to 1024, or to what the data can show if that is less. `method` is "test"
    (with `given`, `level` and `steps`), "fsc", "fs", "cut" (with `lags`), "pcp" or "bic".
    """
    own = {"max_lag": max_lag, "output": output, "plot": plot}
    return (Each if each else Lags)(run("lags", data, packed, options, each=each, **own))


@overload
def fit(
    data: Input,
    order: int | None = None,
    *,
    lags: Iterable[int] | None = None,
    model: Literal["auto", "full", "mtd", "minimal", "ctw"] = "auto",
    max_lag: int | None = None,
    skip: int | None = None,
    confidence: float | None = None,
    holdout: float | None = None,
    given: str = "auto",
    each: Literal[False] = False,
    packed: bool = False,
    output: Path | None = None,
    plot: Path | None = None,
    **options: Unpack[SourceOptions],
) -> Fit: ...
@overload
def fit(
    data: Input, order: int | None = None, *, each: Literal[True], **options: Any
) -> Each[NamedFit]: ...
def fit(
    data: Input,
    order: int | None = None,
    *,
    lags: Iterable[int] | None = None,
    model: Literal["auto", "full", "mtd", "minimal", "ctw"] = "auto",
    max_lag: int | None = None,
    skip: int | None = None,
    confidence: float | None = None,
    holdout: float | None = None,
    given: str = "auto",
    each: bool = False,
    packed: bool = False,
    output: Path | None = None,
    plot: Path | None = None,
    **options: Any,
) -> Fit | Each[NamedFit]:
    """Estimates transition probabilities on an `order` or on `lags`. `data` is as for `order`.

    With neither, both are estimated and the better is fitted. `holdout` keeps that share of the
    data out of the fit, to measure the loss on. `output` saves the model.
    """
    own: dict[str, object] = {"order": order, "lags": lags, "model": model}
    own |= {"max_lag": max_lag, "skip": skip}
    own |= {"confidence": confidence, "holdout": holdout, "given": given}
    more = {"each": each, "output": output, "plot": plot}
    return (Each if each else Fit)(run("fit", data, packed, options, **own, **more))


def tree(
    data: Input,
    max_depth: int | None = None,
    *,
    criterion: Literal["auto", "bic", "kt"] = "auto",
    given: str = "auto",
    packed: bool = False,
    output: Path | None = None,
    plot: Path | None = None,
    **options: Unpack[Options],
) -> Tree:
    """Finds the best context tree. `data` is as for `order`, and `output` saves the model."""
    own = {"max_depth": max_depth, "criterion": criterion, "output": output, "plot": plot}
    return Tree(run("tree", data, packed, options, given=given, **own))


@overload
def check(
    data: Input,
    model: ModelLike | None = None,
    max_order: int | None = None,
    *,
    iid: Iterable[float] | None = None,
    level: float | None = None,
    strict: bool = False,
    each: Literal[False] = False,
    packed: bool = False,
    **options: Unpack[SourceOptions],
) -> Check: ...
@overload
def check(
    data: Input,
    model: ModelLike | None = None,
    max_order: int | None = None,
    *,
    each: Literal[True],
    **options: Any,
) -> Each[NamedCheck]: ...
def check(
    data: Input,
    model: ModelLike | None = None,
    max_order: int | None = None,
    *,
    iid: Iterable[float] | None = None,
    level: float | None = None,
    strict: bool = False,
    each: bool = False,
    packed: bool = False,
    output: Path | None = None,
    **options: Any,
) -> Check | Each[NamedCheck]:
    """Checks whether `data` is typical of a model, a model file, or a result of `fit` or `tree`.

    `iid` gives independent symbols instead. With `strict`, data that are not raise `ValueError`.
    """
    own = {"max_order": max_order, "iid": iid, "level": level, "strict": strict, "output": output}
    return (Each if each else Check)(run("check", data, packed, options, model, each=each, **own))


def predict(
    data: Input,
    model: ModelLike,
    *,
    probabilities: bool = False,
    packed: bool = False,
    output: Path | None = None,
    **options: Unpack[SourceOptions],
) -> Prediction:
    """Predicts the next symbol, and measures how well `model` predicts `data`.

    The probabilities at every position go to the file `output`, or with `probabilities=True` to the
    result's attribute of that name.
    """
    own = {"probabilities": probabilities, "output": output}
    return Prediction(run("predict", data, packed, options, model, **own))


@overload
def simulate(
    model: ModelLike | None = None,
    *,
    n: int,
    records: int | None = None,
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
    records: int | None = None,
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
    `packed=True` it holds packed bits, and with `records` it has a row for each. With `output`,
    the path goes to that file, in `format`.
    """
    if [model is None, mtd is None, iid is None].count(False) != 1 or "n" not in options:
        raise TypeError("give n, and one of model, mtd and iid")
    if mtd is not None:
        pairs = mtd.items() if isinstance(mtd, Mapping) else items(mtd)
        pairs = [pair.split(":") if isinstance(pair, str) else pair for pair in pairs]
        model = Model.mtd([(_lag(lag), float(effect)) for lag, effect in pairs])
    model = Model.iid([float(p) for p in items(iid)]) if model is None else model
    if output is not None:
        return Simulation(
            run("simulate", NO_DATA, False, options, model, packed=packed, output=output)
        )
    model = as_model(model)
    table = run("simulate", NO_DATA, False, options, model, packed=packed)[2]
    assert table, "a path that goes to no file comes back"
    ranks = from_native(table[0], np.uint8)
    if options.get("records") is not None:
        ranks = ranks.reshape(int(options["records"]), -1)
    return ranks if packed else _named(ranks, model.alphabet)


def _named(ranks: NDArray[np.uint8], names: list[str]) -> NDArray[Any]:
    if names == [str(rank) for rank in range(len(names))]:
        return ranks
    if not all(name.removeprefix("-").isdecimal() for name in names):
        return np.array(names)[ranks]
    values = [int(name) for name in names]
    return np.array(values, np.uint8 if 0 <= min(values) <= max(values) < 256 else None)[ranks]


def _lag(value: Any) -> int:
    lag = float(value)
    if not (lag.is_integer() and 1 <= lag < 2**63):
        raise ValueError(f"a lag is a whole number from 1 up, not {value}")
    return int(lag)
