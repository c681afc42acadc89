import pytest
from numpy.testing import assert_allclose
from support import FLAT, JEFFREYS, half_normal, known, model, normal, prior, versicolor

import veribayes as vb
from veribayes.studies.comparison import Candidate, compare, pointwise_table

ROWS = {"x": [1, 2, 4, 5, 6], "y": [2, 4, 8, 16, 16], "z": [1, 3, 2, 5, 4]}


def candidate(formula, rows=(0, 1, 2, 3), priors=None):
    priors = priors or {"sigma": known(1)}
    regression = model(formula, priors, {"rows": list(rows)}, **ROWS)
    exact, design = regression.exact(), regression.design
    table = pointwise_table(design, exact.loo())
    return Candidate(
        formula,
        design.response_name,
        exact.loo().of,
        table,
        exact.log_evidence,
        regression.prior.from_data,
        exact.r2,
    )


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


@pytest.mark.parametrize(("response", "gain"), [("log(y)", -6.931472), ("np.sqrt(y)", -6.238325)])
def test_a_transformed_response_gets_its_jacobian(response, gain):
    transformed = candidate(f"{response} ~ x", rows=(3, 1, 0, 2))
    table, notes = compare([candidate("y ~ x"), transformed])
    row = table.set_index("analysis").loc[transformed.name]
    assert row["elpd_loo"] == pytest.approx(transformed.pointwise["elpd"].sum())
    assert transformed.pointwise["log_jacobian"].sum() == pytest.approx(gain, abs=5e-7)
    assert row["log_evidence"] - transformed.log_evidence == pytest.approx(gain, abs=5e-7)
    assert any("taken from the data" in note for note in notes)


def test_differences_are_paired_by_row():
    first, second = (
        candidate("y ~ x"),
        candidate("y ~ 1", (3, 2, 1, 0), prior(FLAT, half_normal(9))),
    )
    table, notes = compare([first, second])
    differences = first.pointwise["elpd"].to_numpy() - second.pointwise["elpd"].to_numpy()[::-1]
    assert_allclose(table["elpd_diff"], [0, -abs(differences.sum())])
    assert_allclose(table["diff_se"], [0, 2 * differences.std(ddof=1)])
    assert "no Bayes factor for y ~ 1" in notes[1]


@pytest.mark.parametrize(
    ("formula", "rows", "message"),
    [
        ("y ~ z", (0, 1, 2, 4), "different rows"),
        ("z ~ x", (0, 1, 2, 3), "different responses"),
        ("I(y**2) ~ x", (0, 1, 2, 3), "cannot be compared"),
    ],
)
def test_unlike_analyses_are_refused(formula, rows, message):
    with pytest.raises(vb.InputError, match=message):
        compare([candidate("y ~ x"), candidate(formula, rows)])


def test_a_model_that_cannot_predict_some_row_ranks_last():
    hopeless = candidate("y ~ 1")
    hopeless.pointwise["elpd"] = -float("inf")
    table, notes = compare([hopeless, candidate("y ~ x")])
    assert list(table["elpd_diff"]) == [0, -float("inf")]
    assert table.notna().all(axis=None)
    assert "y ~ 1 has no leave-one-out score" in " ".join(notes)
