"""How often `lagscan lags`, with no flags, reports anything but the truth of an honest source.

cargo build --release
python benches/alarms.py [--scale 10]
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from timing import LAGSCAN, run

Source = Callable[[np.random.Generator, int], NDArray[Any]]

#: The symbols of a run, and the number of runs.
SIZES = [(1000, 400), (8000, 400), (250_000, 120)]


def independent(*law: float) -> Source:
    return lambda random, n: random.choice(len(law), n, p=law)


def copying(law: list[float], weights: dict[int, float]) -> Source:
    """With each weight a symbol is a copy of that lag, and otherwise it is drawn from `law`."""

    def source(random: np.random.Generator, n: int) -> NDArray[Any]:
        lags = random.choice([0, *weights], n, p=[1 - sum(weights.values()), *weights.values()])
        origins = np.maximum(np.arange(n) - lags, 0)
        for _ in range(12):
            origins = origins[origins]
        return independent(*law)(random, n)[origins]

    return source


#: Each source, with its true lags.
SOURCES: dict[str, tuple[Source, set[int]]] = {
    "Fair bits": (independent(0.5, 0.5), set()),
    "Bits with P(1) = 0.3": (independent(0.7, 0.3), set()),
    "Spikes at a rate of 0.02, in bursts": (copying([0.98, 0.02], {1: 0.2}), {1}),
    "Sticky bits": (copying([0.5, 0.5], {1: 0.9}), {1}),
    "The slides' chain on lags 1 and 15": (copying([0.5, 0.5], {1: 0.16, 15: 0.16}), {1, 15}),
    "Four skewed symbols": (independent(0.6, 0.25, 0.1, 0.05), set()),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the number of runs")
    scale = parser.parse_args().scale

    for seed, (name, (source, truth)) in enumerate(SOURCES.items()):
        cells = []
        for n, runs in SIZES:
            random = np.random.default_rng([seed, n])
            with tempfile.TemporaryDirectory() as folder:
                paths = [Path(folder, f"{each}.npy") for each in range(round(scale * runs))]
                for path in paths:
                    np.save(path, source(random, n).astype(np.uint8))
                each = run([LAGSCAN, "lags", *paths, "--each", "--json"]).json["each"]
            false = [bool(set(own["lags"]) - truth or own["relations"]) for own in each]
            findings = [bool(own["findings"]) for own in each]
            cells.append(f"{100 * np.mean(false):.1f} %; {100 * np.mean(findings):.1f} %")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
