"""Times whole commands that read large inputs, beside KMC, Jellyfish, `wc -l` and pandas.

    python benches/input.py make DIR            # writes 5 GB of seeded inputs
    python benches/input.py time DIR [CASE...]  # cases: bytes reads csv kmc jellyfish
    python benches/input.py check DIR           # compares the k-mer counts that `time` left
    python benches/input.py kinds DIR [MB]      # hex, words, events, dates and frames, in a minute

`kinds` writes one input of MB megabytes at a time (1000 by default), and removes it again. Its
frames need the Python package, and are left out without it.

It needs numpy, pandas, polars and pyarrow, and the two k-mer counters on the PATH.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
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
        ours = count(f"-k 3 weather.csv --column {column} --time none {flags}")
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


def digits(numbers: npt.NDArray[np.int64], width: int) -> Bytes:
    """Each number as a row of this many decimal digits."""
    return (numbers[:, None] // 10 ** np.arange(width)[::-1] % 10 + ord("0")).astype(np.uint8)


def event_times(random: np.random.Generator) -> Iterator[bytes]:
    """Lines such as `1000012.3456`: an event in about every eighth bin of 5 ms."""
    ticks = np.cumsum(random.integers(1, 700, 250_000))
    fractions = np.column_stack(
        [digits(ticks, 8)[:, :4], np.full(len(ticks), ord(".")), digits(ticks, 4)]
    )
    for part in range(100, 1000):
        yield lines(fractions.astype(np.uint8), 9, str(part).encode())


def time_kinds(megabytes: int) -> None:
    random = np.random.default_rng(1)
    noise = random.bytes(3_000_000)
    hex_digits = np.frombuffer(noise.hex().encode(), np.uint8)
    states = np.frombuffer(noise, np.uint8) & 3
    kinds: dict[str, tuple[Iterator[bytes], str]] = {
        "hex in lines of 60": (repeat(lines(hex_digits, 60)), ""),
        "hex words with 0x": (repeat(lines(hex_digits, 8, b"0x")), ""),
        "hex bytes with spaces": (repeat(lines(hex_digits, 2).replace(b"\n", b" ")), ""),
        "low bits of u16": (repeat(noise), "--word u16 --bits 0-3"),
        "states as i32": (repeat(states.astype("<i4").tobytes()), "--word i32"),
        "states as f64": (repeat(states.astype("<f8").tobytes()), "--word f64"),
        "i16 cut at 0": (repeat(noise), "--word i16 --breaks 0"),
        "event times": (event_times(random), "--events 0.005"),
    }
    for name, (parts, flags) in kinds.items():
        with open("kind", "wb") as file:
            while file.tell() < megabytes * 10**6:
                file.write(next(parts))
        print(name)
        summary = timing.run([LAGSCAN, "count", "-k1", "--json", "kind", *flags.split()]).json[
            "input"
        ]
        # The counting alone: as many packed bits, in blocks of as many.
        width = (len(summary["alphabet"]) - 1).bit_length()
        Path("packed").write_bytes(
            (noise * (1 + summary["symbols"] * width // 8 // len(noise)))[
                : summary["symbols"] * width // 8
            ]
        )
        yardstick = seconds("wc -l kind") + count("-k 8 packed --format bits")
        ratio = count(f"-k {8 // width} kind {flags}") / yardstick
        print(f"  {ratio:.2f} times wc -l plus the counting")
    os.remove("packed")
    time_dates(random, megabytes * 5000)
    os.remove("kind")
    time_frames(random, megabytes * 20_000)


def time_dates(random: np.random.Generator, rows: int) -> None:
    minutes = np.datetime64("2010-01-01T00:00:00") + 60 * np.arange(rows)
    cells = np.column_stack(
        [
            minutes.astype("S19").view(np.uint8).reshape(rows, 19),
            np.full(rows, ord(","), np.uint8),
            random.integers(ord("a"), ord("e"), rows, np.uint8),
        ]
    )
    Path("kind").write_bytes(b"time,state\n" + lines(cells, 21))
    print(f"{rows} dated rows")
    read = partial(pd.read_csv, "kind", parse_dates=["time"], date_format="ISO8601")
    theirs = min(timing.timed(read)[0] for _ in range(3))
    ours = count("-k 3 kind --column state")
    print(
        f"  {theirs / ours:.1f} times as fast as pandas.read_csv with its dates parsed ({theirs:.3f} s)"
    )


def time_frames(random: np.random.Generator, rows: int) -> None:
    try:
        import lagscan
    except ImportError:
        return print("frames are left out: the Python package is not installed")

    import polars as pl
    import pyarrow as pa

    def least(data: object, **flags: Any) -> float:
        return min(timing.timed(lambda: lagscan.count(data, 3, **flags))[0] for _ in range(7))

    plain, gaps = pd.Series(random.integers(0, 4, rows)), random.random(rows) < 0.05
    with_nulls = pa.array(plain, mask=gaps)
    print(f"{least(plain):8.3f} s  {rows} values of int64")
    for name, column in {
        "categorical": pd.Series(pd.Categorical.from_codes(plain, list("wxyz"))),
        "polars' Categorical": pl.Series(list("wxyz"), dtype=pl.Categorical)[plain.to_numpy()],
        "Int64": plain.astype("Int64"),
        "categorical, 5 % missing": plain.astype("category").mask(gaps),
        "Int64, 5 % missing": plain.astype("Int64").mask(gaps),
        "Arrow, 5 % missing": with_nulls,
        "polars, 5 % missing": pl.from_arrow(with_nulls),
    }.items():
        print(f"  {name} costs {least(column) / least(plain):.2f} times that")
    reals = random.random(rows // 4)
    for numbers, flags in [(reals, {"bins": 4}), (reals.cumsum(), {"events": 0.5})]:
        single, double = least(numbers.astype("f4"), **flags), least(numbers, **flags)
        print(f"{single:8.3f} s  {len(reals)} of f32 with {flags}, and of f64 {double:.3f} s")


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
    parser.add_argument("step", choices=["make", "time", "check", "kinds"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    os.chdir(arguments.folder)
    if arguments.step == "time":
        for case in arguments.cases:
            CASES[case]()
    elif arguments.step == "kinds":
        time_kinds(int(arguments.cases[0]) if arguments.cases[0].isdigit() else 1000)
    else:
        {"make": make, "check": check}[arguments.step]()


if __name__ == "__main__":
    main()
