"""Times Python and C against the command, `count` against NumPy and Numba, and small calls.

cargo build --release -p lagscan -p lagscan-c && pip install . numba
python benches/bindings.py [--mib 256]
"""

import argparse
import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial

import numba
import numpy as np
from numpy.typing import NDArray
from timing import BUILD, LAGSCAN, timed

import lagscan


def least_times(jobs: list[Callable[[], object]], rounds: int) -> list[float]:
    """The least seconds of each job. They take turns, so that drift hits them alike."""
    times = np.empty((rounds, len(jobs)))
    for turn, number in np.ndindex(times.shape):
        times[turn, number] = timed(jobs[number])[0]
    return list(times.min(axis=0))


def bincount(bits: NDArray[np.uint8], k: int) -> NDArray[np.intp]:
    """The usual recipe, in the narrowest type that holds a code."""
    codes = np.zeros(len(bits) - k + 1, np.uint8 if k <= 8 else np.uint16)
    for i in range(k):
        codes += codes
        codes |= bits[i : i + len(codes)]
    return np.bincount(codes, minlength=1 << k)


@numba.njit
def rolling(bits: NDArray[np.uint8], k: int) -> NDArray[np.uint64]:
    counts = np.zeros(1 << k, np.uint64)
    code, mask, one = np.uint64(0), np.uint64((1 << k) - 1), np.uint64(1)
    for bit in bits[: k - 1]:
        code = code << one | bit
    for bit in bits[k - 1 :]:
        code = (code << one | bit) & mask
        counts[code] += one
    return counts


def against_numpy_and_numba() -> None:
    bits = np.random.default_rng(1).integers(2, size=1 << 25, dtype=np.uint8)
    print(" k  lagscan ms  1 thread ms  NumPy x  Numba x  Numba x, 1 thread")
    for k in (1, 2, 4, 8, 12, 14, 16):
        counts = lagscan.count(bits, k).counts
        if not np.array_equal(counts, rolling(bits, k)) or any(counts != bincount(bits, k)):
            raise SystemExit(f"the counts of {k}-blocks differ")
        ours = partial(lagscan.count, bits, k)
        both, one, loop = least_times(
            [ours, partial(ours, threads=1), partial(rolling, bits, k)], 9
        )
        [recipe] = least_times([partial(bincount, bits, k)], 3)
        print(f"{k:2} {both * 1e3:11.2f} {one * 1e3:12.2f} {recipe / both:8.1f}", end="")
        print(f" {loop / both:8.1f} {loop / one:8.1f}")


def small_calls() -> None:
    bits = np.random.default_rng(1).integers(2, size=1000, dtype=np.uint8)
    for name, job in {
        "order(max_order=4)": lambda: lagscan.order(bits, max_order=4),
        "order(max_order=4).order.bic": lambda: lagscan.order(bits, max_order=4).order.bic,
        "count(k=5).counts": lambda: lagscan.count(bits, 5).counts,
        "lags().lags": lambda: lagscan.lags(bits).lags,
    }.items():
        [seconds] = least_times([lambda job=job: [job() for _ in range(500)]], 5)
        print(f"{name} of 1,000 symbols: {seconds / 500 * 1e6:.0f} µs")


def in_c(library: ctypes.CDLL, packed: NDArray[np.uint8], name: str, flags: str) -> None:
    """Runs `order` or `lags` through the C interface."""
    sample, result = ctypes.c_void_p(), (ctypes.c_uint64 * 16)()
    options = (ctypes.c_char_p * 3)(flags.encode())
    data = ctypes.c_void_p(packed.ctypes.data), ctypes.c_size_t(len(packed))
    failed = library.lagscan_sample_from_bits(*data, None, ctypes.byref(sample))
    if failed or getattr(library, f"lagscan_{name}")(sample, options, result):
        raise SystemExit(f"lagscan_{name} failed")
    getattr(library, f"lagscan_{name}_free")(result)
    library.lagscan_sample_free(sample)


def against_rust(mib: int) -> None:
    packed = np.frombuffer(np.random.default_rng(1).bytes(mib << 20), np.uint8)
    library = ctypes.CDLL(str(next(BUILD.glob("liblagscan_c.[sd][oy]*"))))
    print("job                    command ms  Python ms    C ms")
    with tempfile.NamedTemporaryFile() as file:
        packed.tofile(file)
        for name, flag, value in [
            ("order", "max_order", 7),
            ("order", "max_order", 15),
            ("lags", "max_lag", 64),
        ]:
            line = [name, f"--{flag.replace('_', '-')}", str(value)]
            jobs: list[Callable[[], object]] = [
                partial(subprocess.check_output, [LAGSCAN, *line, file.name]),
                partial(getattr(lagscan, name), packed, value, packed=True),
                partial(in_c, library, packed, name, f'{{"{flag}": {value}}}'),
            ]
            times = "".join(f"{seconds * 1e3:10.1f}" for seconds in least_times(jobs, 7))
            print(f"{' '.join(line):22}{times}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=256, help="the size of the packed array")
    mib = parser.parse_args().mib
    small_calls()
    against_numpy_and_numba()
    against_rust(mib)


if __name__ == "__main__":
    main()
