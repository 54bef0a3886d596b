"""Times forward steps with a largest lag of n/4 against the same correlations by scipy.fft.

Usage: python benches/lag_fft.py [PATH TO lagscan] [LOG2 OF n ...]

lagscan's time is its whole command. SciPy's is only the transforms and the rounding, on all cores,
with the masks already made. "Halved" also gives SciPy the subtraction by
which lagscan spares half of the masks.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import fft  # type: ignore[import-untyped]
from timing import LAGSCAN, run, timed

Bits = NDArray[np.bool_]
Counts = NDArray[np.float64]


def run_lagscan(binary: str, file: Path, max_lag: int, steps: int) -> tuple[float, list[int]]:
    """The seconds that the command takes, and the lags in the order chosen."""
    flags = f"--json --method fs --steps {steps} --max-lag {max_lag}".split()
    done = run([binary, "lags", file, *flags])
    return done.seconds, [step["lag"] for step in done.json["steps"]]


def correlate(bits: Bits, masks: list[Bits], max_lag: int) -> list[Counts]:
    """For each mask, the ones of `bits` at each lag before it."""
    # SciPy's own `workers` does not split a single transform, but it lets threads run.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        past = pool.submit(lambda: np.conj(fft.rfft(bits.astype(np.float64))))

        def ones_before(mask: Bits) -> Counts:
            spectrum = fft.rfft(mask.astype(np.float64))
            spectrum *= past.result()
            # No mask has a one before max_lag, so the circular correlation is the plain one.
            sums: Counts = fft.irfft(spectrum, len(bits), overwrite_x=True)
            return np.rint(sums[1 : max_lag + 1])

        return list(pool.map(ones_before, masks))


def run_scipy(bits: Bits, max_lag: int, given: list[int]) -> tuple[float, float, int]:
    """The seconds for all of a step's correlations and for half, and the lag of largest nu."""
    masks = [np.arange(len(bits)) >= max_lag]
    for lag in [*given, 0]:
        lagged = np.roll(bits, lag)
        masks = [mask & side for mask in masks for side in (~lagged, lagged)]
    seconds, ones = timed(lambda: correlate(bits, masks, max_lag))
    halved, _ = timed(lambda: correlate(bits, masks[::2], max_lag))

    nu = np.zeros(max_lag)
    for context in range(0, len(masks), 2):
        zeros_now, ones_now = masks[context].sum(), masks[context + 1].sum()
        covariance = ones[context + 1] * zeros_now - ones[context] * ones_now
        nu += np.abs(covariance) / (zeros_now + ones_now)
    nu[np.array(given, dtype=int) - 1] = 0
    return seconds, halved, int(nu.argmax()) + 1


def main() -> None:
    binary = sys.argv[1] if len(sys.argv) > 1 else str(LAGSCAN)
    print("| n | Steps | lagscan | ns / (n log2 n) | scipy.fft | Halved |\n" + "|---" * 6 + "|")
    for log in map(int, sys.argv[2:] or ["20", "22", "24", "26"]):
        n = 1 << log
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "bits.bin")
            model = f"simulate --mtd 1:0.2,1000:0.15,77:0.1 -n {n} --seed 1 -o".split()
            run([binary, *model, file])
            bits = np.unpackbits(np.fromfile(file, np.uint8)).astype(bool)
            theirs = np.zeros(2)
            chosen: list[int] = []
            for steps in range(1, 4 if log == 24 else 2):
                ours, lags = sorted(run_lagscan(binary, file, n // 4, steps) for _ in range(3))[1]
                *seconds, lag = run_scipy(bits, n // 4, chosen)
                theirs += seconds
                chosen.append(int(lag))
                assert lags == chosen, (lags, chosen)
                scipy = " | ".join(f"{each:.2f} s ({each / ours:.1f}x)" for each in theirs)
                print(
                    f"| 2^{log} | {steps} | {ours:.3f} s | {ours * 1e9 / n / log:.2f} | {scipy} |"
                )


if __name__ == "__main__":
    main()
