"""Times `lagscan count` and `lagscan order` against the rolling counter, as whole commands.

cargo build --release --bins --example rolling
python benches/blocks.py [--mib 128] [--data fair] [--lengths 2 3 ...]
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import numpy as np
from timing import BUILD, LAGSCAN, best

MIB = 1 << 20


def write_bits(path: Path, kind: str, mib: int) -> None:
    """Packed bits: fair, 1 % ones, a random pattern of 1,001 bits over and over, or all zero."""
    rng = np.random.default_rng(1)
    pattern = np.packbits(np.tile(rng.random(1001) < 0.5, 8))
    with path.open("wb") as file:
        for done in range(mib):
            if kind == "fair":
                file.write(rng.bytes(MIB))
            elif kind == "biased":
                file.write(np.packbits(rng.random(8 * MIB, np.float32) < 0.01).tobytes())
            elif kind == "periodic":
                file.write(np.resize(np.roll(pattern, -done * MIB), MIB).tobytes())
            else:
                file.write(bytes(MIB))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=128)
    parser.add_argument("--data", choices=["fair", "biased", "periodic", "zero"], default="fair")
    parser.add_argument("--file", type=Path, help="packed bits to use instead")
    parser.add_argument("--lengths", type=int, nargs="+", default=range(2, 28))
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        path = args.file or Path(folder) / "bits"
        if not args.file:
            write_bits(path, args.data, args.mib)
        print(" k  rolling ms  count ms  order ms  count x  order x")
        ratios = []
        for k in args.lengths:
            flags = [path, "--json", "--backend", "simd"]
            commands = [
                [BUILD / "examples" / "rolling", path, str(k)],
                [LAGSCAN, "count", "-k", str(k), *flags],
                [LAGSCAN, "order", "--max-order", str(k - 1), *flags],
            ]
            runs = [best(command, runs=2, fill=0.3) for command in commands]
            if not runs[0].json.items() <= runs[1].json.items():
                raise SystemExit(f"the counts of {k}-blocks differ")
            rolling, count, order = (run.seconds for run in runs)
            ratios.append((rolling / count, rolling / order))
            print(
                f"{k:2} {rolling * 1e3:11.0f} {count * 1e3:9.0f} {order * 1e3:9.0f}"
                f" {rolling / count:8.1f} {rolling / order:8.1f}",
                flush=True,
            )
    for name, column in zip(["count", "order"], zip(*ratios, strict=True), strict=True):
        print(
            f"{name}: geometric mean {statistics.geometric_mean(column):.2f}x, least {min(column):.2f}x"
        )


if __name__ == "__main__":
    main()
