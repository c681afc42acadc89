"""From a user's file to a model's rows."""

import pytest
from numpy.testing import assert_allclose
from support import FLAT, known, normal, prior

import veribayes as vb

GAPS = 'y,x,unused,region\n1,1,,EU\nNA,2,,"NA"\n3,3,,"NA"\n4,5,,EU\n5,,,EU\n7,6,,"NA"\n'


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "trees.csv").write_text(text)
        return tmp_path / "trees.csv"

    return save


def test_missing_values_are_an_error_that_lists_the_lines(saved):
    with pytest.raises(vb.InputError, match=r"lines 3 and 6 of trees\.csv.*`missing: drop`"):
        vb.Model("y ~ x + region", saved(GAPS))


def test_dropped_rows_are_accounted_for_and_na_stays_a_level(saved):
    with pytest.warns(vb.ModelWarning, match="4 of 6 rows are used.*lines 3 and 6"):
        regression = vb.Model("y ~ x + region", saved(GAPS), missing="drop")
    assert regression.design.terms == ["Intercept", "x", "region[T.NA]"]
    predicted = regression.exact().predict(saved(GAPS))
    assert predicted["mean"].isna().tolist() == [False] * 4 + [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n2,4\nabout 3,5\n4,9\n", "line 4.*about 3|about 3.*line 4"),
        ('x,y\n"1,234",2\n"12,500",4\n"3,000",5\n', "`decimal.*`thousands"),
        ("x,y,x\n1,2,3\n2,4,5\n3,5,1\n", "each named 'x'"),
        ("x,y\n01/02/2024,1\n03/04/2024,2\n05/06/2024,4\n", "`date_format`"),
        ("x,y\n1,2\n2,inf\n3,4\n", "line 3"),
    ],
)
def test_a_doubtful_column_stops_the_model_that_uses_it(saved, text, message):
    with pytest.raises(vb.InputError, match=message):
        vb.Model("y ~ x", saved(text))


def test_an_untidy_file_gives_the_clean_result(saved):
    clean = vb.Model("y ~ x", saved("x,y\n1.5,2.25\n2,4\n3,5\n4,9\n")).exact().summary()
    untidy = saved("\ufeffMy trees\n\n X ; Y ;note\n1,5; 2,25;a\n;;\n2;4;b\n?;3;c\n3;5;d\n4;9;e\n")
    assert vb.Model("y ~ x", untidy, missing="drop").exact().summary().equals(clean)


def test_look_alike_levels_are_named_and_kept_apart(saved):
    with pytest.warns(vb.ModelWarning, match="'North', 'north' and 'north.'"):
        regression = vb.Model(
            "y ~ g", saved("g,y\nnorth,1\nNorth,2\nnorth.,4\n"), prior(normal(1), known(1))
        )
    assert len(regression.design.terms) == 3


def test_dates_are_days_from_a_stated_origin(saved):
    file = saved("day,y\n1970-01-02,1\n1970-01-04,5\n1970-02-01,61\n")
    regression = vb.Model("y ~ day", file, prior(FLAT, known(1)))
    assert_allclose(regression.exact().summary()["mean"], [-1, 2])
    assert "days from 1970-01-01" in regression.design.conventions[0]
    assert regression.exact().predict({"day": ["1970-01-11"]})["mean"][0] == pytest.approx(19)
    with pytest.raises(vb.InputError, match="must hold dates"):
        regression.exact().predict({"day": [10]})


def test_a_total_that_was_left_out_is_reported(saved):
    regression = vb.Model("y ~ x", saved("name,x,y\na,1,2\nb,2,4\nc,4,5\nTotal,7,11\n"))
    assert len(regression.design) == 3
    assert "line 5" in regression.warnings[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("25/03/55,1,2\n14/07/72,2,3\n30/01/68,3,5", "century"),
        ("Jan-24,1,2\nFeb-24,2,3\nMar-24,3,5", "year or a day"),
        ('a,1,2\n",2,3\nb,3,5\n",4,4\nb,5,7', "line 3.*ditto"),
    ],
)
def test_what_would_need_a_guess_is_refused(saved, rows, message):
    with pytest.raises(vb.InputError, match=message):
        vb.Model("y ~ g", saved(f"g,x,y\n{rows}\n"))


@pytest.mark.parametrize(
    ("ending", "used"),
    [("\nMean,4,6\nStd Dev,4.08,5.48", 4), ("Min,1,2\nMax,10,14", 6), ("Max,5,6", 5)],
)
def test_statistics_under_a_table_never_pass_unnoticed(saved, ending, used):
    file = saved(f"plot,x,y\nA,1,2\nB,2,3\nC,3,5\nD,10,14\n{ending}\n")
    regression = vb.Model("y ~ x", file)
    assert len(regression.design) == used
    assert "last_row" in regression.warnings[0]
