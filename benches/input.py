"""Times whole commands that read large inputs, beside KMC, Jellyfish, `wc -l` and pandas.

    python benches/input.py make DIR            # writes 5 GB of seeded inputs
    python benches/input.py time DIR [CASE...]  # cases: bytes reads csv kmc jellyfish
    python benches/input.py check DIR           # compares the k-mer counts that `time` left

It needs numpy and pandas, and the two k-mer counters on the PATH.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import numpy.typing as npt
import timing

LAGSCAN = os.environ.get("LAGSCAN", str(timing.LAGSCAN))
THREADS = os.cpu_count()
PARTS = 50
PART_SYMBOLS = 20_000_000
KMER_LENGTHS = (8, 12)
Bytes = npt.NDArray[np.uint8]


def lines(symbols: Bytes, width: int, before: bytes = b"") -> bytes:
    """The symbols in lines of this width, each after the same prefix."""
    rows = symbols.reshape(-1, width)
    out = np.full((len(rows), len(before) + width + 1), ord("\n"), np.uint8)
    out[:, : len(before)] = np.frombuffer(before, np.uint8)
    out[:, len(before) : -1] = rows
    return out.tobytes()


def make() -> None:
    random = np.random.default_rng(1)
    names = ["genome.fa", "reads.fa", "bits.txt", "bits.bytes", "bits.bin"]
    for name in names:
        Path(name).write_bytes(b">one\n" if name == "genome.fa" else b"")
    for _ in range(PARTS):
        codes = np.frombuffer(random.bytes(PART_SYMBOLS), np.uint8) & 3
        bases = np.frombuffer(codes.tobytes().translate(b"ACGT" * 64), np.uint8)
        bits = codes & 1
        parts = [lines(bases, 80), lines(bases, 100, b">read\n"), lines(bits + ord("0"), 80)]
        for name, part in zip(
            names, [*parts, bits.tobytes(), np.packbits(bits).tobytes()], strict=True
        ):
            with open(name, "ab") as file:
                file.write(part)
    winds = ["N", "NE", "E", "SE", "S", "SW", "W", "NW", "NA"]
    rows = "".join(
        f"2020-01-{day % 28 + 1:02},S{day % 50},{heat:.2f},{winds[wind]},{day % 1000}\n"
        for day, (heat, wind) in enumerate(
            zip(random.normal(10, 8, 200_000), random.integers(0, 9, 200_000), strict=True)
        )
    )
    Path("weather.csv").write_text("date,station,temp,wind,pressure\n" + rows * 25)


def seconds(command: str, runs: int = 3) -> float:
    """Prints and returns the least wall time of a command."""
    least = timing.best(command.split(), runs=runs, fill=0).seconds
    print(f"{least:8.3f} s  {command.replace(LAGSCAN, 'lagscan')}", flush=True)
    return least


def count(arguments: str) -> float:
    return seconds(f"{LAGSCAN} count {arguments}")


def time_bytes() -> None:
    counting = count("-k 8 bits.bin")
    for name in ["bits.txt", "bits.bytes"]:
        allowed = 2 * seconds(f"wc -l {name}") + counting
        print(f"  {count(f'-k 8 {name}') / allowed:.2f} of twice wc -l plus the counting")


def time_reads() -> None:
    for k in KMER_LENGTHS:
        ratio = count(f"-k {k} reads.fa --json") / count(f"-k {k} genome.fa --json")
        print(f"  reads cost {ratio:.2f} times one record")


def time_csv() -> None:
    for column, flags in [("wind", ""), ("temp", "--bins 4")]:
        script = (
            "import pandas, time; start = time.perf_counter();"
            f"pandas.read_csv('weather.csv', usecols=['{column}']);"
            "print(time.perf_counter() - start)"
        )
        pandas = float(subprocess.check_output([sys.executable, "-c", script]))
        ours = count(f"-k 3 weather.csv --column {column} {flags}")
        print(f"  {pandas / ours:.1f} times as fast as pandas.read_csv alone ({pandas:.3f} s)")


def time_peer(command: Callable[[int], str]) -> None:
    for k in KMER_LENGTHS:
        ours = count(f"-k {k} genome.fa -o lagscan{k}.npy")
        print(f"  {seconds(command(k), runs=1) / ours:.1f} times as fast")


CASES: dict[str, Callable[[], None]] = {
    "bytes": time_bytes,
    "reads": time_reads,
    "csv": time_csv,
    "kmc": lambda: time_peer(
        lambda k: f"kmc -k{k} -b -fm -ci1 -cs1000000000 -t{THREADS} genome.fa kmc{k} ."
    ),
    "jellyfish": lambda: time_peer(
        lambda k: f"jellyfish count -m {k} -s {4**k} -t {THREADS} -o jellyfish{k}.jf genome.fa"
    ),
}


def table(dump: bytes, k: int) -> npt.NDArray[np.uint64]:
    """All 4^k counts, from lines that each have a k-mer and its count."""
    digits = np.frombuffer(dump.translate(bytes.maketrans(b"ACGT", bytes(range(4)))), np.uint8)
    starts = np.append(0, np.flatnonzero(digits == ord("\n"))[:-1] + 1)
    codes = np.zeros(len(starts), np.uint32)
    for place in range(k):
        codes = codes << 2 | digits[starts + place]
    counts = np.zeros(4**k, np.uint64)
    counts[codes] = np.fromstring(dump.translate(None, b"ACGT"), np.uint64, sep=" ")
    return counts


def check() -> None:
    for k in KMER_LENGTHS:
        for dump in [f"kmc_dump kmc{k} /dev/stdout", f"jellyfish dump -c jellyfish{k}.jf"]:
            theirs = table(subprocess.check_output(dump.split()), k)
            if not np.array_equal(theirs, np.load(f"lagscan{k}.npy").ravel()):
                sys.exit(f"the counts differ from those of `{dump}`")
            print(f"equal to `{dump}`", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("step", choices=["make", "time", "check"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    os.chdir(arguments.folder)
    if arguments.step == "time":
        for case in arguments.cases:
            CASES[case]()
    else:
        {"make": make, "check": check}[arguments.step]()


if __name__ == "__main__":
    main()
