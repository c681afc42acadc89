"""The model that is sampled is the textbook model in other coordinates."""

from dataclasses import replace

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import special, stats
from support import FLAT, JEFFREYS, PROPER_SIGMAS, STUDENT, known, normal, prior, random_table

import veribayes as vb
from veribayes.reference.solvers import solver_for
from veribayes.regression import system
from veribayes.regression.effects import places_of
from veribayes.regression.trees import variables
from veribayes.sampling.density import density_function
from veribayes.sampling.graph import build
from veribayes.sampling.nuts import problem_for
from veribayes.sampling.overlay import _call
from veribayes.sampling.packing import pack

DERIVED = {"sd", "cor", "effect"}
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
WITH_SCALES = [
    ("(x0 | g) + (1 | h)", {}, None),
    ("(x0 + x1 | g) + offset(x1)", {"groups": {"sd": PROPER_SIGMAS[1]}}, None),
    ("(1 + x0 || g) + s(knot)", {"groups": {"terms": {"x0 | g": known(0.5)}}}, None),
    ("x1 + (1 | g)", {"coefficients": {"family": "ridge"}}, {"ar1": {"by": "g"}}),
    ("x1", {}, {"spread": "x1 + h", "ar1": {"time": "t"}}),
    ("(1 | g)", prior(normal(2), PROPER_SIGMAS[0], scaled_by_sigma=True), {"spread": "x1"}),
    ("x1", {"sigma": known(2), "spread": normal(0.5, 0.1)}, {"spread": "x1", "ar1": {}}),
]


def textbook_point(model, draws):
    """The first draw, by the names of `to_pymc()`'s variables."""
    prior, columns = model.prior, draws.columns[0]
    point = dict(zip(prior.labels, columns, strict=True))
    point |= {k: columns[list(v.values())] for k, v in variables(prior).items() if None not in v}
    if prior.spread:
        point["sigma_at_means"] = draws["sigma"][0] * np.exp(point["spread"] @ prior.spread.centres)
    free = dict(zip(prior.labels, prior.unconstrain(draws.columns)[0], strict=True))
    for label, value in free.items():
        if label.startswith("sd["):
            point[f"centred_{label}"] = np.exp(value)
        if label.startswith("cor["):
            point[label.replace("cor", "partial", 1)] = special.expit(2 * value)
    for block, place in zip(prior.covariances, places_of(model.design.effects), strict=True):
        effects = draws.effects[0, place].reshape(block.levels, -1)
        point[f"effects[{block.term}]"] = np.linalg.solve(block.uncentring, effects.T).T
    return point | {"effect": draws.effects}


def assert_same_up_to_a_constant(model, random, given=None):
    plain = remove_value_transforms(model.to_pymc())
    names, derived = [one.name for one in plain.value_vars], set(plain.named_vars) & DERIVED
    outputs = [plain.logp(), *plain.replace_rvs_by_values([plain[name] for name in derived])]
    textbook = plain.compile_fn(outputs, inputs=plain.value_vars, mode="FAST_COMPILE")
    for guide in (given or solver_for(model.regression, model.interval).guide, None):
        problem, gaps = problem_for(model.regression, guide), []
        sampled = build(problem.structure, problem.numbers).compile_logp(mode="FAST_COMPILE")
        steps = 1e-5 * np.eye(problem.size)
        for position in random.normal(0, 1.2 if guide else 0.5, (3, problem.size)):
            draws = problem.draws(np.vstack([position, position + steps, position - steps])[None])
            here, *moved = (textbook_point(model, draws.take([row])) for row in range(len(draws)))
            values = [np.hstack([np.ravel(point[name]) for name in names]) for point in moved]
            jacobian = np.subtract(*np.split(np.array(values), 2)) / 2e-5
            density, *printed = textbook({name: here[name] for name in names})
            for name, value in zip(derived, printed, strict=True):
                assert_allclose(np.ravel(value), np.ravel(here[name]), rtol=1e-7)
            used = np.abs(jacobian).max(axis=1) > 1e-9  # a known scalar's coordinate is idle
            expected = density + np.linalg.slogdet(jacobian[used])[1] - (position**2 @ ~used) / 2
            gaps.append(sampled({"position": position}) - expected)
        assert_allclose(gaps, gaps[0], atol=1e-6, rtol=0)


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_each_parameterization_is_the_textbook_model_up_to_a_constant(seed, case):
    priors, likelihood, rows = case
    model = vb.Model(*random_table(seed, rows), priors, likelihood, weights="w")
    assert_same_up_to_a_constant(model, np.random.default_rng(seed))


