import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import FLAT, IRIS, known, model, normal, prior

import veribayes as vb

LEAST_SQUARES = prior(FLAT, known(1))
LINE = {"x": [1, 2, 3, 4], "y": [2, 4, 5, 9]}
NAMES = ["IL-6", "dose (mg/kg)", "体重", "sigma", "cost $ & <tax>_1", "exp", "class", "it's"]


def test_scale_remembers_the_training_rows():
    exact = model("y ~ scale(x)", LEAST_SQUARES, **LINE).exact()
    assert exact.predict({"x": [5]})["mean"][0] == pytest.approx(10.5)
    assert exact.predict({"x": [0, 5, 9]})["mean"][1] == pytest.approx(10.5)


@pytest.mark.parametrize(
    "term",
    [
        "I(x - x.mean())",
        "I(x / x.max())",
        "I(x > x.median())",
        "np.cumsum(x)",
        "I(x.where(x != 2, x.mean()))",
    ],
)
def test_a_term_that_depends_on_other_rows_is_refused(term):
    with pytest.raises(vb.InputError, match="depends on which other rows"):
        model(f"y ~ {term}", **LINE)


@pytest.mark.parametrize(
    "terms",
    [
        "poly(x, 3)",
        "bs(x, df=5)",
        "cr(x, df=4) - 1",
        "rbf(x, 6)",
        "center(x) * g",
        "C(k, contr.sum) + x",
    ],
)
def test_new_rows_are_encoded_like_training_rows(terms):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=30), "y": random.normal(size=30)})
    table = table.assign(g=list("abc") * 10, k=[1, 2] * 15)
    regression = vb.Model(f"y ~ {terms}", table, prior(normal(5), known(1)))
    exact = regression.exact()
    fitted = regression.design.matrix()[:, :-1] @ exact.summary()["mean"]
    assert_allclose(exact.predict(table[4:6])["mean"], fitted[4:6])
    assert_allclose(exact.update(table[4:5]).design.matrix()[-1], regression.design.matrix()[4])


def test_radial_basis():
    design = model("y ~ 0 + rbf(x, 3)", prior(normal(1), known(1)), x=[0, 1, 4], y=[1, 2, 3]).design
    assert_allclose(design.matrix()[1, :3], np.exp(-np.array([1, 1, 9]) / 8))


def test_levels():
    exact = model("y ~ site", LEAST_SQUARES, site=["north", "south"] * 2, y=[1, 5, 3, 7]).exact()
    assert exact.predict({"site": ["south"]})["mean"][0] == pytest.approx(6)
    for call in (exact.predict, exact.update):
        with pytest.raises(
            vb.InputError, match=r"'site' has the level 'east'.*'north' and 'south'"
        ):
            call({"site": ["east"], "y": [1]})


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_a_level_that_where_leaves_out_has_no_column(dtype):
    iris = pd.read_csv(IRIS).astype({"species": dtype})
    regression = vb.Model("sepal_width ~ species", iris, where='species != "setosa"')
    assert regression.design.terms == ["Intercept", "species[T.virginica]"]
    assert regression.design.right.reference_levels == {"species": "versicolor"}


@pytest.mark.parametrize("name", NAMES)
def test_awkward_names(name):
    columns = {name: LINE["x"], "y": LINE["y"]}
    assert model(f"y ~ `{name}`", **columns).parameters == [
        "coef[Intercept]",
        f"coef[{name}]",
        "sigma",
    ]
    logged = model(f"y ~ log(`{name}`)", LEAST_SQUARES, {"where": f"`{name}` > 1"}, **columns)
    assert_allclose(logged.design.columns[1], np.log([2, 3, 4]))


@pytest.mark.parametrize("name", ["IL-6", "dose (mg/kg)", "cost $ & <tax>_1", "body mass"])
def test_backticks_are_suggested(name):
    with pytest.raises(vb.InputError) as error:
        model(f"y ~ {name}", **{name: LINE["x"], "y": LINE["y"]})
    assert f"`{name}`" in str(error.value)


def test_a_column_named_like_a_python_keyword():
    regression = model("log(yield) ~ C(class)", **{"yield": LINE["y"], "class": [1, 2, 1, 2]})
    assert regression.design.response_name == "log(yield)"
    assert regression.design.right.reference_levels == {"C(class)": "1"}


def test_integer_powers_do_not_overflow():
    design = model("y ~ I(x**8)", x=[1000, 2000, 3000], y=[1, 2, 4]).design
    assert_allclose(design.columns[1], [1e24, 256e24, 6561e24])


