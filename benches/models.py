"""Times fit and tree against the counting that they need, and simulate, check and predict.

Usage: python benches/models.py [PATH TO lagscan] [SECTION ...]

The sections are fit, tree, em, deep and use. Every time is a whole command. The inputs, 2 GiB in
all, are made once in $LAGSCAN_BENCH_DIR or the temporary folder, and kept for the next run.
"""

import os
import sys
import tempfile
from pathlib import Path

import timing

BINARY = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else timing.LAGSCAN
FOLDER = Path(os.environ.get("LAGSCAN_BENCH_DIR", tempfile.gettempdir())) / "lagscan-models"
INPUTS = {
    "fair.bin": "--iid 0.5,0.5 -n 2^33",
    "mtd.bin": "--mtd 1:0.2,5:0.1,364:0.1 -n 2^33",
    "fair-1e7.bin": "--iid 0.5,0.5 -n 1e7",
    "spikes-1e7.bin": "--iid 0.98,0.02 -n 1e7",
}


def run(command: str) -> timing.Run:
    return timing.run([BINARY, *command.split()], FOLDER)


def seconds(command: str) -> float:
    return timing.best([BINARY, *command.split()], FOLDER).seconds


def compare(counting: str, *commands: str) -> None:
    base = seconds(counting)
    print(f"{base:7.2f} s         {counting}")
    for command in commands:
        own = seconds(command)
        print(f"{own:7.2f} s  {own / base:.2f}x  {command}", flush=True)


def fit() -> None:
    classes = [f"fit mtd.bin --order 8 --model {name}" for name in ("full", "mtd", "minimal")]
    compare("count mtd.bin -k 9 --json", *classes)
    deep_classes = [f"fit mtd.bin --order 20 --model {name}" for name in ("full", "mtd")]
    compare("count mtd.bin -k 21 --json", *deep_classes)
    compare("count mtd.bin -k 25 --json", "fit mtd.bin --order 24")
    compare("lags mtd.bin --method cut --lags 1,5,364", "fit mtd.bin --lags 1,5,364 --model mtd")


def tree() -> None:
    compare("count mtd.bin -k 17 --json", "tree mtd.bin --max-depth 16")
    compare("count fair.bin -k 29 --json", "tree fair.bin")


def em() -> None:
    for symbols in (2**25, 2**29):
        command = f"fit mtd.bin --order 17 --limit {symbols}"
        spent = seconds(f"{command} --model mtd") - seconds(command)
        updates = run(f"{command} --model mtd --json").json["iterations"]
        print(f"{1e3 * spent / updates:7.2f} ms an update, {updates} updates: {command}")


def deep() -> None:
    for file in ("fair-1e7.bin", "spikes-1e7.bin"):
        print(f"{seconds(f'tree {file}'):7.2f} s  tree {file}")


def use() -> None:
    run("fit mtd.bin --limit 100000000 --order 3 -o order.json")
    run("fit mtd.bin --limit 100000000 --lags 1,5,364 --model mtd -o mtd.json")
    for command in (
        f"simulate {INPUTS['fair.bin']} --seed 1 -o {os.devnull}",
        f"simulate {INPUTS['mtd.bin']} --seed 1 -o {os.devnull}",
        f"simulate --model order.json -n 2^28 --seed 1 -o {os.devnull}",
        "check mtd.bin --model mtd.json",
        "predict mtd.bin --model mtd.json",
    ):
        print(f"{seconds(command):7.2f} s  {command}", flush=True)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, flags in INPUTS.items():
        if not (FOLDER / name).exists():
            run(f"simulate {flags} --seed 1 -o {name}")
    for section in (fit, tree, em, deep, use):
        if len(sys.argv) <= 2 or section.__name__ in sys.argv[2:]:
            section()
