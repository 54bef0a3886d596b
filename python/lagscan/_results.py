"""Results: the command's JSON as attributes, and its text as what they print."""

import json
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._flags import token
from ._native import Array, Model

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "Check",
    "Counts",
    "Each",
    "Fit",
    "Lags",
    "Order",
    "Prediction",
    "Result",
    "Scan",
    "Simulation",
    "Tree",
]

#: What Rust gives: a report's JSON and text; the model; and the table, with whether that is sparse.
Answer: TypeAlias = tuple[tuple[str, str], Model | None, tuple[Array, bool] | None]

# As for an .npy file of counts.
_MAX_CELLS = 1 << 32


class Fields(dict[str, Any]):
    """A JSON object, whose fields are both items and attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no field {name!r} among {', '.join(self)}") from None


_decode = json.JSONDecoder(object_hook=Fields).decode


class Result:
    """Has the fields of the command's JSON as attributes, and prints as the command's text."""

    _table: ClassVar[str]

    def __init__(self, answer: Answer) -> None:
        self._json, self._text = answer[0]

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON."""
        fields: dict[str, Any] = json.loads(self._json)
        return fields

    def to_pandas(self) -> "pd.DataFrame":
        """The main table. A list of probabilities becomes a column for each symbol."""
        import pandas as pd

        return pd.DataFrame(self._rows())

    def _rows(self) -> Any:
        return [self._row(fields) for fields in self._fields[self._table]]

    def _row(self, fields: Fields) -> dict[str, Any]:
        row: dict[str, Any] = {}
        for name, value in fields.items():
            if name in ("p", "low", "high", "shares"):
                columns = (f"{name}({symbol})" for symbol in self._fields.input.alphabet)
                row.update(zip(columns, value, strict=True))
            else:
                row[name] = tuple(value) if isinstance(value, list) else value
        return row

    @cached_property
    def _fields(self) -> Fields:
        fields: Fields = _decode(self._json)
        return fields

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._fields, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._json == other._json

    def __repr__(self) -> str:
        return self._text.rstrip()


class Analysis(Result):
    """A result that says how the input was read and where the work ran."""

    input: Fields
    backend: str


class Order(Analysis):
    """The Markov order: `verdict.order`, and by each criterion `order.bic`, `.kt` and `.nml`."""

    _table = "scores"
    verdict: Fields
    order: Fields
    exhaustive: Fields
    deepest_detectable: int
    recurrence: Fields
    findings: list[Fields]
    scores: list[Fields]


class Lags(Analysis):
    """The lags that matter. Its table has the steps, or for a method without any, the effects."""

    method: str
    max_lag: int
    lags: list[int]
    relations: list[Fields]
    steps: list[Fields]
    effects: list[Fields]
    given: Fields | None
    between: str
    findings: list[Fields]

    def _rows(self) -> Any:
        return self.steps or self.effects


class Scan(Analysis):
    """Where the data change. Its table has the windows, or without any, the segments."""

    segments: list[Fields]
    findings: list[Fields]
    longest_run: Fields
    windows: list[Fields]

    def _rows(self) -> Any:
        return [self._row(fields) for fields in self.windows or self.segments]


class Each(Result):
    """A result for each file or record: `each[i]` has its `name` and the usual fields."""

    each: list[Fields]
    columns: list[str]
    rows: list[list[Any]]

    def _rows(self) -> Any:
        return [self._row(Fields(zip(self.columns, row, strict=True))) for row in self.rows]


