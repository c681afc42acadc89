"""What is fitted is what was written, or it is refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import FLAT, known, prior

import veribayes as vb
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Formula
from veribayes.regression.response import response_transform

T = pd.DataFrame({"a": range(1, 7), "b": [30, 10, 50, 20, 60, 40], "y": [2, 3, 7, 6, 11, 12]})
MIXED = T.assign(
    day=pd.date_range("2024-01-01", periods=6),
    plot=[1, 2, 3] * 2,
    flag=[True, False] * 3,
    age=np.array([1, 10, 16, 17, 30, 100], dtype="int8"),
    gap=[1, 9, None, 2, 10, 3],
    code=["1.1", "1.10"] * 3,
    d=["low", "low", "mid", "mid", "high", "high"],
)


def fitted(formula, table=T, **options):
    return vb.Model(formula, table, prior(FLAT, known(1)), **options)


def means(formula, table=T, **options):
    return fitted(formula, table, **options).exact().summary()["mean"].to_numpy()


def test_the_left_side_is_arithmetic():
    assert means("y - a ~ b")[1] == pytest.approx(0.1029, abs=5e-5)
    assert_allclose(fitted("log(y) - log(a) ~ b").design.response, np.log(T.y / T.a))
    assert fitted("I(y - a) ~ a").design.terms == ["Intercept", "a"]


@pytest.mark.parametrize(
    ("name", "left"), [("y", "log(Y)"), ("y.kg", "log(`y.kg`)"), ("y.kg", "np.log(y.kg)")]
)
def test_a_dot_leaves_out_the_response_however_it_is_spelt(name, left):
    table = T.rename(columns={"y": name})
    assert_allclose(means(f"{left} ~ .", table)[1:], [0.3161, 0.0097], atol=5e-5)
    assert response_transform(fitted(f"{left} ~ .", table).design).inverse is np.exp


def test_removals_and_weights_in_another_case():
    assert fitted("y ~ . - B").design.terms == ["Intercept", "a"]
    assert fitted("y ~ .", T.assign(w=2), weights="W").design.terms == ["Intercept", "a", "b"]


def test_names_that_differ_only_in_a_sign():
    table = T.rename(columns={"a": "CD4+", "b": "CD4-"})
    found = means("y ~ scale(`CD4+`) + scale(`CD4-`)", table)
    assert_allclose(found, [6.8333, 3.3059, 1.2272], atol=5e-5)


@pytest.mark.parametrize("name", ["area (m²)", "dose (µg)", "a b", "C", "I", "scale", "class", "1"])
def test_any_name_works_anywhere(name):
    table = T.rename(columns={"a": name, "b": "a b c"}).assign(g=[1, 2] * 3)
    formula = f"y ~ `{name}` + I(scale(`{name}`) * `a b c`) + C(g)"
    design = fitted(formula, table, where=f"`{name}` > 1").design
    a, b = T.a[1:], T.b[1:]
    assert_allclose(design.columns[1:3], [a, (a - a.mean()) / a.std() * b])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ . - bb", "no column 'bb'"),
        ("y ~ (a - 3)^2", r"I\(\(x - 3\)\*\*2\)"),
        ("y ~ (a + 1)^2", r"I\(\(a \+ 1\)\*\*2\)"),
        ("y ~ a + a*a", r"I\(x\*\*2\)"),
        ("y ~ I(a^2)", r"I\(x\*\*2\)"),
        ("y ~ a - b", r"I\(x - b\)"),
        ("y ~ 1/a", r"I\(1/a\)"),
        ("y ~ (0 + a)", "outside all parentheses"),
        ("y ~ factor(a)", r"C\(x\)"),
        ("y ~ relevel(d, ref='mid')", "contr.treatment"),
        ("y ~ log(a, b)", "another base"),
        ("y ~ poly(plot, 3)", "distinct values"),
        ("log(y) ~ a + y", "both sides"),
        ("y - a ~ y + a", "both sides"),
        ("y ~ C(d, contr.poly)", "needs the order"),
        ("y ~ C(d, contr.diff)", "needs the order"),
        ("y ~ lag(y)", "missing: drop"),
        ("y ~ s(d)", "one column of numbers"),
        ("y ~ a + offset(d)", "one column of numbers"),
        ("y ~ a:(1 | d)", "a term of its own"),
    ],
)
def test_what_would_change_meaning_is_refused(formula, message):
    with pytest.raises(vb.InputError, match=message):
        fitted(formula, MIXED)


def test_functions_mean_what_they_do_on_paper():
    assert means("y ~ I((a > 2) + (a > 4))")[1] == pytest.approx(4.5)
    assert_allclose(fitted("y ~ exp10(a)").design.columns[1], 10.0**T.a)
    assert fitted("y ~ (a + b)^2").design.terms == ["Intercept", "a", "b", "a:b"]
    step = fitted('y ~ I(day >= "2024-01-03")', MIXED).design.columns[1]
    assert step.tolist() == [0, 0, 1, 1, 1, 1]
    spans = T.assign(start=MIXED.day, end=MIXED.day + pd.to_timedelta(T.b, "D"))
    assert_allclose(fitted("y ~ log(end - start)", spans).design.columns[1], np.log(T.b))


def test_a_lag_in_old_rows_and_new():
    with pytest.warns(vb.ModelWarning, match="5 of 6 rows"):
        exact = fitted("y ~ a + lag(y)", missing="drop").exact()
    assert_allclose(exact.design.columns[2], T.y[:5])
    expected = exact.summary()["mean"] @ [1, 7, 12]
    assert exact.predict({"a": [7], "lag(y)": [12]})["mean"][0] == pytest.approx(expected)
    with pytest.warns(vb.ModelWarning, match="empty"):
        assert exact.predict({"a": [6, 7], "y": [12, None]})["mean"][1] == pytest.approx(expected)


def test_a_trend_follows_the_stated_order():
    order = ["low", "mid", "high"]
    table = MIXED.assign(o=pd.Categorical(MIXED.d, order, ordered=True), n=[5, 5, 10, 10, 20, 20])
    for term in (f"d, contr.poly, levels={order}", "o, contr.poly", "n, contr.poly"):
        assert means(f"y ~ C({term})", table)[1] == pytest.approx(6.364, abs=5e-4)


@pytest.mark.parametrize(
    "levels", [["1.1", "1.10"], ["01", "1"], ["1" * 20, "1" * 19 + "2"], ["A", "__other__"]]
)
def test_levels_keep_their_spelling(levels, tmp_path):
    table = T.assign(g=levels * 3)
    table.to_csv(tmp_path / "t.csv", index=False)
    for data in (table, tmp_path / "t.csv"):
        design = fitted("y ~ C(g)", data).design
        assert design.terms == ["Intercept", f"C(g)[T.{levels[1]}]"]
        assert design.encode(table[1:2]).columns[1].tolist() == [1]


def test_numbers_that_a_file_spells_its_own_way(tmp_path):
    T.assign(dose=["0.50", "1", "2"] * 2).to_csv(path := tmp_path / "t.csv", index=False)
    design = fitted("y ~ C(dose, contr.treatment(1.0))", path).design
    assert list(design.right.reference_levels.values()) == ["1"]
    with pytest.raises(vb.InputError, match=r"spells it '0\.50'"):
        fitted("y ~ a", path, where='dose != "0.5"')


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ('day != "2024-01-03"', [0, 1, 3, 4, 5]),
        ('day.isin(["2024-01-03", "4 Jan 2024"])', [2, 3]),
        ('plot != "3"', [0, 1, 3, 4]),
        ('flag != "true"', [1, 3, 5]),
        ("age * 12 < 200", [0, 1, 2]),
        ('code == "1.10"', [1, 3, 5]),
        ("a > 1 & b < 50", [1, 3, 5]),
        ("not (gap > 8)", [0, 3, 5]),
        ("gap != 9", [0, 3, 4, 5]),
        ("gap <= 8 or gap.isna()", [0, 2, 3, 5]),
    ],
)
def test_where(where, kept):
    assert fitted("y ~ 1", MIXED, where=where).design.table.index.tolist() == kept


@pytest.mark.parametrize(
    "where", ['day <= "06/01/2024"', "day > 2023", 'plot != "x"', 'flag != "maybe"', "d != 3"]
)
def test_a_literal_that_does_not_fit_its_column_is_refused(where):
    with pytest.raises(vb.InputError, match="Cannot evaluate `where"):
        fitted("y ~ 1", MIXED, where=where)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, lambda mask: list(np.array(mask))])
def test_a_mask_is_no_list_of_rows(form):
    with pytest.raises(vb.InputError, match="`where`"):
        fitted("y ~ a", rows=form([True, False] * 3))


def test_where_applies_to_new_rows():
    design = fitted("y ~ a", where="b > 10 and a > 0").design
    assert len(design.encode(T[1:2])) == 0
    with pytest.raises(vb.InputError, match=r"new rows too.*'b'"):
        design.encode(T[["a", "y"]])


def test_a_vast_power_is_refused_before_it_is_expanded():
    with pytest.raises(vb.InputError, match="at least 2,001 design columns"):
        fitted("y ~ (.)**5", T[["y"]].assign(**{f"x{i}": T.a for i in range(30)}))


def test_groups_smooths_and_offsets_are_parsed_apart():
    table = MIXED[["y", "a", "b", "age", "d", "plot"]]
    formula = Formula.parse("y ~ . + (0 + a || d/plot) + (a | d) + s(age) + offset(log(b))", table)
    assert [term.name for term in formula.right] == ["1", "a", "age"]  # the straight line of s(age)
    groups = [(g.name, [t.name for t in g.terms], g.correlated) for g in formula.groups]
    assert groups == [("d", ["a"], False), ("d:plot", ["a"], False), ("d", ["1", "a"], True)]
    assert [e.name for e in (*formula.smooths, *formula.offsets)] == ["age", "log(b)"]


def test_a_bare_right_side_has_terms_and_no_response():
    formula = Formula.parse("d * log(a)", MIXED)
    assert formula.response is None
    assert list(Encoder.learn(formula, formula.right, MIXED)[0].terms) == [
        "1",
        "d",
        "log(a)",
        "d:log(a)",
    ]
