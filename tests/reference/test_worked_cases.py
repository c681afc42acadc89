"""Small inputs whose answers were worked out independently."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import (
    FLAT,
    JEFFREYS,
    half_normal,
    inverse_gamma,
    known,
    model,
    normal,
    prior,
    versicolor,
)

import veribayes as vb

UNIT = prior(normal(1), known(1))


def means(exact):
    return exact.summary()["mean"].to_numpy()


def test_one_row():
    exact = model("y ~ 0 + x", prior(normal(2), known(2)), x=[1], y=[4]).exact()
    assert_allclose([*means(exact), exact.covariance.loc["x", "x"]], [2, 2])
    assert exact.predict({"x": [1]})["sd"][0] == pytest.approx(2.449490, abs=5e-7)


def test_prediction_far_from_the_data_is_wide_and_flagged():
    exact = model("y ~ x", prior(FLAT, known(1)), x=[500, 501, 502], y=[1, 2, 4]).exact()
    predicted = exact.predict({"x": [501, 0]})
    assert_allclose(predicted["sd"], [1.154701, 354.2624], rtol=5e-7)
    assert list(predicted["extrapolated"]) == [False, True]
    assert exact.log_evidence is None


def test_more_terms_than_rows():
    exact = model("y ~ 0 + a + b", UNIT, a=[1], b=[1], y=[3]).exact()
    assert_allclose(means(exact), [1, 1])
    assert_allclose(exact.covariance, np.array([[2, -1], [-1, 2]]) / 3)
    with pytest.raises(vb.InputError, match="improper"):
        model("y ~ 0 + a + b", prior(FLAT, known(1)), a=[1], b=[1], y=[3]).exact()


def test_collinear_columns():
    with pytest.warns(vb.ModelWarning, match="'a' and 'b' are exactly collinear"):
        exact = model("y ~ 0 + a + b", UNIT, a=[1, 2], b=[2, 4], y=[1, 2]).exact()
    assert_allclose(means(exact), [5 / 26, 5 / 13])
    assert_allclose(exact.covariance, np.array([[21, -10], [-10, 6]]) / 26)


@pytest.mark.parametrize("sigma", [half_normal(1), {"family": "auto"}, JEFFREYS])
@pytest.mark.parametrize("door", ["exact", "fit"])
def test_perfect_fit(sigma, door):
    rows = {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]}
    assert_allclose(means(model("y ~ x", UNIT, **rows).exact()), [0.8, 2])
    with pytest.raises(vb.InputError, match=r"`known`.*`inverse_gamma`"):
        getattr(model("y ~ x", prior(normal(1), sigma), **rows), door)()


def test_a_perfect_fit_of_many_rows_is_seen_through_rounding():
    x = np.random.default_rng(0).normal(100, 3, 300_000)
    with pytest.raises(vb.InputError, match="fits every row exactly"):
        model("y ~ x", x=x, y=0.1 + 0.3 * x).exact()


def test_two_rows_in_either_order():
    first, second = {"x": [1], "y": [1]}, {"x": [2], "y": [3]}
    assert_allclose(means(model("y ~ x", UNIT, **first).exact()), [1 / 3, 1 / 3])
    for exact in (
        model("y ~ x", UNIT, **first).exact().update(second),
        model("y ~ x", UNIT, **second).exact().update(first),
        model("y ~ x", UNIT, x=[1, 2], y=[1, 3]).exact(),
    ):
        assert_allclose(means(exact), [1 / 3, 1])
        assert_allclose(exact.covariance, np.array([[2, -1], [-1, 1]]) / 3)


def test_conjugate():
    conjugate = prior(normal(2), inverse_gamma(3, 2), scaled_by_sigma=True)
    exact = model("y ~ x", conjugate, x=[1, 2, 3, 4], y=[2, 4, 5, 9]).exact()
    expected = [[-0.175055, 0.960089], [2.074398, 0.359868]]
    assert_allclose(exact.summary()[["mean", "sd"]][:2], expected, atol=5e-7)
    assert exact.log_evidence == pytest.approx(-8.410921, abs=5e-7)


def test_two_modes():
    conflicted = model("y ~ 1", prior(normal(2), half_normal(10)), y=[9.8, 10.1, 10.3, 9.9])
    with pytest.warns(vb.ModelWarning, match="'Intercept' conflicts"):
        exact = conflicted.exact()
    expected = [[2.633879, 2.873103], [8.58585, 4.23013]]
    assert_allclose(exact.summary()[["mean", "sd"]], expected, rtol=1.2e-6)
    draws = exact.sample(seed=1, draws=5000)
    assert float((draws.posterior["sigma"] < 1.2).mean()) == pytest.approx(0.06, abs=0.01)
    assert conflicted.check(draws).verdict == "pass"
    upper = draws.posterior.to_dataset().isel(chain=0)
    upper = upper.isel(draw=upper["sigma"] > 1.2).isel(draw=slice(4000)).expand_dims("chain")
    assert conflicted.check(upper).verdict == "fail"


def test_outlier():
    y = [1.1, 1.9, 3.2, 3.9, 5.1, 6.0, 6.8, 30]
    with pytest.warns(vb.ModelWarning, match="Outlier at row 8:"):
        exact = model("y ~ x", prior(normal(10), half_normal(10)), x=range(1, 9), y=y).exact()
    assert exact.loo().elpd == pytest.approx(-42.95779, abs=5e-6)


def test_weights():
    exact = model("y ~ 1", prior(FLAT, known(2)), {"weights": "w"}, y=[0, 10], w=[3, 1]).exact()
    assert_allclose(exact.summary()[["mean", "sd"]], [[2.5, 1]])
    assert_allclose(exact.predict({"w": [1, 4]})["sd"], np.sqrt([5, 2]))
    for bad in (0, -1):
        with pytest.raises(vb.InputError, match="row 2"):
            model("y ~ 1", prior(FLAT, known(2)), {"weights": "w"}, y=[0, 10], w=[3, bad])


@pytest.mark.parametrize(
    ("rows", "expected", "evidence"),
    [
        (
            None,
            [[0.8704234, 0.4587073], [0.3200073, 0.0769914], [0.2769555, 0.0292717]],
            -20.0735502,
        ),
        (
            [40, 7, 1],
            [[-0.2224141, 4.6944979], [0.5277140, 0.8619331], [1.2748754, 2.0376877]],
            -9.2574801,
        ),
    ],
)
def test_iris(rows, expected, evidence):
    exact = versicolor(rows=rows).exact()
    assert_allclose(exact.summary()[["mean", "sd"]], expected, atol=5e-8, rtol=0)
    assert exact.log_evidence == pytest.approx(evidence, abs=5e-8)
    assert rows or exact.loo().elpd == pytest.approx(-7.427069, abs=5e-7)


@pytest.mark.parametrize("slope", [FLAT, normal(3)])
def test_moments_that_do_not_exist(slope):
    def summary(rows):
        priors = prior(FLAT, JEFFREYS, terms={"x": slope})
        x, y = [1, 2, 3, 4, 5][:rows], [2, 4, 5, 9, 9][:rows]
        return model("y ~ x", priors, x=x, y=y).exact().summary()

    flats = 1 + (slope is FLAT)
    no_sd, both = summary(flats + 2), summary(flats + 3)
    assert np.isinf(no_sd["sd"][["coef[Intercept]", "sigma"]]).all()
    assert np.isfinite(no_sd["sd"]["coef[x]"]) == (slope is not FLAT)
    assert np.isfinite(no_sd.drop(columns="sd")).all(axis=None)
    assert np.isfinite(both).all(axis=None)
    if slope is FLAT:
        assert summary(3)["mean"].isna().all()
        with pytest.raises(vb.InputError, match="improper"):
            summary(2)


def test_leave_one_out_of_a_lone_level_under_flat_priors_is_refused():
    exact = model("y ~ g", prior(FLAT, known(1)), g=list("aaab"), y=[1, 2, 3, 4]).exact()
    with pytest.raises(vb.InputError, match="without row 4"):
        exact.loo()


def test_a_log_response_is_also_predicted_on_its_own_scale():
    exact = model("log(y) ~ x", x=[1, 2, 4, 5], y=[2, 4, 8, 16]).exact()
    predicted = exact.predict(pd.DataFrame({"x": [3.0]}, index=["new"])).loc["new"]
    assert predicted["response_upper"] == pytest.approx(np.exp(predicted["upper"]))
    assert predicted["response_median"] == pytest.approx(1024**0.25)


def test_reprs_are_readable():
    assert "sigma ~ HalfNormal(scale 10)" in repr(versicolor())
    assert "50 rows, 95% equal-tailed" in repr(versicolor().exact())
    assert "<table" in versicolor().exact()._repr_html_()
