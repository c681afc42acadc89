"""Grouping columns of every kind, and what their effects mean for new rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import FLAT, JEFFREYS, STUDENT, known, prior

import veribayes as vb

KNOWN = prior(FLAT, known(1), groups={"sd": known(2)})
DAYS = pd.date_range("2024-01-30", periods=4)
KINDS = {
    "numbers": ([1, 2, 10, 11], ["1", "2", "10", "11"]),
    "whole floats": ([1.0, 2.0, 10.0, 11.0], ["1", "2", "10", "11"]),
    "fractions": ([0.5, 1.0, 2.5, 10.0], ["0.5", "1.0", "2.5", "10.0"]),
    "codes": (["01", "02", "10", "011"], ["01", "02", "10", "011"]),
    "days": (DAYS, ["2024-01-30", "2024-01-31", "2024-02-01", "2024-02-02"]),
    "plain dates": (DAYS.date, ["2024-01-30", "2024-01-31", "2024-02-01", "2024-02-02"]),
    "hours": (pd.date_range("2024-01-30", periods=4, freq="12h"), None),
    "zoned days": (DAYS.tz_localize("Europe/Paris"), None),
    "truth values": ([False, True], ["False", "True"]),
    "nullable": (pd.array([1, 2, 10, 11], "Int64"), ["1", "2", "10", "11"]),
    "categorical": (pd.Categorical(list("dbca"), list("dbzca"), ordered=True), list("dbca")),
}


def rows_of(levels, each=3, seed=0):
    random, codes = np.random.default_rng(seed), np.arange(len(levels) * each) % len(levels)
    x = random.normal(size=len(codes))
    y = 5 + x + random.normal(0, 2, len(levels))[codes] + random.normal(size=len(codes))
    return pd.DataFrame({"g": pd.Series(levels).iloc[codes].array, "x": x, "y": y})


def shrunken_means(table):
    """Each row's line, for balanced groups under `KNOWN`."""
    own, count = (table.groupby("g")["y"].transform(how) for how in ("mean", "size"))
    return table["y"].mean() + (own - table["y"].mean()) * 4 / (4 + 1 / count)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("source", ["frame", "file"])
def test_a_grouping_column_of_any_type(kind, source, tmp_path):
    levels, names = KINDS[kind]
    table, path = rows_of(levels), tmp_path / "rows.csv"
    table.to_csv(path, index=False)
    posterior = vb.Model("y ~ (1 | g)", table if source == "frame" else path, KNOWN).exact()
    expected = shrunken_means(table)
    if names and source == "frame":
        assert list(posterior.groups()["level"]) == posterior.loo(by="g").levels == names
    for new in (table, path, table[:1]):
        predicted = posterior.predict(new)
        assert not predicted["new_level"].any()
        assert_allclose(predicted["mean"], expected[: len(predicted)])
    assert_allclose(np.sort(posterior.means("g")["mean"]), np.unique(expected))


def test_an_unseen_level_has_the_populations_mean_and_variance():
    table = rows_of(list("abcde"))
    model = vb.Model("y ~ (1 | g)", table, KNOWN)
    line = (4 + 1 / 3) / 5
    draws = model.exact().sample(seed=0)
    for posterior, tolerance in ((model.exact(), 1e-9), (model.posterior(draws), 0.05)):
        with pytest.warns(vb.ModelWarning, match="has not seen"):
            new = posterior.predict({"g": ["z", "a"]})
        assert list(new["new_level"]) == [True, False]
        expected = [table["y"].mean(), np.sqrt(5 + line)]
        assert_allclose(new.loc[0, ["mean", "sd"]].astype(float), expected, rtol=tolerance)
    population = model.predict(draws, {"x": [0]}, groups=False)
    assert population["mean_sd"][0] == pytest.approx(np.sqrt(line), rel=0.05)


@pytest.mark.parametrize("blank", [None, np.nan, "", " "])
def test_a_blank_level_is_a_gap(blank):
    table, new = rows_of(list("abcde")), {"g": ["a", blank]}
    with pytest.raises(vb.InputError, match="missing in 'g'"):
        vb.Model("y ~ (1 | g)", table, KNOWN).exact().predict(new)
    lenient = vb.Model("y ~ (1 | g)", table, KNOWN, missing="drop").exact()
    assert list(lenient.predict(new)["mean"].isna()) == [False, True]
    assert lenient.predict({"g": [blank]})["mean"].isna().all()


