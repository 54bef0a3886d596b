"""Times every analysis with no flags on many kinds of input, to show which case is out of line.

cargo build --release
python benches/sweep.py [--symbols 1e3 1e7] [--alphabets 2 4] [--kinds fair] [--commands order]
"""

import argparse
import itertools
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

KINDS = ["fair", "skewed", "repetitive", "records"]
COMMANDS = ["count", "order", "lags", "fit", "tree", "check", "predict"]


def symbols(kind: str, alphabet: int, n: int) -> np.ndarray:
    """Fair symbols, 90 % zeros, a pattern of 1,001 over and over, or up to a million records."""
    rng = np.random.default_rng(2)
    fair = rng.integers(alphabet, size=1001 if kind == "repetitive" else n, dtype=np.uint8)
    if kind == "skewed":
        fair[rng.integers(10, size=n, dtype=np.uint8) > 0] = 0
    if kind == "records":
        return fair.reshape(min(n // 10, 10**6), -1)
    return np.resize(fair, n)


def seconds(command: list[str], folder: str, patience: float) -> str:
    start = time.perf_counter()
    try:
        run = subprocess.run(command, cwd=folder, capture_output=True, timeout=patience)
    except subprocess.TimeoutExpired:
        return f">{patience:g}"
    return f"{time.perf_counter() - start:.3f}" if run.returncode == 0 else f"exit {run.returncode}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parent.parent / "target" / "release" / "lagscan"
    parser.add_argument("--lagscan", default=str(built))
    parser.add_argument("--symbols", type=float, nargs="+", default=[1e3, 1e7])
    parser.add_argument("--alphabets", type=int, nargs="+", default=[2, 3, 4, 20, 256])
    parser.add_argument("--kinds", choices=KINDS, nargs="+", default=KINDS)
    parser.add_argument("--commands", choices=COMMANDS, nargs="+", default=COMMANDS)
    parser.add_argument("--patience", type=float, default=120, help="seconds for one command")
    args = parser.parse_args()

    print("| Symbols | Alphabet | Kind |", " | ".join(args.commands), "|")
    print("|---" * (3 + len(args.commands)) + "|")
    for n, alphabet, kind in itertools.product(args.symbols, args.alphabets, args.kinds):
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder) / "x.npy", symbols(kind, alphabet, int(n)))
            if {"check", "predict"} & set(args.commands):
                fit = [args.lagscan, "fit", "x.npy", "--order", "1", "-o", "model.json"]
                subprocess.run(fit, cwd=folder, capture_output=True, check=True)
            model = ["--model", "model.json"]
            k = str(min(8, 16 // (alphabet - 1).bit_length()))
            flags = {"count": ["-k", k, "--json"], "check": model, "predict": model}
            runs = ([args.lagscan, name, "x.npy", *flags.get(name, [])] for name in args.commands)
            times = [seconds(run, folder, args.patience) for run in runs]
            print(f"| {n:.0e} | {alphabet} | {kind} |", " | ".join(times), "|", flush=True)


if __name__ == "__main__":
    main()
