"""NUTS on group models, and the check of its draws."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import half_normal, known, normal, prior

import veribayes as vb
from veribayes.config.analyses import Sampler
from veribayes.studies.calibration import judge
from veribayes.studies.replicates import rank_replicates


def eight_schools():
    """Rubin's (1981) coaching experiments: each school's estimate and its standard error."""
    errors = np.array([15, 10, 16, 11, 9, 11, 10, 18.0])
    table = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "w": errors**-2, "school": list("ABCDEFGH")}
    priors = prior(normal(5), known(1), groups={"sd": {"family": "half_cauchy", "scale": 5}})
    return vb.Model("y ~ (1 | school)", table, priors, weights="w")


def growth(levels=12, rows=6, origin=0, seed=0):
    random = np.random.default_rng(seed)
    g, x = np.repeat(np.arange(levels), rows), np.tile(np.arange(rows), levels)
    effects = random.multivariate_normal([0, 0], [[4, 0.5], [0.5, 0.25]], levels)[g]
    y = 1 + effects[:, 0] + (0.7 + effects[:, 1]) * x + random.normal(size=len(g))
    return pd.DataFrame({"g": g, "x": x + origin, "y": y})


def assert_healthy(model, seed=1):
    check = model.check(model.fit(seed=seed))
    assert (check.verdict, check.against) == ("pass", "reference")
    assert check.table["ess_bulk"].min() >= 2000
    return check.table


def test_eight_schools_has_no_funnel():
    table = assert_healthy(eight_schools())
    # The values of posteriordb's reference run, whose own errors are about 0.03.
    assert_allclose(table["mean"], [4.41, 3.60], atol=0.2)


def test_draws_that_miss_the_neck_of_the_funnel_do_not_pass():
    model = eight_schools()
    draws = model.reference().sample(seed=1, chains=1, draws=6000).posterior.to_dataset()
    wide = draws.isel(draw=np.flatnonzero(draws["sd"].values.ravel() > 0.5)[:4000])
    assert model.check(draws).verdict == "pass"
    assert "sd[Intercept | school] is too high" in model.check(wide).messages[0]


@pytest.mark.slow
def test_centred_nuts_does_not_pass_on_eight_schools_even_with_its_divergences_hidden():
    model = eight_schools()
    for seed in range(3):
        draws = model.fit(seed=seed, parameterization="plain")
        assert model.check(draws.posterior.to_dataset()).verdict != "pass"


def test_groups_with_one_mean_do_not_diverge():
    noise = np.random.default_rng(0).normal(size=(12, 8))
    y = 10 + noise - noise.mean(axis=1, keepdims=True)
    table = assert_healthy(vb.Model("y ~ (1 | g)", {"y": y.ravel(), "g": np.arange(12).repeat(8)}))
    assert table["mean"]["coef[Intercept]"] == pytest.approx(10, abs=0.01)
    assert table["median"]["sd[Intercept | g]"] < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("origin", [0, 2000])
def test_correlated_slopes(origin):
    assert_healthy(vb.Model("y ~ x + (x | g)", growth(origin=origin)))


@pytest.mark.parametrize(
    ("variable", "factor"), [("sd", 1.15), ("sd", 0.85), ("sd", 1000), ("effect", 1.15)]
)
def test_a_group_sd_that_is_off_by_15_percent_or_more_fails(variable, factor):
    model = vb.Model("y ~ x + (x | g)", growth())
    draws = model.reference().sample(seed=1)
    assert model.check(draws).verdict == "pass"
    draws.posterior[variable].values[..., 0] *= factor
    assert model.check(draws).verdict == "fail"


@pytest.mark.slow
def test_correlated_slopes_are_calibrated():
    priors = prior(normal(2), half_normal(1), groups={"sd": half_normal(1)})
    regression = vb.Model("y ~ x + (x | g)", growth(5, 4), priors).regression
    result = judge(rank_replicates(regression, Sampler(tune=200, thin=4), 1, range(200)))
    assert result.verdict == "pass"
    assert "cor[Intercept, x | g]" in result.summary.index
