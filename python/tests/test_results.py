"""Results are typed as their JSON is, tabulate and show as they print, and speak Python."""

import html
import pickle
import re
import subprocess
import sys
from base64 import b64decode
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
import pytest

import lagscan
from lagscan import fields

#: Fields that only data too large or too odd for a quick test bring out.
RARE = {"judged", "and_"}


@pytest.fixture(scope="module")
def results(bits, tmp_path_factory):
    """Results of every command, which between them have nearly every field."""
    random, n = np.random.default_rng(1), 20_000

    def coins(p):
        return (random.random(np.shape(p)) < p).astype(np.uint8)

    fair, weekly = coins([0.5] * n), coins(np.resize([0.8, 0.8, 0.3, 0.3, 0.3, 0.3, 0.3], n))
    changed, people = coins(np.repeat([0.3, 0.7], n)), coins(random.beta(2, 2, (200, 1)) + [0] * 50)
    register = [1] * 7
    while len(register) < n:
        register.append(register[-6] ^ register[-7])
    # The two lowest bits of each byte follow the register.
    words = (
        random.integers(0, 64, n, np.uint8) * 4
        + np.uint8(register)
        + 2 * np.uint8(np.resize(register[50:177], n))
    )
    pair = pd.DataFrame({"a": np.roll(fair, 3) ^ coins([0.2] * n), "b": fair, "c": weekly})
    dated = pd.Series([-9999, *random.random(999)], pd.date_range("2024-01-01", periods=1000))
    letters = random.choice([*"abcdefg", "<b>&"], 3000)
    cycle, chain = lagscan.fit(weekly), lagscan.fit(bits, lags=[1, 5], model="mtd")
    path = tmp_path_factory.mktemp("results") / "path.npy"
    return [
        lagscan.order(bits),
        lagscan.order(people),
        lagscan.order([1] * 100),
        lagscan.order(register ^ coins([0.001] * n)),
        lagscan.order(np.tile(fair, 2)),
        lagscan.order(dated, bins=2, from_=1, every=2),
        lagscan.order(pair, column="a", given="column:c"),
        lagscan.order([bits, fair], each=True),
        lagscan.lags(bits, 50),
        lagscan.lags(fair, 50, level=1e-9),
        lagscan.lags(register, 20),
        lagscan.lags(weekly, 20),
        lagscan.lags(pair, 20, column="a", source="b"),
        lagscan.lags(bits, 20, method="fsc", steps=3),
        lagscan.lags(bits, method="bic", lags=[1, 2, 5]),
        lagscan.lags([bits, [0]], 20, each=True),
        lagscan.scan(np.packbits(changed), packed=True),
        lagscan.scan(coins(np.linspace(0.3, 0.7, 10 * n)), 2 * n),
        lagscan.count(fair.cumsum(), 2, events=10),
        lagscan.count(random.integers(256, size=99), 2, bits=0),
        cycle,
        chain,
        lagscan.fit(bits),
        lagscan.fit(letters[:30], 1, given="none"),
        lagscan.fit(people, 1, holdout=0.2),
        lagscan.fit(bits, 2, model="minimal"),
        lagscan.fit(bits, model="ctw"),
        lagscan.fit(pair, column="a", source="b", max_lag=10),
        lagscan.fit([bits, fair], 1, each=True),
        lagscan.lags(words, packed=True),
        lagscan.tree(bits, 3),
        lagscan.check(weekly, cycle),
        lagscan.check(fair, iid=[1, 0]),
        lagscan.check([bits, fair], chain, each=True),
        lagscan.predict(weekly, cycle),
        lagscan.predict(letters, lagscan.fit(letters, 1)),
        lagscan.order([fair, fair]),
        lagscan.simulate(chain, n=10, output=path),
    ]


def conforms(value, kind, seen, parameter=Any):
    """Whether JSON is of this type. Each field that it has is added to `seen`."""
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if isinstance(kind, TypeVar):
        return conforms(value, parameter, seen)
    if origin is Annotated:
        return conforms(value, arguments[0], seen)
    if origin in (Union, UnionType):
        return any(conforms(value, one, seen) for one in arguments)
    if origin is Literal:
        return value in arguments
    if origin is list:
        return type(value) is list and all(conforms(x, *arguments, seen, parameter) for x in value)
    if not isinstance(value, dict) or kind is type(None):
        return kind is Any or type(value) is kind or (type(value), kind) == (int, float)
    hints = {name.removesuffix("_"): (name, hint) for name, hint in declared(origin).items()}
    if "kind" in hints and not conforms(value.get("kind"), hints["kind"][1], seen):
        return False
    needed = {key for key, (_, hint) in hints.items() if get_origin(hint) is not Annotated}
    assert ({"name"} if "error" in value else needed) <= value.keys() <= hints.keys(), origin
    for key, own in value.items():
        name, hint = hints[key]
        assert conforms(own, hint, seen, *arguments), (origin, name, own)
        seen.update((base, name) for base in origin.__mro__)
    return True


def declared(kind):
    bases = [base for base in kind.__mro__ if base.__module__ == fields.__name__]
    return {
        name: hint
        for base in bases[::-1]
        for name, hint in get_type_hints(base, include_extras=True).items()
    }


