"""A cluster gives exactly what one machine gives, however the input is cut and whoever dies."""

import gzip
import os
import signal
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster, WorkerPlugin

import lagscan
import lagscan.dask

JOBS = [
    ("count", {"k": 7}),
    ("count", {"k": 30, "cyclic": True}),
    ("order", {}),
    ("order", {"max_order": 9}),
    ("lags", {"max_lag": 300}),
    ("lags", {"max_lag": 40, "method": "fsc", "steps": 3}),
]


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=3, threads_per_worker=1, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def without_a_client_use_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


def assert_same(name, spread, whole, options, **cluster):
    found = getattr(lagscan.dask, name)(spread, **options, **cluster)
    expected = getattr(lagscan, name)(whole, **options)
    assert found.to_dict() == expected.to_dict()
    assert found == expected and str(found) == str(expected)
    return found


@pytest.mark.parametrize(("name", "options"), JOBS)
def test_files_on_worker_processes(client, bits, name, options):
    np.packbits(bits).tofile("a.bin")
    assert_same(name, "a.bin", "a.bin", options, client=client, blocksize=777)


@pytest.mark.parametrize(("name", "options"), JOBS)
def test_several_files_in_pieces_shorter_than_a_block_or_a_lag(bits, name, options):
    bits[:700].tofile("a")
    (2 * bits[700:1000]).tofile("b")
    bits[:5].tofile("c")
    assert_same(name, list("abc"), list("abc"), {**options, "format": "bytes"}, blocksize=23)


@pytest.mark.parametrize(("name", "options"), JOBS)
def test_arrays_with_gaps_and_symbols_that_most_chunks_lack(bits, name, options):
    values = bits[:6000] * 2.0
    values[[0, 499, 500, 3000, -1]], values[900:2100], values[4000] = np.nan, np.nan, 10
    assert_same(name, da.from_array(values, 500), values, options)
    records = [values, values[2500:4500]]
    spread = [da.from_array(record, 700) for record in records]
    assert_same(name, spread, records, {**options, "breaks": [1, 5]})


def test_findings_are_those_of_one_machine(client, bits):
    looped = np.tile(np.packbits(bits), 3)
    options = {"packed": True, "bit_order": "lsb"}
    found = assert_same("order", da.from_array(looped, 4000), looped, options, client=client)
    assert found.findings[-1].distance == len(bits)
    drifting = np.random.default_rng(1).random(20_000) < np.linspace(0.2, 0.8, 20_000)
    spread = da.from_array(drifting, 7000)
    assert assert_same("lags", spread, drifting, {"steps": 2}).findings[0].kind == "drift"
    assert lagscan.dask.lags(spread, steps=2, findings=False).findings == []


@pytest.mark.parametrize(("name", "effect"), [("order", 1), ("lags", 1), ("lags", 0.2)])
def test_relations_are_those_of_one_machine(client, name, effect):
    bits = np.random.default_rng(2).random(40_000) < (1 - effect) / 2
    bits[0] = True
    for at in range(71, len(bits)):
        bits[at] ^= bits[at - 20] ^ bits[at - 71]
    np.packbits(bits).tofile("a.bin")
    assert_same(name, "a.bin", "a.bin", {}, client=client, blocksize=777)
    found = assert_same(name, da.from_array(bits, 7001), bits, {})
    assert (found.recurrence if name == "order" else found.relations[0]).lags == [20, 71]


def test_strata_and_bytes_are_those_of_one_machine(client):
    random = np.random.default_rng(1)
    biased = random.integers(0, 256, 20_000, np.uint8) | (random.random(20_000) < 0.2) * np.uint8(
        32
    )
    samples = random.normal(128, 20, 20_000).astype(np.uint8)
    samples[1:] = np.where(random.random(19_999) < 0.2, samples[:-1], samples[1:])
    biased.tofile("biased.bin")
    samples.tofile("samples.bin")
    for name in ("order", "lags"):
        for path, options in [("biased.bin", {}), ("biased.bin", {"given": "cycle:3"})]:
            assert "Given" in str(assert_same(name, path, path, options, blocksize=7000))
        found = assert_same(name, "samples.bin", "samples.bin", {"format": "bits"}, blocksize=7000)
        assert "judged as bytes" in str(found)
    assert lagscan.dask.order("biased.bin", findings=False).verdict.given is None
    assert lagscan.dask.order("biased.bin", given="cycle:8", findings=False).verdict.order == 0
    assert_same("scan", "biased.bin", "biased.bin", {"window": 50_000}, client=client)


def test_findings_in_a_large_array_come_from_its_start(bits, monkeypatch):
    monkeypatch.setattr(lagscan.dask, "_GATHERED_BYTES", 1000)
    with pytest.warns(UserWarning, match="first 1000 symbols"):
        assert lagscan.dask.order([da.from_array(bits, 9000)] * 2).input.symbols == 2 * len(bits)


@pytest.mark.parametrize(("name", "options"), [JOBS[0], JOBS[2], JOBS[4]])
def test_a_worker_is_killed_midway(client, bits, tmp_path, name, options):
    victim = tmp_path / "victim"

    class DieOnce(WorkerPlugin):
        """Kills the first worker to start a merge after the survey, with the counts that it holds."""

        def setup(self, worker):
            self.worker = worker

        def transition(self, key, start, finish, **_):
            if "merge" in str(key) and finish == "executing":
                holds_counts = any(len(answer) > 150 for answer in self.worker.data.values())
                if holds_counts and not victim.exists():
                    victim.touch()
                    os.kill(os.getpid(), signal.SIGKILL)

    np.packbits(bits).tofile("a.bin")
    client.wait_for_workers(3)
    client.register_plugin(DieOnce(), name="die-once")
    assert_same(name, "a.bin", "a.bin", options, client=client, blocksize=313)
    assert victim.exists()


def test_what_cannot_be_spread_is_refused(bits):
    Path("a.gz").write_bytes(gzip.compress(np.packbits(bits).tobytes()))
    Path("a.txt").write_text("0110" * 50)
    array = da.from_array(bits, 9000)
    for data, options, error, words in [
        ("a.gz", {}, ValueError, "compressed"),
        ("a.txt", {}, ValueError, "read as text"),
        ("absent.bin", {}, FileNotFoundError, "absent.bin"),
        (bits, {}, TypeError, "Dask arrays"),
        (array[:0], {}, ValueError, "empty"),
        (array[array > 0], {}, ValueError, "compute_chunk_sizes"),
        (array * np.nan, {}, ValueError, "every value is missing"),
        (array / 2, {}, ValueError, "real number"),
        (array, {"bins": 2}, TypeError, "no option `bins`"),
        (array, {"max_order": 64}, ValueError, "`max_order`"),
    ]:
        with pytest.raises(error, match=words):
            lagscan.dask.order(data, **options)


def test_each_chunk_is_computed_once_a_pass():
    symbols, computed = np.random.default_rng(1).integers(0, 2, 4000, dtype=np.uint8), []

    def note(chunk, block_id=None):
        computed.append(block_id)
        return chunk

    array = da.from_array(symbols, chunks=1000).map_blocks(note, meta=symbols[:0])
    found = lagscan.dask.lags(array, 20, method="cut", lags=[1, 20], findings=False)
    assert found.lags == lagscan.lags(symbols, 20, method="cut", lags=[1, 20]).lags
    # One pass surveys the symbols, and one counts.
    assert sorted(computed) == sorted(2 * [(0,), (1,), (2,), (3,)])
