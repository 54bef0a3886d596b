"""`count`, `order`, `lags` and `scan` on a Dask cluster, with exactly the results of one machine.

>>> import dask.array, lagscan.dask
>>> zeros = dask.array.zeros(1000, dtype="uint8", chunks=300)
>>> lagscan.dask.count(zeros, 8, packed=True).total
7993

The statistics run in Rust on this machine, and put questions to the pieces of the input. Workers
answer with counts, which are merged in a tree. Every task is pure, so Dask repeats what a lost worker
had done.
"""

import os
import sys
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, TypeAlias, Unpack

import numpy as np

try:
    import dask.array as da
    from dask.delayed import delayed
    from dask.utils import parse_bytes
except ImportError as error:
    raise ImportError("lagscan.dask needs Dask: pip install 'lagscan[dask]'") from error

from . import _analyses, _native
from ._data import as_paths, convert
from ._flags import Backend, Path, SearchOptions, SymbolOptions, call
from ._results import Counts, Lags, Order, Scan

__all__ = ["count", "lags", "order", "scan"]

Input: TypeAlias = Path | da.Array | list[Path] | list[da.Array]

# How many answers one task merges.
_FAN_IN = 4
# The most bytes that one worker gathers or repacks to look for findings or relations.
_GATHERED_BYTES = 1 << 30


class Options(SymbolOptions, total=False):
    """How to read the input, and where and how to count it."""

    #: A `dask.distributed.Client`; by default, the current client or scheduler.
    client: Any
    #: The size of a piece of a file, such as "256MiB". An array's pieces are its chunks.
    blocksize: int | str
    packed: bool
    #: These three hold for each task; `threads` is 1 by default.
    backend: Backend
    threads: int | None
    memory: int | str | None


class LagsOptions(Options, SearchOptions, total=False):
    """The flags of `lags`."""


def count(data: Input, k: int, *, cyclic: bool = False, **options: Unpack[Options]) -> Counts:
    """As `lagscan.count`, for files of packed bits or of one symbol a byte, or for Dask arrays."""
    remote, flags = _open(data, False, **options)
    return Counts(remote.run("count", [], call(flags, k=k, cyclic=cyclic)))


def order(
    data: Input,
    max_order: int | None = None,
    *,
    given: str = "auto",
    level: float | None = None,
    findings: bool = True,
    plot: Path | None = None,
    **options: Unpack[Options],
) -> Order:
    """As `lagscan.order`. One worker looks for findings and strata, unless `findings` is false."""
    remote, flags = _open(data, findings, **options)
    own = {"max_order": max_order, "given": given, "level": level, "plot": plot}
    return Order(remote.run("order", as_paths(data), call(flags, **own)))


def lags(
    data: Input,
    max_lag: int | None = None,
    *,
    findings: bool = True,
    plot: Path | None = None,
    **options: Unpack[LagsOptions],
) -> Lags:
    """As `lagscan.lags`. One worker looks for findings and strata, unless `findings` is false."""
    remote, flags = _open(data, findings, **options)
    return Lags(remote.run("lags", as_paths(data), call(flags, max_lag=max_lag, plot=plot)))


def scan(data: Input, window: int | None = None, *, client: Any = None, **options: Any) -> Scan:
    """As `lagscan.scan`, with all of its options. One worker reads all of `data`."""
    paths = [os.path.abspath(path) for path in as_paths(data)]
    found: Scan = delayed(_analyses.scan)(paths or data, window, **options).compute(
        scheduler=client
    )
    return found


@dataclass(frozen=True)
class _Record:
    """A file or an array, and where its pieces start and end, in bytes or items."""

    source: Any
    cuts: list[int]


