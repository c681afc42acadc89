import pytest
from numpy.testing import assert_allclose
from support import FLAT, JEFFREYS, half_normal, known, model, normal, prior, versicolor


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
    (text,) = model("y ~ 1", prior(normal(1.22), known(1)), y=[4]).sensitivity().conclusions
    assert "changes for coef[Intercept] at 0.32 times" in text
    assert "favours 3.2 times" in text
    assert versicolor(prior(FLAT, JEFFREYS)).sensitivity().table.empty
