"""Results: the command's JSON as attributes, and its text as what they print."""

import json
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._flags import token
from ._native import Array, Model, Views
from .fields import (
    CheckFields,
    CountsFields,
    EachFields,
    EstimateFields,
    Fields,
    FitFields,
    LagsFields,
    OrderFields,
    PredictionFields,
    ScanFields,
    SimulationFields,
    T,
    TreeFields,
)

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

#: What Rust gives: a report's JSON, text and views; the model; and the table, with whether that is sparse.
Answer: TypeAlias = tuple[tuple[str, str, Views], Model | None, tuple[Array, bool] | None]

# As for an .npy file of counts.
_MAX_CELLS = 1 << 32
_SHOWN_BLOCKS = 16


class _MadeViews:
    """The views of a result that has been pickled."""

    def __init__(self, views: "Views | _MadeViews") -> None:
        self._svg, self._table = views.svg(), views.table()

    def svg(self) -> str | None:
        return self._svg

    def table(self) -> str | None:
        return self._table


_decode = json.JSONDecoder(object_hook=Fields).decode


class Result:
    """Has the fields of the command's JSON as attributes, and prints as the command's text."""

    _views: Views | _MadeViews

    def __init__(self, answer: Answer) -> None:
        self._json, self._text, self._views = answer[0]

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON."""
        fields: dict[str, Any] = json.loads(self._json)
        return fields

    def to_pandas(self) -> "pd.DataFrame":
        """The table that it prints, with all its rows and symbols, and nothing rounded."""
        import pandas as pd

        columns, rows = self._table()
        return pd.DataFrame(rows, columns=columns)

    def _table(self) -> tuple[list[str], Any]:
        table = self._views.table()
        columns, *rows = json.loads(table) if table else (self._fields, self._fields.values())
        return list(columns), [[*row, *[None] * (len(columns) - len(row))] for row in rows]

    @cached_property
    def _fields(self) -> Fields:
        fields: Fields = _decode(self._json)
        return fields

    # A type checker that saw this would accept any name.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            return getattr(self._fields, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._json == other._json

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_views": _MadeViews(self._views)}

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        from . import _notebook

        return _notebook.report(self._text, self._views.svg())


class Plotted(Result):
    """A result that has a picture."""

    def to_svg(self) -> str:
        """What `plot` would have written."""
        svg = self._views.svg()
        assert svg, "the command makes a plot"
        return svg


class Order(Plotted, OrderFields):
    """The Markov order: `verdict.order`, and by each criterion `order.bic`, `.kt` and `.nml`."""


class Lags(Plotted, LagsFields):
    """The lags that matter."""


class Scan(Plotted, ScanFields):
    """Where the data change. Its table has the windows, or without any, the segments."""


class Each(Result, EachFields[T]):
    """A result for each file or record: `each[i]` has its `name` and the usual fields."""

    def _table(self) -> tuple[list[str], Any]:
        rows = [[tuple(x) if isinstance(x, list) else x for x in row] for row in self.rows]
        return self.columns, rows


class Counts(Result, CountsFields):
    """The counts of blocks. `result["ACG"]` and `result[0, 1, 1]` give that of one block.

    A block's code is its value in base `len(input.alphabet)`, the oldest symbol the highest digit.
    """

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

    def _repr_html_(self) -> str:
        from . import _notebook

        if self._cells is None:
            return super()._repr_html_()
        header, columns = self._table(_SHOWN_BLOCKS)
        rows = [header, *zip(*columns.values(), strict=True)]
        return super()._repr_html_() + _notebook.table(rows, self.distinct - _SHOWN_BLOCKS)

    def _table(self, most: int | None = None) -> tuple[list[str], Any]:
        codes, counts = (column[:most] for column in self.nonzero())
        names = np.array(self.input.alphabet)
        base, separator = np.uint64(len(names)), "" if names.dtype == "U1" else " "
        blocks = names[codes % base]
        for _ in range(self.k - 1):
            codes = codes // base
            blocks = np.char.add(np.char.add(names, separator)[codes % base], blocks)
        return ["block", "count"], {"block": blocks, "count": counts}


class Estimate(Plotted, EstimateFields):
    """A result that is a model, and so can be given to `simulate`, `check` and `predict`."""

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


class Fit(Estimate, FitFields):
    """Transition probabilities on an order or a set of lags."""


class Tree(Estimate, TreeFields):
    """The best context tree."""


class Check(Result, CheckFields):
    """Whether data are typical of a model."""


class Prediction(Result, PredictionFields):
    """The next symbol's probabilities, and how well the model predicts the data."""

    #: A row for each position and a column for each symbol, if they were asked for.
    probabilities: NDArray[np.float64] | None = None

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer)
        if npy := answer[2]:
            rows, columns = self.input.symbols + self.input.missing, len(self.alphabet)
            after_header = from_native(npy[0], np.uint8)[-8 * rows * columns :]
            self.probabilities = after_header.view(np.float64).reshape(rows, columns)


class Simulation(Result, SimulationFields):
    """What `simulate` wrote to a file."""


def from_native(array: Any, dtype: type[np.generic]) -> NDArray[Any]:
    """The memory of a native array as NumPy's, without a copy."""
    return np.frombuffer(array, dtype)
