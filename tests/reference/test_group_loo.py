"""`loo(by=...)`, held to a dense joint Gaussian and to refits."""

import numpy as np
import pandas as pd
import pytest
from dense import SHAPES, TERMS, Dense, random_rows
from numpy.testing import assert_allclose
from scipy import stats
from support import FLAT, STUDENT, half_normal, known, normal, prior

import veribayes as vb
from veribayes.config import limits
from veribayes.posterior.folds import Folds
from veribayes.reference.gaussian import group_densities
from veribayes.reference.gaussian.conditional import Conditional
from veribayes.regression.system import System

WRITTEN = prior(normal(5), half_normal(3))
GROUPED = WRITTEN | {"groups": {"sd": half_normal(2)}}


def grouped_rows(groups, each, seed=0):
    random = np.random.default_rng(seed)
    g, x = np.arange(groups).repeat(each), random.normal(size=groups * each)
    y = 9 + x + random.normal(size=groups)[g] + random.normal(size=len(g))
    return pd.DataFrame({"g": g, "x": x, "y": y})


def by_refitting(formula, table, priors, likelihood=None, levels=None):
    def evidence(rows):
        return vb.Model(formula, rows, priors, likelihood).reference().log_evidence

    whole, levels = evidence(table), levels or sorted(set(table["g"]))
    return [whole - evidence(table[table["g"] != level]) for level in levels]


@pytest.mark.parametrize("seed", range(45))
def test_given_the_scales_a_group_has_its_conditional_gaussian(seed, monkeypatch):
    random = np.random.default_rng(seed)
    table, formula = random_rows(random, 60), list(TERMS)[seed % 9]
    shape = SHAPES[seed % 5] or ({} if TERMS[formula] else {"spread": "z"})
    table["other"] = random.integers(3, size=len(table))
    priors = prior(normal(2, 0.5), half_normal(3))
    regression = vb.Model(f"y ~ x + {formula}", table, priors, shape, weights="w").regression
    system, free = System(regression), random.normal(0, 0.6, (2, len(regression.prior.labels) - 2))
    x = np.column_stack([np.ones(len(table)), table["x"]])
    y = (table["y"] - x @ [0.5, 0.5] - table["z"] * ("offset" in formula)).to_numpy()
    scales = Conditional(system, free).scales.columns[1]
    values = dict(zip(regression.prior.labels, scales, strict=True))
    dense = Dense(table, TERMS[formula], shape, values)
    whole = 4 * x @ x.T + dense.effects() + dense.noise()
    if seed % 4 == 0:  # as for large groups
        monkeypatch.setattr(group_densities, "_SECONDS_PER_GROUP", np.inf)
    for by in ("g", "other"):
        folds = Folds.of(regression.design, by)
        found = group_densities.GroupDensities(system, folds).at(free, np.arange(len(folds)))
        rests = [(table[by].astype(str) != level).to_numpy() for level in folds.levels]
        of_rest = [stats.multivariate_normal.logpdf(y[r], cov=whole[np.ix_(r, r)]) for r in rests]
        expected = stats.multivariate_normal.logpdf(y, cov=whole) - np.array(of_rest)
        assert_allclose(found[:, 1], expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("formula", "priors", "likelihood", "tolerance"),
    [
        ("log(y) ~ x + (1 | g)", GROUPED, None, 0.03),
        ("y ~ x + (1 | g)", WRITTEN | {"groups": {"sd": known(1)}}, None, 1e-6),
        ("y ~ x", WRITTEN, None, 1e-8),
        ("y ~ x", WRITTEN, STUDENT, 0.03),
    ],
)
def test_four_groups_equal_four_refits(formula, priors, likelihood, tolerance):
    table = grouped_rows(4, 8)
    loo = vb.Model(formula, table, priors, likelihood).reference().loo(by="g")
    jacobian = np.log(table["y"]).groupby(table["g"]).sum() * ("log" in formula)
    assert loo.levels == ["0", "1", "2", "3"]
    expected = by_refitting(formula, table, priors, likelihood) - jacobian
    assert_allclose(loo.pointwise, expected, atol=tolerance)


def test_many_groups_one_of_them_far_out_and_the_same_from_draws():
    table = grouped_rows(150, 4)
    table.loc[table["g"] == 149, "y"] += 14
    model = vb.Model("y ~ x + (1 | g)", table, GROUPED)
    loo, some = model.reference().loo(by="g"), [0, 1, 149]
    expected = by_refitting(model.spec.formula, table, GROUPED, levels=some)
    assert_allclose(loo.pointwise[some], expected, atol=0.02)
    sampled = model.loo(model.reference().sample(seed=1), by="g")
    assert_allclose(sampled.pointwise[:-1], loo.pointwise[:-1], atol=0.03)
    assert list(np.flatnonzero(sampled.pareto_k > 0.7)) == [149]
    assert "groups=150, unreliable=1" in repr(sampled)


def test_a_column_outside_the_model_follows_the_rows_that_were_used():
    table = grouped_rows(30, 3).assign(g=lambda rows: rows["g"] % 15).set_axis([0] * 90)
    table.iloc[4, 1] = np.nan
    with pytest.warns(vb.ModelWarning, match="Dropped"):
        model = vb.Model("y ~ x", table, WRITTEN, missing="drop", where="y > 7")
    expected = by_refitting("y ~ x", table.dropna().query("y > 7"), WRITTEN)
    assert_allclose(model.exact().loo(by="g").pointwise, expected)
    assert_allclose(model.loo(model.exact().sample(seed=1), by="g").pointwise, expected, atol=0.1)


@pytest.mark.parametrize("formula", ["y ~ x + lone", "y ~ x + lone + (1 | g)"])
def test_a_group_that_alone_settles_a_flat_coefficient_is_named(formula):
    table = grouped_rows(6, 5).eval("lone = x * (g == 2)")
    with pytest.raises(vb.InputError, match="undefined without the level '2' of 'g'"):
        vb.Model(formula, table, {"coefficients": FLAT}).reference().loo(by="g")


def test_what_cannot_be_left_out_is_refused(monkeypatch):
    table = grouped_rows(6, 5).assign(same="a", gap=[None, *"ab" * 14, "a"])
    reference = vb.Model("y ~ x + (1 | g)", table).reference()
    causes = {"gg": "no column", "same": "one level", "gap": "missing", 3: "name of a column"}
    for by, cause in causes.items():
        with pytest.raises(vb.InputError, match=cause):
            reference.loo(by=by)
    monkeypatch.setattr(limits, "GROUP_LOO_SECONDS", 0)
    with pytest.raises(vb.InputError, match="past the limit"):
        reference.loo(by="g")
