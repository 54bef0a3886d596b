#!/usr/bin/env python3
"""Times whole commands on simd, gpu and auto, checks that their results are equal, and holds the
times against the GPU's targets. Exits with 1 if one is missed, and with 2 if results differ.

It builds the release binary and writes 5 GiB of fair bits to a temporary folder.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import timing

ROOT = Path(__file__).resolve().parent.parent
BACKENDS = ("simd", "gpu", "auto")
MIB = 1 << 20

SPEED_UP = 5.0
SHARE_OF_UPLOAD = 0.8
AUTO_BEHIND = 1.1


def run(binary: Path, *arguments: str) -> tuple[float, dict[str, Any]]:
    """The seconds that a command takes, and its JSON."""
    done = timing.run([binary, *arguments, "--json"])
    return done.seconds, done.json


def fair_bits(path: Path, size: int) -> str:
    """Writes a seeded file, and returns its name."""
    source = random.Random(size)
    with path.open("wb") as file:
        for start in range(0, size, MIB):
            file.write(source.randbytes(min(MIB, size - start)))
    return str(path)


def compare(binary: Path, name: str, command: list[str], repeats: int) -> dict[str, float]:
    """Prints and returns each back end's best time. The runs are interleaved."""
    best = dict.fromkeys(BACKENDS, float("inf"))
    used, results = {}, []
    for backend in BACKENDS * repeats:
        seconds, result = run(binary, *command, "--backend", backend)
        best[backend] = min(best[backend], seconds)
        used[backend] = result.pop("backend")
        results.append(result)
    if any(result != results[0] for result in results):
        print(f"{name}: the results differ", file=sys.stderr)
        sys.exit(2)
    print(f"{name:28}", *(f"{b} {best[b]:7.3f} s (on {used[b]})" for b in BACKENDS), sep="  ")
    return best


def measure(binary: Path, folder: Path, mib: int, repeats: int) -> list[tuple[str, float, bool]]:
    """Each target, the figure that was measured for it, and whether it is met."""
    large = fair_bits(folder / "large.bin", mib * MIB)
    medium = fair_bits(folder / "medium.bin", mib * MIB // 4)
    small = fair_bits(folder / "small.bin", MIB // 8)
    order, lags, short = f"order, {mib} MiB", f"lags, {mib / 4:g} MiB", f"count -k 8, {mib} MiB"
    commands = {
        order: ["order", large],
        lags: ["lags", medium, "--max-lag", "1024"],
        f"lags --method fsc, {mib / 4:g} MiB": ["lags", medium, "--method", "fsc"],
        short: ["count", "-k", "8", large],
        "order, 128 KiB": ["order", small],
    }
    times = {name: compare(binary, name, command, repeats) for name, command in commands.items()}

    # Short blocks are held against the upload alone; neither figure includes starting the device.
    bench = run(binary, "bench", large, "--backend", "gpu")[1]
    upload = bench["upload_bytes_per_second"]
    start = min(run(binary, "count", "-k", "8", small, "--backend", "gpu")[0] for _ in range(3))
    share = mib * MIB / max(times[short]["gpu"] - start, 1e-9) / upload
    print(f"upload {upload / 1e9:.2f} GB/s, start {start:.3f} s, {bench['threads']} threads")

    gains = {name: times[name]["simd"] / times[name]["gpu"] for name in (order, lags)}
    behind = max(row["auto"] / min(row["simd"], row["gpu"]) for row in times.values())
    return [
        *((f"{n}: simd / gpu >= {SPEED_UP}", g, g >= SPEED_UP) for n, g in gains.items()),
        (f"{short}: rate / upload >= {SHARE_OF_UPLOAD}", share, share >= SHARE_OF_UPLOAD),
        (f"worst auto / best <= {AUTO_BEHIND}", behind, behind <= AUTO_BEHIND),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=4096, help="the size of the largest input")
    parser.add_argument("--repeats", type=int, default=3, help="the runs of each command")
    parser.add_argument("--binary", type=Path, help="a lagscan that is built already")
    options = parser.parse_args()
    if options.binary is None:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    binary = options.binary or timing.LAGSCAN

    adapters = run(binary, "backends")[1]["adapters"]
    if not adapters:
        sys.exit("no GPU adapter was found; see `lagscan backends`")
    print("{name} ({kind}, {api}, {driver})".format(**adapters[0]))
    if adapters[0]["kind"] == "software":
        print("This is a software adapter: none of these figures is a GPU's.")
    with tempfile.TemporaryDirectory() as folder:
        targets = measure(binary, Path(folder), options.mib, options.repeats)
    for target, figure, met in targets:
        print(f"{'met' if met else 'MISSED':6}  {figure:6.2f}  {target}")
    sys.exit(0 if all(met for _, _, met in targets) else 1)


if __name__ == "__main__":
    main()
