"""Data in any usual form gives the same counts, and anything else a clear error."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lagscan


def unaligned(bits):
    array = np.zeros(4 * len(bits) + 1, np.uint8)[1:].view(np.int32)
    array[:] = bits
    return array


DTYPES = ["bool", "i1", "u2", ">i4", "i8", "u8", "f2", "f4", ">f8", "g", "U1", "S1", "O"]
FORMS = {
    **{dtype: lambda bits, dtype=dtype: bits.astype(dtype) for dtype in DTYPES},
    "strided": lambda bits: np.repeat(bits, 3)[::3],
    "reversed": lambda bits: bits[::-1].copy()[::-1],
    "unaligned": unaligned,
    "column": lambda bits: bits[:, None],
    "list": lambda bits: bits.tolist(),
    "words": lambda bits: [str(bit) for bit in bits],
    "generator": lambda bits: (bit == 1 for bit in bits),
    "string": lambda bits: "".join(map(str, bits)),
    "bytes": lambda bits: bits.tobytes(),
    "series": pd.Series,
    "nullable": lambda bits: pd.Series(bits, dtype="boolean"),
    "categorical": lambda bits: pd.Series(bits, dtype="category"),
    "frame": lambda bits: pd.DataFrame({"bit": bits}),
    "unnamed frame": pd.DataFrame,
    "index": pd.Index,
    "arrow-backed": lambda bits: pd.Series(bits, dtype="int16[pyarrow]"),
    "polars series": pl.Series,
    "polars frame": lambda bits: pl.DataFrame({"bit": bits.astype(bool)}),
    "arrow chunks": lambda bits: pa.chunked_array([bits[:9], bits[9:]]),
    "arrow slice": lambda bits: pa.array(np.append([1, 1, 1], bits).astype(bool))[3:],
    "arrow table": lambda bits: pa.table({"bit": bits}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_one_record(bits, form):
    assert np.array_equal(lagscan.count(FORMS[form](bits), 6), lagscan.count(bits, 6))


def test_packed_bits(bits):
    expected, packed = lagscan.count(bits, 6).counts, np.packbits(bits)
    for data in (packed, packed.tobytes(), np.repeat(packed, 2)[::2]):
        assert np.array_equal(lagscan.count(data, 6, packed=True), expected)
    little = np.packbits(bits, bitorder="little")
    assert np.array_equal(lagscan.count(little, 6, packed=True, bit_order="lsb"), expected)


def test_records(bits):
    rows = bits.reshape(8, -1)
    expected = sum(lagscan.count(row, 4).counts for row in rows)
    names = [f"{number}.npy" for number in range(8)]
    for name, row in zip(names, rows, strict=True):
        np.save(name, row)
    frame = pd.DataFrame({"trial": np.arange(len(bits)) // rows.shape[1], "bit": bits})
    for data in (rows, np.asfortranarray(rows), list(rows), rows.astype(str).tolist(), names):
        assert np.array_equal(lagscan.count(data, 4), expected)
    assert np.array_equal(lagscan.count(frame, 4, column=2, group="trial"), expected)
    assert lagscan.count([[0, 1, 1], np.array([1.0, 0])], 2).counts.tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ([0, 1, None, 1, 1], {}),
        (["a", "b", float("nan"), "b", "b"], {}),
        (np.array([0, 1, np.nan, 1, 1]), {}),
        (np.ma.masked_equal([0, 1, 7, 1, 1], 7), {}),
        (pd.Series([0, 1, pd.NA, 1, 1], dtype="Int64"), {}),
        (pd.Series(["a", "b", None, "b", "b"], dtype="category"), {}),
        (pd.Series([0, 1000, pd.NA, 1000, 1000], dtype="Int64"), {}),
        (pd.Series([0.1, 0.7, pd.NA, 0.8, 0.9], dtype="Float64"), {"breaks": [0.5]}),
        (pd.Series(["a", "b", None, "b", "b"]), {}),
        (pl.Series([0, 1, None, 1, 1]), {}),
        (pl.Series(["a", "b", None, "b", "b"]), {}),
        (pl.Series(["a", "b", None, "b", "b"], dtype=pl.Categorical), {}),
        (pa.array([False, True, None, True, True]), {}),
        (pa.array(["a", "b", None, "b", "b"]), {}),
        ([0, 1, -999, 1, 1], {}),
        ([0, 1, 7, 1, 1], {"missing": 7}),
        ([0.1, 0.7, None, 0.8, 0.9], {"breaks": [0.5]}),
    ],
)
def test_no_block_crosses_a_gap(data, options):
    result = lagscan.count(data, 2, **options)
    assert (result.counts.tolist(), result.input.missing) == ([0, 1, 0, 1], 1)


LIBRARIES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "arrow": pa.table}


@pytest.mark.parametrize("library", LIBRARIES)
def test_frames_follow_the_rules_of_tables(library):
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime("2024-03-01") + pd.to_timedelta([5, 1, 3, 0, 2, 1], unit="D"),
            "site": ["n", "s", "n", "s", "n", "n"],
            "tag": ["# a", "b", "b", "# a", "# a", "b"],
            "rain": [2.5, -99.9, 0.0, 0.0, 1.5, 0.0],
            "notes": [[1], [], [], [], [], []],
        }
    )
    frame.drop(columns="notes").to_csv("same.csv", index=False)
    zoned = frame.assign(day=frame.day.dt.tz_localize("Europe/Oslo"))
    for dated in (frame, zoned, frame.assign(day=frame.day.dt.date), frame.astype({"day": str})):
        data = LIBRARIES[library](dated)
        tags = lagscan.count(data, 2, column="tag", group="site")
        assert (tags.input.alphabet, tags.counts.tolist()) == (["# a", "b"], [0, 2, 1, 0])
        assert (tags.input.time.rows, tags.input.time.absent) == ("reversed", 1)
        options = {"column": 4, "group": "site", "breaks": [0]}
        rain, saved = (lagscan.count(each, 2, **options) for each in (data, "same.csv"))
        assert rain.counts.tolist() == saved.counts.tolist() == [0, 1, 1, 0]
        assert rain.input.sentinels == [-99.9]


@pytest.mark.parametrize("library", LIBRARIES)
def test_wide_frames_and_paths_are_records(library):
    wide = pd.DataFrame({"id": [7, 8], "m1": ["a", "b"], "m2": ["b", "b"], "m3": ["a", None]})
    data = LIBRARIES[library](wide)
    with pytest.warns(UserWarning, match='left out column "id"'):
        assert lagscan.count(data, 2, per_line=True).counts.tolist() == [0, 1, 1, 1]
    assert lagscan.count(data, 2, columns=("m1", "m3")).counts.tolist() == [0, 1, 1, 1]
    paths = LIBRARIES[library](pd.DataFrame({"path": ["a > b > a", "b > b"], "n": [1, 2]}))
    assert lagscan.count(paths, 2).counts.tolist() == [0, 1, 1, 1]


def test_a_column_of_lists_has_a_record_in_each_row():
    lists = [["a", "b", "a"], ["b"], ["b", "b"]]
    columns = [pd.Series(lists), pd.Series(lists).to_numpy(), pl.Series(lists), pa.array(lists)]
    for data in columns + [table(pd.DataFrame({"path": lists})) for table in LIBRARIES.values()]:
        result = lagscan.count(data, 2)
        assert (result.input.records, result.counts.tolist()) == (3, [0, 1, 1, 1])


def test_categories_keep_their_levels_and_order():
    levels, values = ["low", "NA", "mid", "high"], ["high", "low", None, "NA", "high"]
    categorical = pd.Categorical(values, levels)
    enum, arrow = pl.Series(values, dtype=pl.Enum(levels)), pa.array(categorical)
    for data in (categorical, pd.DataFrame({"x": categorical}), enum, arrow, enum.to_arrow()):
        result = lagscan.count(data, 1)
        assert (result.input.alphabet, result.counts.tolist()) == (levels, [1, 1, 0, 2])
    many = pd.Categorical.from_codes([0, 199, 199], [f"s{200 - code}" for code in range(200)])
    for data in (many, pl.Series(list(many), dtype=pl.Enum(list(many.categories)))):
        assert lagscan.count(data, 1).counts.tolist() == [1] + [0] * 198 + [2]


def test_a_dated_index_orders_the_rows_and_labels_name_the_columns():
    series = pd.Series([2, 1, 0], pd.date_range("2024-01-03", periods=3, freq="-1D"))
    assert lagscan.count(series, 3).counts.argmax() == 0 * 9 + 1 * 3 + 2
    for index in (series.index.date, series.index.astype(str)):
        assert lagscan.count(series.set_axis(index), 3).input.time.rows == "reversed"
    panel = pd.concat({"n": series, "s": series}, names=["site", "day"])
    assert lagscan.count(panel, 3, group="site").counts[0 * 9 + 1 * 3 + 2] == 2
    assert lagscan.count(series, 3, time="none").counts.argmax() == 2 * 9 + 1 * 3 + 0
    assert lagscan.count(pd.DataFrame([[5, 6], [5, 7]]), 1, column=1).input.alphabet == ["6", "7"]


def test_words_bits_events_and_selection():
    words = np.array([0x1F0, 0x0A1, 0x1F2, 0x0A3], "<u2")
    assert lagscan.count(words, 1, bits=(4, 7)).input.alphabet == ["10", "15"]
    assert lagscan.count(words.tobytes(), 1, word="u16", bits=8).counts.tolist() == [2, 2]
    assert lagscan.count(words, 1, from_=1, every=2).input.alphabet == ["161", "163"]
    assert lagscan.count([[0.1, 0.35], [0.2]], 1, events=0.1).counts.tolist() == [3, 3]


def test_an_alphabet_may_have_symbols_that_do_not_occur():
    assert lagscan.count([1, 1], 1, alphabet=range(3)).counts.tolist() == [0, 2, 0]
    assert lagscan.count(["b", "b"], 1, alphabet="ab").counts.tolist() == [0, 2]


@pytest.mark.parametrize("packed", [False, True])
def test_numpy_copies_neither_the_data_nor_the_counts(packed):
    data = np.random.default_rng(1).integers(2, size=1 << 22, dtype=np.uint8)
    data.flags.writeable = False
    lagscan.count(data[:100], 2)
    tracemalloc.start()
    counts = lagscan.count(data, 18, packed=packed).counts
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts.nbytes == 1 << 21 and peak < 1 << 16


@pytest.mark.parametrize(
    ("data", "options", "error", "words"),
    [
        (np.zeros(9, complex), {}, TypeError, "not complex128"),
        (np.zeros(9, "M8[s]"), {}, TypeError, "not datetime64"),
        (np.zeros(9, np.int64), {"packed": True}, TypeError, "must be uint8"),
        (np.zeros((2, 2, 2)), {}, ValueError, "dimension"),
        (np.linspace(1, 0, 9), {}, ValueError, "`bins"),
        (np.arange(300)[::-1], {}, ValueError, "256"),
        (np.arange(300) / 7, {"bins": 2}, ValueError, "`events"),
        (np.zeros(9), {"column": 1}, ValueError, "an array, which takes no `column`"),
        (np.zeros(9), {"format": "bytes"}, ValueError, "an array, which takes no `format`"),
        (pd.DataFrame({"a": [1]}), {"day_first": True}, ValueError, "takes no `day_first`"),
        (pd.DataFrame({"a": [1], "b": [2]}), {}, ValueError, "several columns"),
        (pd.DataFrame({"a": [1]}), {"header": True}, ValueError, "takes no `header`"),
        (pd.DataFrame({"a": [1, 0.5]}), {}, ValueError, "value 2: .*real number"),
        (pd.DataFrame(), {}, ValueError, "empty"),
        (np.zeros(0), {}, ValueError, "empty"),
        (np.zeros(0, np.uint8), {"packed": True}, ValueError, "no symbols"),
        ([], {}, ValueError, "empty"),
        ("", {}, ValueError, "empty"),
        ([None, None], {}, ValueError, "every value is missing"),
        (None, {}, TypeError, "not NoneType"),
        ({0, 1}, {}, TypeError, "not set"),
        ("absent.bin", {}, FileNotFoundError, "absent.bin"),
        (["data/a", "data/b"], {}, FileNotFoundError, "data/a"),
        (Path("absent"), {}, FileNotFoundError, "absent"),
        ("0101", {"maxorder": 2}, TypeError, "no option `maxorder`.*max_order"),
        ("0101", {"max_order": "2"}, TypeError, "max_order"),
        ("0101", {"max_order": -1}, ValueError, "max_order"),
        ("0101", {"max_order": 9}, ValueError, "lower `max_order`"),
        ("0101", {"backend": "quick"}, ValueError, "simd"),
        ("0101", {"memory": "lots"}, ValueError, "2G"),
        ("0101", {"plot": "absent/plot.svg"}, FileNotFoundError, "plot.svg"),
    ],
)
def test_errors_fit_and_name_the_cause(data, options, error, words):
    with pytest.raises(error, match=words):
        lagscan.order(data, **options)


def test_notices_are_warnings_and_the_memory_cap_holds(bits):
    with pytest.warns(UserWarning, match="`mu` has no effect") as caught:
        lagscan.lags(bits, mu=0.4)
    assert caught[0].filename == __file__
    with pytest.raises(MemoryError, match="`memory`"):
        lagscan.simulate(iid=[0.5, 0.5], n=10**12, memory="1G")