def test_the_types_are_those_of_the_json(results):
    named = iter([fields.NamedOrder, fields.NamedLags, fields.NamedFit, fields.NamedCheck])
    seen = set()
    for result in results:
        kind = lagscan.Each[next(named)] if isinstance(result, lagscan.Each) else type(result)
        assert conforms(result.to_dict(), kind, seen)
    classes = [kind for kind in vars(fields).values() if isinstance(kind, type)]
    every = {(kind, name) for kind in classes for name in vars(kind).get("__annotations__", {})}
    assert {(kind, name) for kind, name in every - seen if name not in RARE} == set()
    assert results[16].segments[1].from_ == results[16].segments[1]["from"] > 0


def test_mypy_catches_a_misspelt_field_at_any_depth():
    pytest.importorskip("mypy")
    uses = [
        "lagscan.order(x).verdict.order",
        "lagscan.order(x).order.bic",
        "lagscan.lags(x).max_lag",
        "lagscan.lags(x).effects[0].p_value",
        "lagscan.fit(x).strata[0].transitions[0].low",
        "lagscan.scan(x).segments[0].from_",
        "lagscan.count(x, 1).input.time.step",
        "lagscan.check(x, each=True).each[0].contexts.seen",
        "next(f for f in lagscan.tree(x).findings if f.kind == 'change').usual",
    ]
    lines = ["import lagscan", "x = [0, 1]", *uses, *(use + "z" for use in uses)]
    Path("script.py").write_text("\n".join(lines))
    done = subprocess.run([sys.executable, "-m", "mypy", "script.py"], capture_output=True)
    faults = re.findall(rb"^script.py:(\d+): error: .*has no attribute|error:", done.stdout, re.M)
    assert faults == [b"%d" % (3 + len(uses) + at) for at in range(len(uses))], done.stdout


def shown_tables(result):
    def cells(row):
        return [html.unescape(cell).strip() for cell in re.findall('pre">(.*?)</t', row)]

    tables = re.findall("<table>(.*?)</table>", result._repr_html_())
    return [[cells(row) for row in re.findall("<tr>(.*?)</tr>", table)] for table in tables]


def prints_as(value, text):
    text = text.split(" (")[0].split(" of ")[0].split(":")[0].lstrip("│├└ <±")
    if isinstance(value, str | tuple):
        return text in (str(value).lstrip("<"), " ".join(map(str, value)) or "-")
    is_blank = text in ("", "-") or text.endswith(("context", "contexts", "inf"))
    if is_blank or pd.isna(value):
        return is_blank and pd.isna(value)
    words = {"best": 0, "never seen": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
    digits = 10.0 ** -len(text.partition(".")[2]) if "e" not in text else 1e-15 + abs(value) / 10
    return abs(value - float(words.get(text, text))) <= digits / 2 + 1e-15


def test_frames_and_notebooks_have_the_printed_table(results):
    compared = 0
    for result in results:
        frame = result.to_pandas()
        for header, *rows in shown_tables(result):
            if not isinstance(result, lagscan.Counts):
                printed = [line.split() for line in str(result).splitlines()]
                assert all(" ".join(row).split() in printed for row in [header, *rows])
            if not set(header) <= set(frame.columns):
                continue
            compared += 1
            whole = [row for row in rows if row[1] or not isinstance(result, lagscan.Tree)]
            values = frame[header].to_numpy(object)
            for row in whole:
                assert any(all(map(prints_as, own, row)) for own in values), (row, frame)
    # A few print no table, or only one of another kind.
    assert compared >= len(results) - 5
    found = results[8]
    assert found.to_pandas()["p-value"].tolist() == [own.p_value for own in found.effects]


def test_a_notebook_shows_the_plot_also_after_pickling(bits, results):
    lagscan.order(bits, plot="order.svg")
    picture = re.search('base64,(.*?)"', results[0]._repr_html_())[1]
    assert b64decode(picture).decode() == results[0].to_svg() == Path("order.svg").read_text()
    for result in results:
        copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
        assert copy._repr_html_() == result._repr_html_() and "<b>" not in copy._repr_html_()
        assert copy.to_pandas().equals(result.to_pandas())


def test_advice_is_spelt_as_python_takes_it(bits, results):
    for data, options, advice in [
        (bytes([1, 255, 255, 1, 1, 1, 255] * 50), {}, 'word="i8"'),
        ("d,x\n01/02/2024,a\n02/02/2024,b\n01/03/2024,a\n", {"column": "x"}, "day_first=True"),
        ([0.5, 1.5], {}, "breaks=[A, B]"),
        ([0, 1], {"from_": 5}, "from_"),
    ]:
        with pytest.raises(ValueError, match=re.escape(f"`{advice}`")):
            lagscan.count(data, 1, **options)
    with pytest.warns(UserWarning, match='`method="test"`'):
        lagscan.lags(bits, 10, mu=1)
    assert "`steps`" in str(lagscan.lags(bits, 10, steps=1))
    assert "`to_dict()` has them all" in str(lagscan.fit(list("abcdefgh") * 9, 1))
    assert not any(re.search(r"--\w|lagscan \w", str(result)) for result in results)
