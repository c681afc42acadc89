import itertools
import json
from collections import Counter

import formulaic
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats
from support import STUDENT, half_normal, normal, random_table, reference_folder

import veribayes as vb
from veribayes.studies import averaged_posterior
from veribayes.studies.zellner_siow import log_bayes_factors

pytestmark = pytest.mark.filterwarnings("ignore::veribayes.ModelWarning")


def integral(rows, slopes, unexplained, function=lambda g: 1):
    """The log of the prior mean of `function` times the Bayes factor given g."""

    def log_integrand(t):
        g = np.exp(t)
        fit = (rows - 1 - slopes) * np.log1p(g) - (rows - 1) * np.log1p(g * unexplained)
        return fit / 2 + np.log(rows / 16 / np.pi) / 2 - t / 2 - rows / 16 / g

    grid = np.linspace(-12, 120, 3000)
    peak, top = grid[log_integrand(grid).argmax()], log_integrand(grid).max()
    area = integrate.quad(
        lambda t: np.exp(log_integrand(t) - top) * function(np.exp(t)),
        -12,
        120,
        points=[peak - 1, peak, peak + 1],
        limit=200,
    )[0]
    return top + np.log(area)


def factorial_table(seed=0, rows=48):
    random = np.random.default_rng(seed)
    table = random_table(seed, rows)[1]
    levels = itertools.islice(itertools.cycle(itertools.product("pq", "rst", "uv")), rows)
    table[["a", "b", "c"]] = list(levels)
    effect = (table["a"] == "p") * (0.5 + (table["b"] == "r")) + 0.3 * table["x0"]
    return table.assign(y=effect + random.normal(size=rows))


def one_by_one(terms, table):
    """Each subset from its own formula, with the mean and variance of its line at each row."""
    root, rows, found = np.sqrt(table["w"].to_numpy()), len(table), {}
    height = np.average(table["y"], weights=table["w"])
    y = (table["y"].to_numpy() - height) * root
    factors = {term: set(term.split(":")) for term in terms}
    for size in range(len(terms) + 1):
        for held in itertools.combinations(terms, size):
            if any(factors[t] < factors[h] for h in held for t in terms if t not in held):
                continue
            x = formulaic.model_matrix(" + ".join(["1", *held]), table).to_numpy(float)
            basis = np.linalg.qr(x * root[:, None])[0][:, 1:]
            fitted, slopes = basis @ basis.T @ y, basis.shape[1]
            fit = (rows, slopes, 1 - fitted @ fitted / (y @ y))
            log_factor = integral(*fit)
            u, uu = (
                np.exp(integral(*fit, lambda g, n=n: (g / (1 + g)) ** n) - log_factor)
                for n in (1, 2)
            )
            noise, shrunk = np.array([[1, -u], [u, -uu]]) @ [y @ y, fitted @ fitted] / (rows - 3)
            variance = ((uu - u**2) * fitted**2 + shrunk * (basis**2).sum(axis=1)) / root**2
            variance += noise / table["w"].sum()
            found[held] = (log_factor, height + u * fitted / root, variance)
    return found


@pytest.mark.parametrize("rows", [4, 12, 300, 100_000])
def test_the_bayes_factor_equals_adaptive_quadrature(rows):
    unexplained = np.array([1, 0.999, 0.7, 0.01, 1e-14])
    for slopes in {1, 2, min(rows - 2, 10), min(rows - 2, 298)}:
        expected = [integral(rows, slopes, one) for one in unexplained]
        for one, value in zip(unexplained, expected, strict=True):
            found = log_bayes_factors(rows, slopes, np.array([one]))
            assert_allclose(found, value, rtol=1e-10, atol=2e-8)


@pytest.mark.parametrize(
    "right",
    [
        "x0 + x1 + a",
        "a + b + x0 + a:b + a:x0",
        "a + a:b",
        "a:b + a:c",
        "x1 + x0:a + x0:b",
        "b + x0:x1 + a:b:c",
    ],
)
def test_the_average_equals_fitting_each_smaller_formula(right):
    table, terms = factorial_table(), right.split(" + ")
    average, expected = (
        vb.Model(f"y ~ {right}", table, weights="w").average(),
        one_by_one(terms, table),
    )
    log_factors, means, variances = map(np.array, zip(*expected.values(), strict=True))
    sizes = Counter(map(len, expected))
    prior = np.array([1 / sizes[len(held)] for held in expected])
    shares = special.softmax(log_factors + np.log(prior))

    models = average.models.set_index("terms").loc[[" + ".join(held) or "1" for held in expected]]
    assert len(average) == len(expected)
    assert_allclose(models["log_bayes_factor"], log_factors, atol=1e-8)
    assert_allclose(models["probability"], shares, atol=1e-8)
    for term in terms:
        holds = np.array([term in held for held in expected])
        assert average.terms.loc[term, "inclusion"] == pytest.approx(shares[holds].sum())
        toggled = [tuple(t for t in terms if (t in held) != (t == term)) for held in expected]
        matched = np.array([other in expected for other in toggled])
        after, before = (
            m[matched & holds].sum() / m[matched & ~holds].sum() for m in (shares, prior)
        )
        assert average.terms.loc[term, "log_bayes_factor"] == pytest.approx(np.log(after / before))

    predicted = average.predict(table)
    assert_allclose(predicted["mean"], shares @ means, atol=1e-8)
    variance = shares @ (variances + (means - shares @ means) ** 2)
    assert_allclose(predicted["mean_sd"] ** 2, variance, rtol=1e-6)


