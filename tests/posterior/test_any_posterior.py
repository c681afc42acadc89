"""What every kind of posterior answers alike."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate
from support import FLAT, IRIS, JEFFREYS, STUDENT, known, model, prior, random_table

import veribayes as vb

LEAST_SQUARES = prior(FLAT, JEFFREYS)
T = {"a": [1, 2, 3, 4, 5, 6], "b": [30, 10, 50, 20, 60, 40], "y": [2, 3, 7, 6, 11, 12]}


@pytest.mark.parametrize("kind", ["equal_tailed", "hdi"])
def test_draws_answer_as_the_exact_posterior_does(kind):
    formula, table = random_table(0, 15)
    regression = vb.Model(formula, table, weights="w", interval={"kind": kind})
    exact = regression.reference()
    sampled = regression.posterior(exact.sample(seed=1, draws=25_000))
    assert exact is regression.exact()
    assert (exact.method, exact.error, sampled.method) == ("quadrature", 0, "draws")
    # Where the shortest interval of some draws lies is far noisier than a quantile.
    assert_allclose(sampled.summary(), exact.summary(), atol=0.06 if kind == "hdi" else 0.03)
    assert_allclose(sampled.covariance, exact.covariance, atol=0.003)
    assert_allclose(*(one.predict(table).astype(float) for one in (sampled, exact)), atol=0.12)
    assert_allclose(sampled.loo().elpd, exact.loo().elpd, atol=0.1)
    assert sampled.r2 == pytest.approx(exact.r2, abs=0.003)
    for ours, theirs in zip(sampled.marginals(), exact.marginals(), strict=True):
        x = np.linspace(*theirs.interval(regression.interval), 50)
        assert_allclose(
            integrate.trapezoid(abs(ours.pdf(x) - theirs.pdf(x)), x, axis=0), 0, atol=0.04
        )


def test_predict_without_rows_gives_the_fitted_ones():
    iris = pd.read_csv(IRIS)
    exact = vb.Model(
        "sepal_width ~ sepal_length + species", iris, rows=[120, 3, 70, 9, 140]
    ).exact()
    pd.testing.assert_frame_equal(exact.predict(), exact.predict(iris.iloc[[120, 3, 70, 9, 140]]))


@pytest.mark.parametrize("origin", [0, 1000])
def test_auto_is_one_prior_for_every_design_that_spans_a_constant(origin):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"g": list("ab") * 12, "h": list("xyz") * 8, "w": random.uniform(1, 2, 24)}
    )
    table["y"] = random.normal(size=24) + 3 + origin
    coded, cells = (vb.Model(f, table, weights="w").exact() for f in ("y ~ g * h", "y ~ 0 + g:h"))
    assert cells.log_evidence == pytest.approx(coded.log_evidence, abs=1e-8)
    pd.testing.assert_frame_equal(cells.predict(), coded.predict(), rtol=1e-8)


def test_draws_that_record_another_formula_are_refused():
    plain, logged = model("y ~ a", **T), model("log(y) ~ a", **T)
    draws = plain.exact().sample(seed=1)
    for call in (logged.check, logged.posterior, lambda draws: logged.predict(draws, T)):
        with pytest.raises(vb.InputError, match=r"draws are of y ~ a, but the model is log\(y\)"):
            call(draws)
    assert model("y~a", **T).check(draws).verdict == "pass"


def test_a_row_outside_the_joint_cloud_is_extrapolated():
    random = np.random.default_rng(0)
    a, noise, y = random.normal(size=(3, 80))
    exact = model("y ~ a + b", a=a, b=a + 0.1 * noise, y=y).exact()
    flags = exact.predict({"a": [1, 1, 9], "b": [1, -1, 9]})["extrapolated"]
    assert list(flags) == [False, True, True]


def test_a_number_far_from_those_of_its_level_is_extrapolated():
    exact = vb.Model("sepal_width ~ petal_length + species", IRIS).exact()
    new = {"petal_length": [6, 6], "species": ["virginica", "setosa"]}
    assert list(exact.predict(new)["extrapolated"]) == [False, True]
    assert not exact.predict(IRIS)["extrapolated"].any()


@pytest.mark.parametrize("likelihood", [None, STUDENT | {"nu": 5}])
def test_the_elpd_of_a_log_response_is_on_the_columns_own_scale(likelihood):
    columns, options = T | {"z": np.log(T["y"])}, {"likelihood": likelihood}
    logged, plain = (
        model(f, None, options, **columns).reference() for f in ("log(y) ~ a", "z ~ a")
    )
    assert_allclose(logged.loo().pointwise, plain.loo().pointwise - np.log(T["y"]))
    assert logged.loo().of == "y"


def test_without_their_weights_new_rows_get_only_the_line():
    exact = model("log(y) ~ a", LEAST_SQUARES, {"weights": "b"}, **T).exact()
    with pytest.warns(vb.ModelWarning, match="weights have no natural scale"):
        line = exact.predict({"a": [2.5]})
    whole = exact.predict({"a": [2.5], "b": [30]})
    assert set(whole) - set(line) == {"sd", "lower", "upper", "response_lower", "response_upper"}
    assert_allclose(line.astype(float), whole[line.columns].astype(float))


def test_an_update_warns_as_a_refit_does():
    formula, table = random_table(0, 40)
    table.loc[39, "y"] += 50
    exact = vb.Model(formula, table[:30], prior(FLAT, known(1))).exact()
    with pytest.warns(vb.ModelWarning, match="Outlier at .*40"):
        exact.update(table[30:35]).update(table[35:])
