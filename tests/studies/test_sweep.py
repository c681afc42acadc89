import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from veribayes.config.datasets import Simulation
from veribayes.config.studies import Sweep
from veribayes.regression.simulate import simulate
from veribayes.studies.sweep import run_sweep
from veribayes.studies.sweep_conclusions import conclude

LINE = Simulation(n=50, coefficients=[-0.3, 0.5], sigma=0.2)


def swept(**settings):
    sweep = Sweep(data="line", **settings)
    table = run_sweep(sweep, LINE, simulate(LINE, 0).basis, 0.95, seed=1)
    return table, conclude(table, sweep, 0.95)


def test_the_published_error_table():
    table, conclusions = swept(
        precision=[0.1, 0.8, 5.88, 50], sigma=[0.2, 0.8], n=[3, 50], replicates=40_000
    )
    expected = np.array([
        0.229, 0.124, 0.0888, 0.170, 1.37, 0.473, 0.266, 0.313,
        0.00331, 0.00330, 0.00328, 0.00597, 0.0526, 0.0504, 0.0467, 0.133,
    ])  # fmt: skip
    table = table.sort_values(["n", "sigma", "precision"])
    half_digit = 10 ** np.floor(np.log10(expected)) / 200
    assert (np.abs(table["mse"] - expected) < 4 * table["mse_se"] + half_digit).all()
    assert_allclose(table["xi"], table["precision"] * table["sigma"] ** 2)
    assert table["signal_to_noise"].iloc[8] == pytest.approx(0.5 / np.sqrt(3) / 0.2, rel=0.02)
    assert "α = 5.88 does best. Against 0.1, it lowers" in conclusions[0]
    assert "α = 0.1, 0.8 and 5.88 do equally well" in conclusions[2]


def test_coverage_is_nominal_when_the_truth_comes_from_the_prior():
    table, conclusions = swept(precision=[0.1, 50], sigma=[0.2, 0.8], n=[1, 3, 50], truth="prior")
    assert_allclose(table["coverage"], 0.95, atol=4 * np.sqrt(0.95 * 0.05 / 10_000))
    assert not any("does best" in sentence for sentence in conclusions)


def test_assuming_half_the_noise_halves_the_intervals():
    table, conclusions = swept(precision=[1e-6], assumed_sigma=[0.1, 0.2])
    assert_allclose(table["coverage"], [2 * stats.norm.cdf(0.98) - 1, 0.95], atol=0.015)
    assert table["mse"][0] == pytest.approx(table["mse"][1], rel=1e-6)  # common random numbers
    assert "σ = 0.2, assumed σ = 0.1" in conclusions[-1]
