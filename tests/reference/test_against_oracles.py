"""Seeded property tests against independent computations."""

import mpmath
import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import (
    FLAT,
    JEFFREYS,
    PROPER_SIGMAS,
    half_normal,
    inverse_gamma,
    known,
    normal,
    prior,
    random_table,
)

import veribayes as vb
from veribayes.reference.exact.quadrature import IntegratedNoise
from veribayes.reference.exact.solution import Solution
from veribayes.regression.reduction import Reduction

SIGMAS = [*PROPER_SIGMAS, FLAT, JEFFREYS]
MIXED = {"Intercept": normal(3, 1), "x0": FLAT, "x1": normal(0.5, -0.2)}


def matrix(table):
    return np.column_stack([np.ones(len(table)), table.filter(like="x")])


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize(("seed", "sigma"), list(enumerate(SIGMAS)))
def test_every_family_with_mixed_priors_and_weights(seed, sigma, scaled):
    formula, table = random_table(seed, 9)
    priors = prior(FLAT, sigma, terms=MIXED, scaled_by_sigma=scaled)
    exact = vb.Model(formula, table, priors, weights="w").exact()
    summary, new = exact.summary(), exact.predict({"x0": [2.0], "x1": [-1.0], "w": [0.5]}).iloc[0]
    row = np.array([1, 2, -1])

    def quantities(mean, covariance, noise):
        sd, line = np.sqrt(np.diag(covariance)), row @ covariance @ row
        return [
            *mean, noise, noise**2, *(covariance + np.outer(mean, mean)).ravel(),
            *stats.norm.cdf(summary["lower"][:3], mean, sd), *stats.norm.sf(0, mean, sd),
            stats.norm.cdf(new["mean_upper"], row @ mean, np.sqrt(line)),
            stats.norm.cdf(new["upper"], row @ mean, np.sqrt(line + noise**2 / 0.5)),
        ]  # fmt: skip

    problem = (matrix(table), table["y"].to_numpy(), table["w"].to_numpy(), np.array([1, 0, -0.2]))
    problem += (np.diag([1 / 9, 0, 4]), sigma, scaled)
    found, evidence = oracle.expectation(quantities, *problem)
    covariance = found[5:14].reshape(3, 3) - np.outer(found[:3], found[:3])
    noise_variance = found[4] - found[3] ** 2
    assert_allclose(summary["mean"], found[:4], rtol=1e-8)
    assert_allclose(summary["sd"] ** 2, [*np.diag(covariance), noise_variance], rtol=1e-8)
    assert_allclose(exact.covariance, covariance, rtol=1e-7)
    assert_allclose(found[14:], [*[0.025] * 3, *summary["p_positive"][:3], 0.975, 0.975], atol=1e-9)
    assert new["sd"] ** 2 == pytest.approx(row @ covariance @ row + found[4] / 0.5, rel=1e-8)
    assert exact.solution.log_evidence == pytest.approx(np.log(evidence), abs=1e-8)
    below = oracle.expectation(lambda *_: 1, *problem, upto=summary["upper"]["sigma"])[0]
    assert below[0] == pytest.approx(0.975, abs=1e-8)


@pytest.mark.parametrize(("rows", "predictors"), [(1, 1), (3, 7), (5, 40), (30, 4)])
def test_known_sigma_is_a_conditioned_joint_gaussian(rows, predictors):
    formula, table = random_table(rows, rows, predictors)
    exact = vb.Model(formula, table, prior(normal(2, 0.3), known(0.7))).exact()
    x, mean = matrix(table), np.full(predictors + 1, 0.3)
    marginal = 4 * x @ x.T + 0.49 * np.eye(rows)
    gain = np.linalg.solve(marginal, 4 * x).T
    assert_allclose(exact.summary()["mean"], mean + gain @ (table["y"] - x @ mean), rtol=1e-9)
    assert_allclose(exact.covariance, 4 * np.eye(len(mean)) - gain @ x * 4, atol=1e-10)
    expected = stats.multivariate_normal(x @ mean, marginal).logpdf(table["y"])
    assert exact.log_evidence == pytest.approx(expected, rel=1e-11)


def test_more_columns_than_rows_with_unknown_sigma():
    formula, table = random_table(3, 4, 9)
    exact = vb.Model(formula, table, prior(normal(1), inverse_gamma(3, 2))).exact()
    problem = (matrix(table), table["y"].to_numpy(), np.ones(4), np.zeros(10), np.eye(10))
    found, evidence = oracle.expectation(lambda m, _, s: [*m, s], *problem, inverse_gamma(3, 2))
    assert_allclose(exact.summary()["mean"], found, rtol=1e-8)
    assert exact.log_evidence == pytest.approx(np.log(evidence), abs=1e-8)


@pytest.mark.parametrize("width", [1e-3, 10, 1e8])
def test_columns_of_wildly_different_scale_against_mpmath(width):
    formula, table = random_table(5, 12, 4)
    table[["x0", "x1", "x2", "x3"]] *= [1e9, 1e-7, 1, 1e4]
    summary = vb.Model(formula, table, prior(normal(width), known(1))).exact().summary()
    with mpmath.workdps(80):
        x = mpmath.matrix(matrix(table).tolist())
        covariance = (x.T * x + mpmath.eye(5) / mpmath.mpf(width) ** 2) ** -1
        mean = covariance * x.T * mpmath.matrix(table["y"].tolist())
        expected = np.array([[mean[i], covariance[i, i] ** 0.5] for i in range(5)], dtype=float)
    assert_allclose(summary[["mean", "sd"]], expected, rtol=1e-9)


