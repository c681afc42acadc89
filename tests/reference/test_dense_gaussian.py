"""Models with scales, held to one dense joint Gaussian of all their rows."""

import numpy as np
import pytest
from dense import SHAPES, TERMS, Dense, random_rows
from numpy.testing import assert_allclose
from scipy import stats
from support import half_normal, known, normal, prior

import veribayes as vb
from veribayes.reference.gaussian.conditional import Conditional
from veribayes.reference.gaussian.loo import _given_scales
from veribayes.reference.gaussian.projection import Projection
from veribayes.regression import system as systems
from veribayes.regression.lines import Lines


@pytest.mark.parametrize("seed", range(45))
def test_given_the_scales_everything_is_one_joint_gaussian(seed, monkeypatch):
    random = np.random.default_rng(seed)
    table, formula, shape = random_rows(random), list(TERMS)[seed % 9], SHAPES[seed % 5]
    if seed % 5 == 1:  # as for large crossed factors
        monkeypatch.setattr(systems, "_SMALL", 0 if seed % 2 else 90)
    shape = shape or ({} if TERMS[formula] else {"spread": "z"})
    groups = {"sd": half_normal(2)} if seed % 2 and TERMS[formula] else {}
    priors = prior(normal(2, 0.5), half_normal(3), groups=groups)
    regression = vb.Model(f"y ~ x + {formula}", table, priors, shape, weights="w").regression
    free = random.normal(0, 0.6, (2, len(regression.prior.parameters) - 2))
    conditional = Conditional(systems.System(regression), free)
    projection, draws = Projection(conditional), conditional.sample(random)
    means, variances = projection.moments(Lines.fitted(regression.design))
    x, y = np.column_stack([np.ones(len(table)), table["x"]]), table["y"].to_numpy()
    centre = x @ [0.5, 0.5] + table["z"].to_numpy() * ("offset" in formula)
    for point, scales in enumerate(conditional.scales.columns):
        values = dict(zip(regression.prior.labels, scales, strict=True))
        dense = Dense(table, TERMS[formula], shape, values)
        line = 4 * x @ x.T + dense.effects()
        whole = line + dense.noise()
        precision = np.linalg.inv(whole)
        assert conditional.log_marginal[point] == pytest.approx(
            stats.multivariate_normal.logpdf(y, centre, whole)
        )
        assert_allclose(means[:, point], centre + line @ precision @ (y - centre), atol=1e-7)
        assert_allclose(variances[:, point], np.diag(line - line @ precision @ line), rtol=1e-6)
        left_out = stats.norm.logpdf(
            precision @ (y - centre) / np.diag(precision), 0, np.diag(precision) ** -0.5
        )
        assert_allclose(_given_scales(projection, slice(0, len(y)))[:, point], left_out, rtol=1e-6)
        noise = y - draws.line(Lines.fitted(regression.design))[:, point]
        raw = stats.multivariate_normal.logpdf(noise, cov=dense.noise())
        assert regression.log_likelihood(draws)[point] == pytest.approx(raw)
        inverse = np.linalg.inv(dense.noise())
        given_rest = stats.norm.logpdf(
            inverse @ noise / np.diag(inverse), 0, np.diag(inverse) ** -0.5
        )
        assert_allclose(regression.pointwise_log_likelihood(draws)[:, point], given_rest, rtol=1e-6)
    assert_allclose(regression.prior.unconstrain(draws.columns)[:, 2:], free, atol=1e-7)


def test_draws_given_the_scales_have_the_stated_moments_and_whiten():
    table = random_rows(np.random.default_rng(0))
    regression = vb.Model("y ~ s(x) + (x | g) + (z | h)", table).regression
    free = np.full((20_000, len(regression.prior.parameters) - 2), 0.3)
    system, lines = systems.System(regression), Lines.fitted(regression.design)
    many = Conditional(system, free)
    draws = many.sample(np.random.default_rng(1))
    mean, variance = Projection(Conditional(system, free[:1])).moments(lines)
    scores = (draws.line(lines) - mean) / np.sqrt(variance)
    assert_allclose([scores.mean(axis=1), scores.std(axis=1) - 1], 0, atol=0.03)
    whitened = many.whiten(draws)
    assert_allclose(whitened.T @ whitened / len(whitened), np.eye(whitened.shape[1]), atol=0.04)


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ 0 + x + z"])
def test_a_ridge_against_quadrature_over_its_sd(formula):
    table = random_rows(np.random.default_rng(0)).eval("y = y + 0.4 * x")
    reference = vb.Model(formula, table, prior({"family": "ridge"}, known(1))).reference()
    x, y, centred = table[["x", "z"]].to_numpy(), table["y"].to_numpy(), "0" not in formula
    x, y = x - centred * x.mean(axis=0), y - centred * y.mean()
    sds, sd_y = np.sqrt((x**2).sum(axis=0) / (len(y) - 1)), np.sqrt(y @ y / (len(y) - 1))
    grid = np.linspace(0, 25, 2500, endpoint=False) + 0.005
    covariances = [
        np.eye(len(y)) + centred * (2.5 * sd_y) ** 2 + (t * x / sds) @ (t * x / sds).T for t in grid
    ]
    mass = np.array([stats.multivariate_normal.pdf(y, cov=one) for one in covariances])
    mass *= stats.expon.pdf(grid, scale=sd_y) * 0.01
    slopes = [
        t**2 / sds**2 * (x.T @ np.linalg.solve(c, y))
        for t, c in zip(grid, covariances, strict=True)
    ]
    expected, summary = (
        mass @ np.column_stack([slopes, grid]) / mass.sum(),
        reference.summary()[-3:],
    )
    assert list(summary.index) == ["coef[x]", "coef[z]", "sd[ridge]"]
    assert_allclose((summary["mean"] - expected) / summary["sd"], 0, atol=0.015)
    assert reference.log_evidence == pytest.approx(np.log(mass.sum()), abs=0.01)
