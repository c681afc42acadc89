"""Yes/no and count models, held to grids of SciPy's own densities and to worked answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from support import FLAT, known, normal

import veribayes as vb

BERNOULLI, POISSON = {"family": "bernoulli"}, {"family": "poisson"}
BINOMIAL, NEGATIVE = {"family": "binomial", "trials": "n"}, {"family": "negative_binomial"}
WIDE, UNBOUNDED = {"coefficients": normal(2)}, {"coefficients": FLAT}
DENSITIES = {
    "logit": (BERNOULLI, lambda y, n, line: stats.bernoulli.logpmf(y, special.expit(line))),
    "probit": (
        BINOMIAL | {"link": "probit"},
        lambda y, n, line: stats.binom.logpmf(y, n, special.ndtr(line)),
    ),
    "binomial": (BINOMIAL, lambda y, n, line: stats.binom.logpmf(y, n, special.expit(line))),
    "poisson": (POISSON, lambda y, n, line: stats.poisson.logpmf(y, np.exp(line))),
    "negative": (NEGATIVE, lambda y, n, line: stats.nbinom.logpmf(y, 4, 4 / (4 + np.exp(line)))),
}


def small_table(seed, kind, rows=12):
    random = np.random.default_rng(seed)
    trials = np.ones(rows, int) if kind == "logit" else random.integers(1, 7, rows)
    x = random.normal(size=rows)
    return pd.DataFrame({"x": x, "n": trials, "y": random.binomial(trials, special.expit(x))})


def model_of(formula, table, kind, **prior):
    prior |= {"dispersion": known(0.5)} if kind == "negative" else {}
    return vb.Model(formula, table, WIDE | prior, DENSITIES[kind][0])


def assert_moments(posterior, points, weights):
    means = weights @ points
    sds, summary = np.sqrt(weights @ (points - means) ** 2), posterior.summary()
    assert_allclose((summary["mean"] - means) / sds, 0, atol=0.02)
    assert_allclose(summary["sd"], sds, rtol=0.02)


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(DENSITIES)))
def test_moments_evidence_and_loo_are_those_of_a_grid(seed, kind):
    table, axis = small_table(seed, kind), np.linspace(-8, 8, 321)
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    rows = DENSITIES[kind][1](*table[["y", "n"]].T.to_numpy(), points @ [table.x**0, table.x])
    heights = rows.sum(axis=1) + stats.norm.logpdf(points, 0, 2).sum(axis=1)
    posterior = model_of("y ~ x", table, kind).reference()
    assert_moments(posterior, points, special.softmax(heights))
    evidence = special.logsumexp(heights) + 2 * np.log(axis[1] - axis[0])
    assert posterior.log_evidence == pytest.approx(evidence, abs=0.01)
    loo, possible = posterior.loo(), np.isfinite(heights)
    others = special.logsumexp(heights[possible] - rows[possible].T, axis=1)
    misses, doubted = loo.pointwise - special.logsumexp(heights) + others, loo.pareto_k > 0.7
    assert doubted.sum() <= 1
    assert_allclose(misses[~doubted], 0, atol=0.05)


@pytest.mark.parametrize("kind", ["logit", "binomial", "negative"])
def test_level_effects_are_integrated_out_as_on_a_grid(kind):
    table = small_table(1, kind, 24).assign(g=np.arange(24) % 6)
    means, sds, scores = np.linspace(-5, 5, 81), np.arange(0.025, 5, 0.05), np.linspace(-6, 6, 97)
    points = np.stack(np.meshgrid(means, sds), axis=-1).reshape(-1, 2)
    line = points[:, :1] + points[:, 1:] * scores
    levels = []
    for _, rows in table.groupby("g"):
        given = sum(DENSITIES[kind][1](y, n, line) for y, n in zip(rows.y, rows.n, strict=True))
        levels.append(special.logsumexp(given, b=special.softmax(-(scores**2) / 2), axis=1))
    heights = sum(levels) + stats.norm.logpdf(points, 0, [2, 1]).sum(axis=1)
    groups = {"sd": {"family": "half_normal", "scale": 1}}
    posterior = model_of("y ~ (1 | g)", table, kind, groups=groups).reference()
    assert_moments(posterior, points, special.softmax(heights))
    others = [special.logsumexp(np.nan_to_num(heights - one, nan=-np.inf)) for one in levels]
    assert_allclose(posterior.loo(by="g").pointwise, special.logsumexp(heights) - others, atol=0.03)


def test_every_coding_of_a_yes_gives_one_answer():
    yes = np.arange(10) < 8
    codings = [(1 * yes, {}), (yes, {}), (np.where(yes, "yes", "no"), {"success": "yes"})]
    models = [vb.Model("y ~ 1", {"y": y}, UNBOUNDED, BERNOULLI | more) for y, more in codings]
    for model in models:
        assert_allclose(model.reference().predict()["mean"], 0.8, atol=0.002)  # Beta(8, 2)
        assert model.reference().summary().equals(models[0].reference().summary())
    assert "'yes'" in models[2].design.conventions[0]


def test_separation_is_refused_under_a_flat_prior_and_named_under_a_proper_one():
    table = {"x": range(1, 7), "y": [0, 0, 0, 1, 1, 1]}
    with pytest.raises(vb.InputError, match="separation"):
        vb.Model("y ~ x", table, UNBOUNDED, BERNOULLI).reference()
    (warning,) = vb.Model("y ~ x", table, likelihood=BERNOULLI).warnings
    assert "separation: 'x'" in warning
    assert not vb.Model("y ~ x", table | {"y": [0, 0, 1, 0, 1, 1]}, likelihood=BERNOULLI).warnings


def test_an_offset_scales_the_predicted_count():
    table = {"y": [2, 4, 6], "t": [1, 2, 3]}
    posterior = vb.Model("y ~ offset(log(t))", table, UNBOUNDED, POISSON).reference()
    assert posterior.predict({"t": [10]})["mean"].item() == pytest.approx(20, rel=0.003)
    with pytest.raises(vb.InputError, match="'t'"):
        posterior.predict({"u": [10]})


def test_a_binomial_is_its_yes_no_rows():
    counted = vb.Model("y ~ 1", {"y": [3, 30], "n": [10, 100]}, likelihood=BINOMIAL)
    single = vb.Model("y ~ 1", {"y": np.arange(110) < 33}, likelihood=BERNOULLI)
    assert_allclose(counted.reference().summary(), single.reference().summary(), atol=0.002)


@pytest.mark.parametrize(("value", "rule"), [(11, "exceed"), (-1, "negative"), (2.5, "whole")])
def test_an_impossible_count_is_refused_by_its_row(value, rule):
    with pytest.raises(vb.InputError, match=f"{rule}.* at row 2"):
        vb.Model("y ~ 1", {"y": [3, value], "n": [10, 10]}, likelihood=BINOMIAL)


def test_questions_are_on_the_responses_scale_or_give_ratios():
    table = {"arm": ["a", "b"], "y": [10, 24], "n": [40, 40]}
    posterior = vb.Model("y ~ arm", table, UNBOUNDED, BINOMIAL).reference()
    assert_allclose(posterior.means(of="arm")["mean"], [0.25, 0.6], atol=0.002)
    assert_allclose(posterior.contrasts(of="arm")["mean"], 0.35, atol=0.002)
    log_odds = special.digamma([24, 30]).sum() - special.digamma([16, 10]).sum()
    on_link = posterior.contrasts(of="arm", scale="link")
    assert_allclose(on_link["mean"], log_odds, atol=0.01)
    assert_allclose(on_link["ratio_median"], np.exp(on_link["median"]))


def test_a_density_is_not_compared_with_a_probability():
    table = small_table(0, "poisson")
    models = {"line": vb.Model("y ~ x", table), "counts": model_of("y ~ x", table, "poisson")}
    with pytest.raises(vb.InputError, match="probabilit"):
        vb.compare(models)


def awkward_models():
    random = np.random.default_rng(0)
    x, year = random.normal(size=3000), 1990 + np.arange(60) // 2
    near = np.append(x[:59] > 0, True) ^ (np.arange(60) == np.abs(x[:60]).argmin())
    return {
        "rare": ({"x": x, "y": np.arange(3000) < 3}, BERNOULLI),
        "rare in huge trials": ({"x": [0, 1, 2], "y": [2, 5, 4], "n": [10**12] * 3}, BINOMIAL),
        "huge counts": ({"x": x[:60], "y": random.poisson(1e12 * np.exp(x[:60]))}, POISSON),
        "huge and dispersed": ({"x": x[:60], "y": random.gamma(3, 1e9, 60).round()}, NEGATIVE),
        "a year": ({"x": year, "y": random.poisson(np.exp((year - 1990) / 8))}, POISSON),
        "nearly separated": ({"x": np.append(x[:59], 0.5), "y": near}, BERNOULLI),
        "no events": ({"x": x[:40], "y": np.zeros(40)}, POISSON),
    }


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", awkward_models())
def test_awkward_data_give_finite_answers_that_the_sampler_shares(name):
    table, likelihood = awkward_models()[name]
    model = vb.Model("y ~ x", table, likelihood=likelihood)
    posterior, check = model.reference(), model.check(model.fit(seed=1))
    assert np.isfinite(posterior.summary()).all(axis=None)
    assert np.isfinite([posterior.log_evidence, posterior.loo().elpd, posterior.r2]).all()
    assert np.isfinite(posterior.predict(pd.DataFrame(table)[:3])["mean"]).all()
    assert check.statistics["agrees"]
    assert check.verdict != "fail"


@pytest.mark.slow
@pytest.mark.parametrize("terms", ["s(x)", "s(x) + s(z)", "x + (1 | g) + (1 | h)"])
def test_effects_whose_sd_is_near_zero_are_sampled_well(terms):
    random = np.random.default_rng(0)
    table = {"x": random.lognormal(size=150), "z": random.normal(size=150)}
    table |= {"g": np.arange(150) % 15, "h": random.integers(8, size=150)}
    model = vb.Model(f"y ~ {terms}", table | {"y": random.random(150) < 0.4}, likelihood=BERNOULLI)
    check = model.check(model.fit(seed=1))
    assert check.verdict == ("unverified" if "|" in terms else "pass")
    assert check.table["ess_bulk"].min() > 2000
