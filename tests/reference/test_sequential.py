import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import (
    FLAT,
    JEFFREYS,
    STUDENT,
    half_normal,
    inverse_gamma,
    known,
    model,
    normal,
    prior,
    random_table,
    reference_folder,
)

import veribayes as vb
from veribayes.reference.exact.sequential import every_step

CLOSED_FORMS = [
    prior(normal(2, 0.5), known(0.7)),
    prior(normal(2), known(0.7), scaled_by_sigma=True, terms={"x1": FLAT}),
    {"sigma": known(1.3)},
    prior(normal(2), inverse_gamma(2, 1), scaled_by_sigma=True),
    prior(FLAT, JEFFREYS),
    prior(normal(1, 1), FLAT, scaled_by_sigma=True, terms={"x0": FLAT}),
]


def assert_ends_at_the_batch_posterior(regression, rtol):
    last, batch = regression.sequential().isel(n=-1), regression.exact().summary()
    assert int(last["n"]) == len(regression.design)
    assert_allclose(np.array([last["mean"], last["sd"]]).T, batch[["mean", "sd"]], rtol=rtol)


@pytest.mark.parametrize("priors", CLOSED_FORMS)
def test_givens_rotations_agree_with_block_updates_at_every_step(priors):
    formula, table = random_table(0, 25)
    table.loc[:5, "x1"] = 0.0  # under a flat prior, improper until row 7
    regression = vb.Model(formula, table, priors, weights="w")
    blockwise, rotated = regression.sequential(), every_step(regression.design, regression.prior)
    for name in ("proper", "mean", "sd", "log_score"):
        assert_allclose(getattr(rotated, name), blockwise[name], rtol=1e-9, atol=1e-12)


def test_each_step_is_the_posterior_of_the_rows_so_far_and_scores_add_up():
    formula, table = random_table(1, 8)
    priors = prior(normal(3), half_normal(2))
    regression = vb.Model(formula, table, priors)
    path = regression.sequential()
    assert_allclose(path["mean"].sel(n=0), [0, 0, 0, 2 * np.sqrt(2 / np.pi)], atol=1e-12)
    assert_allclose(path["sd"].sel(n=0), [3, 3, 3, 2 * np.sqrt(1 - 2 / np.pi)])
    for n in range(1, 9):
        expected = vb.Model(formula, table[:n], priors).exact().summary()
        assert_allclose(path["mean"].sel(n=n), expected["mean"], rtol=1e-9)
    assert float(path["log_score"].sum()) == pytest.approx(regression.exact().log_evidence)


def test_improper_steps_are_marked():
    # Three rows on one line leave sigma improper, until the fourth leaves the line.
    path = model(
        "y ~ x", prior(normal(5), half_normal(1)), x=[1, 2, 3, 4], y=[1, 2, 3, 5]
    ).sequential()
    assert path["proper"].to_numpy().tolist() == [True, True, True, False, True]
    assert path["mean"].sel(n=3).isnull().all()


def test_a_million_rows():
    formula, table = random_table(2, 10**6)
    table["x0"] += 1000
    every = vb.Model(formula, table, prior(normal(100), known(1)))
    assert_ends_at_the_batch_posterior(every, 1e-9)
    assert every.sequential().sizes["n"] == 10**6 + 1
    spaced = vb.Model(formula, table)
    assert_ends_at_the_batch_posterior(spaced, 1e-9)
    assert spaced.sequential().sizes["n"] < 100


def test_longley():
    folder = reference_folder() / "nist" / "Longley"
    case = json.loads((folder / "case.json").read_text())
    regression = vb.Model(case["formula"], pd.read_csv(folder / "data.csv"), case["prior"])
    assert_ends_at_the_batch_posterior(regression, 1e-9)
    certified = [value["estimate"] for value in case["certified"].values()]
    assert_allclose(every_step(regression.design, regression.prior).mean[-1, :-1], certified, 1e-9)


def test_student_t_is_refused():
    with pytest.raises(vb.InputError, match="needs a normal likelihood"):
        vb.Model(*random_table(0, 9), likelihood=STUDENT).sequential()
