"""Each function gives the command's results, in objects that print, pickle and tabulate."""

import doctest
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lagscan

CASES = [
    ("order", {}, "", "BIC"),
    ("order", {"max_order": np.int64(3), "limit": 1e4}, "--max-order 3 --limit 10000", "KT"),
    ("lags", {"backend": "scalar"}, "--backend scalar", "nu"),
    ("lags", {"method": "cut", "lags": (1, 5, 9)}, "--method cut --lags 1,5,9", "margin"),
    ("count", {"k": 5, "cyclic": True, "memory": "1G"}, "-k 5 --cyclic", "block"),
    ("fit", {"lags": [1, 5], "model": "mtd"}, "--lags 1,5 --model mtd", "P(1)"),
    ("fit", {"order": 2, "threads": 1}, "--order 2", "high(0)"),
    ("tree", {"max_depth": 6, "criterion": "kt"}, "--max-depth 6 --criterion kt", "context"),
    ("check", {"model": "model.json"}, "--model model.json", "ratio error"),
    ("predict", {"model": Path("model.json")}, "--model model.json", "probability"),
]


@pytest.mark.parametrize(("name", "options", "flags", "column"), CASES)
def test_results_are_the_commands(command, bits, name, options, flags, column):
    np.save("bits.npy", bits)
    lagscan.fit(bits, lags=[1, 5], output="model.json")
    expected = command(f"{name} bits.npy {flags}")
    for data in (bits, "bits.npy", Path("bits.npy")):
        result = getattr(lagscan, name)(data, **options)
        assert result.to_dict() == expected
    assert {field: getattr(result, field) for field in expected} == expected
    assert result.input.alphabet == ["0", "1"]
    if name != "count":
        text = command(f"{name} bits.npy {flags}", text=True).rstrip()
        assert repr(result) == text.replace("--max-depth", "`max_depth`")

    copy = pickle.loads(pickle.dumps(result))
    assert copy == result and str(copy) == str(result)
    assert len(copy.to_pandas()[column]) > 0
    assert not hasattr(result, "no_such_field")


@pytest.mark.parametrize(("alphabet", "k"), [(2, 1), (2, 11), (3, 4), (4, 9)])
def test_counts_are_those_of_bincount(alphabet, k):
    symbols = np.random.default_rng(k).integers(alphabet, size=5000)
    codes = np.lib.stride_tricks.sliding_window_view(symbols, k) @ alphabet ** np.arange(k)[::-1]
    expected = np.bincount(codes, minlength=alphabet**k)
    result = lagscan.count(symbols, k)
    assert result[symbols[:k]] == expected[codes[0]]
    assert np.array_equal(result.nonzero(), np.unique(codes, return_counts=True))
    assert np.array_equal(result.counts, expected) and result.counts.dtype == np.uint64
    lagscan.count(symbols, k, output="counts.npy")
    assert np.array_equal(np.load("counts.npy"), result)


def test_long_blocks_stay_a_list():
    result = lagscan.count("ACGT" * 20, 32)
    assert (result["ACGT" * 8], result["A" * 32], result["T" * 32]) == (13, 0, 0)
    assert list(result.to_pandas().iloc[3]) == ["TACG" * 8, 12]
    with pytest.raises(MemoryError, match="nonzero"):
        _ = result.counts
    with pytest.raises(KeyError):
        result["ACGT"]


def test_simulated_paths_are_the_commands(command):
    command("simulate --mtd 1:0.2,5:0.3 -n 4096 --seed 3 -o path.npy")
    expected = np.load("path.npy")
    assert np.array_equal(lagscan.simulate(mtd="1:0.2,5:0.3", n=4096, seed=3), expected)
    options = {"mtd": {1: 0.2, 5: 0.3}, "n": 4096, "seed": 3}
    assert np.array_equal(lagscan.simulate(**options, packed=True), np.packbits(expected))
    assert lagscan.simulate(**options, output="again.npy").seed == 3
    assert np.array_equal(np.load("again.npy"), expected)
    assert set(lagscan.simulate(iid=[0.5, 0, 0.5], n=100, seed=1)) == {0, 2}


