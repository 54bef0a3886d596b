"""Keyword arguments, and their way into the JSON object that Rust checks."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

Path: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[str, int, int], object]
Backend: TypeAlias = Literal["auto", "scalar", "simd", "gpu"]
Format: TypeAlias = Literal[
    "auto",
    "bits",
    "bytes",
    "text",
    "table",
    "fasta",
    "fastq",
    "npy",
    "words",
    "hex",
    "base64",
    "dieharder",
]
Method: TypeAlias = Literal["test", "fsc", "fs", "cut", "pcp", "bic"]


class RunOptions(TypedDict, total=False):
    """How to run. `progress(stage, done, total)` may raise an exception to stop the work."""

    backend: Backend
    threads: int | None
    memory: int | str | None
    progress: Progress | None


class SymbolOptions(TypedDict, total=False):
    """What the symbols are."""

    format: Format
    bit_order: Literal["msb", "lsb"]
    breaks: Iterable[float] | None
    missing: Iterable[object] | float | None
    alphabet: Iterable[object] | None


class Options(RunOptions, SymbolOptions, total=False):
    """The flags of every analysis. `from` is a keyword, so it is spelt `from_`."""

    word: str | None
    bits: str | int | tuple[int, int] | None
    column: str | int | None
    group: str | int | None
    time: str | int | None
    day_first: bool | None
    header: bool | None
    comments: bool | None
    per_line: bool
    columns: str | tuple[str | int, str | int] | None
    separator: str | None
    events: float | None
    unit: str | None
    bins: int | None
    from_: int | None
    every: int | None
    limit: int | None


class SourceOptions(Options, total=False):
    """The flags of an analysis that may read other columns too."""

    source: Iterable[str | int] | None


class SearchOptions(TypedDict, total=False):
    """How to search for lags."""

    method: Method
    given: str
    level: float | None
    steps: int | None
    lags: Iterable[int] | None
    alpha: float | None
    mu: float | None
    epsilon: float | None
    threshold: Literal["symmetric", "binary"] | None


class LagsOptions(SourceOptions, SearchOptions, total=False):
    """The flags of `lags`."""


def call(options: Mapping[str, Any], **more: object) -> tuple[str, Progress | None]:
    """What the native functions take. A flag that is `None` has its default."""
    flags = {**options, **more}
    progress = flags.pop("progress", None)
    if progress is not None and not callable(progress):
        raise TypeError("progress must be a function of (stage, done, total)")
    plain = {name: _plain(name, value) for name, value in flags.items() if value is not None}
    return _encode(plain), progress


def items(value: Any) -> list[Any]:
    """A list from a collection, from one item, or from the text of a flag."""
    if isinstance(value, str):
        return value.split(",")
    return list(value) if isinstance(value, Iterable) else [value]


def token(value: object) -> str:
    """A value as a table would spell it. True and False are 1 and 0, as in an array."""
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def _plain(name: str, value: object) -> object:
    return _CONVERTERS[name](value) if name in _CONVERTERS else _scalar(value)


def _scalar(value: Any) -> Any:
    """A whole float such as 1e6 becomes an integer, which any numeric flag takes."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _tokens(value: Any) -> list[str]:
    return [token(item) for item in items(value)]


def _alphabet(value: Any) -> list[str]:
    return list(value) if isinstance(value, str) and "," not in value else _tokens(value)


def _range(mark: str) -> Callable[[Any], str]:
    """Spells a pair as its ends with `mark` between them."""
    return lambda value: (
        mark.join(map(token, value)) if isinstance(value, tuple | list) else token(value)
    )


def _numbers(value: Any) -> list[Any]:
    return [_scalar(float(item) if isinstance(item, str) else item) for item in items(value)]


_encode = json.JSONEncoder(allow_nan=False).encode
_CONVERTERS: dict[str, Callable[[Any], object]] = {
    "alphabet": _alphabet,
    "bits": _range("-"),
    "breaks": _numbers,
    "column": token,
    "columns": _range(":"),
    "group": token,
    "iid": _numbers,
    "lags": _numbers,
    "missing": _tokens,
    "source": _tokens,
    "time": token,
}
