"""`scan` on a dump with a burst and a run of zeros, beside change-point packages from PyPI.

Needs numpy, and compares whichever of ruptures, skchange (with numba) and changeforest are there.
"""

import argparse
import importlib.util
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from timing import LAGSCAN, best, timed


def dump(size: int) -> tuple[NDArray[np.uint8], tuple[int, int]]:
    """Fair bytes in which a stretch of 1 % has P(1) = 0.6, and that stretch in bits."""
    random = np.random.default_rng(1)
    data = random.integers(0, 2**64, size // 8, np.uint64).view(np.uint8)
    start, length = size * 37 // 100, size // 100
    data[start : start + length] = np.packbits(random.random(8 * length, np.float32) < 0.6)
    return data, (8 * start, 8 * (start + length))


def by_ruptures(bits: NDArray[np.float64]) -> Any:
    import ruptures

    return ruptures.Window(width=len(bits) // 50, jump=len(bits) // 1000).fit_predict(bits, pen=10)


def by_skchange(bits: NDArray[np.float64]) -> Any:
    from skchange.detectors import MovingWindow

    # Its default score takes a variance of 1.
    return MovingWindow(bandwidth=len(bits) // 100).fit_predict(2 * bits[:, None]).tolist()


def by_changeforest(bits: NDArray[np.float64]) -> Any:
    from changeforest import changeforest

    return changeforest(2 * bits[:, None], "change_in_mean", "sbs").split_points()


PEERS: dict[str, Callable[[NDArray[np.float64]], Any]] = {
    "ruptures": by_ruptures,
    "skchange": by_skchange,
    "changeforest": by_changeforest,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=1024)
    parser.add_argument("--peer-kib", type=int, default=1024, help="the size for the comparison")
    sizes = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "dump.bin"
        data, burst = dump(sizes.mib << 20)
        data[len(data) * 3 // 4 :][:512] = 0
        data.tofile(path)
        own = best([LAGSCAN, "scan", path, "--json"], runs=3)
        found = own.json["segments"][1]
        errors = found["from"] - burst[0], found["to"] - burst[1]
        print(f"{sizes.mib} MiB: {own.seconds:.3f} s, {len(data) / own.seconds / 1e9:.1f} GB/s")
        print(f"The burst of {burst[1] - burst[0]} bits is placed with the errors {errors}.")
        print(f"{len(own.json['segments'])} segments; the longest run is {own.json['longest_run']}")

        data, burst = dump(sizes.peer_kib << 10)
        data.tofile(path)
        own, bits = best([LAGSCAN, "scan", path, "--json"]), np.unpackbits(data).astype(np.float64)
        cuts = [segment["from"] for segment in own.json["segments"][1:]]
        print(f"{sizes.peer_kib} KiB with changes at {burst}: scan {own.seconds:.4f} s, {cuts}")
        for name, peer in PEERS.items():
            if importlib.util.find_spec(name):
                peer(bits[:100_000])
                seconds, cuts = timed(lambda peer=peer: peer(bits))  # type: ignore[misc]
                print(f"{name}: {seconds:.3f} s, {seconds / own.seconds:.0f}x, {cuts[:8]}")


if __name__ == "__main__":
    main()
