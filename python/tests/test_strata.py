"""Strata, `scan` and `each`, as Python has them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lagscan


@pytest.fixture
def people():
    random = np.random.default_rng(1)
    return (random.random((200, 50)) < random.beta(2, 2, (200, 1))).astype(np.uint8)


def test_unlike_records_are_no_memory(people):
    found = lagscan.order(people)
    assert (found.verdict.order, found.verdict.given.kind) == (0, "record")
    assert lagscan.lags(people).lags == []
    assert lagscan.order(people, given="none").verdict.order > 2
    assert lagscan.fit(people).pooled and lagscan.tree(people).depth == 0
    with pytest.raises(ValueError, match="choose from auto"):
        lagscan.order(people, given="season")


def test_a_column_of_a_frame_gives_strata():
    random = np.random.default_rng(2)
    site = np.repeat(random.integers(0, 3, 300), 20)
    frame = pd.DataFrame({"site": site, "state": random.random(6000) < 0.2 + 0.3 * site})
    found = lagscan.lags(frame, column="state", given="column:site")
    assert (found.lags, found.given) == ([], {"kind": "column", "name": "site"})


def test_scan_has_a_table_of_segments_or_of_windows():
    bits = np.random.default_rng(3).random(40_000) < np.repeat([0.3, 0.7], 20_000)
    segments = lagscan.scan(bits).to_pandas()
    assert len(segments) == 2 and abs(segments["to"][0] - 20_000) < 50
    assert segments["P(1)"].round(1).tolist() == [0.3, 0.7]
    assert lagscan.scan(bits, 10_000).to_pandas()["from"].tolist() == [0, 10_000, 20_000, 30_000]


def test_each_gives_a_row_for_each_file_or_record():
    for name, lag in [("a.bin", 2), ("b.bin", 5)]:
        lagscan.simulate(mtd={lag: 0.3}, n=20_000, seed=1, output=name)
    found = lagscan.lags(["a.bin", "b.bin"], each=True, output="table.tsv")
    assert [(own.name, own.lags) for own in found.each] == [("a.bin", [2]), ("b.bin", [5])]
    assert found.to_pandas()["lags"].tolist() == [(2,), (5,)]
    assert Path("table.tsv").read_text().splitlines()[2].startswith("b.bin\t20000\t5\t")
    records = [lagscan.simulate(mtd={lag: 0.3}, n=5000, seed=lag) for lag in (1, 3)]
    assert lagscan.order(records, each=True).to_pandas()["order"].tolist() == [1, 3]
    assert len(lagscan.fit(records, each=True).to_pandas()) == 2
    assert not lagscan.check(records, iid=[0.5, 0.5], each=True).to_pandas()["typical"].any()
