import numpy as np
import pytest
from support import IRIS, half_normal, known, normal, prior, random_table

import veribayes as vb


def test_healthy_fits_are_left_alone():
    priors = [None, prior(normal(10), half_normal(5)), prior(normal(3), known(1))]
    warned = [
        vb.Model(
            *random_table(seed, [5, 12, 40, 500][seed % 4], 1 + seed % 3), priors[seed // 100]
        ).warnings
        for seed in range(300)
    ]
    assert sum(map(bool, warned)) <= 4  # each test has a level of 0.001


@pytest.mark.parametrize(
    "terms",
    ["sepal_length * species", "sepal_length + I(sepal_length**2)", "bs(sepal_length, df=6)"],
)
def test_correlation_by_construction_is_no_warning(terms):
    assert not [
        text for text in vb.Model(f"petal_width ~ {terms}", IRIS).warnings if "collinear" in text
    ]


def test_each_warning_names_its_cause_and_leaves_the_verdict():
    formula, table = random_table(0, 50, 3)
    twin = table["x0"] + np.random.default_rng(1).normal(0, 0.01, 50)
    far = table["x1"].where(table.index != 6, 300)
    cases = [
        (table.assign(x2=twin), None, "'x0' and 'x2' are nearly collinear"),
        (
            table.assign(x1=far, y=table["x0"] + np.sin(table.index)),
            None,
            "Influential data at row 7",
        ),
        (table, {"sigma": known(0.3)}, "conflicts with the data about sigma"),
        (table, {"terms": {"x1": normal(0.1, 5)}}, "prior on 'x1' conflicts"),
    ]
    for rows, priors, message in cases:
        regression = vb.Model(formula, rows, priors)
        with pytest.warns(vb.ModelWarning, match=message):
            draws = regression.exact().sample(seed=1)
        check = regression.check(draws)
        assert check.verdict == "pass"
        assert any(message in warning for warning in check.warnings)


@pytest.mark.parametrize(
    "terms", ["bs(x0, df=6)", "0 + rbf(x0, 9)", "0 + g + year", "year*g + x1*g"]
)
def test_bases_and_codings_do_not_warn_on_healthy_data(terms):
    warned = 0
    for seed in range(25):
        table = random_table(seed, 50)[1].assign(g=list("ab") * 25, year=range(1970, 2020))
        table["y"] = np.random.default_rng(seed + 100).normal(size=50)
        warned += bool(vb.Model(f"y ~ {terms}", table).warnings)
    assert warned <= 1


@pytest.mark.parametrize("rows", [30, 1000, 20_000])
def test_outliers_do_not_hide_each_other(rows):
    formula, table = random_table(0, rows)
    table.loc[: rows // 10 - 1, "y"] = 999
    assert "Outlier at rows 1, 2" in vb.Model(formula, table).warnings[0]


def test_a_mistyped_predictor_is_named():
    table = random_table(0, 30, 1)[1].assign(g=list("abc") * 10)
    table.loc[4, "x0"] = 9999
    assert "at row 5" in vb.Model("y ~ x0 + g", table).warnings[0]


def test_a_skewed_predictor_is_no_mistake():
    warned = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        x = random.lognormal(size=30)
        warned += bool(vb.Model("y ~ x", {"x": x, "y": x + random.normal(size=30)}).warnings)
    assert warned <= 3


@pytest.mark.parametrize("usual", [3, 5])
def test_no_rating_is_an_outlier_but_a_code_among_them_is(usual):
    for seed in range(20):
        random = np.random.default_rng(seed)
        y = np.where(random.random(200) < 0.85, usual, random.integers(1, 6, 200))
        table = {"x": random.normal(size=200), "y": y}
        assert not vb.Model("y ~ x", table).warnings
    y[7] = 99
    assert "Outlier at row 8" in vb.Model("y ~ x", table).warnings[0]


def test_a_gross_outlier_is_named_among_groups_too():
    table = random_table(0, 80, 1)[1].assign(g=np.arange(80) // 8)
    assert not vb.Model("y ~ x0 + (1 | g)", table).warnings
    table.loc[5, "y"] = 999
    (warning,) = vb.Model("y ~ x0 + (1 | g)", table).warnings
    assert "Outlier at row 6" in warning


def test_three_rows_on_a_line_leave_the_width_to_the_prior():
    table = {"x": [1, 2, 3], "y": [10.001, 19.998, 30.001]}
    assert "Too few rows are left to bound sigma" in vb.Model("y ~ x", table).warnings[0]
    assert not vb.Model("y ~ x", table, {"sigma": half_normal(0.01)}).warnings
    assert not vb.Model("y ~ x", {"x": [1, 2, 3, 4], "y": [10.001, 19.998, 30.001, 40]}).warnings


def test_one_outlier_is_found_in_a_long_table():
    formula, table = random_table(0, 20_000)
    assert not vb.Model(formula, table).warnings
    table.loc[12_345, "y"] += 12
    assert "Outlier at row 12346" in vb.Model(formula, table).warnings[0].replace(",", "")
