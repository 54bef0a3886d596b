"""Times deep and long blocks as whole commands, beside another build of lagscan or beside KMC.

python benches/deep.py order OTHER_LAGSCAN [--mib 256 1024 | --files FILE...] [--flags="--memory 1G"]
python benches/deep.py kmers [--bases 300000000] [--lengths 17 21 31]

`order` is timed twice, since memory that is touched for the first time is dear on a virtual machine.
The counts must agree. KMC must be on the PATH.
"""

import argparse
import os
import re
import tempfile
from pathlib import Path

import numpy as np
from blocks import write_bits
from timing import LAGSCAN, Run, run

LINE = 80


def shown(done: Run) -> str:
    return f"{done.seconds:6.2f} s {done.peak_mib:6.0f} MiB"


def time_order(folder: Path, args: argparse.Namespace) -> None:
    for source in args.files or args.mib:
        path = source if args.files else folder / "bits"
        if not args.files:
            write_bits(path, "fair", source)
        flags = ["order", path, "--json", "--backend", "simd", *args.flags.split()]
        others, ours = ([run([build, *flags]) for _ in "12"] for build in (args.other, LAGSCAN))
        for a, b in zip(others[0].json["scores"], ours[0].json["scores"], strict=False):
            if a["neg_log_likelihood"] != b["neg_log_likelihood"]:
                raise SystemExit(f"the counts of order {a['k']} differ")
        for other, own in zip(others, ours, strict=True):
            ratio = other.seconds / own.seconds
            print(f"{source}: other {shown(other)}, this {shown(own)}, {ratio:.1f}x", flush=True)


def write_genome(path: Path, bases: int) -> None:
    """Bases with 40 % G or C, a tenth of them in copies of one stretch that differ in a tenth."""
    rng, letters = np.random.default_rng(1), np.frombuffer(b"AAACCGGTTT", np.uint8)
    repeat = rng.choice(letters, 320)
    with path.open("wb") as file:
        file.write(b">genome\n")
        for _ in range(bases // 3_200_000):
            stretches = rng.choice(letters, (10_000, 320))
            stretches[::10] = np.where(rng.random((1000, 320)) < 0.1, stretches[::10], repeat)
            lines = np.pad(stretches.reshape(-1, LINE), [(0, 0), (0, 1)], constant_values=10)
            file.write(lines.tobytes())


def time_kmers(folder: Path, args: argparse.Namespace) -> None:
    write_genome(folder / "genome.fa", args.bases)
    for k in args.lengths:
        peer = f"kmc -k{k} -fm -ci1 -cs1000000000 -t{os.cpu_count()} genome.fa kmc ."
        count = [LAGSCAN, "count", "-k", str(k), "--canonical", "genome.fa", "--json"]
        kmc, ours = run(peer.split(), folder), run(count, folder)
        written = run([*count, "-o", "table.tsv"], folder)
        (folder / "table.tsv").unlink()
        stated = re.findall(r"(?:unique k-mers|Total no\. of k-mers)\s*:\s*(\d+)", kmc.output)
        if list(map(int, stated)) != [ours.json["distinct"], ours.json["total"]]:
            raise SystemExit(f"the counts of {k}-mers differ")
        ratio = kmc.seconds / ours.seconds
        print(
            f"{k}: KMC {shown(kmc)}, --json {shown(ours)}, {ratio:.1f}x; TSV {shown(written)}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases = parser.add_subparsers(required=True)
    order = cases.add_parser("order")
    order.add_argument("other", type=Path)
    order.add_argument("--mib", type=int, nargs="+", default=[256, 1024, 4096])
    order.add_argument("--files", type=Path, nargs="+")
    order.add_argument("--flags", default="")
    order.set_defaults(case=time_order)
    kmers = cases.add_parser("kmers")
    kmers.add_argument("--bases", type=int, default=300_000_000)
    kmers.add_argument("--lengths", type=int, nargs="+", default=[17, 21, 32])
    kmers.set_defaults(case=time_kmers)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.case(Path(folder), args)


if __name__ == "__main__":
    main()
