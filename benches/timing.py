"""The clocks that the benchmarks share."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

BUILD = Path(__file__).resolve().parent.parent / "target" / "release"
LAGSCAN = BUILD / "lagscan"

T = TypeVar("T")
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    """A command that has ended well."""

    seconds: float
    output: str
    peak_mib: float

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def timed(job: Callable[[], T]) -> tuple[float, T]:
    """The seconds that `job` takes, and what it returns."""
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def run(command: Command, folder: Path | None = None, patience: float = 1e6) -> Run:
    """Raises `TimeoutError` after `patience` seconds, and `RuntimeError` if the command fails."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        timer = threading.Timer(patience, process.kill)
        timer.start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        timer.cancel()
        output.seek(0)
        errors.seek(0)
        if seconds >= patience:
            raise TimeoutError
        if process.returncode != 0:
            raise RuntimeError(errors.read())
        return Run(
            seconds, output.read(), usage.ru_maxrss / 1024 ** (1 + (sys.platform == "darwin"))
        )


def best(command: Command, folder: Path | None = None, runs: int = 1, fill: float = 1) -> Run:
    """The quickest of `runs` runs, or of as many more as fill `fill` seconds."""
    done = [run(command, folder) for _ in range(runs)]
    while sum(each.seconds for each in done) < fill:
        done.append(run(command, folder))
    return min(done, key=lambda each: each.seconds)
