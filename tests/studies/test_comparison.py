import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import FLAT, JEFFREYS, STUDENT, half_normal, known, model, normal, prior, random_table

import veribayes as vb
from veribayes.studies.comparison import stacking_weights

ROWS = {"x": [1, 2, 4, 5, 6], "y": [2, 4, 8, 16, 16], "z": [1, 3, 2, 5, 4]}
WRITTEN = prior(normal(10), known(1))


def small(formula, rows=(0, 1, 2, 3), priors=WRITTEN):
    return model(formula, priors, {"rows": list(rows)}, **ROWS)


def bayes_factors(**models):
    return vb.compare(models).set_index("analysis")["log_bayes_factor"].dropna().to_dict()


@pytest.fixture
def table():
    table = random_table(1, 40, 3)[1]
    return table.assign(y=table["y"] + 20, g=list("ab") * 20, h=list("ppqq") * 10)


@pytest.mark.parametrize(("response", "gain"), [("log(y)", -6.931472), ("np.sqrt(y)", -6.238325)])
def test_a_transformed_response_gets_its_jacobian(response, gain):
    plain, transformed = small("y ~ x"), small(f"{response} ~ x", rows=(3, 1, 0, 2))
    table = vb.compare({"plain": plain, "transformed": transformed}).set_index("analysis")
    row, exact = table.loc["transformed"], transformed.exact()
    assert row["elpd_loo"] == pytest.approx(exact.loo().elpd)
    assert row["log_evidence"] - exact.log_evidence == pytest.approx(gain, abs=5e-7)
    assert_allclose(table["log_bayes_factor"], table["log_evidence"] - table["log_evidence"].max())


def test_differences_are_paired_by_row():
    first, second = small("y ~ x"), small("y ~ 1", (3, 2, 1, 0), prior(FLAT, half_normal(9)))
    table = vb.compare({"line": first, "level": second})
    differences = first.exact().loo().pointwise - second.exact().loo().pointwise[::-1]
    assert_allclose(table["elpd_diff"], [0, -abs(differences.sum())])
    assert_allclose(table["diff_se"], [0, 2 * differences.std(ddof=1)])
    assert "no Bayes factor for level" in table.conclusions[1]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: small("y ~ z", (0, 1, 2, 4)), "different rows"),
        (lambda: small("z ~ x"), "different responses"),
        (lambda: small("I(y**2) ~ x"), "cannot be compared"),
        (lambda: small("y ~ z").exact().sample(1), r"give `model.posterior\(draws\)`"),
    ],
)
def test_unlike_analyses_are_refused(other, message):
    with pytest.raises(vb.InputError, match=message):
        vb.compare({"a": small("y ~ x"), "b": other()})


def test_one_model_or_a_list_is_refused():
    for models in ({"a": small("y ~ x")}, [small("y ~ x"), small("y ~ z")]):
        with pytest.raises(vb.InputError, match="two or more models by name"):
            vb.compare(models)


@pytest.mark.filterwarnings("ignore::veribayes.ModelWarning")
def test_a_model_that_cannot_predict_some_row_ranks_last():
    hopeless = small("y ~ I(x > 4)", priors=prior(FLAT, JEFFREYS))
    table = vb.compare({"hopeless": hopeless, "line": small("y ~ x")})
    assert list(table["elpd_diff"]) == [0, -np.inf]
    assert list(table["stacking_weight"]) == [1, 0]
    assert "hopeless has no leave-one-out score" in " ".join(table.conclusions)