@dataclass(frozen=True)
class _Cluster:
    """Answers the driver's questions with graphs of tasks."""

    records: list[_Record]
    packed: bool
    findings: bool
    #: The flags that say how to read, and those that say how a task runs.
    how: dict[str, Any]
    run: dict[str, Any]
    client: Any

    @property
    def per_item(self) -> int:
        """The symbols in a byte of a file, or in an item of an array."""
        return 8 if self.packed else 1

    def ask_pieces(self, question: bytes, lead: int) -> bytes:
        answers, offset, unit = [], 0, self.per_item
        for record in self.records:
            cut = _cutter(record.source)
            for start, end in pairwise(record.cuts):
                first = max(0, (start * unit - lead) // unit)
                place = {"first": first, "start": start, "end": end}
                flags = call(
                    self.how | self.run,
                    **{name: (offset + at) * unit for name, at in place.items()},
                    ends_record=end == record.cuts[-1],
                )
                answers.append(delayed(_answer)(question, cut(first, end), self.packed, flags))
            offset += record.cuts[-1]
        while len(answers) > 1:
            groups = (answers[i : i + _FAN_IN] for i in range(0, len(answers), _FAN_IN))
            answers = [delayed(_merge)(group, call(self.run)) for group in groups]
        answer: bytes = answers[0].compute(scheduler=self.client)
        return answer

    def ask_whole(self, question: bytes) -> bytes | None:
        return self._ask_one(question, "findings", sys.maxsize) if self.findings else None

    def ask_start(self, question: bytes, positions: int) -> bytes:
        return self._ask_one(question, "relations", positions)

    def _ask_one(self, question: bytes, sought: str, positions: int) -> bytes:
        """Has one worker read the first `positions`, or as many as it can hold."""
        sources = [record.source for record in self.records]
        are_files = not isinstance(sources[0], da.Array)
        # One file of packed bits is mapped, whatever its size.
        is_mapped = are_files and self.packed and len(sources) == 1
        most = _GATHERED_BYTES // (1 if are_files else max(array.itemsize for array in sources))
        flags = self.how | self.run
        if not is_mapped and sum(record.cuts[-1] for record in self.records) > most:
            flags["limit"] = most * self.per_item
            if flags["limit"] < positions:
                only = f"{sought} were looked for only in the first {flags['limit']} symbols"
                warnings.warn(only, stacklevel=4)
        if not are_files:
            before = accumulate((len(array) for array in sources), initial=0)
            kept = zip(sources, before, strict=False)
            sources = [array[: most - start] for array, start in kept if start < most]
        task = delayed(_answer_whole)(question, sources, self.packed, call(flags))
        answer: bytes = task.compute(scheduler=self.client)
        return answer


def _open(
    data: Any,
    findings: bool,
    *,
    client: Any = None,
    blocksize: int | str = "256MiB",
    packed: bool = False,
    backend: Backend = "auto",
    threads: int | None = 1,
    memory: int | str | None = None,
    **flags: Any,
) -> tuple[_native.Remote, dict[str, Any]]:
    """The input as the driver sees it, and the driver's flags."""
    for name in flags.keys() - LagsOptions.__annotations__.keys():
        raise TypeError(f"there is no option `{name}` on a cluster")
    how = {name: flags[name] for name in flags.keys() & SymbolOptions.__annotations__.keys()}
    if paths := [os.path.abspath(path) for path in as_paths(data)]:
        step = parse_bytes(blocksize)
        if step < 1:
            raise ValueError(f"blocksize must be at least one byte, not {blocksize}")
        how |= {"format": "bits"} if packed else {}
        probes = delayed(list)([delayed(_probe)(path, call(how)) for path in paths])
        formats, sizes = zip(*probes.compute(scheduler=client), strict=True)
        if len(set(formats)) > 1:
            raise ValueError("some files are read as bits and others as bytes; give `format`")
        how["format"], packed = formats[0], formats[0] == "bits"
        sized = zip(paths, sizes, strict=True)
        records = [_Record(path, [*range(0, size, step), size]) for path, size in sized]
    else:
        records = _arrays(data if isinstance(data, list | tuple) else [data], packed)
        how["format"] = "bits" if packed else "npy"
    run = {"backend": backend, "threads": threads, "memory": memory}
    cluster = _Cluster(records, packed, findings, how, run, client)
    lengths = [record.cuts[-1] * cluster.per_item for record in records]
    return _native.Remote(cluster, lengths), {**flags, **how, "memory": memory}


def _arrays(arrays: Any, packed: bool) -> list[_Record]:
    if packed and len(arrays) > 1:
        raise TypeError("packed=True takes one array; several records of packed bits must be files")
    for array in arrays:
        if not isinstance(array, da.Array):
            raise TypeError(f"data must be paths or Dask arrays, not {type(array).__name__}")
        if array.dtype.kind not in "biuf":
            raise TypeError(f"a Dask array must hold numbers or booleans, not {array.dtype}")
        if array.ndim != 1:
            raise ValueError("a Dask array must have one dimension; give records as a list of them")
        if np.isnan(array.size):
            raise ValueError("the array's length is unknown; call its compute_chunk_sizes() first")
    filled = [array for array in arrays if array.size]
    if not filled:
        raise ValueError("the data is empty; give at least one symbol")
    return [_Record(array, sorted({0, *accumulate(array.chunks[0])})) for array in filled]


def _cutter(source: Any) -> Callable[[int, int], Any]:
    """Gives what a task turns into an array: a range of a file, or the ends of chunks of an array.

    Dask would optimise each slice of an array on its own, and so compute shared chunks again.
    """
    if not isinstance(source, da.Array):
        return lambda start, end: (source, start, end)
    chunks, edges = source.to_delayed(), [0, *accumulate(source.chunks[0])]

    def cut(start: int, end: int) -> list[Any]:
        first, stop = bisect_right(edges, start) - 1, bisect_left(edges, end)
        skipped = start - edges[first]
        head = delayed(_tail)(chunks[first], skipped) if skipped else chunks[first]
        return [head, *chunks[first + 1 : stop]]

    return cut


def _tail(chunk: Any, start: int) -> Any:
    """A copy, so that the rest of the chunk need not be kept or sent."""
    return chunk[start:].copy()


def _probe(path: str, flags: tuple[str, None]) -> tuple[str, int]:
    found = _native.plain_format(path, flags)
    if found not in ("bits", "bytes"):
        raise ValueError(
            f"{path} is {'read as ' + found if found else 'compressed or not a plain file'}, and "
            "only plain files of packed bits or of one symbol a byte can be read in ranges; "
            "convert it, or pass a Dask array"
        )
    return found, os.path.getsize(path)


def _answer(question: bytes, piece: Any, packed: bool, flags: tuple[str, None]) -> bytes:
    if isinstance(piece, tuple):
        path, start, end = piece
        piece = np.memmap(path, np.uint8, "r", start, end - start)
    elif len(piece) == 1:
        piece = piece[0]
    else:
        piece = (np.ma if any(map(np.ma.isMaskedArray, piece)) else np).concatenate(piece)
    return _native.answer(question, convert(piece, packed), flags)


def _answer_whole(
    question: bytes, sources: list[Any], packed: bool, flags: tuple[str, None]
) -> bytes:
    if isinstance(sources[0], str):
        return _native.answer_whole(question, _native.Data.files(sources), flags)
    return _native.answer_whole(question, convert(sources[0] if packed else sources, packed), flags)


def _merge(answers: list[bytes], flags: tuple[str, None]) -> bytes:
    return _native.merge(answers, flags)