@pytest.mark.parametrize("count", [3, 4, 10, 250, 10**5, 10**7])
def test_quadrature_agrees_with_the_closed_form(count):
    formula, table = random_table(count, min(count, 1000))
    small = vb.Model(formula, table, prior(normal(2), inverse_gamma(1.5, 1), scaled_by_sigma=True))
    # The same rows over and over scale the triangle by a root.
    triangle = small.regression.reduction.triangle * np.sqrt(count / len(table))
    closed = Solution(Reduction(triangle, count), small.prior)
    integrated = Solution(closed.reduction, small.prior)
    integrated.noise = IntegratedNoise(closed.spectrum, small.prior.sigma)
    integrated._means, integrated._sds = closed.spectrum.conditional(integrated.noise.nodes)
    levels = np.array([[0.025], [0.5], [0.975]])
    assert_allclose(integrated.parameter_moments(), closed.parameter_moments(), rtol=1e-9)
    assert_allclose(integrated.log_evidence, closed.log_evidence, rtol=1e-9)
    assert_allclose(integrated.noise.quantile(levels), closed.noise.quantile(levels), rtol=1e-9)
    for level in levels:
        ours, theirs = (one.marginals(np.eye(3)).quantile(level) for one in (integrated, closed))
        assert_allclose(ours, theirs, rtol=1e-9)


def test_a_variance_that_barely_exists():
    formula, table = random_table(0, 5)
    closed = vb.Model(formula, table, prior(FLAT, inverse_gamma(0.001, 0.001))).exact().solution
    assert IntegratedNoise(closed.spectrum, closed.prior.sigma).sd == pytest.approx(
        closed.noise.sd, rel=1e-8
    )


@pytest.mark.parametrize(("seed", "sigma"), list(enumerate([known(0.8), *SIGMAS])))
def test_any_split_and_any_order_give_the_batch_posterior(seed, sigma):
    formula, table = random_table(seed, 14)
    priors = prior(FLAT, sigma, terms=MIXED)
    batch = vb.Model(formula, table, priors, weights="w").exact()
    shuffled = table.sample(frac=1, random_state=seed)
    for cuts in ([5, 6, 11, 14], range(5, 15)):
        stepwise = vb.Model(formula, shuffled[:5], priors, weights="w").exact()
        for start, stop in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
            stepwise = stepwise.update(shuffled[start:stop])
        assert_allclose(stepwise.summary(), batch.summary(), rtol=1e-9)
        assert stepwise.loo().elpd == pytest.approx(batch.loo().elpd, rel=1e-8)


@pytest.mark.parametrize(("rows", "predictors"), [(6, 2), (60, 2), (6, 11)])
@pytest.mark.parametrize(("seed", "sigma"), list(enumerate([known(0.8), *SIGMAS])))
def test_leave_one_out_equals_refitting(seed, sigma, rows, predictors):
    formula, table = random_table(seed, rows, predictors)
    sigma = half_normal(3) if predictors > rows and sigma is JEFFREYS else sigma  # else improper
    table.loc[1, "y"] += 40 * (seed % 2)
    table.loc[2, "x1"] += 1e4 * (seed % 3 == 0)
    priors = prior(normal(2), sigma, terms=MIXED, scaled_by_sigma=seed > 4)

    def evidence(part):
        return vb.Model(formula, part, priors, weights="w").exact().solution.log_evidence

    loo = vb.Model(formula, table, priors, weights="w").exact().loo()
    refitted = [evidence(table) - evidence(table.drop(row)) for row in range(6)]
    assert_allclose(loo.pointwise[:6], refitted, rtol=1e-7, atol=1e-8)
    assert loo.se == pytest.approx(np.sqrt(rows) * np.std(loo.pointwise, ddof=1))


@pytest.mark.parametrize("rows", [3, 30])
def test_an_hdi_is_the_shortest_interval(rows):
    formula, table = random_table(2, rows, 1)
    exact = vb.Model(formula, table, prior(normal(1), half_normal(5))).exact()
    summary, solution = exact.summary(0.9, "hdi"), exact.solution
    below = np.linspace(1e-6, 0.1 - 1e-6, 400)[:, None]
    for part, ends in ((solution.marginals(np.eye(2)), summary[:2]), (solution.noise, summary[2:])):
        lower, upper = ends["lower"].to_numpy(), ends["upper"].to_numpy()
        assert_allclose(part.cdf(upper) - part.cdf(lower), 0.9, rtol=1e-8)
        widths = [part.quantile(level + 0.9) - part.quantile(level) for level in below]
        assert (upper - lower <= np.min(widths, axis=0) + 1e-9).all()


@pytest.mark.parametrize("formula", ["y ~ x0 + x1", "y ~ 0 + x0 + x1"])
def test_r2_and_predictions_from_draws(formula):
    _, table = random_table(1, 40)
    regression = vb.Model(formula, table)
    exact = regression.exact()
    draws = exact.sample(seed=5, draws=10_000)
    design = matrix(table)[:, -len(exact.covariance) :]
    fit = (draws.posterior["coef"].to_numpy() @ design.T).var(axis=-1, ddof=1)
    assert exact.r2 == pytest.approx(
        np.mean(fit / (fit + draws.posterior["sigma"].to_numpy() ** 2)), abs=0.003
    )
    ours, theirs = (
        one.astype(float) for one in (exact.predict(table), regression.predict(draws, table))
    )
    assert_allclose(ours, theirs, atol=0.04)
