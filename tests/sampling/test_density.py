"""The fast model is the textbook model in other coordinates."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import FLAT, JEFFREYS, PROPER_SIGMAS, STUDENT, known, normal, prior, random_table

import veribayes as vb
from veribayes.precondition import problem_for
from veribayes.sampling.graph import build, free_values

MIXED = {"x0": FLAT, "x1": normal(0.5, -0.2)}
CASES = [
    *((prior(normal(2, 1), sigma), None, 12) for sigma in [known(0.6), *PROPER_SIGMAS]),
    (prior(normal(2), JEFFREYS, terms=MIXED, scaled_by_sigma=True), None, 12),
    (prior(normal(2), PROPER_SIGMAS[4], scaled_by_sigma=True), None, 2),
    (prior(FLAT, FLAT), None, 12),
    ({}, None, 12),
    ({"terms": MIXED}, STUDENT, 12),
    (prior(normal(2), known(1)), STUDENT, 12),
    ({}, STUDENT | {"nu": 3}, 12),
]


def evaluator(model):
    function = model.compile_logp(mode="FAST_COMPILE")
    coefficients, *scalars = (value.name for value in free_values(model))

    def evaluate(position):
        size = len(position) - len(scalars)
        return function(
            {coefficients: position[:size], **dict(zip(scalars, position[size:], strict=True))}
        )

    return evaluate


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_fast_equals_plain_up_to_the_change_of_coordinates(seed, case):
    priors, likelihood, rows = case
    regression = vb.Model(*random_table(seed, rows), priors, likelihood, weights="w")
    problem = problem_for(regression.design, regression.reduction, *regression._robust, "fast")
    fast, plain = evaluator(build(problem)), evaluator(regression.to_pymc())

    def textbook(positions):
        values = problem.draws(positions[None]).parameters(regression.prior, regression.spec)
        return np.hstack([values.iloc[:, :3], np.log(values.iloc[:, 3:])])

    size = len(problem.start)
    constant = np.linalg.slogdet(problem.coordinates.basis)[1]
    for position in np.random.default_rng(seed).normal(0, 1.5, (4, size)):
        steps = 1e-5 * np.eye(size)
        jacobian = (textbook(position + steps) - textbook(position - steps)) / 2e-5
        expected = plain(textbook(position[None])[0]) + np.linalg.slogdet(jacobian)[1]
        assert_allclose(fast(position) + constant, expected, atol=1e-6)


@pytest.mark.parametrize("sigma", PROPER_SIGMAS)
def test_plain_is_the_model_as_written(sigma):
    formula, table = random_table(0, 7, 1)
    plain = evaluator(vb.Model(formula, table, prior(normal(2, 1), sigma), weights="w").to_pymc())
    expected = (
        stats.norm.logpdf(table["y"], 0.3 - 0.4 * table["x0"], 1.7 / np.sqrt(table["w"])).sum()
        + stats.norm.logpdf([0.3, -0.4], 1, 2).sum()
        + np.log(1.7 * oracle.sigma_density(sigma, 1.7))
    )
    assert plain(np.array([0.3, -0.4, np.log(1.7)])) == pytest.approx(expected)
