"""Makes the samples that `lagscan simulate` cannot. Run it in this folder."""

import math
import random
from datetime import date, timedelta
from pathlib import Path


def link() -> bytes:
    bits = [random.getrandbits(1) for _ in range(31)]
    while len(bits) < 200_000:
        bits.append(bits[-28] ^ bits[-31])
    for at in random.sample(range(len(bits)), 200):
        bits[at] ^= 1
    return int("".join(map(str, bits)), 2).to_bytes(len(bits) // 8, "big")


def generator() -> bytes:
    words = [random.getrandbits(32) for _ in range(55)]
    while len(words) < 2000:
        words.append((words[-24] + words[-55]) % 2**32)
    return b"".join(word.to_bytes(4, "little") for word in words)


def rain() -> bytes:
    rows, is_wet = ["date,mm"], False
    for day in range(14 * 365):
        season = 0.25 + 0.2 * math.cos(2 * math.pi * day / 365.25)
        is_wet = random.random() < season + 0.3 * is_wet
        amount = f"{0.1 + random.expovariate(0.2):.1f}" if is_wet else "0"
        rows.append(f"{date(2010, 1, 1) + timedelta(day)},{amount}")
    return lines(rows)


def spikes() -> bytes:
    rows = ["trial,neuron,seconds"]
    for trial in range(1, 61):
        fired: set[tuple[str, int]] = set()
        for ms in range(500):
            rate = 0.02 + 0.1 * math.exp(-(((ms - 150) / 40) ** 2))
            for neuron, drive in ("A", 0), ("B", 0.15 * (("A", ms - 4) in fired)):
                if random.random() < rate + drive:
                    fired.add((neuron, ms))
                    rows.append(f"{trial},{neuron},{(ms + random.randrange(10) / 10) / 1000:.4f}")
    return lines(rows)


def careers() -> bytes:
    states = ["school", "work", "idle"]
    laws = {"school": [70, 25, 5], "work": [2, 90, 8], "idle": [10, 40, 50]}
    rows = [",".join(["id", *map(str, range(2011, 2023))])]
    for person in range(1, 401):
        path = ["school"]
        while len(path) < 12:
            path += random.choices(states, laws[path[-1]])
        rows.append(",".join([f"p{person}", *path]))
    return lines(rows)


def lines(rows: list[str]) -> bytes:
    return "".join(f"{row}\n" for row in rows).encode()


for name, make in {
    "link.bin": link,
    "generator.bin": generator,
    "rain.csv": rain,
    "spikes.csv": spikes,
    "careers.csv": careers,
}.items():
    random.seed(1)
    Path(name).write_bytes(make())