@pytest.mark.parametrize("whole", ["y ~ g * h", "y ~ 0 + g:h"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_auto_priors_give_the_bayes_factor_of_the_average(table, whole, weights):
    shuffled = table.sample(frac=1, random_state=1)
    models = {
        "whole": vb.Model(whole, table, weights=weights),
        "additive": vb.Model("y ~ g + h", shuffled, weights=weights),
    }
    found = bayes_factors(**models)
    terms = vb.Model("y ~ g * h", table, weights=weights).average().terms
    assert found["whole"] - found["additive"] == pytest.approx(terms.loc["g:h", "log_bayes_factor"])
    assert "Zellner-Siow" in vb.compare(models).conclusions[1]


@pytest.mark.parametrize(
    "odd",
    [
        {"formula": "log(y) ~ x0"},
        {"formula": "y ~ 0 + x0"},
        {"formula": "y ~ x0", "weights": "w"},
        {"formula": "y ~ x0", "likelihood": STUDENT | {"nu": 4}},
        {"formula": "y ~ x0", "prior": {"sigma": half_normal(3)}},
        {"formula": "y ~ x0", "prior": prior(normal(30), half_normal(3))},
    ],
)
@pytest.mark.filterwarnings("ignore::veribayes.ModelWarning")
def test_other_bayes_factors_that_rest_on_auto_are_left_out(table, odd):
    a, b, odd = vb.Model("y ~ x0", table), vb.Model("y ~ x1", table), vb.Model(data=table, **odd)
    assert bayes_factors(a=a, odd=odd) == {}
    assert bayes_factors(a=a, b=b, odd=odd) == bayes_factors(a=a, b=b)
    assert "no Bayes factor for odd" in " ".join(
        vb.compare({"a": a, "b": b, "odd": odd}).conclusions
    )


@pytest.mark.parametrize("seed", range(5))
def test_no_mixture_predicts_better_than_the_stacked_one(seed):
    random = np.random.default_rng(seed)
    elpd = random.normal(size=(4, 60)) * [[1], [1], [0.1], [300]] - [[0], [0.1], [2], [500]]
    weights, density = stacking_weights(elpd), np.exp(elpd - elpd.max(axis=0))
    # The score is concave, so it is at its peak if no step toward one model raises it.
    slopes = (density / (weights @ density)).mean(axis=1)
    assert weights.sum() == pytest.approx(1)
    assert slopes.max() < 1 + 1e-6
    assert weights[2] == 0


@pytest.mark.filterwarnings("ignore::veribayes.ModelWarning")
@pytest.mark.parametrize("where", [None, "g == 'a' or x0 > 1"])
@pytest.mark.parametrize("name", ["x2", "leaf area", "class"])
def test_the_advice_on_missing_rows_works(table, where, name):
    table.loc[[0, 2], "x1"], table.loc[[2, 4], "x2"], table.loc[6, "h"] = np.nan, np.nan, None
    table = table.rename(columns={"x2": name})
    formulas = ["y ~ x0", "y ~ x0 + x1", f"y ~ `{name}` + h"]

    def compare(where):
        return vb.compare({f: vb.Model(f, table, missing="drop", where=where) for f in formulas})

    with pytest.raises(vb.InputError, match="drop different rows") as refusal:
        compare(where)
    advice = str(refusal.value).partition("`where`: ")[2]
    assert "x0.notna" not in advice
    complete = table.dropna().query(where) if where else table.dropna()
    expected = vb.compare({formula: vb.Model(formula, complete) for formula in formulas})
    pd.testing.assert_frame_equal(compare(advice), expected)


@pytest.mark.filterwarnings("ignore::veribayes.ModelWarning")
@pytest.mark.parametrize(
    ("formula", "rows", "advice"),
    [("y ~ lag(y)", None, "ordinary column"), ("y ~ x1", range(9), "'x1' out of every model's")],
)
def test_where_is_not_advised_if_it_would_shift_lags_or_positions(table, formula, rows, advice):
    table.loc[3, "x1"] = np.nan
    models = {f: vb.Model(f, table, missing="drop", rows=rows) for f in ("y ~ x0", formula)}
    with pytest.raises(vb.InputError, match=advice):
        vb.compare(models)


def test_the_table_shows_its_conclusions_as_text():
    table = vb.compare({"<b>": small("y ~ x"), "z": small("y ~ z")})
    assert table.conclusions[0] in repr(pickle.loads(pickle.dumps(table)))
    assert "&lt;b&gt; leads" in table._repr_html_()
    assert "<b>" not in table._repr_html_()
    assert type(table.head(1)) is pd.DataFrame


def test_no_model_is_best_by_less_than_its_error():
    random = np.random.default_rng(1)
    rows = pd.DataFrame(random.normal(size=(80, 3)), columns=["x", "idle", "y"])
    rows["y"] += 2 * rows["x"]
    formulas = {"line": "y ~ x", "padded": "y ~ x + idle", "level": "y ~ 1"}
    wide = prior(normal(1000), half_normal(5))
    models = {name: vb.Model(formula, rows, prior=wide) for name, formula in formulas.items()}

    close = vb.compare(models).conclusions
    assert close[0].startswith("No clear winner")
    assert "and clearly better than level" in close[0]
    assert "best" not in " ".join(close)
    # So wide a prior makes the idle slope cost much evidence, and almost no prediction.
    assert "disagree: line and padded predict about equally well" in close[2]

    del models["padded"]
    clear = vb.compare(models).conclusions
    assert clear[0].startswith("line predicts best")
    assert "disagree" not in " ".join(clear)


def test_a_bayes_factor_against_the_better_predictor_is_explained():
    random = np.random.default_rng(1)
    rows = pd.DataFrame(random.normal(size=(80, 2)), columns=["x", "y"])
    rows["y"] += rows["x"]
    vague = prior(normal(1e30), half_normal(5))
    models = {"line": "y ~ x", "level": "y ~ 1"}
    found = vb.compare({name: vb.Model(text, rows, prior=vague) for name, text in models.items()})
    assert "line predicts better, but level has more evidence" in found.conclusions[2]
