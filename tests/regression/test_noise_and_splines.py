"""`ar1`, `spread`, `ridge`, `s()` and offsets, on the columns that users have."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import JEFFREYS, STUDENT, half_normal, known, normal, prior

import veribayes as vb

STEPS = np.array([0, 1, 2, 3, 5, 6, 7, 10, 11, 12, 13, 14, 40, 41, 99])


def dates(start, freq, **more):
    return pd.date_range(start, periods=100, freq=freq, **more)[STEPS]


TIMES = {
    "years": (1900 + STEPS, "1 of 't'"),
    "every fifth": (5 * STEPS, "5 of 't'"),
    "months in decimals": ((2000 + STEPS / 12).round(2), "0.08"),
    "months in more decimals": ((2000 + STEPS / 12).round(3), "0.083"),
    "weeks in decimals": ((2000 + STEPS / 52.18).round(3), "0.019"),
    "quarters in decimals": (2000 + STEPS / 4, "0.25"),
    "tenths": (STEPS * 0.1, "0.1 of"),
    "monthly": (dates("2019-11-01", "MS"), "1 month"),
    "mid-month": (dates("2019-11-01", "MS") + pd.Timedelta(days=14), "1 month"),
    "month ends": (dates("2019-11-30", "ME"), "1 month"),
    "the 30th": ([pd.Timestamp("2019-11-30") + pd.DateOffset(months=k) for k in STEPS], "1 month"),
    "last working days": (dates("2019-11-01", "BME"), "1 month"),
    "monthly in a zone": (dates("2019-11-01", "MS", tz="Europe/Paris"), "1 month"),
    "quarterly": (dates("2019-01-01", "QE"), "3 months"),
    "yearly": (dates("1950-01-01", "YS"), "12 months"),
    "weekly": (dates("2021-01-04", "7D"), "7 days"),
    "four-weekly": (dates("2021-01-04", "28D"), "28 days"),
    "across a clock change": (dates("2021-03-26", "D", tz="Europe/Paris"), "1 day"),
    "hourly across it": (dates("2021-10-30 22:00", "h", tz="Europe/Paris"), "1 hour"),
    "text": (dates("2019-11-01", "MS").strftime("%Y-%m-%d"), "1 month"),
    "periods": (pd.period_range("2019-11", periods=100, freq="M")[STEPS], "1 month"),
    "durations": (pd.to_timedelta(STEPS, "D"), "1"),
}


def series(t, **more):
    return pd.DataFrame({"t": t, "y": np.random.default_rng(0).normal(size=len(t)), **more})


def in_time(table, **options):
    ar1 = {key: options.pop(key) for key in ("time", "by") if key in options}
    return vb.Model("y ~ 1", table, likelihood={"ar1": ar1}, **options)


@pytest.mark.parametrize("kind", TIMES)
def test_times_become_whole_steps_and_the_step_is_reported(kind):
    times, step = TIMES[kind]
    model = in_time(series(times).sample(frac=1, random_state=0), time="t")
    assert_array_equal(model.design.series.time, STEPS[model.design.table.index])
    assert f"One step of `ar1` is {step}" in model._repr_html_().replace("&#x27;", "'")


def test_shuffled_dropped_and_absent_rows_give_one_answer():
    whole = series(np.arange(30))
    gappy = whole.assign(y=whole["y"].mask(whole["t"].isin([4, 5, 17])))
    expected = in_time(gappy.dropna(), time="t").reference().summary()
    shuffled = in_time(gappy.sample(frac=1, random_state=0), time="t", missing="drop")
    for model in (shuffled, in_time(gappy, missing="drop")):
        assert_allclose(model.reference().summary(), expected, atol=0.005)


def test_each_series_has_its_own_clock():
    table = series([0, 0.5, 1, 1.5, 3, 2.5], firm=["01", "1", "01", "1", "01", "1"])
    found = in_time(table, time="t", by="firm").design.series
    assert_array_equal(found.before, [[0, 1, 0, 1, 2, 3], [0, 0, 1, 1, 2, 1]])


@pytest.mark.parametrize(
    ("times", "keys", "cause"),
    [
        ([1, 2, 2, 3], {}, "by: COLUMN"),
        ([0, 2, 4, 7], {}, "whole multiples"),
        ([0, 0.2, 0.4, 0.7], {}, "whole multiples"),
        (pd.to_datetime(["2020-01-01", "2020-01-03", "2020-01-06"]), {}, "whole multiples"),
        (list("abcd"), {}, "numbers or dates"),
        ([1, 2, np.inf], {}, "finite"),
        ([1, 2, None, 4], {}, "missing in 't'"),
        ([1, 2, 3, 4], {"by": "t"}, "two or more rows"),
        ([1, 2, 3, 4], {"by": "firm"}, "no column"),
    ],
)
def test_times_that_make_no_series(times, keys, cause):
    with pytest.raises(vb.InputError, match=cause):
        in_time(series(times), time="t", **keys)


def test_spread_by_site_and_year_whatever_the_years_origin():
    random, year = np.random.default_rng(0), np.arange(600) % 20
    site = random.choice(["north", "south"], 600)
    sd = np.exp(0.05 * year + (site == "south"))
    table = pd.DataFrame({"site": site, "year": year, "y": random.normal(3, sd)})
    near, far = (
        vb.Model("y ~ site", rows, likelihood={"spread": "site + year"}).reference()
        for rows in (table, table.eval("year = year + 2000"))
    )
    slopes = far.summary()[-2:]
    assert list(slopes.index) == ["spread[site[T.south]]", "spread[year]"]
    assert (np.abs(slopes["mean"] - [1, 0.05]) < 3 * slopes["sd"]).all()
    assert_allclose(near.predict()["sd"], far.predict()["sd"], rtol=0.005)
    assert_allclose(far.predict()["sd"], sd, rtol=0.2)
    assert_allclose(far.residuals()["standardised"].groupby(site).std(), 1, atol=0.02)


def test_noise_that_changes_fast_over_a_few_years_does_not_overflow():
    year = np.arange(200) % 3 - 1
    table = pd.DataFrame({"year": year, "y": np.random.default_rng(0).normal(0, np.exp(year / 2))})
    near, far = (
        vb.Model("y ~ 1", rows, likelihood={"spread": "year"}).reference()
        for rows in (table.eval("year = year - year.mean()"), table.eval("year = year + 2021"))
    )
    assert_allclose(far.summary(), near.summary(), atol=1e-3)
    assert_allclose(far.predict({"year": [2020]})["sd"], near.predict()["sd"][0], rtol=1e-3)
    assert "Sigma is the noise at the mean of 'year', 202" in repr(far)


@pytest.mark.parametrize(
    ("spread", "cause"),
    [
        ("y", "response"),
        ("1", "varies"),
        ("0 + t", "intercept"),
        ("t + I(2 * t)", "collinear"),
        ("tenth", "constant"),
        ("(1 | t)", "plain terms"),
        ("", "spread"),
        ("u", "no column"),
    ],
)
def test_a_spread_that_cannot_be_fitted(spread, cause):
    with pytest.raises(vb.InputError, match=cause):
        vb.Model("y ~ 1", series(np.arange(7), tenth=0.1), likelihood={"spread": spread})


def test_a_ridge_with_more_columns_than_rows_predicts_and_answers():
    random = np.random.default_rng(0)
    hidden = random.normal(size=(130, 1))
    table = pd.DataFrame(hidden + random.normal(size=(130, 45))).add_prefix("x")
    table["y"] = 2 * hidden[:, 0] + random.normal(0, 0.5, 130)
    ridge = vb.Model("y ~ .", table[:30], {"coefficients": {"family": "ridge"}}).reference()
    assert (ridge.predict(table[30:])["mean"] - table["y"][30:]).std() < 0.4 * table["y"].std()
    assert ridge.slopes("x3")["mean"][0] == pytest.approx(ridge.summary()["mean"]["coef[x3]"])
    assert np.isfinite(ridge.loo().elpd)


def test_two_splines_one_of_dates_beside_a_category():
    random, day = np.random.default_rng(0), np.arange(300)
    z, site = random.uniform(-2, 2, 300), random.choice(["a", "b"], 300)
    truth = np.sin(day / 30) + z**2 / 2 + (site == "b")
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=300), "z": z, "site": site})
    table["y"] = truth + random.normal(0, 0.2, 300)
    posterior = vb.Model("y ~ site + s(day) + s(z)", table).reference()
    assert (posterior.predict()["mean"] - truth).std() < 0.07

    beyond = posterior.predict(table.iloc[[0] * 3].assign(z=[3, 4, 5]))
    assert beyond["extrapolated"].all()
    assert np.diff(beyond["mean"], 2) == pytest.approx(0, abs=1e-8)
    assert beyond["mean_sd"].is_monotonic_increasing

    slopes = posterior.slopes("z", at={"z": [-1, 1]})
    ends = posterior.means("z", at={"z": [-1.001, -0.999, 0.999, 1.001]})["mean"].to_numpy()
    assert_allclose(slopes["mean"], np.diff(ends)[::2] / 0.002, rtol=1e-4)
    assert (np.abs(slopes["mean"] - [-1, 1]) < 3 * slopes["sd"]).all()
    daily = posterior.slopes("day", at={"day": ["2020-04-04"]})
    assert abs(daily["mean"][0] - np.cos(94 / 30) / 30) < 3 * daily["sd"][0]


def exposed():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=30), "t": random.uniform(1, 1000, 30)})
    table["rest"] = 1 + table["x"] + random.standard_t(4, 30)
    return table.assign(y=table["rest"] + 9 * np.log(table["t"]), site=list("ab") * 15)


@pytest.mark.parametrize("likelihood", [None, STUDENT])
@pytest.mark.parametrize("priors", [None, prior(normal(3), half_normal(2))])
def test_an_offset_is_the_same_as_taking_it_off_the_response(priors, likelihood):
    table = exposed()
    formulas = "y ~ x + site + offset(9 * log(t))", "rest ~ x + site"
    models = [vb.Model(formula, table, priors, likelihood) for formula in formulas]
    one, other = (model.reference() for model in models)
    offset = table["y"] - table["rest"]
    for ask in (
        lambda p: p.summary(),
        lambda p: [p.log_evidence, p.r2],
        lambda p: p.loo().pointwise,
        lambda p: p.residuals()["standardised"],
        lambda p: p.contrasts("site")[["mean", "sd"]],
    ):
        assert_allclose(ask(one), ask(other), atol=1e-5)
    assert_allclose(one.predict(table)["upper"] - other.predict(table)["upper"], offset, atol=1e-5)
    for over in ("rows", "levels"):
        means = [posterior.means("site", over=over)["mean"] for posterior in (one, other)]
        assert_allclose(means[0] - means[1], offset.mean(), atol=1e-5)
    assert models[0].warnings == models[1].warnings


def test_an_offset_in_updates_steps_averages_and_comparisons():
    table, formulas = exposed(), ("y ~ x + site + offset(9 * log(t))", "rest ~ x + site")
    for priors in (prior(normal(3), known(1)), prior(normal(3), JEFFREYS)):
        one, other = (vb.Model(formula, table[:20], priors) for formula in formulas)
        assert_allclose(*(m.exact().update(table[20:]).loo().pointwise for m in (one, other)))
        assert_allclose(*(m.sequential()["log_score"] for m in (one, other)))
    one, other = (vb.Model(formula, table).average() for formula in formulas)
    assert_allclose(one.terms, other.terms)
    shift = one.predict(table)["mean"] - other.predict(table)["mean"]
    assert_allclose(shift, table["y"] - table["rest"])
    ranked = vb.compare({"with": vb.Model(formulas[0], table), "no": vb.Model("y ~ x", table)})
    assert list(ranked["analysis"]) == ["with", "no"]
    assert ranked["log_bayes_factor"].isna().all()
