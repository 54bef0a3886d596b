from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Any, Protocol, TypeAlias, final

import pandas as pd
from numpy.typing import ArrayLike, NDArray

_Path: TypeAlias = str | PathLike[str]
# The JSON of the flags, and who hears of progress.
_Call: TypeAlias = tuple[str, Callable[[str, int, int], object] | None]
# A report's JSON, text and views; the model; and the table, with whether that is sparse.
_Answer: TypeAlias = tuple[tuple[str, str, Views], Model | None, tuple[Array, bool] | None]

VERSION: str

@final
class Array:
    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Views:
    def svg(self) -> str | None: ...
    def table(self) -> str | None: ...

@final
class Data:
    @staticmethod
    def files(paths: Sequence[_Path]) -> Data: ...
    @staticmethod
    def content(content: bytes | bytearray | memoryview) -> Data: ...
    @staticmethod
    def bits(bits: NDArray[Any]) -> Data: ...
    @staticmethod
    def arrays(records: Sequence[NDArray[Any]], dtype: str, row_length: int | None) -> Data: ...
    @staticmethod
    def tokens(records: Sequence[Sequence[str]]) -> Data: ...
    @staticmethod
    def frame(
        names: Sequence[str], rows: int, column: Callable[[int, int | None], tuple[Any, ...]]
    ) -> Data: ...

@final
class Model:
    """A Markov chain over named symbols, made from the text of a model file."""

    def __new__(cls, json: str) -> Model: ...
    @staticmethod
    def load(path: _Path) -> Model:
        """Reads a model file."""
    @staticmethod
    def iid(probabilities: Sequence[float]) -> Model:
        """Independent symbols 0, 1, ... with these probabilities."""
    @staticmethod
    def mtd(effects: Sequence[tuple[int, float]]) -> Model:
        """Balanced bits in which a 1 at each lag moves P(1) by the given amount."""
    @staticmethod
    def from_matrix(
        matrix: ArrayLike | pd.DataFrame, states: Iterable[object] | None = None
    ) -> Model:
        """The chain of order 1 that goes from the state of each row to that of each column.

        The states are called as a DataFrame's columns, or else 0, 1, ..., unless they are given.
        """
    def transition_matrix(self) -> pd.DataFrame:
        """A row for each context on the lags, oldest symbol first, and a column for each symbol."""
    @property
    def alphabet(self) -> list[str]:
        """The name of each symbol."""
    @property
    def lags(self) -> list[int]:
        """The lags that the next symbol depends on."""
    def save(self, path: _Path) -> None:
        """Writes a model file."""
    def to_json(self) -> str:
        """The text of a model file."""

class _Cluster(Protocol):
    def ask_pieces(self, question: bytes, lead: int) -> bytes: ...
    def ask_whole(self, question: bytes) -> bytes | None: ...
    def ask_start(self, question: bytes, positions: int) -> bytes: ...

@final
class Remote:
    def __new__(cls, cluster: _Cluster, records: Sequence[int]) -> Remote: ...
    def run(self, name: str, spared: Sequence[_Path], call: _Call) -> _Answer: ...

def main(arguments: Sequence[str]) -> int: ...
def run(
    name: str, data: Data | None, model: Model | None, spared: Sequence[_Path], call: _Call
) -> _Answer: ...
def plain_format(path: _Path, call: _Call) -> str | None: ...
def answer(question: bytes, data: Data, call: _Call) -> bytes: ...
def answer_whole(question: bytes, data: Data, call: _Call) -> bytes: ...
def merge(answers: Sequence[bytes], call: _Call) -> bytes: ...
