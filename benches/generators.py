"""What `lagscan lags` finds in files of packed bits, how long it takes, and how little of each would do.

cargo build --release
python benches/generators.py FILE... [--against OTHER_LAGSCAN]
"""

import argparse
from pathlib import Path
from typing import Any

from timing import LAGSCAN, best, run


def outline(answer: Any) -> list[Any]:
    """The relations, lags and cycles that were found, without their measures."""
    relations = [(each["lags"], each["cycle"]) for each in answer["relations"]]
    periods = [each["period"] for each in answer["findings"] if each["kind"] == "period"]
    return relations or answer["lags"] or periods


def least_bytes(path: Path, whole: list[Any]) -> int:
    """The shortest start, of a power of two bytes, from which on all give the answer of the whole."""
    size = 1 << (path.stat().st_size - 1).bit_length()
    while size > 8:
        start = run([LAGSCAN, "lags", path, "--format", "bits", "--limit", str(4 * size), "--json"])
        if outline(start.json) != whole:
            break
        size //= 2
    return size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--against", type=Path, help="another build of lagscan to time")
    args = parser.parse_args()

    for path in args.files:
        ours = best([LAGSCAN, "lags", path, "--json"], fill=0.3)
        line = f"{path.name}: {ours.seconds:.4f} s, {ours.peak_mib:.0f} MiB with the mapped file"
        if args.against:
            other = best([args.against, "lags", path, "--json"], fill=0.3)
            line += f", {ours.seconds / other.seconds:.2f}x the other's time"
        if whole := outline(ours.json):
            line += f"; from {least_bytes(path, whole)} bytes: {str(whole)[:80]}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
