import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from support import STUDENT, half_normal, model, normal, prior, random_table

import veribayes as vb

PRIOR = prior(normal(5), half_normal(2))
Y = np.array([0.2, -0.5, 0.9, 0.1, 0.4, -0.1, 0.6, 4.0])


def assert_within_monte_carlo_error(table, means):
    assert (np.abs(table["mean"] - means) < 4 * table["mcse_mean"]).all()


def test_against_a_brute_force_grid():
    regression = model("y ~ 1", PRIOR, {"likelihood": STUDENT}, y=Y)
    draws = regression.fit(seed=1, draws=4000)
    check = regression.check(draws)
    axes = np.linspace(-4, 5, 120), np.geomspace(0.02, 12, 70), np.geomspace(0.1, 250, 60)
    centre, sigma, nu = np.meshgrid(*axes, indexing="ij")
    pointwise = np.array([stats.t.logpdf(y, nu, centre, sigma) for y in Y])
    log_prior = stats.norm.logpdf(centre, 0, 5) + stats.halfnorm.logpdf(sigma, scale=2)
    log_prior += stats.gamma.logpdf(nu, 2, scale=10) + np.log(sigma * nu)
    log_weights = special.log_softmax(pointwise.sum(axis=0) + log_prior)
    weights = np.exp(log_weights)
    assert_within_monte_carlo_error(check.table, [(weights * v).sum() for v in (centre, sigma, nu)])
    assert "no exact posterior" in check.messages[-1]
    loo = regression.loo(draws)
    expected = -special.logsumexp(log_weights - pointwise, axis=(1, 2, 3))
    assert_allclose(loo.pointwise[:-1], expected[:-1], atol=0.03)
    assert loo.pareto_k.argmax() == 7
    upper = regression.predict(draws, {"y": [0]})["upper"][0]
    assert (weights * stats.t.cdf(upper, nu, centre, sigma)).sum() == pytest.approx(
        0.975, abs=0.004
    )


def test_a_huge_nu_gives_the_gaussian_posterior():
    formula, table = random_table(0, 30)
    heavy = vb.Model(formula, table, PRIOR, STUDENT | {"nu": 1e6}, weights="w")
    assert vb.Model(formula, table, PRIOR, weights="w").check(heavy.fit(seed=1)).verdict == "pass"


def test_gross_outliers():
    random = np.random.default_rng(0)
    x = np.linspace(0, 10, 100)
    y = 1 + 0.5 * x + random.normal(0, 0.3, 100)
    y[random.choice(np.arange(50, 100), 10, replace=False)] += 20
    robust = model("y ~ x", PRIOR, {"likelihood": STUDENT}, x=x, y=y)
    draws, gaussian = robust.fit(seed=1), model("y ~ x", PRIOR, x=x, y=y).exact()
    check = robust.check(draws)
    assert check.verdict == "pass"
    assert check.table["mean"]["coef[x]"] == pytest.approx(0.5, abs=0.04)
    assert gaussian.summary()["mean"]["coef[x]"] > 0.8
    assert robust.loo(draws).elpd > gaussian.loo().elpd + 50


def test_memory_does_not_grow_as_rows_times_draws():
    formula, table = random_table(0, 8000)
    draws = vb.Model(formula, table, PRIOR).exact().sample(seed=1, draws=500)
    robust = vb.Model(formula, table, PRIOR, STUDENT | {"nu": 30})
    robust.loo(draws.isel(draw=slice(50)))  # imports
    tracemalloc.start()
    robust.loo(draws), robust.predict(draws, table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000 * 2000 * 8 / 2


def test_mostly_tied_rows_are_refused():
    with pytest.raises(vb.InputError, match="improper"):
        model("y ~ 1", PRIOR, {"likelihood": STUDENT | {"nu": 2}}, y=[0] * 40 + [1, 2, -1]).fit()


def test_many_ties_warn_when_nu_is_estimated():
    tied = model("y ~ 1", PRIOR, {"likelihood": STUDENT}, y=[0] * 25 + list(np.linspace(-3, 3, 74)))
    assert "share one value" in tied.warnings[0]


def test_there_is_no_exact_posterior():
    with pytest.raises(vb.InputError, match="needs a normal likelihood"):
        model("y ~ 1", PRIOR, {"likelihood": STUDENT}, y=Y).exact()