@pytest.mark.parametrize(("seed", "case"), list(enumerate(WITH_SCALES)))
def test_so_it_is_with_effects_and_a_shape_to_the_noise(seed, case, monkeypatch):
    random, (terms, priors, likelihood) = np.random.default_rng(seed), case
    if not seed:  # as for large crossed factors
        monkeypatch.setattr(system, "_SMALL", 0)
    table = random_table(seed, 24)[1].assign(g=list("abc") * 8, h=list("pq") * 12)
    table = table.assign(t=np.arange(24) * 3 // 2, knot=random.integers(4, size=24))
    model = vb.Model(f"y ~ x0 + {terms}", table, priors, likelihood, weights="w")
    assert_same_up_to_a_constant(model, random)


LINKED = [
    ("x1", {"family": "bernoulli"}),
    ("(1 | g)", {"family": "binomial", "trials": "n"}),
    ("offset(x1)", {"family": "binomial", "trials": "n", "link": "probit"}),
    ("(x0 | g) + offset(x1)", {"family": "poisson"}),
    ("x1", {"family": "negative_binomial"}),
]


def linked_model(terms, likelihood):
    """A third of its rows repeat others."""
    table = random_table(0, 18)[1].assign(
        g=list("abc") * 6, n=[1, 4] * 9, y=[0, 1, 1] * 3 + [1, 0, 0] * 3
    )
    return vb.Model(f"y ~ x0 + {terms}", table.iloc[np.r_[:18, :9]], likelihood=likelihood)


@pytest.mark.parametrize(("terms", "likelihood"), LINKED)
def test_so_it_is_with_a_link(terms, likelihood):
    assert_same_up_to_a_constant(linked_model(terms, likelihood), np.random.default_rng(0))


@pytest.mark.parametrize("case", [LINKED[0], LINKED[4], ("x1", {})])
def test_the_compiled_kernels_give_the_graphs_density_and_gradient(case):
    model = linked_model(*case)
    problem = problem_for(model.regression, solver_for(model.regression, model.interval).guide)
    graph = build(problem.structure, problem.numbers).compile_logp(mode="FAST_COMPILE")
    positions = np.random.default_rng(0).normal(size=(3, problem.size)) * np.c_[[0.3, 1, 4]]
    if case == LINKED[0]:
        positions[-1] *= 30  # chances that round to 0 and 1
    found = _call(density_function(problem), positions, pack(problem.numbers.values()))
    for position, value, gradient in zip(positions, *found, strict=True):
        assert_allclose(value, graph({"position": position}), rtol=1e-12)
        ahead, behind = (
            [graph({"position": one}) for one in position + step * np.eye(problem.size)]
            for step in (1e-5, -1e-5)
        )
        assert_allclose(gradient, np.subtract(ahead, behind) / 2e-5, rtol=1e-5, atol=1e-6)


def test_a_wrong_guide_leaves_the_density_right():
    model = vb.Model(*random_table(0, 12, 4), prior(normal(2, 1), PROPER_SIGMAS[0]))
    solver, random = solver_for(model.regression, model.interval), np.random.default_rng(0)
    assert len(problem_for(model.regression, solver.guide).numbers["entries"]) == 5
    spectrum = solver.guide.directions
    skewed = replace(spectrum, basis=spectrum.basis @ (np.eye(5) + random.normal(0, 0.1, (5, 5))))
    assert_same_up_to_a_constant(model, random, replace(solver.guide, directions=skewed))


@pytest.mark.parametrize("sigma", PROPER_SIGMAS)
def test_the_textbook_model_is_the_model_as_written(sigma):
    formula, table = random_table(0, 7, 1)
    plain = vb.Model(formula, table, prior(normal(2, 1), sigma), weights="w").to_pymc()
    expected = (
        stats.norm.logpdf(table["y"], 0.3 - 0.4 * table["x0"], 1.7 / np.sqrt(table["w"])).sum()
        + stats.norm.logpdf([0.3, -0.4], 1, 2).sum()
        + np.log(oracle.sigma_density(sigma, 1.7))
    )
    density = plain.compile_logp(jacobian=False, mode="FAST_COMPILE")
    assert density({"coef": [0.3, -0.4], "sigma_log__": np.log(1.7)}) == pytest.approx(expected)
