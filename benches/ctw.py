"""Times the mixture of context trees against the package vlmc, and against the sample's length.

Usage: python benches/ctw.py    (needs lagscan's release wheel, NumPy and `pip install vlmc`)

Each fits on n symbols and gives the probabilities at every position of n more, at the same depth.
vlmc gets lists, made before the clock starts, and has no call for many predictions.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import timing
import vlmc
from numpy.typing import NDArray

import lagscan

Path = NDArray[np.uint8]


def paths(alphabet: int, n: int) -> tuple[Path, Path]:
    """Two paths of one sparse chain of order 2."""
    rng = np.random.default_rng(alphabet)
    bounds = rng.dirichlet([2 / alphabet] * alphabet, (alphabet, alphabet)).cumsum(axis=2)
    lanes = np.zeros((2 * n // 1000 + 2, 1000), np.uint8)
    for now in range(2, len(lanes)):
        passed = bounds[lanes[now - 2], lanes[now - 1], :-1] < rng.random((1000, 1))
        lanes[now] = passed.sum(axis=1)
    path = lanes[2:].T.ravel()
    return path[:n], path[n:]


def best(job: Callable[[], object]) -> float:
    return min(timing.timed(job)[0] for _ in range(3))


def ours(old: Path, new: Path, alphabet: int, depth: int | None) -> tuple[float, float]:
    fit = partial(lagscan.fit, old, depth, model="ctw", alphabet=range(alphabet))
    predict = partial(lagscan.predict, new, fit(), probabilities=True, alphabet=range(alphabet))
    return best(fit), best(predict)


def theirs(old: Path, new: Path, alphabet: int, depth: int) -> tuple[float, float]:
    model, rows, symbols = vlmc.VLMC(alphabet, max_depth=depth), [old.tolist()], new.tolist()

    def predict() -> None:
        for now in range(depth, len(symbols)):
            model.predict_proba(symbols[now - depth : now])

    return best(partial(model.fit, rows)), timing.timed(predict)[0]


def main() -> None:
    print("symbols depth        n      fit   vlmc's  ratio  predict   vlmc's  ratio")
    for n in (100_000, 1_000_000):
        for alphabet, depth in ((2, 10), (2, 20), (4, 10), (20, 5)):
            old, new = paths(alphabet, n)
            times = ours(old, new, alphabet, depth), theirs(old, new, alphabet, depth)
            cells = (f"{a:8.4f} {b:8.4f} {b / a:6.1f}" for a, b in zip(*times, strict=True))
            print(f"{alphabet:7} {depth:5} {n:8}", *cells, flush=True)
    print("4 symbols at the default depth, in nanoseconds a symbol:")
    for n in (100_000, 1_000_000, 10_000_000):
        fit, predict = ours(*paths(4, n), 4, None)
        print(f"{n:9}  fit {1e9 * fit / n:7.1f}  predict {1e9 * predict / n:7.1f}", flush=True)


if __name__ == "__main__":
    main()