@pytest.mark.parametrize("cycle", [["rain", "sun", "wind"], [-1, 0, 300], [2, 4, 9]])
def test_a_fit_is_a_model_of_named_symbols(cycle):
    fit = pickle.loads(pickle.dumps(lagscan.fit(cycle * 100, 1, plot="fit.svg")))
    assert "<svg" in Path("fit.svg").read_text()
    path = lagscan.simulate(fit, n=30, seed=1)
    assert sorted(path[:3].tolist()) == cycle and np.array_equal(path[3:], path[:-3])
    prediction = lagscan.predict(path, fit.to_model(), probabilities=True)
    assert prediction.probabilities.shape == (30, 3)
    assert np.array_equal(np.array(cycle)[prediction.probabilities.argmax(1)][1:], path[1:])
    lagscan.predict(path, fit, output="p.npy")
    assert np.array_equal(np.load("p.npy"), prediction.probabilities)


def test_the_command_exits_as_the_binary_does_and_needs_no_numpy():
    line = [sys.executable, "-X", "importtime", "-m", "lagscan", "order", "absent.bin"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 2 and "cannot read absent.bin" in done.stderr
    assert "numpy" not in done.stderr


def test_the_examples_of_the_manual_and_of_the_modules():
    import lagscan.dask

    examples = [lagscan.__doc__, lagscan.dask.__doc__]
    for page in (Path(__file__).parents[2] / "docs").glob("*.md"):
        examples.append("\n".join(re.findall(r"```pycon\n(.*?)```", page.read_text(), re.DOTALL)))
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for text in examples:
        runner.run(doctest.DocTestParser().get_doctest(text, {}, "example", None, 0))
    assert runner.failures == 0 and runner.tries > 10


def test_no_call_writes_over_what_it_reads():
    np.save("bits.npy", lagscan.simulate(iid=[0.5, 0.5], n=1000, seed=1))
    lagscan.fit("bits.npy", 1, output="model.json")
    before = [Path(name).read_bytes() for name in ("bits.npy", "model.json")]
    for call in [
        lambda: lagscan.count("bits.npy", 2, output="./bits.npy"),
        lambda: lagscan.count(np.load("bits.npy", mmap_mode="r"), 2, output="bits.npy"),
        lambda: lagscan.order([Path("bits.npy")], plot="bits.npy"),
        lambda: lagscan.tree("bits.npy", output=Path("bits.npy")),
        lambda: lagscan.predict("bits.npy", "model.json", output="model.json"),
        lambda: lagscan.simulate("model.json", n=10, output="model.json"),
    ]:
        with pytest.raises(ValueError, match="is an input"):
            call()
    assert [Path(name).read_bytes() for name in ("bits.npy", "model.json")] == before


def test_an_option_is_used_or_refused():
    Path("two.csv").write_text("a,b\n" + "0,1\n1,1\n0,0\n" * 50)
    assert lagscan.lags("two.csv", column="a", source="b").sources[0].name == "b"
    for analysis in (lagscan.order, lagscan.tree):
        with pytest.raises(TypeError, match="`source`"):
            analysis("two.csv", column="a", source="b")
    with pytest.raises(TypeError, match="`packed`"):
        lagscan.simulate(iid=[0.5, 0.5], n=8, packed=True, format="text", output="x.txt")
    with pytest.raises(ValueError, match="two outputs"):
        lagscan.fit("two.csv", column="a", output="x", plot="x")
    with pytest.raises(FileNotFoundError, match="no folder"):
        lagscan.count("two.csv", 1, column="a", output="no/x")


def test_a_file_that_is_truncated_during_a_call_raises_an_error():
    np.random.default_rng(1).integers(256, size=1 << 23, dtype=np.uint8).tofile("noise.bin")

    def truncate(stage, done, total):
        if "lag" in stage:
            os.truncate("noise.bin", 10)

    with pytest.raises(ValueError, match="truncated"):
        lagscan.lags("noise.bin", 4096, method="fs", steps=4, progress=truncate)
