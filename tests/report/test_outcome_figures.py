"""Figures of yes/no and count models: on the response's scale, with checks that suit it."""

import numpy as np
import pandas as pd
import pytest
from drawn import faulty_labels, labelled, plotted, texts
from numpy.testing import assert_allclose
from scipy import special, stats

import veribayes as vb
from veribayes.report.plotting import results_for

YES = {"family": "bernoulli", "success": "ill"}
POISSON = {"family": "poisson"}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"arm": list("abc") * 400, "x": random.uniform(-2, 2, 1200)})
    line = rows["x"] + (rows["arm"] == "b")
    return rows.assign(
        state=np.where(random.random(1200) < special.expit(line), "ill", "well"),
        stepped=(random.random(1200) < np.where(rows["x"] > 0, 0.85, 0.15)).astype(int),
        n=(trials := random.integers(10, 40, 1200)),
        hits=random.binomial(trials, special.expit(line)),
        visits=random.poisson(trials / 10 * np.exp(line / 2)),
        bursts=random.negative_binomial(1, 1 / 6, 1200),
        site=np.repeat(range(6), 200),
    )


def fitted(formula, table, likelihood):
    return vb.Model(formula, table, likelihood=likelihood).reference()


def test_a_yes_or_no_is_drawn_as_its_chance_beside_the_observed_shares(table):
    figure = fitted("state ~ arm", table, YES).plot("fit")
    (axes,), shares = figure.axes, (table["state"] == "ill").groupby(table["arm"]).mean()
    assert axes.get_ylabel() == "Chance that state is ill"
    assert_allclose(labelled(axes, "Observed shares of successes").get_ydata(), shares)
    assert_allclose(labelled(axes, "Posterior mean").get_ydata()[::3], shares, atol=0.005)
    assert "a new value" not in figure.caption


def test_successes_are_drawn_as_shares_of_their_own_trials(table):
    axes = fitted("hits ~ x", table, {"family": "binomial", "trials": "n"}).plot("fit").axes
    assert_allclose(labelled(axes[0], "Data").get_ydata(), table["hits"] / table["n"])
    lines = np.array(axes[1].collections[0].get_segments())
    mean = labelled(axes[0], "Posterior mean").get_ydata()
    assert_allclose(lines[..., 1].mean(axis=0), mean, atol=0.002)


def test_counts_are_moved_to_the_held_exposure_and_not_called_data(table):
    figure = fitted("visits ~ x + offset(log(n))", table, POISSON).plot("fit")
    held = table["n"].sort_values().iloc[600]
    drawn = labelled(figure.axes[0], "Partial residuals").get_ydata()
    assert_allclose(drawn, table["visits"] * held / table["n"])
    assert figure.axes[0].get_title() == f"At n = {held}"
    assert "Data" not in texts(figure)


def test_a_levels_line_is_on_the_responses_scale(table):
    rows = table.assign(bursts=table["bursts"] * (1 + table["site"]))
    figure = fitted("bursts ~ 1 + (1 | site)", rows, POISSON).plot("groups")
    heights = [labelled(one, "A level's line, and its 95% interval") for one in figure.axes[1:]]
    means = np.sort(rows.groupby("site")["bursts"].mean())
    assert_allclose([line.get_ydata()[0] for line in heights], means, rtol=0.01)


def check_of(posterior):
    view = results_for(posterior, "predictive").views["posterior_predictive"]
    return {key: np.array(value) for key, value in view.items()}


def outside(view):
    return np.mean((view["observed"] < view["band"][0]) | (view["observed"] > view["band"][1]))


def test_the_calibration_curve_leaves_its_band_for_a_wrong_model(table):
    assert outside(check_of(fitted("state ~ x + arm", table, YES))) < 0.15
    assert outside(check_of(fitted("stepped ~ x", table, {"family": "bernoulli"}))) > 0.3


def test_the_calibration_curve_of_a_category_is_its_shares(table):
    shares = (table["state"] == "ill").groupby(table["arm"]).mean()
    assert_allclose(check_of(fitted("state ~ arm", table, YES))["observed"], np.sort(shares))


def test_the_rootogram_counts_every_row_and_shows_too_much_spread(table):
    view = check_of(fitted("bursts ~ 1", table, POISSON))
    low, width = view["edges"][:-1], np.diff(view["edges"])[0]
    expected = 1200 * np.diff(stats.poisson.cdf(view["edges"] - 1, table["bursts"].mean()))
    assert_allclose(view["expected"], expected, atol=4)
    assert view["observed"].sum() == 1200
    assert view["observed"][0] == (table["bursts"] < low[0] + width).sum()
    assert outside(view) > 0.7
    assert outside(check_of(fitted("bursts ~ 1", table, {"family": "negative_binomial"}))) < 0.15


@pytest.mark.parametrize("size", [(3.5, 2.5), (13.3, 6)])
@pytest.mark.parametrize(
    ("formula", "likelihood", "check"),
    [
        ("state ~ x * arm", YES, "calibration curve"),
        ("huge ~ x + offset(log(n))", {"family": "negative_binomial"}, "rootogram"),
    ],
)
def test_labels_are_whole_and_in_words(table, formula, likelihood, check, size):
    rows = table.assign(huge=(1 + table["bursts"]) * 10**7)[:150]
    posterior = fitted(formula, rows, likelihood)
    for name in ("fit", "posterior", "model", "predictive"):
        figure = plotted(posterior, name, size=size)
        assert faulty_labels(figure) == []
        assert not any("[T." in text or "None" in text for text in texts(figure))
    assert check in figure.caption
    assert "Quantile residual" in texts(figure)
