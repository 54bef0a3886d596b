"""The columns of pandas, polars and Arrow, as numbers and what they mean.

None of the three is imported here: whoever holds such an object has imported its library.
"""

import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._flags import token
from ._native import Data

_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}\b")
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


class Column(NamedTuple):
    """A column as Rust reads it. Where `mask` is true, the value is missing."""

    values: NDArray[Any]
    word: str
    mask: NDArray[np.bool_] | None
    content: Literal["numbers", "tokens", "levels", "times", "zoned"]
    #: What the values are indices of, if they are tokens or levels.
    names: list[str]
    #: The seconds in one unit, if they are times.
    unit: float


def as_frame(data: Any) -> Data | None:
    """The native form of a table or a column of one of the three libraries."""
    pandas, polars, arrow = map(sys.modules.get, ("pandas", "polars", "pyarrow"))
    if pandas and isinstance(data, pandas.Index | pandas.api.extensions.ExtensionArray):
        data = pandas.Series(data, copy=False)
    if pandas and isinstance(data, pandas.Series | pandas.DataFrame):
        index = _dated_index(data.index)
        if isinstance(data, pandas.DataFrame):
            named = [(name, series.array) for name, series in data.items()]
        elif index or not (isinstance(data.dtype, np.dtype) and data.dtype.kind not in "OM"):
            named = [("values" if data.name is None else data.name, data.array)]
        else:
            return None
        taken = {str(name) for name, _ in named}
        return _frame(named + [level for level in index if level[0] not in taken], _from_pandas)
    if polars and isinstance(data, polars.Series | polars.DataFrame):
        columns = [data] if isinstance(data, polars.Series) else data.get_columns()
        return _frame([(column.name, column) for column in columns], _from_polars)
    if arrow and isinstance(data, arrow.Table | arrow.RecordBatch):
        return _frame(list(zip(data.schema.names, data.columns, strict=True)), _from_arrow)
    if arrow and isinstance(data, arrow.Array | arrow.ChunkedArray):
        return _frame([("values", data)], _from_arrow)
    return None


def _dated_index(index: Any) -> list[tuple[str, Any]]:
    """The name and the labels of each level of a pandas index, if one of them has dates."""
    first = next(iter(index[:1]), None) if index.dtype.kind not in "biuf" else None
    labels = first if isinstance(first, tuple) else [first]
    if not any(hasattr(label, "year") or _DATE.match(str(label)) for label in labels):
        return []
    return [
        (str(name or (f"level_{at}" if at else "index")), index.get_level_values(at).array)
        for at, name in enumerate(index.names)
    ]


def as_records(data: Any) -> list[Any]:
    """The lists in a column that has one in each row, as `groupby(...).agg(list)` makes it."""
    arrow = sys.modules.get("pyarrow")
    if arrow and isinstance(data, arrow.Array | arrow.ChunkedArray):
        has_lists = any(map(_is_list, data[:1].to_pylist()))
        return data.drop_null().to_pylist() if has_lists else []
    if len(getattr(data, "shape", ())) != 1 or not hasattr(data, "dtype"):
        return []
    has_lists = getattr(data.dtype, "kind", "O") == "O" and any(map(_is_list, data[:1]))
    return [row for row in data if _is_list(row)] if has_lists else []


def _is_list(value: object) -> bool:
    return isinstance(value, list) or getattr(value, "shape", ()) != ()


def _frame(named: list[tuple[Any, Any]], convert: Callable[[Any], Column]) -> Data:
    def column(index: int, rows: int | None) -> Column:
        return convert(named[index][1][:rows])

    rows = len(named[0][1]) if named else 0
    return Data.frame([str(name) for name, _ in named], rows, column)


def _column(
    values: Any,
    mask: Any = None,
    content: Any = "numbers",
    names: Iterable[Any] = (),
    unit: str = "s",
) -> Column:
    dtype = np.dtype(np.uint8) if values.dtype.kind == "b" else values.dtype.newbyteorder("=")
    if dtype.kind == "f" and dtype.itemsize != 4:
        dtype = np.dtype(np.float64)
    values = np.require(
        values.view(dtype) if values.dtype.kind == "b" else values, dtype, ["C", "A"]
    )
    word = f"{dtype.kind}{8 * dtype.itemsize}{'be' if sys.byteorder == 'big' else ''}"
    mask = np.ascontiguousarray(mask) if mask is not None and mask.any() else None
    return Column(values, word, mask, content, [token(name) for name in names], _SECONDS[unit])