def test_a_dot_means_every_other_column():
    regression = model("y ~ .", None, {"weights": "w"}, **LINE, z=[0, 1, 0, 2], w=[1, 2, 1, 1])
    assert regression.design.terms == ["Intercept", "x", "z"]


def test_later_edits_of_the_users_frame_do_not_reach_the_model():
    table = pd.DataFrame(LINE, dtype=float)
    regression = vb.Model("y ~ x", table)
    table.loc[0, "x"] = 99.0
    assert regression.design.columns[1][0] == 1


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("log(zero) ~ x", {}, r"log\(zero\) is not a finite number at row 3"),
        ("log(zero) ~ x", {"missing": "drop"}, "row 3"),
        ("y ~ x + (1 | site) + (x | site)", {}, "the same effect"),
        ("y ~ sit", {}, "no column 'sit'.*Did you mean 'site'"),
        ("y ~ lg(x)", {}, "lg"),
        ("y ~ x +", {}, "Cannot read the formula"),
        ("y ~ x + x^2", {}, "For a power"),
        ("y ~ 0", {}, "no terms"),
        ("x", {}, "one response"),
        ("2020 ~ x", {}, "one response"),
        ("site ~ x", {}, "must hold numbers"),
        ("y ~ log(site)", {}, "Cannot apply the formula"),
        ("y ~ C(site, levels=['a'])", {}, "level 'b', but knows only 'a'"),
        ("y ~ poly(x, 100000)", {}, "past the limit"),
        ("y ~ x", {"where": "site == 'c'"}, "No row satisfies.*a and b"),
        ("y ~ x", {"where": "site = 'a'"}, "Cannot read `where"),
        ("y ~ x", {"where": "x"}, "true or false"),
        ("y ~ x", {"rows": [4]}, "positions 0 to 3"),
        ("y ~ x", {"weights": "site"}, "must be numbers"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(vb.InputError, match=message):
        model(formula, None, options, **LINE, zero=[1, 2, 0, 3], site=list("abab"))


@pytest.mark.parametrize(
    ("terms", "message"), [("id", "ID column"), ("C(k)", "ID column"), ("a:b", "design columns")]
)
def test_oversized_designs_are_refused(terms, message):
    rows = np.arange(5000)
    with pytest.raises(vb.InputError, match=message):
        model(
            f"y ~ {terms}",
            y=rows,
            k=rows,
            id=[f"p{i}" for i in rows],
            a=[f"a{i % 900}" for i in rows],
            b=[f"b{i % 901}" for i in rows],
        )


@pytest.mark.parametrize("levels", [[1, 2, 3], [0.5, 1.5, 2.5], pd.cut([1, 2, 3], 3)])
def test_a_category_of_numbers_stays_a_category_in_new_rows(levels):
    table = pd.DataFrame({"g": pd.Categorical(list(levels) * 2), "y": [9, 19, 14, 11, 21, 16]})
    exact = vb.Model("y ~ g", table, LEAST_SQUARES).exact()
    assert_allclose(exact.predict(table[1:3])["mean"], [20, 15])
    assert_allclose(exact.update(table).summary()["mean"], [10, 10, 5])


def test_where_applies_to_updates_and_accounts_for_gaps():
    table = pd.DataFrame(LINE | {"z": [1, 1, 0, None]})
    with pytest.warns(vb.ModelWarning, match="`where` needs are missing in 'z', at row 4"):
        exact = vb.Model("y ~ x", table, LEAST_SQUARES, where="z > 0").exact()
    assert len(exact.update(table).design) == 4


def test_a_frames_own_labels_are_quoted():
    with pytest.raises(vb.InputError, match=r"row 3 \(index 2003\)"):
        vb.Model("y ~ log(x)", pd.DataFrame({"x": [1, 2, 0], "y": 1}, index=[2001, 2002, 2003]))


@pytest.mark.parametrize("terms", ["(x + z)**2", "I((x + 1) ** 2)", "log(np.abs(x) ** 2 + z)"])
def test_powers_that_mean_something_are_accepted(terms):
    assert model(f"y ~ {terms}", LEAST_SQUARES, **LINE, z=[1, 0, 0, 1]).design.terms[1:]


def test_a_comma_in_place_of_a_comparison_is_an_input_error():
    table = {"y": [1.0, 2.0, 4.0], "site": ["north", "south", "north"]}
    with pytest.raises(vb.InputError, match="Cannot evaluate"):
        vb.Model("y ~ 1", table, where='site, "north"')
