import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import FLAT, JEFFREYS, half_normal, known, model, normal, prior, versicolor

import veribayes as vb
from veribayes.reference.base import NoReference
from veribayes.reference.exact.posterior import ExactPosterior


@pytest.mark.parametrize(
    ("varied", "priors"),
    [
        ("coefficients", prior(normal(1), half_normal(10))),
        ("sigma", prior(normal(10), half_normal(1))),
    ],
)
def test_sensitivity_equals_refitting(varied, priors):
    table = versicolor().sensitivity().table.query("varied == @varied and factor == 0.1")
    other = versicolor(priors).exact()
    assert_allclose(table[other.summary().columns], other.summary(), rtol=1e-9)
    assert_allclose(
        table["log_bayes_factor"], other.log_evidence - versicolor().exact().log_evidence
    )


def test_sensitivity_names_what_changes_and_the_favoured_width():
    # One observation of 4 with unit noise: the evidence peaks at a prior sd of sqrt(15).
    _, text = model("y ~ 1", prior(normal(1.22), known(1)), y=[4]).sensitivity().conclusions
    assert "changes for coef[Intercept] at 0.32 times" in text
    assert "favours 3.2 times" in text
    assert versicolor(prior(FLAT, JEFFREYS)).sensitivity().table.empty


def test_an_interval_that_stretches_counts_though_its_median_stays():
    flowers = vb.Model(
        "sepal_width ~ sepal_length",
        versicolor().design.table,
        rows=[40, 7, 1],
        prior=prior(normal(10), half_normal(10)),
    )
    found = flowers.sensitivity()
    slope = found.table.query(
        "varied == 'coefficients' and parameter == 'coef[sepal_length]' and 0.09 < factor < 11"
    )
    widths = slope["upper"] - slope["lower"]
    assert found.dependence == "yes"
    assert found.conclusions[0].startswith("Yes")
    assert widths.max() / widths.min() > 20
    assert "-fold in width" in found.conclusions[0]
    assert f"coef[sepal_length], {widths.max() / widths.min():.0f}-fold" in found.conclusions[0]
    assert versicolor().sensitivity().conclusions[0].startswith("No")


@pytest.mark.parametrize(("sd", "answer"), [(1000, "no"), (10, "only if narrower"), (1, "yes")])
def test_the_answer_follows_the_shrinkage(sd, answer):
    # A prior of sd s leaves s² / (1 + s²) of the observation, in an interval about 4 wide.
    assert model("y ~ 1", prior(normal(sd), known(1)), y=[4]).sensitivity().dependence == answer


def test_a_curve_that_stops_says_why_and_claims_no_more(monkeypatch):
    under = ExactPosterior.under

    def only_wider(self, other):
        if other.coefficients.marginals()[1][0] < 500:
            raise NoReference("It is too hard.")
        return under(self, other)

    monkeypatch.setattr(ExactPosterior, "under", only_wider)
    answer, detail = model("y ~ 1", prior(normal(1000), known(1)), y=[4]).sensitivity().conclusions
    assert "as far as it would go" in answer
    assert "stops short of 0.32 times the width. It is too hard." in detail


def test_correlated_slopes_are_followed_over_the_whole_range():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"g": np.repeat(range(12), 6), "x": np.tile(np.arange(6.0), 12)})
    height, slope = random.normal([20, 3], [3, 1], (12, 2))[table["g"]].T
    table["y"] = height + slope * table["x"] + random.normal(size=72)
    found = vb.Model("y ~ x + (x | g)", table).sensitivity().table
    assert_allclose(found.groupby("varied")["factor"].agg(["min", "max"]), [[0.01, 100]] * 3)