def _spelt(values: Iterable[Any]) -> Column:
    """Values of any other type, as they print. A list becomes a path."""

    def spell(value: Any) -> str:
        return " > ".join(map(token, value)) if _is_list(value) else token(value)

    codes: dict[str, int] = {}
    indices = [-1 if one is None else codes.setdefault(spell(one), len(codes)) for one in values]
    return _column(np.array(indices, np.int64), None, "tokens", codes)


def _from_pandas(array: Any) -> Column:
    pandas = sys.modules["pandas"]
    if isinstance(array, pandas.Categorical):
        return _column(array.codes, None, "levels", array.categories.tolist())
    if isinstance(array.dtype, pandas.ArrowDtype):
        return _from_arrow(sys.modules["pyarrow"].array(array))
    if isinstance(array.dtype, pandas.PeriodDtype):
        array = array.to_timestamp()
    if array.dtype.kind == "M":
        times = pandas.DatetimeIndex(array)
        content = "times" if times.tz is None else "zoned"
        return _column(times.asi8, times.isna(), content, unit=times.unit)
    if array.dtype.kind in "biuf":
        # A nullable array has no public view of its numbers, and a copy would take longer than the
        # counting.
        numbers = getattr(array, "_data", None)
        if isinstance(numbers, np.ndarray):
            return _column(numbers, array._mask)
        if (numbers := np.asarray(array)).dtype.kind in "biuf":
            return _column(numbers)
    try:
        codes, names = array.factorize()
    except TypeError:
        return _spelt(array)
    return _column(codes, None, "tokens", names.tolist())


def _from_polars(series: Any) -> Column:
    polars, dtype = sys.modules["polars"], series.dtype
    mask = series.is_null().to_numpy() if series.has_nulls() else None

    def numbers(series: Any) -> Any:
        physical = series.to_physical()
        return (physical if mask is None else physical.fill_null(0)).to_numpy()

    if dtype == polars.Enum:
        return _column(numbers(series), mask, "levels", dtype.categories.to_list())
    if dtype == polars.Categorical:
        # Its categories are shared with other columns, so only those that occur count.
        return _column(numbers(series), mask, "tokens", dtype.categories.to_series().to_list())
    if dtype == polars.String:
        names = series.drop_nulls().unique()
        return _column(numbers(series.cast(polars.Enum(names))), mask, "tokens", names.to_list())
    if dtype == polars.Date:
        return _from_polars(series.cast(polars.Datetime("ms")))
    if dtype == polars.Datetime:
        content = "times" if dtype.time_zone is None else "zoned"
        return _column(numbers(series), mask, content, unit=dtype.time_unit)
    if dtype == polars.Boolean:
        return _column(numbers(series.cast(polars.UInt8)), mask)
    if dtype.is_float() or dtype.is_integer() and not str(dtype).endswith("128"):
        return _column(numbers(series), mask)
    return _spelt(series.to_list())


def _from_arrow(array: Any) -> Column:
    arrow = sys.modules["pyarrow"]
    kind, types = array.type, arrow.types
    if isinstance(array, arrow.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    mask = None
    if array.null_count:
        nulls = np.frombuffer(array.is_null().buffers()[1], np.uint8)
        mask = np.unpackbits(nulls, count=len(array), bitorder="little").view(bool)

    def numbers(array: Any) -> Any:
        # Without its bits of validity, NumPy can view the array.
        buffers = [None, array.buffers()[1]]
        whole = arrow.Array.from_buffers(array.type, len(array), buffers, offset=array.offset)
        return whole.to_numpy(zero_copy_only=False)

    if types.is_dictionary(kind):
        names = ["" if name is None else name for name in array.dictionary.to_pylist()]
        return _column(numbers(array.indices), mask, "levels", names)
    if types.is_string(kind) or types.is_large_string(kind):
        return _from_arrow(array.dictionary_encode())._replace(content="tokens")
    if types.is_date(kind):
        return _from_arrow(array.cast(arrow.timestamp("ms")))
    if types.is_timestamp(kind):
        content = "times" if kind.tz is None else "zoned"
        return _column(numbers(array.view(arrow.int64())), mask, content, unit=kind.unit)
    if types.is_boolean(kind) or types.is_integer(kind) or types.is_floating(kind):
        return _column(numbers(array), mask)
    return _spelt(array.to_pylist())
