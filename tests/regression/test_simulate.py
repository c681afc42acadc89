import numpy as np
import pytest
from scipy import stats

import veribayes as vb
from veribayes.config.datasets import Simulation
from veribayes.regression.simulate import simulate


def table(seed=0, **settings):
    return simulate(Simulation.parse({"n": 20_000, "sigma": 0.5, **settings}), seed).table


def test_correlated_predictors_and_heavy_tails():
    rows = table(coefficients=[1, 2, -1, 0], correlation=0.7, x_range=[0, 4], nu=3)
    assert rows["x1"].corr(rows["x2"]) == pytest.approx(0.7, abs=0.02)
    assert stats.kstest(rows["x3"], stats.uniform(0, 4).cdf).pvalue > 0.001
    noise = (rows["y"] - 1 - 2 * rows["x1"] + rows["x2"]) / 0.5
    assert stats.kstest(noise, stats.t(3).cdf).pvalue > 0.001


def test_a_basis_formula_and_seeds():
    settings = {"coefficients": [2], "formula": "0 + sin(2 * pi * x)"}
    rows = table(**settings)
    assert (rows["y"] - 2 * np.sin(2 * np.pi * rows["x"])).std() == pytest.approx(0.5, abs=0.01)
    assert rows.equals(table(**settings))
    assert not rows.equals(table(1, **settings))


def test_one_coefficient_for_each_column():
    with pytest.raises(vb.InputError, match="needs one for each of Intercept and x"):
        table(coefficients=[1, 2, 3], formula="x")
