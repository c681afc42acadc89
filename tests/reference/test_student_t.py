import tracemalloc

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from support import FLAT, STUDENT, half_normal, known, model, normal, prior, random_table

import veribayes as vb
from veribayes.reference.search import find_modes

PRIOR = prior(normal(5), half_normal(2))
ROBUST = {"likelihood": STUDENT}
Y = np.array([0.2, -0.5, 0.9, 0.1, 0.4, -0.1, 0.6, 4.0])


def bad_leverage(seed, predictors=1, rows=100, bad=8):
    """Most rows follow y = 2 x0. A few lie far out along x0, at y = 0."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, predictors))
    y = 2 * x[:, 0]
    x[:bad, 0], y[:bad] = random.normal(10, 0.2, bad), 0
    table = pd.DataFrame(x).add_prefix("x").assign(y=y + random.normal(0, 0.3, rows))
    return vb.Model("y ~ .", table, likelihood=STUDENT)


def crossing_lines(predictors=1):
    """Each row has a mirror image, so the slopes 2 and -2 have equal mass."""
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.normal(size=(60, predictors))).add_prefix("x")
    y = 2 * x["x0"] + random.normal(0, 0.02, len(x))
    return vb.Model("y ~ .", pd.concat([x.assign(y=y), x.assign(y=-y)]), likelihood=STUDENT)


@pytest.fixture(scope="module")
def grid():
    axes = np.linspace(-5, 6, 331), np.linspace(-5, 2.7, 70), np.linspace(-9, 5.7, 60)
    values, log_mass, row_density = oracle.student_grid(np.ones((8, 1)), Y, axes, 5, PRIOR["sigma"])
    weights, log_evidence = special.softmax(log_mass), special.logsumexp(log_mass)
    mean = np.array([(weights * one).sum() for one in values])
    sd = np.sqrt([(weights * one**2).sum() for one in values] - mean**2)
    loo = [log_evidence - special.logsumexp(log_mass - row_density(row)) for row in range(8)]

    def predictive_cdf(y):
        return (weights * stats.t.cdf(y, values[2], values[0], values[1])).sum()

    return mean, sd, log_evidence, loo, predictive_cdf


def test_the_reference_against_a_brute_force_grid(grid):
    mean, sd, log_evidence, loo, predictive_cdf = grid
    reference = model("y ~ 1", PRIOR, ROBUST, y=Y).reference()
    summary = reference.summary()
    assert reference.method == "importance sampling"
    assert 0 < reference.error <= 0.005
    assert_allclose((summary["mean"] - mean) / sd, 0, atol=4 * reference.error)
    assert_allclose(summary["sd"], sd, rtol=0.02)
    assert reference.log_evidence == pytest.approx(log_evidence, abs=0.01)
    assert_allclose(reference.loo().pointwise, loo, atol=0.1)
    predicted = reference.predict({"y": [0]}).iloc[0]
    assert predictive_cdf(predicted["upper"]) == pytest.approx(0.975, abs=0.004)
    assert np.isinf(predicted["sd"])


def test_the_sampler_against_a_brute_force_grid(grid):
    mean, _, _, loo, predictive_cdf = grid
    regression = model("y ~ 1", PRIOR, ROBUST, y=Y)
    draws = regression.fit(seed=1, draws=4000)
    check, posterior = regression.check(draws), regression.posterior(draws)
    assert (check.verdict, check.against) == ("pass", "reference")
    assert (np.abs(check.table["mean"] - mean) < 4 * check.table["mcse_mean"]).all()
    assert (posterior.method, posterior.log_evidence) == ("draws", None)
    assert posterior.error == pytest.approx(
        (check.table["mcse_mean"] / check.table["sd"]).max(), 0.01
    )
    assert_allclose(posterior.loo().pointwise[:-1], loo[:-1], atol=0.03)
    assert posterior.loo().pareto_k.argmax() == 7
    upper = regression.predict(draws, {"y": [0]})["upper"][0]
    assert predictive_cdf(upper) == pytest.approx(0.975, abs=0.004)


@pytest.mark.parametrize(
    "priors", [PRIOR, prior(FLAT, known(1)), PRIOR | {"scaled_by_sigma": True}]
)
def test_a_huge_nu_gives_the_gaussian_posterior(priors):
    formula, table = random_table(0, 30)
    heavy = vb.Model(formula, table, priors, STUDENT | {"nu": 1e6}, weights="w")
    gaussian = vb.Model(formula, table, priors, weights="w")
    exact, reference = gaussian.exact(), heavy.reference()
    gaps = (reference.summary() - exact.summary()).div(exact.summary()["sd"], axis=0)
    assert_allclose(gaps[["mean", "sd", "median"]], 0, atol=0.025)
    assert reference.log_normaliser == pytest.approx(exact.log_normaliser, abs=0.01)
    assert gaussian.check(heavy.fit(seed=1)).verdict == "pass"


@pytest.mark.parametrize(("seed", "predictors"), [(0, 1), (1, 1), (2, 1), (3, 4), (4, 12)])
def test_bad_leverage_points_do_not_capture_the_slope(seed, predictors):
    robust = bad_leverage(seed, predictors)
    check = robust.check(robust.fit(seed=1))
    assert (check.verdict, check.against) == ("pass", "reference")
    for table in (robust.reference().summary(), check.table):
        assert table["mean"]["coef[x0]"] == pytest.approx(2, abs=0.15)
        assert 0.02 < table["sd"]["coef[x0]"] < 0.06


@pytest.mark.parametrize("shift", [1000, 0.2])
def test_shifted_draws_fail(shift):
    robust = bad_leverage(0)
    draws = robust.fit(seed=1)
    slope = draws.posterior["coef"].values[..., 1]
    slope += shift * (1 if shift > 1 else slope.std())
    check = robust.check(draws)
    assert check.verdict == "fail"
    assert "coef[x0] is too high" in check.messages[0]


@pytest.mark.parametrize("predictors", [1, 8])
def test_crossing_lines_have_equal_mass_and_one_alone_never_passes(predictors):
    robust = crossing_lines(predictors)
    reference = robust.reference()
    assert reference.summary()["p_positive"]["coef[x0]"] == pytest.approx(0.5, abs=0.015)
    draws = reference.sample(seed=1)
    assert robust.check(draws).verdict == "pass"
    coefficients = draws.posterior["coef"].values
    coefficients *= np.sign(coefficients[..., 1:2])
    check = robust.check(draws)
    assert check.verdict == "fail"
    assert "miss a mode that holds 50%" in check.messages[0]
    assert "coef[x0] is near -2" in check.messages[0]


@pytest.mark.parametrize("predictors", [1, 8])
def test_every_chain_samples_both_crossing_lines(predictors):
    robust = crossing_lines(predictors)
    draws = robust.fit(seed=1)
    assert_allclose((draws.posterior["coef"][..., 1] > 0).mean("draw"), 0.5, atol=0.08)
    check = robust.check(draws)
    assert check.verdict == "pass"
    assert "A second mode holds 50%" in check.messages[-1]


@pytest.mark.parametrize("seed", range(3))
def test_crossing_lines_are_found_among_many_predictors(seed):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.normal(size=(400, 20))).add_prefix("x")
    y = np.repeat([2, -2], 200) * x["x0"] + random.normal(0, 0.05, 400)
    modes = find_modes(vb.Model("y ~ .", x.assign(y=y), likelihood=STUDENT).regression)[1]
    assert abs(modes[0].free[1]) == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("sigma", [half_normal(2), known(0.2)])
def test_unequal_modes_get_the_mass_that_a_grid_gives_them(sigma):
    y = np.append(np.linspace(-0.2, 0.2, 8), np.linspace(3.7, 4.3, 8))
    robust = model("y ~ 1", prior(normal(5), sigma), {"likelihood": STUDENT | {"nu": 0.6}}, y=y)
    centre, scale = np.linspace(-8, 12, 2001)[:, None], np.geomspace(0.005, 12, 200)
    log_mass = stats.halfnorm.logpdf(scale, scale=2) + np.log(scale)
    if robust.prior.known_sigma:
        scale, log_mass = 0.2, 0
    log_mass = (
        log_mass
        + stats.norm.logpdf(centre, 0, 5)
        + sum(stats.t.logpdf(v, 0.6, centre, scale) for v in y)
    )
    upper = special.softmax(log_mass)[centre[:, 0] > 2].sum()
    draws = robust.fit(seed=1, draws=4000)
    assert 0.1 < upper < 0.45
    assert (draws.posterior["coef"] > 2).mean() == pytest.approx(upper, abs=0.02)
    assert robust.check(draws).statistics["agrees"]


def test_sensitivity_equals_refitting():
    table = model("y ~ 1", PRIOR, ROBUST, y=Y).sensitivity().table
    for factor in (0.01, 10):
        other = model("y ~ 1", prior(normal(5 * factor), half_normal(2)), ROBUST, y=Y).reference()
        found = table[(table["varied"] == "coefficients") & np.isclose(table["factor"], factor)]
        gaps = (found.set_index("parameter")["mean"] - other.summary()["mean"]) / other.summary()[
            "sd"
        ]
        assert_allclose(gaps, 0, atol=0.06)
        gain = other.log_evidence - model("y ~ 1", PRIOR, ROBUST, y=Y).reference().log_evidence
        assert_allclose(found["log_bayes_factor"], gain, atol=0.06)


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_large_nu_does_not_cost_the_reference(seed):
    """A wild row holds nu near 1, but a sliver of the mass has nu near 30 and rules its sd."""
    y = np.append(np.random.default_rng(seed).normal(0, 0.3, 13), 9)
    reference = model("y ~ 1", PRIOR, ROBUST, y=y).reference()
    assert reference.integral.moment_errors(reference.points.columns)[1].max() < 0.01


def test_past_the_limit_on_columns_the_verdict_is_unverified():
    robust = vb.Model(*random_table(0, 300, 61), likelihood=STUDENT)
    with pytest.raises(vb.InputError, match="at most 60 design columns"):
        robust.reference()
    check = robust.check(robust.fit(seed=1))
    assert (check.verdict, check.against) == ("unverified", "none")


def test_a_lone_level_under_a_flat_prior_has_the_tails_of_the_noise():
    columns = {"y": [*Y, 3.0], "g": ["a"] * 8 + ["b"]}
    robust = model(
        "y ~ g", prior(FLAT, half_normal(2)), {"likelihood": STUDENT | {"nu": 2}}, **columns
    )
    assert list(np.isinf(robust.reference().summary()["sd"])) == [False, True, False]


def test_gross_outliers():
    random = np.random.default_rng(0)
    x = np.linspace(0, 10, 100)
    y = 1 + 0.5 * x + random.normal(0, 0.3, 100)
    y[random.choice(np.arange(50, 100), 10, replace=False)] += 20
    robust = model("y ~ x", PRIOR, ROBUST, x=x, y=y)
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


@pytest.mark.parametrize(("slope", "nu", "on_line"), [(0, 2, 40), (0, None, 17), (0.7, None, 17)])
def test_too_many_rows_on_one_line_are_refused(slope, nu, on_line):
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 43))
    noise[:on_line] = 0
    tied = model("y ~ x", PRIOR, {"likelihood": STUDENT | {"nu": nu}}, x=x, y=1 + slope * x + noise)
    for call in (tied.fit, tied.reference):
        with pytest.raises(vb.InputError, match="improper"):
            call()


def test_the_floor_on_nu_keeps_fewer_ties_proper():
    tied = model("y ~ 1", PRIOR, ROBUST, y=[0] * 25 + list(np.linspace(-3, 3, 74)))
    assert tied.check(draws := tied.fit(seed=1)).verdict == "pass"
    assert draws.posterior["nu"].min() > 0.5


def test_there_is_no_exact_posterior():
    with pytest.raises(vb.InputError, match="needs a normal likelihood"):
        model("y ~ 1", PRIOR, ROBUST, y=Y).exact()
