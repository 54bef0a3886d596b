"""Matrices, panels, mixtures and gates."""

import numpy as np
import pandas as pd
import pytest

import lagscan


def test_a_matrix_makes_a_model_and_comes_back_from_a_fit() -> None:
    states = ["sun", "rain"]
    matrix = pd.DataFrame([[0.9, 0.1], [0.4, 0.6]], index=states, columns=states)
    model = lagscan.Model.from_matrix(matrix.iloc[::-1])
    pd.testing.assert_frame_equal(model.transition_matrix(), matrix)
    assert lagscan.Model.from_matrix(matrix.to_numpy(), states).to_json() == model.to_json()

    path = lagscan.simulate(model, n=50_000, seed=1)
    fit = lagscan.fit(path)
    assert np.allclose(fit.transition_matrix().loc[states, states], matrix, atol=0.02)
    assert np.allclose(fit.stationary, [0.2, 0.8], atol=0.02)
    assert fit.most_predictable == ["sun"]
    deeper = lagscan.fit(path, 2).transition_matrix()
    assert deeper.loc[("sun", "rain"), "rain"] == pytest.approx(0.6, abs=0.04)
    with pytest.raises(ValueError, match="sum to 1"):
        lagscan.Model.from_matrix([[0.5, 0.6], [1, 0]])


def test_records_begin_as_those_of_the_panel() -> None:
    panel = np.array([[3, 1, 1, 2], [3, 1, 2, 2]] * 50)
    fit = lagscan.fit(panel, model="ctw", holdout=0.2)
    assert fit.holdout.symbols == 80 and fit.holdout.bits_per_symbol < 0.3
    drawn = lagscan.simulate(fit, n=4, records=200, seed=1)
    assert drawn.shape == (200, 4) and set(drawn[:, 0]) == {3}
    assert lagscan.check(drawn, fit).typical


def test_a_strict_check_raises(bits: np.ndarray) -> None:
    assert not lagscan.check(bits, iid=[0.5, 0.5]).typical
    with pytest.raises(ValueError, match="not typical"):
        lagscan.check(bits, iid=[0.5, 0.5], strict=True)
    assert lagscan.check(bits, lagscan.fit(bits), strict=True).fitted


def test_a_source_predicts(bits: np.ndarray) -> None:
    table = pd.DataFrame({"echo": np.roll(bits, 3), "sound": bits})
    fit = lagscan.fit(table, column="echo", source=["sound"], max_lag=8)
    assert 3 in fit.sources[0].lags
    assert lagscan.predict(table, fit, column="echo", source=["sound"]).bits_per_symbol < 0.01
