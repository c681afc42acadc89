import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import FLAT, half_normal, known, model, normal, prior, random_table

import veribayes as vb

X, Y = np.arange(1.0, 6), np.array([2.0, 4, 5, 4, 5])
YEARS = {"year": range(2001, 2011), "y": [16.4, 8.7, 4.3, 0.6, 0.2, 1.3, 3.6, 9.4, 15.7, 25.2]}


def covariance(regression):
    return (
        regression.prior.coefficients.covariance_root
        @ regression.prior.coefficients.covariance_root.T
    )


def test_a_written_prior_is_not_centred_behind_the_users_back():
    rows = {"year": range(2001, 2006), "y": [10, 13, 13, 16, 18]}
    with pytest.warns(vb.ModelWarning, match="prior on 'Intercept' conflicts"):
        exact = model("y ~ year", prior(normal(10), known(1)), **rows).exact()
    assert exact.summary()["mean"]["coef[year]"] == pytest.approx(0.007462, abs=5e-7)
    automatic = model("y ~ year", **rows).exact().summary()
    assert automatic["mean"]["coef[year]"] == pytest.approx(1.9, abs=0.03)


def test_auto_in_numbers():
    regression, at_mean = model("y ~ x", x=X, y=Y), np.array([1, 3])
    assert np.sqrt(covariance(regression)[1, 1]) == pytest.approx(1.9365, abs=5e-5)
    assert at_mean @ regression.prior.coefficients.mean == pytest.approx(4)
    assert np.sqrt(at_mean @ covariance(regression) @ at_mean) == pytest.approx(3.0619, abs=5e-5)
    assert regression.prior.sigma.rate == pytest.approx(0.8165, abs=5e-5)


@pytest.mark.parametrize(
    ("shift", "x_unit", "y_unit"),
    [(1e6, 1, 1), (0, 1e9, 1), (0, 1e-9, 1), (0, 1, 1e9), (0, 1e9, 1e-9)],
)
def test_auto_does_not_depend_on_units(shift, x_unit, y_unit):
    plain = model("y ~ x", x=X, y=Y).exact().summary().iloc[1:, :5]
    other = model("y ~ x", x=X * x_unit + shift, y=Y * y_unit).exact().summary().iloc[1:, :5]
    assert_allclose(other, plain * np.array([[y_unit / x_unit], [y_unit]]), rtol=1e-8)


@pytest.mark.parametrize("priors", [None, {"terms": {"year": normal(1e9)}}])
def test_auto_does_not_flatten_a_curve(priors):
    summary = model("y ~ year + I(year**2)", priors, **YEARS).exact().summary()
    assert summary["mean"].iloc[2] == pytest.approx(1.00789, abs=5e-6 if priors is None else 1e-3)


def test_auto_without_an_intercept():
    summary = model("y ~ 0 + g", g=list("aabb"), y=[1000, 1001, 1010, 1012]).exact().summary()
    assert_allclose(summary["median"][:2], [1000.5, 1011], atol=0.1)


def test_unset_terms_keep_their_block_of_the_covariance():
    formula, table = random_table(0, 20, 3)
    full = covariance(vb.Model(formula, table))
    assert_allclose(
        full[1:, 1:], 6.25 * table["y"].var() * np.linalg.inv(table.filter(like="x").cov())
    )
    part = covariance(vb.Model(formula, table, {"terms": {"x1": FLAT}}))
    assert_allclose(part, full[np.ix_([0, 1, 3], [0, 1, 3])])


def test_scaling_every_weight_changes_only_sigma():
    formula, table = random_table(1, 12)
    plain = vb.Model(formula, table, weights="w").exact().summary().iloc[:, :5]
    scaled = vb.Model(formula, table.assign(w=100 * table["w"]), weights="w").exact().summary()
    assert_allclose(scaled.iloc[:, :5], plain * np.array([[1], [1], [1], [10]]), rtol=1e-9)


def test_a_columns_prior_beats_its_terms():
    priors = prior(normal(1), known(1), terms={"g[T.c]": normal(3), "g": normal(2), "x : g": FLAT})
    regression = model("y ~ g + g:x", priors, g=list("abcabc"), x=range(6), y=[1, 3, 2, 5, 4, 9])
    assert_allclose(regression.prior.coefficients.marginals()[1], [1, 2, 3, np.inf, np.inf, np.inf])


@pytest.mark.parametrize(
    ("formula", "priors", "message"),
    [
        ("seven ~ x", None, "'seven' is the same in every row"),
        ("y ~ x + seven", None, "'seven' is the same in every row"),
        ("y ~ x + dose", None, "'x' and 'dose' are exactly collinear.*normal"),
        ("y ~ x + dose", prior(FLAT, half_normal(1)), "improper.*'x' and 'dose'"),
        ("y ~ dose", {"terms": {"dsoe": normal(1)}}, "Did you mean 'dose'"),
        ("y ~ x", {"scaled_by_sigma": True}, "needs written priors"),
        ("y ~ x", {"sigma": {"family": "halfnormal"}}, "prior.sigma.*Did you mean 'half_normal'"),
    ],
)
def test_impossible_priors(formula, priors, message):
    with pytest.raises(vb.InputError, match=message):
        model(formula, priors, x=X, y=Y, dose=2 * X, seven=[7] * 5).exact()
