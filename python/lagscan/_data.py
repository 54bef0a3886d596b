"""From what users hold to what Rust reads, with no copy where the layout allows."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._flags import Path, token
from ._frames import as_frame, as_records
from ._native import Data

Input: TypeAlias = Path | bytes | bytearray | memoryview | ArrayLike | Iterable[Any]

# One line that ends in an extension, or has a slash and no blank.
_FILE_NAME = re.compile(r".*\.[A-Za-z]\w{0,5}|\S*[/\\]\S*")
_LONGEST_NAME = 4096


def convert(data: Any, packed: bool) -> Data:
    """The native form of the `data` of an analysis."""
    if packed:
        return Data.bits(_packed(data))
    if records := as_records(data):
        return _listed(records)
    if isinstance(data, np.ndarray):
        return _array(data)
    if paths := as_paths(data):
        return Data.files(paths)
    if isinstance(data, str):
        return Data.content(data.encode())
    if isinstance(data, bytes | bytearray):
        return Data.content(data)
    if frame := as_frame(data):
        return frame
    if hasattr(data, "__array__") or isinstance(data, memoryview):
        return _array(np.asarray(data))
    if isinstance(data, Iterable) and not isinstance(data, dict | set | frozenset):
        return _listed(list(data))
    raise TypeError(
        f"data must be a path, an array, a string, a list, a Series or a data frame, not {type(data).__name__}"
    )


def as_paths(data: object) -> list[Path]:
    """The files that `data` names, or none if it is itself the symbols.

    Strings are names if one of them exists or if all look like names, and none comes twice.
    """
    names: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
    if names and isinstance(names[0], os.PathLike):
        return list(names)
    if not all(isinstance(name, str) and len(name) < _LONGEST_NAME for name in names):
        return []
    exists = os.path.exists if isinstance(data, str) else os.path.isfile
    if len(set(names)) == len(names) and (
        any(map(exists, names)) or all(map(_FILE_NAME.fullmatch, names))
    ):
        return list(names)
    return []


def _packed(data: Any) -> NDArray[Any]:
    if isinstance(data, bytes | bytearray):
        return np.frombuffer(data, np.uint8)
    if as_paths(data):
        raise TypeError("packed=True is for arrays; read a file of packed bits with format='bits'")
    array = np.asarray(data)
    if array.dtype != np.uint8:
        raise TypeError(
            f"packed bits must be uint8, as from numpy.packbits, not {array.dtype}; "
            "to read the bytes of wider words, pass array.view('uint8')"
        )
    if array.ndim != 1:
        raise ValueError(f"packed bits must have one dimension, not {array.ndim}")
    return np.ascontiguousarray(array)


def _listed(values: list[Any]) -> Data:
    """Symbols, or records of symbols."""
    if values and isinstance(values[0], Iterable) and not isinstance(values[0], str | bytes):
        return _records([_as_array(record) for record in values], None)
    return _array(_as_array(values))


def _as_array(values: Any) -> NDArray[Any]:
    # NumPy would spell NaN and True among words as words, and pad each to the longest.
    has_words = isinstance(values, list | tuple) and str in set(map(type, values))
    return np.asanyarray(values, object if has_words else None)


def _array(array: NDArray[Any]) -> Data:
    if array.ndim not in (1, 2):
        raise ValueError(
            f"an array must have one dimension, or two with a record in each row, not {array.ndim}"
        )
    if array.ndim == 1 or array.shape[1] <= 1:
        return _records([np.ravel(array)], None)
    if array.dtype.kind in "biuf":
        return _records([np.ravel(array)], array.shape[1])
    return _records(list(array), None)


def _records(records: list[NDArray[Any]], row_length: int | None) -> Data:
    records = [_unmasked(record) for record in records if record.size]
    if not records:
        raise ValueError("the data is empty; give at least one symbol")
    for record in records:
        if record.dtype.kind not in "biufOSUT":
            raise TypeError(f"symbols must be numbers, booleans or strings, not {record.dtype}")
        if record.ndim != 1:
            raise ValueError(f"a record in a list must have one dimension, not {record.ndim}")
    if any(record.dtype.kind not in "biuf" for record in records):
        return Data.tokens([_tokens(record) for record in records])
    dtype = np.result_type(*{record.dtype for record in records})
    if dtype.kind == "f" and dtype.itemsize != 4:
        dtype = np.dtype(np.float64)
    records = [np.require(record, dtype, ["C", "A"]) for record in records]
    return Data.arrays(records, dtype.str[1:], row_length)


def _unmasked(record: NDArray[Any]) -> NDArray[Any]:
    mask = getattr(record, "mask", np.False_)
    if not mask.any():
        return record
    gap: Any = np.nan if record.dtype.kind in "biuf" else None
    return np.where(mask, gap, np.asarray(record))


def _tokens(record: NDArray[Any]) -> list[str]:
    return [
        value if type(value) is str else "" if value is None else token(value)
        for value in record.tolist()
    ]
