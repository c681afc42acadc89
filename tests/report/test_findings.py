"""What the report says in words, against least squares and the stored results."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from projects import SEEDLINGS
from support import FLAT, JEFFREYS, prior

import veribayes as vb
from veribayes.regression.wording import wording
from veribayes.report.views.answers import unasked
from veribayes.report.views.trends import trends


def found(formula, table):
    return trends(vb.Model(formula, table, prior=prior(FLAT, JEFFREYS)).exact())


def said(project, name, kind="finding"):
    page = (project.results / "report.html").read_text()
    text = re.search(rf'id="entry-{name}".*?<p class="{kind}">(.*?)</p>', page, re.DOTALL)[1]
    return html.unescape(text)


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.uniform(1, 9, 90), "g": np.tile(list("abc"), 30)})
    table["idle"] = random.normal(size=90)
    table["y"] = 2 * table["x"] + table["g"].map({"a": 0, "b": -4, "c": 3})
    return table.assign(y=table["y"] + random.normal(size=90))


@pytest.mark.parametrize(
    "right",
    ["x + g + idle", "scale(x) + C(g, contr.sum) + idle", "0 + g + I(3 * x - 1) + idle"],
)
def test_a_trend_is_in_the_datas_units_however_the_formula_spells_it(table, right):
    columns = pd.get_dummies(table[["x", "idle", "g"]], dtype=float)
    slope, _, _, b, c = np.linalg.lstsq(columns, table["y"])[0]
    record = found(f"y ~ {right}", table)
    by_name = {one["of"]: one for one in record["found"]}
    assert (by_name["x"]["kind"], by_name["g"]["between"]) == ("slope", ["b", "c"])
    assert_allclose([by_name[name]["sizes"][0][1] for name in "xg"], [slope, c - b])
    assert (record["clear"], record["open"]) == ([], ["idle"])


def test_a_curve_is_not_called_a_slope(table):
    (trend,) = found("y ~ log(x)", table)["found"]
    slope = np.polyfit(np.log(table["x"]), table["y"], 1)[0]
    assert trend["kind"] == "curve"
    assert trend["sizes"][0][1] == pytest.approx(slope * np.ptp(np.log(table["x"])))


def test_an_interaction_is_given_where_it_differs_most():
    seedlings = pd.read_csv(SEEDLINGS)
    cells = seedlings.groupby(["feed", "waterings"])["height"].mean()
    record = found("height ~ feed * C(waterings)", seedlings)
    (trend,) = (one for one in record["found"] if one["of"] == "feed")
    assert (trend["between"], trend["at"], trend["clear"]) == (
        ["compost", "none"],
        ["1", "3"],
        True,
    )
    assert_allclose(trend["sizes"][:, 1], (cells["none"] - cells["compost"])[[1, 3]])


def test_the_widest_of_many_gaps_is_seldom_clear_by_chance():
    levels, outcomes = np.tile(list("abcdefghijkl"), 5), []
    for seed in range(20):
        noise = pd.DataFrame({"g": levels, "y": np.random.default_rng(seed).normal(size=60)})
        (trend,) = found("y ~ g", noise)["found"]
        outcomes.append((trend["sizes"][0][0] * trend["sizes"][0][2] > 0, trend["clear"]))
    excluding_zero, clear = np.sum(outcomes, axis=0)
    assert clear <= 3 < 10 < excluding_zero


def test_a_name_that_looks_like_a_term_stays_whole(table):
    odd = table.rename(columns={"x": "a:b [T.kg]"}).replace({"g": {"b": "p]:q"}})
    parts = wording(vb.Model("y ~ `a:b [T.kg]` * g", odd).design)["parts"]
    assert [("a:b [T.kg]", None), ("g", "p]:q")] in parts.values()


def test_a_finding_has_the_labels_and_the_stored_numbers(examples):
    slope = examples.table("analyses/versicolor/exact.csv").loc["coef[sepal_length]"]
    assert said(examples, "versicolor") == (
        "Sepal width (cm) is {median:.2f} higher for each extra unit of Sepal length (cm) "
        "(95% interval {lower:.2f} to {upper:.2f})."
    ).format(**slope)
    assert "leave the direction open" in said(examples, "three_flowers")
    assert "depend on the prior" in said(examples, "three_flowers")
    assert (
        '<p class="tally">10 of 10 passed; no model warnings.'
        in (examples.results / "report.html").read_text()
    )


def test_an_experiments_finding_names_its_interaction(factorial):
    assert re.search("(feed and waterings|waterings and feed) interact:", said(factorial, "growth"))


def test_a_logistic_finding_is_an_odds_ratio_of_the_named_success(mixed):
    arm = mixed.table("analyses/relapse/reference.csv").loc["coef[arm[T.placebo]]"]
    pattern = r"odds that relapse is yes are ([\d.]+) times as high for Treatment = placebo as"
    ratio = float(re.search(pattern, said(mixed, "relapse"))[1])
    assert ratio == pytest.approx(np.exp(arm["median"]), rel=0.05)
    assert "σ" not in said(mixed, "relapse", "methods")


def test_the_methods_say_what_ran(awkward):
    text = said(awkward, "names", "methods") + said(awkward, "hasty", "methods")
    assert "after dropping 1 with missing values" in text
    assert "10 warm-up steps and 10 kept draws" in text
    assert "90% highest-density" in text
    assert "The levels of g were $x^$ (the reference), " in text


def test_the_methods_suffice_to_repeat_the_fit(examples):
    text = said(examples, "three_flowers", "methods")

    def read(pattern):
        return re.search(pattern, text)[1]

    model = vb.Model(
        read("regression (.*?), with normal noise"),
        examples.results / f"data/{read(r'the dataset (\w+)')}.parquet",
        where=read("rows where (.*?), and of those"),
        rows=list(map(int, re.findall(r"\d+", read(r"positions (.*?) \(from 0")))),
        prior={
            "coefficients": {"family": "normal", "sd": float(read(r"Normal\(mean 0, sd (\d+)"))},
            "sigma": {"family": "half_normal", "scale": float(read(r"HalfNormal\(scale (\d+)"))},
        },
    )
    draws = model.fit(int(read(r"seed was (\d+)")))
    stored = examples.table("analyses/three_flowers/mcmc.csv")
    assert_allclose(model.check(draws).table["mean"], stored["mean"], rtol=1e-9)


def test_a_contrast_gets_a_ratio_only_if_it_has_just_one():
    random = np.random.default_rng(0)
    cells = pd.MultiIndex.from_product([["u", "v"]] * 3 + [range(20)], names=list("abcn"))
    rows = cells.to_frame(index=False)
    rows["y"] = random.poisson(np.where(rows["c"] == "v", 30, 10))
    posterior = vb.Model("y ~ a * b + c", rows, likelihood={"family": "poisson"}).reference()
    ratios = {
        one["of"][0]: float(one["figures"]["ratio_median"][0])
        for one in unasked(posterior)["answers"]
        if "ratio_median" in one["figures"]
    }
    totals = rows.groupby("c")["y"].sum()
    assert ratios == {"c": pytest.approx(totals["v"] / totals["u"], rel=0.002)}