class Counts(Analysis):
    """The counts of blocks. `result["ACG"]` and `result[0, 1, 1]` give that of one block.

    A block's code is its value in base `len(input.alphabet)`, the oldest symbol the highest digit.
    """

    k: int
    total: int
    distinct: int

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer)
        self._cells = None
        if table := answer[2]:
            cells, is_sparse = from_native(table[0], np.uint64), table[1]
            self._cells = cells.reshape(-1, 2) if is_sparse else cells

    @property
    def counts(self) -> NDArray[np.uint64]:
        """The count of every code."""
        cells = self._held()
        if cells.ndim == 2:
            space = len(self.input.alphabet) ** self.k
            if space > _MAX_CELLS:
                raise MemoryError(f"{space} counts are too many; use nonzero() or to_pandas()")
            self._cells = np.zeros(space, np.uint64)
            self._cells[cells[:, 0]] = cells[:, 1]
        return self._held()

    def nonzero(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        """The codes of the blocks that occur, ascending, and their counts."""
        cells = self._held()
        if cells.ndim == 2:
            return cells[:, 0], cells[:, 1]
        codes = np.flatnonzero(cells)
        return codes.astype(np.uint64), cells[codes]

    def __getitem__(self, block: Any) -> int:
        alphabet = self.input.alphabet
        is_one = block in alphabet if isinstance(block, str) else not isinstance(block, Iterable)
        names = [token(symbol) for symbol in ([block] if is_one else block)]
        if len(names) != self.k or not set(names) <= set(alphabet):
            raise KeyError(f"{block!r} is not {self.k} of the symbols {', '.join(alphabet)}")
        code = sum(alphabet.index(name) * len(alphabet) ** i for i, name in enumerate(names[::-1]))
        cells = self._held()
        if cells.ndim == 1:
            return int(cells[code])
        found = cells[bisect_left(cells[:, 0], code) :]
        return int(found[0, 1]) if len(found) and found[0, 0] == code else 0

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.counts, dtype) if copy else np.asarray(self.counts, dtype)

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Counts) and super().__eq__(other)):
            return False
        if self._cells is None or other._cells is None:
            return self._cells is other._cells
        return np.array_equal(self.nonzero(), other.nonzero())

    def _held(self) -> NDArray[np.uint64]:
        if self._cells is None:
            raise ValueError("the table went to a file; leave out `output` to have it in memory")
        return self._cells

    def _rows(self) -> Any:
        codes, counts = self.nonzero()
        names = np.array(self.input.alphabet)
        base, separator = np.uint64(len(names)), "" if names.dtype == "U1" else " "
        blocks = names[codes % base]
        for _ in range(self.k - 1):
            codes = codes // base
            blocks = np.char.add(np.char.add(names, separator)[codes % base], blocks)
        return {"block": blocks, "count": counts}


class Estimate(Analysis):
    """A result that is a model, and so can be given to `simulate`, `check` and `predict`."""

    given: Fields | None
    pooled: bool
    findings: list[Fields]
    #: Only where a cycle or the position is part of the model.
    strata: list[Fields]

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer)
        assert answer[1], "the command makes a model"
        self._model = answer[1]

    def to_model(self) -> Model:
        """The model alone."""
        return self._model

    def transition_matrix(self) -> "pd.DataFrame":
        """A row for each context on the lags, oldest symbol first, and a column for each symbol."""
        return self._model.transition_matrix()


class Fit(Estimate):
    """Transition probabilities on an order or a set of lags."""

    _table = "transitions"
    model: str
    lags: list[int]
    log_likelihood: float
    bic: float
    oscillations: list[float]
    stationary: list[float]
    entropy_rate: float
    entropy_rate_interval: list[float]
    min_entropy: float
    most_predictable: list[str]
    transitions: list[Fields]
    #: Only where a share was held out.
    holdout: Fields


class Tree(Estimate):
    """The best context tree."""

    _table = "contexts"
    depth: int
    exhaustive: bool
    contexts: list[Fields]
    ctw_code_length: float


class Check(Analysis):
    """Whether data are typical of a model."""

    _table = "blocks"
    typical: bool
    fitted: bool
    p_value: float
    blocks: list[Fields]


class Prediction(Analysis):
    """The next symbol's probabilities, and how well the model predicts the data."""

    alphabet: list[str]
    next: list[float]
    bits_per_symbol: float | None
    accuracy: float
    #: A row for each position and a column for each symbol, if they were asked for.
    probabilities: NDArray[np.float64] | None = None

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer)
        if npy := answer[2]:
            rows, columns = self.input.symbols + self.input.missing, len(self.alphabet)
            after_header = from_native(npy[0], np.uint8)[-8 * rows * columns :]
            self.probabilities = after_header.view(np.float64).reshape(rows, columns)

    def _rows(self) -> Any:
        return {"symbol": self.alphabet, "p": self.next}


class Simulation(Result):
    """What `simulate` wrote to a file."""

    symbols: int
    records: int
    seed: int
    format: str

    def _rows(self) -> Any:
        return [self._fields]


def from_native(array: Any, dtype: type[np.generic]) -> NDArray[Any]:
    """The memory of a native array as NumPy's, without a copy."""
    return np.frombuffer(array, dtype)