def test_the_intervals_are_those_of_the_mixture():
    table = factorial_table(3, 12)
    x, y = (table[name] - table[name].mean() for name in ("x0", "y"))
    average = vb.Model("y ~ x0", table).average()
    inclusion, slope = average.terms.loc["x0", "inclusion"], x @ y / (x @ x)
    fit = (12, 1, 1 - slope * (x @ y) / (y @ y))

    def cdf(value):
        def given(g):
            u = g / (1 + g)
            scale = np.sqrt(u * (y @ y - u * slope * (x @ y)) / 11 / (x @ x))
            return special.stdtr(11, (value - u * slope) / scale)

        held = np.exp(integral(*fit, given) - integral(*fit))
        return inclusion * held + (1 - inclusion) * (value >= 0)

    found = average.summary().loc["coef[x0]"]
    assert 0.2 < inclusion < 0.8
    for end, level in {"lower": 0.025, "median": 0.5, "upper": 0.975}.items():
        # The CDF jumps at 0, where the model without the term has all its mass.
        assert cdf(found[end] - 1e-12) - 5e-4 < level < cdf(found[end]) + 5e-4
    assert found["p_positive"] == pytest.approx(1 - cdf(0), abs=1e-3)


def test_a_sample_of_the_unlikely_models_stands_for_them(monkeypatch):
    formula, table = random_table(2, 40, 10)
    table["y"] = stats.norm.rvs(size=40, random_state=2) + 0.15 * table.iloc[:, :5].sum(axis=1)
    every = vb.Model(formula, table).average().summary()
    monkeypatch.setattr(averaged_posterior, "_MOST_MODELS", 256)
    some = vb.Model(formula, table).average().summary()
    errors = (some - every)[["mean", "sd"]].div(every["sd"], axis=0).abs().to_numpy()
    assert 0 < errors.max() < 0.03


def test_units_origins_and_coding_do_not_matter():
    table = factorial_table()
    moved = table.assign(y=table["y"] * 1e-6 + 1, x0=table["x0"] * 1e4 + 1e9, w=table["w"] * 50)
    first = vb.Model("y ~ x0 * b", table, weights="w").average()
    second = vb.Model("y ~ x0 * C(b, contr.sum)", moved, weights="w").average()
    assert_allclose(first.terms, second.terms, atol=1e-6)


def test_many_terms_agree_with_a_comparison():
    formula, table = random_table(4, 60, 16)
    models = vb.Model(formula, table).average().models
    assert len(models) == 2**16
    chosen = models.iloc[[0, 777, 40_000]].set_index("terms")["log_bayes_factor"]
    compared = vb.compare({terms: vb.Model(f"y ~ {terms}", table) for terms in chosen.index})
    found = compared.set_index("analysis").loc[chosen.index, "log_bayes_factor"]
    assert_allclose(found, chosen - chosen.max(), atol=1e-8)


def test_published_answers():
    folder = reference_folder() / "models" / "answers"
    case = json.loads((folder / "attitude" / "case.json").read_text())
    terms = vb.Model(case["formula"], folder / "attitude" / "data.csv").average().terms
    assert terms["inclusion"].to_dict() == pytest.approx(case["inclusion"], abs=1e-4)
    terms = vb.Model("len ~ supp * C(dose)", folder / "tooth_growth" / "data.csv").average().terms
    assert np.exp(terms.loc["supp:C(dose)", "log_bayes_factor"]) == pytest.approx(0.8734, abs=5e-5)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x0", {"likelihood": STUDENT}, "plain normal noise"),
        ("y ~ x0", {"prior": {"sigma": half_normal(1)}}, "`auto` priors"),
        ("y ~ x0", {"prior": {"terms": {"x0": normal(1)}}}, "`auto` priors"),
        ("y ~ 0 + x0", {}, "an intercept"),
        ("y ~ 0 + C(x0 > 1)", {}, "an intercept"),
        ("y ~ 1", {}, "no terms"),
        ("y ~ x0", {"rows": [0, 1, 2]}, "at least 4 rows"),
        ("y ~ x0 + x1 + x2", {"rows": [0, 1, 2, 3]}, "fits every row exactly"),
        ("y ~ . - w", {}, "21 terms, past the limit of 20"),
    ],
)
def test_refusals(formula, options, message):
    model = vb.Model(formula, random_table(0, 40, 21)[1], **options)
    with pytest.raises(vb.InputError, match=message):
        model.average()


def test_many_wide_terms_are_refused():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice([f"level {n}" for n in range(40)], (1000, 20)))
    table = table.add_prefix("g")
    with pytest.raises(vb.InputError, match="operations, past the limit"):
        vb.Model("y ~ .", table.assign(y=random.normal(size=1000))).average()