def test_nested_classes_are_told_apart_and_crossed_ones_are_not():
    table = rows_of(range(6)).eval("school = g // 2").eval("room = g % 2 + 1")
    table = table.rename(columns={"room": "class"})
    nested = vb.Model("y ~ (1 | school/class)", table, KNOWN).exact().groups()
    crossed = vb.Model("y ~ (1 | school) + (1 | class)", table, KNOWN).exact().groups()
    assert nested["group"].value_counts().to_dict() == {"school": 3, "school:class": 6}
    assert crossed["group"].value_counts().to_dict() == {"school": 3, "class": 2}


def test_groups_with_one_mean_have_an_sd_near_zero():
    table = pd.DataFrame({"g": np.arange(20).repeat(5), "y": np.tile([8, 9, 10, 11, 12], 20)})
    summary = vb.Model("y ~ (1 | g)", table).reference().summary()
    assert summary["mean"]["coef[Intercept]"] == pytest.approx(10)
    assert summary["median"]["sd[Intercept | g]"] < 0.1 * summary["median"]["sigma"]


def test_one_row_for_each_level_warns_and_one_level_is_refused():
    with pytest.warns(vb.ModelWarning, match="only the total"):
        vb.Model("y ~ (1 | g)", rows_of(range(12), each=1)).reference()
    with pytest.raises(vb.InputError, match="one level"):
        vb.Model("y ~ (1 | g)", rows_of(["a"], each=9))


def test_the_origin_of_a_year_changes_nothing():
    table = rows_of(range(8), each=6)
    near, far = (table.assign(year=table.index // 8 + origin) for origin in (0, 2000))
    one, other = (vb.Model("y ~ year + (year | g)", rows).reference() for rows in (near, far))
    slopes = ["coef[year]", "sd[year | g]"]
    assert_allclose(one.summary().loc[slopes], other.summary().loc[slopes], atol=0.01)
    assert_allclose(one.predict()[["mean", "sd"]], other.predict()[["mean", "sd"]], atol=0.01)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ x + (1 | g)", {"likelihood": STUDENT}, "Only the sampler"),
        ("y ~ s(x)", {"likelihood": STUDENT}, "Only the sampler"),
        ("y ~ x + I(2 * x) + (1 | g)", {"prior": {"coefficients": FLAT}}, "improper"),
        ("mean ~ (1 | g)", {}, "improper"),
        ("y ~ (1 | row)", {"prior": {"sigma": JEFFREYS}}, "improper"),
        ("y ~ (1 | g) + (x | g)", {}, "same effect"),
        ("y ~ (one | g)", {}, "constant"),
        ("y ~ 0 + (1 | g)", {}, "Keep the intercept"),
        ("y ~ (0 | g)", {}, "effect"),
        ("y ~ (y | g)", {}, "both sides"),
        ("y ~ (1 | y)", {}, "both sides"),
        ("y ~ (1 | h)", {}, "no column"),
        ("y ~ (g | g)", {}, "own"),
        ("y ~ s(g)", {}, "numbers"),
        ("y ~ s(one)", {}, "3 distinct"),
        ("y ~ offset(g)", {}, "numbers"),
        ("y ~ x", {"prior": {"groups": {"sd": known(1)}}}, "no term"),
        ("y ~ (1 | g)", {"prior": {"groups": {"terms": {"x | g": known(1)}}}}, "no such sd"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, options, cause):
    table = rows_of(list("abcd")).assign(one=0.1, row=range(12))
    table["mean"] = table.groupby("g")["y"].transform("mean")
    with pytest.raises(vb.InputError, match=cause):
        vb.Model(formula, table, **options).reference()


def test_what_needs_a_plain_model_is_refused_by_name():
    table = rows_of(list("abcd"))
    model = vb.Model("y ~ x + (1 | g)", table, KNOWN)
    calls = {"sequential": model.sequential, "average": model.average}
    for name, call in (calls | {"update": lambda: model.exact().update(table)}).items():
        with pytest.raises(vb.InputError, match=f"(?i){name[:6]}.*group effects"):
            call()
