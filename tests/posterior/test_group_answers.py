"""Questions, residuals, shares, comparisons and ArviZ's groups, for models with scales."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import FLAT, half_normal, known, normal, prior, reference_folder

import veribayes as vb

KNOWN = prior(FLAT, known(1), groups={"sd": known(2), "correlation": known(0.3)})


@pytest.fixture(scope="module")
def table():
    random, g = np.random.default_rng(0), np.arange(90) % 15
    rows = pd.DataFrame(
        {"g": g, "x": random.normal(1, 1, 90), "arm": random.choice(["a", "b"], 90)}
    )
    effects = random.normal(0, [2, 1], (15, 2))[g]
    line = effects[:, 0] + (1 + effects[:, 1]) * rows["x"] + (rows["arm"] == "b")
    return rows.assign(y=line + random.normal(size=90), region=g % 3)


def test_sleepstudys_slope_is_the_populations():
    folder = reference_folder() / "models/groups/sleepstudy_lme4"
    case = json.loads((folder / "case.json").read_text())
    slope = vb.Model(case["formula"], folder / "data.csv", case["prior"]).exact().slopes("Days")
    assert_allclose(slope[["mean", "sd"]].iloc[0], [10.4673, 1.5458], atol=1e-4)
    assert "population of 'Subject'" in slope.attrs["notes"][1]


@pytest.mark.parametrize("over", ["rows", "levels"])
def test_a_level_counts_only_where_it_is_named(table, over):
    posterior = vb.Model("y ~ x + arm + (x | g)", table, KNOWN).exact()
    rows = table
    if over == "levels":
        rows = pd.DataFrame({"x": table["x"].mean(), "arm": ["a", "b"]})
    by_level = [posterior.predict(rows.assign(g=g))["mean"].mean() for g in range(15)]
    assert_allclose(posterior.means("g", over=over)["mean"], by_level)
    pair = posterior.contrasts("g", at={"g": [3, "7"]}, over=over)
    assert (pair["contrast"][0], pair["mean"][0]) == (
        "7 - 3",
        pytest.approx(by_level[7] - by_level[3]),
    )
    by_arm = [posterior.predict(rows.assign(arm=a), groups=False)["mean"].mean() for a in "ab"]
    assert_allclose(posterior.means("arm", over=over)["mean"], by_arm)
    own = posterior.groups().query("term == 'x'")["mean"] + posterior.summary()["mean"]["coef[x]"]
    assert_allclose(posterior.slopes("x", by="g", over=over)["mean"], own)


def test_a_column_that_is_both_a_number_and_a_factor(table):
    posterior = vb.Model("y ~ g + (1 | g)", table, KNOWN).exact()
    slope, columns = posterior.summary().loc["coef[g]"], ["mean", "sd"]
    assert_allclose(posterior.slopes("g")[columns].iloc[0], slope[columns])
    assert_allclose(posterior.means("g")["mean"], posterior.predict()["mean"][:15])
    population = posterior.predict({"g": [3, 3.5]}, groups=False)["mean"]
    assert_allclose(posterior.means(at={"g": [3, 3.5]})["mean"], population)
    assert list(posterior.means("g", at={"g": [3, 3.5]})["estimable"]) == [True, False]


def test_nested_levels_that_do_not_occur_get_no_answer(table):
    posterior = vb.Model("y ~ (1 | region/g)", table, KNOWN).exact()
    cells = posterior.means(["region", "g"]).query("estimable")
    assert_allclose(cells["mean"], posterior.predict(cells[["region", "g"]])["mean"])
    assert len(cells) == 15
    with pytest.raises(vb.InputError, match="Name 'region' too"):
        posterior.means("g")


def test_questions_without_an_answer(table):
    posterior = vb.Model("y ~ arm + (x | g)", table, KNOWN).exact()
    with pytest.raises(vb.InputError, match="only within groups"):
        posterior.slopes("x")
    with pytest.raises(vb.InputError, match="category"):
        posterior.slopes("g")
    with pytest.raises(vb.InputError, match="no level '15'"):
        posterior.means(at={"g": [15]})
    unequal = vb.Model("y ~ arm", table, likelihood={"spread": "arm"}).reference()
    with pytest.raises(vb.InputError, match="`spread`"):
        unequal.contrasts("arm", scale="sigma")


def test_residuals_shares_and_r2_from_their_definitions(table):
    model = vb.Model("y ~ x + (x | g)", table, KNOWN)
    posterior = model.posterior(draws := model.exact().sample(seed=0))
    coefficients = draws.posterior["coef"].to_numpy().reshape(-1, 2)
    effects = draws.posterior["effect"].to_numpy().reshape(-1, 15, 2)[:, table["g"]]
    x = table["x"].to_numpy()
    lines = ((coefficients[:, None] + effects) * np.column_stack([x**0, x])).sum(axis=2)
    assert_allclose(posterior.residuals()["residual"], table["y"] - lines.mean(axis=0))
    assert_allclose(model.exact().residuals()["fitted"], lines.mean(axis=0), atol=0.05)
    fit = lines.var(axis=1, ddof=1)
    assert posterior.r2_summary()["mean"] == pytest.approx(np.mean(fit / (fit + 1)))
    of_groups, fixed = np.mean(4 * (1 + 0.6 * x + x**2)), coefficients[:, 1] ** 2 * x.var(ddof=1)
    parts = np.array(np.broadcast_arrays(of_groups, fixed, 1))
    shares = posterior.variance_shares()
    assert list(shares.index) == ["g", "fixed terms", "noise"]
    assert_allclose(shares["mean"], (parts / parts.sum(axis=0)).mean(axis=1))
    expected = coefficients[:, 1].mean() * table["x"].std() / table["y"].std()
    assert posterior.standardised()["mean"]["x"] == pytest.approx(expected)


def test_grouped_beside_pooled(table):
    priors = prior(normal(3), known(1))
    grouped = vb.Model("y ~ x + (1 | g)", table, priors | {"groups": {"sd": known(2)}})
    ranked = vb.compare({"pooled": vb.Model("y ~ x", table, priors), "grouped": grouped})
    x, g = table["x"].to_numpy(), table["g"].to_numpy()
    pooled = np.eye(90) + 9 * (1 + np.outer(x, x))
    covariances = pooled + 4 * (g[:, None] == g), pooled
    evidence = [stats.multivariate_normal.logpdf(table["y"], cov=one) for one in covariances]
    assert list(ranked["analysis"]) == ["grouped", "pooled"]
    assert_allclose(ranked["log_bayes_factor"], [0, evidence[1] - evidence[0]])


def test_sensitivity_equals_a_refit_under_the_narrower_prior(table):
    def model(scale):
        priors = prior(normal(3), half_normal(3), groups={"sd": half_normal(scale)})
        return vb.Model("y ~ x + (1 | g)", table, priors)

    varied = model(5).sensitivity().table
    found = varied[(varied["varied"] == "groups (g)") & np.isclose(varied["factor"], 0.1)]
    refit = model(0.5).reference()
    summary = refit.summary()
    assert_allclose((found["mean"].to_numpy() - summary["mean"]) / summary["sd"], 0, atol=0.05)
    change = refit.log_evidence - model(5).reference().log_evidence
    assert_allclose(found["log_bayes_factor"], change, atol=0.05)


def test_arviz_gets_prior_effects_and_whole_series(monkeypatch):
    monkeypatch.setattr("veribayes.studies.arviz_groups._CELLS_AT_ONCE", 1)
    y = np.sin(np.arange(40) / 4) + np.random.default_rng(0).normal(0, 0.2, 40)
    priors = prior(normal(0.001), known(1), groups={"sd": known(0.001)})
    model = vb.Model("y ~ (1 | g)", {"y": y, "g": [0, 1] * 20}, priors, {"ar1": {}})
    tree = model.to_arviz(model.reference().sample(seed=0))
    assert float(tree.prior["effect"].std()) == pytest.approx(0.001, rel=0.05)
    simulated = tree.posterior_predictive["y"].to_numpy().reshape(-1, 40)
    neighbours = np.diag(np.corrcoef(simulated.T), 1)
    assert_allclose(neighbours, float(tree.posterior["rho"].mean()), atol=0.02)


def test_arviz_gets_sigmas_prior_at_the_means_of_the_spread(table):
    model = vb.Model("y ~ 1", table, {"coefficients": normal(3)}, {"spread": "g"})
    tree = model.to_arviz(model.reference().sample(seed=0, draws=20))
    drawn = tree.posterior
    mean = table["y"].std() * np.exp(-table["g"].mean() * drawn["spread"][..., 0])
    assert_allclose(tree.log_prior["sigma"], stats.expon.logpdf(drawn["sigma"], scale=mean))
    assert_allclose(tree.log_prior["coef"], stats.norm.logpdf(drawn["coef"][..., 0], scale=3))
