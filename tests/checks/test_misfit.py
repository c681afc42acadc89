"""A model of the wrong kind gets one warning, and doing as it says leaves none."""

import re

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from scipy import signal, special

import veribayes as vb

POISSON, BERNOULLI = {"family": "poisson"}, {"family": "bernoulli"}


def table_of(seed, response, rows=200):
    random = np.random.default_rng(seed)
    x = np.linspace(-2, 2, rows) if seed % 2 else random.normal(size=rows)
    table = pd.DataFrame({"x": x, "id": np.arange(rows) // 5, "e": random.normal(size=rows)})
    table["arm"], table["u"] = random.choice(["a", "b"], rows), random.normal(size=rows)[table.id]
    return table.assign(y=response(random, table)).drop(columns=["e", "u"])


def advice(warning):
    return YAML(typ="safe").load(re.findall(r"Use `(.*?)`[.,]", warning)[-1])


CASES = {
    "parabola": (lambda r, t: t.x**2 + t.e, {}, "curved", "s(x)"),
    "random walk": (lambda r, t: t.e.cumsum(), {}, "autocorrelated", "ar1"),
    "fan": (lambda r, t: t.x + (t.x - t.x.min()) * t.e, {}, "unequal variance", "spread"),
    "two sds": (lambda r, t: t.e * np.where(t.arm == "a", 1, 10), {}, "'arm'", "spread: arm"),
    "0 and 1": (lambda r, t: 1 * (t.x > t.e), {}, "yes/no", "bernoulli"),
    "1 and 2": (lambda r, t: 1 + (t.x > t.e), {}, "yes/no", 'success: "2"'),
    "counts": (lambda r, t: r.negative_binomial(1, special.expit(-t.x)), {}, "counts", "negative_"),
    "repeats": (lambda r, t: t.x + t.u + t.e, {}, "'id' are alike", "(1 | id)"),
    "overdispersion": (
        lambda r, t: r.poisson(r.gamma(np.exp(1 + t.x / 2) / 2, 2)),
        POISSON,
        "overdispersed",
        "negative_binomial",
    ),
    "repeated counts": (lambda r, t: r.poisson(np.exp(1 + t.u)), POISSON, "alike", "(1 | id)"),
    "curved odds": (lambda r, t: 1 * (t.x**2 + t.e > 1), BERNOULLI, "curved", "s(x)"),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("seed", [0, 1])
def test_one_cause_gives_one_warning_whose_advice_mends_it(case, seed):
    response, likelihood, cause, remedy = CASES[case]
    settings = {"formula": "y ~ x", "data": table_of(seed, response), "likelihood": likelihood}
    (warning,) = vb.Model(**settings).warnings
    assert cause in warning
    assert remedy in warning
    assert not vb.Model(**settings | advice(warning)).warnings


def test_the_stated_narrowness_is_that_of_the_right_model():
    table = table_of(0, lambda r, t: signal.lfilter([1], [1, -0.8], t.e), 2000).drop(columns="id")
    plain = vb.Model("y ~ 1", table)
    right = vb.Model("y ~ 1", table, **advice(plain.warnings[0]))
    sds = [model.reference().summary()["sd"].iloc[0] for model in (right, plain)]
    stated = float(re.search(r"([\d.]+) times too narrow", plain.warnings[0])[1])
    assert stated == pytest.approx(sds[0] / sds[1], rel=0.1)


def test_shuffled_dates_and_awkward_names_give_advice_that_works():
    table = table_of(0, lambda r, t: t.e.cumsum())
    table["day: no"] = pd.date_range("2020-01-01", periods=200)
    table = table.sample(frac=1, random_state=0)
    (warning,) = vb.Model("y ~ x", table).warnings
    assert advice(warning)["likelihood"]["ar1"] == {"time": "day: no"}
    table = table_of(0, lambda r, t: t.x**2 + t.e).rename(columns={"x": "dose #1"})
    (warning,) = vb.Model("y ~ `dose #1`", table).warnings
    assert not vb.Model(data=table, **advice(warning)).warnings


def test_sorted_rows_are_no_time_series():
    table = table_of(0, lambda r, t: t.x + t.e + 3 * (t.arm == "a")).drop(columns="id")
    for column in ("y", "arm"):
        assert not vb.Model("y ~ x", table.sort_values(column).assign(row=range(200))).warnings


def test_slopes_that_differ_between_levels_are_named():
    table = table_of(0, lambda r, t: t.u * t.x + t.e / 2)
    (warning,) = vb.Model("y ~ x + (1 | id)", table).warnings
    assert "`(x | id)` in place of `(1 | id)`" in warning
    assert not vb.Model("y ~ x + (x | id)", table).warnings


def test_a_long_table_is_warned_only_of_what_matters():
    slight = table_of(0, lambda r, t: t.x + 0.05 * t.x**2 + t.e * np.exp(t.x / 20), 100_000)
    assert not vb.Model("y ~ x", slight).warnings
    (warning,) = vb.Model("y ~ x", table_of(0, lambda r, t: t.u + t.e, 100_000)).warnings
    assert "(1 | id)" in warning
    wavy = table_of(0, lambda r, t: 0.4 * np.sin(4 * t.x) + t.e, 100_000)
    assert "s(x)" in vb.Model("y ~ x", wavy).warnings[0]


def test_a_text_response_is_pointed_to_bernoulli():
    with pytest.raises(vb.InputError, match='family: bernoulli, success: "y"'):
        vb.Model("y ~ 1", {"y": list("ynnyyn")})


@pytest.mark.parametrize("term", ["scale(x)", "center(x)", "I(x / 10)", "exp(x / 9)"])
def test_a_curve_in_a_rescaled_predictor_gets_advice_that_is_accepted(term):
    table = table_of(0, lambda r, t: t.x**2 + t.e)
    (warning,) = vb.Model(f"y ~ {term}", table).warnings
    assert not vb.Model(data=table, **advice(warning)).warnings


def test_a_basis_that_is_too_stiff_is_replaced():
    table = table_of(1, lambda r, t: np.sin(3 * t.x) + t.e / 3)
    (warning,) = vb.Model("y ~ poly(x, 2)", table).warnings
    assert "`s(x)` in place of `poly(x, 2)`" in warning


@pytest.mark.parametrize("label", [int, lambda n: 2**62 + n, lambda n: n * 1e300, "s{}".format])
def test_few_ids_in_sorted_rows_are_no_time_series(label):
    ids = np.arange(200) // 20
    effects = np.array([-1.5, -1.2, 0, -0.9, 0.3, -0.4, 0.9, 0.2, 1.5, 1.1])
    table = table_of(0, lambda r, t: effects[ids] + t.e).assign(id=[label(int(n)) for n in ids])
    (warning,) = vb.Model("y ~ x", table).warnings
    assert "(1 | id)" in warning


def test_one_huge_count_is_too_much_for_poisson():
    table = table_of(0, lambda r, t: np.r_[500, r.poisson(3, 199)])
    (warning,) = vb.Model("y ~ x", table, likelihood=POISSON).warnings
    assert "negative_binomial" in warning


def test_a_known_sigma_adds_no_second_warning_and_is_told_to_go():
    table = table_of(0, lambda r, t: 1 * (t.x > t.e))
    (warning,) = vb.Model("y ~ x", table, {"sigma": {"family": "known", "value": 1}}).warnings
    assert "leave out `prior.sigma`" in warning


def test_a_rating_that_shows_two_values_is_no_yes_or_no():
    assert not vb.Model("y ~ 1", {"y": [3] * 27 + [4] * 3}).warnings


def test_the_tail_of_a_very_skewed_predictor_is_no_mistake():
    x = np.exp(1.5 * special.ndtri(np.r_[np.arange(1, 60) / 60, 0.9995]))
    y = x + np.random.default_rng(0).normal(size=60)
    assert not vb.Model("y ~ x", {"x": x, "y": y}).warnings
