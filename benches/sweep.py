"""Times every analysis with no flags on many kinds of input, to show which case is out of line.

cargo build --release -p lagscan -p lagscan-c --lib --bins --example timed && pip install .
python benches/sweep.py [--symbols 1e3 1e7] [--alphabets 2 4] [--kinds fair] [--commands order]
                        [--through command rust python c] [--memory]
"""

import argparse
import itertools
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import BUILD, LAGSCAN, Command, run

KINDS = ["fair", "skewed", "repetitive", "records"]
COMMANDS = ["count", "order", "lags", "fit", "tree", "check", "predict"]

# Like examples/timed.rs, this prints the seconds of one call on an array in memory.
IN_PYTHON = """
import sys, timeit, lagscan, numpy
command, k = sys.argv[1:]
own = {"count": [int(k)], **dict.fromkeys(["check", "predict"], [lagscan.Model.load("model.json")])}
data = numpy.load("x.npy")
call = lambda: getattr(lagscan, command)(data, *own.get(command, []))
first = timeit.timeit(call, number=1)
print(min([first, *timeit.repeat(call, number=1, repeat=int(0.1 / first))]))
"""

# The C library, from the file.
IN_C = """
import ctypes as c, pathlib, sys, timeit
path, command, k = sys.argv[1:]
library, sample, result = c.CDLL(path), c.c_void_p(), (c.c_uint64 * 16)()
model = pathlib.Path("model.json").read_bytes() if command in ("check", "predict") else None
options = (c.c_char_p * 3)(b'{"k": %d}' % int(k) if command == "count" else None)
def call():
    paths = (c.c_char_p * 1)(b"x.npy")
    assert not library.lagscan_sample_read(paths, c.c_size_t(1), None, c.byref(sample))
    assert not library.lagscan_run(command.encode(), sample, model, options, result)
    library.lagscan_result_free(result)
    library.lagscan_sample_free(sample)
first = timeit.timeit(call, number=1)
print(min([first, *timeit.repeat(call, number=1, repeat=int(0.1 / first))]))
"""


def symbols(kind: str, alphabet: int, n: int) -> NDArray[np.uint8]:
    """Fair symbols, 90 % zeros, a pattern of 1,001 over and over, or up to a million records."""
    rng = np.random.default_rng(2)
    fair = rng.integers(alphabet, size=1001 if kind == "repetitive" else n, dtype=np.uint8)
    if kind == "skewed":
        fair *= rng.integers(10, size=n, dtype=np.uint8) == 0
    if kind == "records":
        return fair.reshape(min(n // 10, 10**6), -1)
    return np.tile(fair, -(-n // len(fair)))[:n]


def save(path: Path, kind: str, alphabet: int, n: int) -> None:
    np.save(path, symbols(kind, alphabet, n))


def line(through: str, name: str, k: str, lagscan: Path) -> Command:
    if through == "rust":
        return [BUILD / "examples" / "timed", name, "x.npy", k, "model.json"]
    if through == "python":
        return [sys.executable, "-c", IN_PYTHON, name, k]
    if through == "c":
        return [sys.executable, "-c", IN_C, next(BUILD.glob("liblagscan_c.[sd][oy]*")), name, k]
    model = ["--model", "model.json"]
    flags = {"count": ["-k", k, "--json"], "check": model, "predict": model}
    return [lagscan, name, "x.npy", *flags.get(name, [])]


def cell(through: str, command: Command, folder: Path, args: argparse.Namespace) -> str:
    try:
        done = run(command, folder, args.patience)
    except TimeoutError:
        return f">{args.patience:g}"
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return "refused"
    seconds = done.seconds if through == "command" else float(done.output)
    return f"{seconds:.3g}" + (f" ({done.peak_mib:.0f} MiB)" if args.memory else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lagscan", type=Path, default=LAGSCAN)
    parser.add_argument("--symbols", type=float, nargs="+", default=[1e3, 1e7])
    parser.add_argument("--alphabets", type=int, nargs="+", default=[2, 3, 4, 20, 256])
    parser.add_argument("--kinds", choices=KINDS, nargs="+", default=KINDS)
    parser.add_argument("--commands", choices=COMMANDS, nargs="+", default=COMMANDS)
    interfaces = ["command", "rust", "python", "c"]
    parser.add_argument("--through", choices=interfaces, nargs="+", default=interfaces[:1])
    parser.add_argument(
        "--memory", action="store_true", help="show the peak, mapped files included"
    )
    parser.add_argument("--patience", type=float, default=120, help="seconds for one command")
    args = parser.parse_args()

    print("| Symbols | Alphabet | Kind | Through |", " | ".join(args.commands), "|")
    print("|---" * (4 + len(args.commands)) + "|")
    for n, alphabet, kind in itertools.product(args.symbols, args.alphabets, args.kinds):
        with tempfile.TemporaryDirectory() as name:
            folder, k = Path(name), str(min(8, 16 // (alphabet - 1).bit_length()))
            # A command's peak memory starts from that of the process that starts it.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(save, folder / "x.npy", kind, alphabet, int(n)).result()
            run([args.lagscan, "fit", "x.npy", "--order", "1", "-o", "model.json"], folder)
            for through in args.through:
                lines = (line(through, command, k, args.lagscan) for command in args.commands)
                cells = " | ".join(cell(through, each, folder, args) for each in lines)
                print(f"| {n:.0e} | {alphabet} | {kind} | {through} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
