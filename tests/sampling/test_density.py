"""The model that is sampled is the textbook model in other coordinates."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import FLAT, JEFFREYS, PROPER_SIGMAS, STUDENT, known, normal, prior, random_table

import veribayes as vb
from veribayes.reference.solvers import solver_for
from veribayes.sampling.graph import build
from veribayes.sampling.problem import Problem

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


def textbook_density(model):
    """Of the parameters as they are printed."""
    plain = model.to_pymc()
    function = plain.compile_logp(jacobian=False, mode="FAST_COMPILE")
    names = {rv.name: plain.rvs_to_values[rv].name for rv in plain.free_RVs}

    def evaluate(columns):
        free, places = model.prior.unconstrain(columns[None])[0], model.prior.places
        return function({value: free[places[name][1]].squeeze() for name, value in names.items()})

    return evaluate


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_each_parameterization_is_the_textbook_model_up_to_a_constant(seed, case):
    priors, likelihood, rows = case
    model = vb.Model(*random_table(seed, rows), priors, likelihood, weights="w")
    textbook = textbook_density(model)
    for guide in (solver_for(model.regression, model.interval).guide, None):
        problem = Problem(model.regression, guide)
        sampled = build(problem.structure, problem.numbers).compile_logp(mode="FAST_COMPILE")
        gaps, steps = [], 1e-5 * np.eye(problem.size)
        for position in np.random.default_rng(seed).normal(0, 1.5, (4, problem.size)):
            here, ahead, behind = (
                problem.draws(moved[None]).columns
                for moved in (position, position + steps, position - steps)
            )
            jacobian = (ahead - behind) / 2e-5
            used = jacobian.any(axis=1)  # a known scalar's coordinate is standard normal
            expected = textbook(here[0]) + np.linalg.slogdet(jacobian[used])[1]
            gaps.append(sampled({"position": position}) - expected + (position**2 @ ~used) / 2)
        assert_allclose(gaps, gaps[0], atol=1e-6, rtol=0)


@pytest.mark.parametrize("sigma", PROPER_SIGMAS)
def test_the_textbook_model_is_the_model_as_written(sigma):
    formula, table = random_table(0, 7, 1)
    plain = textbook_density(vb.Model(formula, table, prior(normal(2, 1), sigma), weights="w"))
    expected = (
        stats.norm.logpdf(table["y"], 0.3 - 0.4 * table["x0"], 1.7 / np.sqrt(table["w"])).sum()
        + stats.norm.logpdf([0.3, -0.4], 1, 2).sum()
        + np.log(oracle.sigma_density(sigma, 1.7))
    )
    assert plain(np.array([0.3, -0.4, 1.7])) == pytest.approx(expected)
