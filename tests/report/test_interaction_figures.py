"""Figures of several predictors: interactions, shared scales, units and long labels."""

import numpy as np
import pandas as pd
import pytest
from drawn import faulty_labels, labelled, plotted, texts
from numpy.testing import assert_allclose
from support import FLAT, JEFFREYS, normal, prior

import veribayes as vb

LEAST_SQUARES = prior(FLAT, JEFFREYS)
JOURNAL = (3.5, 2.5)


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    cells = [["Ascorbic acid", "Orange juice"], [0.5, 1, 2], ["north", "south"], range(5)]
    rows = pd.MultiIndex.from_product(cells, names=["supp", "dose", "site", "n"]).to_frame(False)
    rows["grams"], rows["age"] = random.normal(5000, 900, 60), random.uniform(1, 9, 60)
    juice = rows["supp"] == "Orange juice"
    return rows.assign(y=juice * rows["dose"] + rows["age"] * (1 + juice) + random.normal(size=60))


def fitted(formula, table):
    return vb.Model(formula, table, LEAST_SQUARES).exact()


def points_of(axes):
    found = [line.get_xydata() for line in axes.lines if line.get_linestyle() == "None"]
    return np.vstack(found)


def test_a_factorial_shows_every_cell_on_one_pair_of_axes(table):
    figure = fitted("y ~ supp * C(dose)", table).plot("fit")
    (axes,) = figure.axes
    means = table.groupby(["supp", "dose"])["y"].mean()
    for supp in table["supp"].unique():
        assert_allclose(labelled(axes, f"supp = {supp}").get_ydata(), means[supp])
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0.5", "1", "2"]
    assert_allclose(np.sort(points_of(axes)[:, 1]), np.sort(table["y"]))
    assert "Data" in texts(figure)


def test_a_third_factor_gets_a_panel_for_each_level(table):
    figure = fitted("y ~ supp * C(dose) * site", table).plot("fit")
    means = table.groupby(["site", "supp", "dose"])["y"].mean()
    for axes, site in zip(figure.axes, ["north", "south"], strict=True):
        assert axes.get_title() == f"At site = {site}"
        line = labelled(axes, "supp = Orange juice")
        assert_allclose(line.get_ydata(), means[site, "Orange juice"])


def test_a_cell_without_rows_is_left_out_and_counted(table):
    rows = table.query("not (supp == 'Orange juice' and dose == 2)")
    figure = vb.Model("y ~ supp * C(dose)", rows, prior(normal(10), JEFFREYS)).exact().plot("fit")
    assert len(labelled(figure.axes[0], "supp = Orange juice").get_xdata()) == 2
    assert "1 cell." in figure.caption


def test_each_level_has_its_own_line_over_its_own_rows(table):
    (axes,) = fitted("y ~ age * supp", table).plot("fit").axes
    for supp, rows in table.groupby("supp"):
        x, y = labelled(axes, f"supp = {supp}").get_data()
        assert_allclose(y, np.polyval(np.polyfit(rows["age"], rows["y"], 1), x))
        assert_allclose(x[[0, -1]], [rows["age"].min() - 0.1, rows["age"].max() + 0.1])


def test_two_numbers_that_interact_have_lines_at_low_middle_and_high_values(table):
    posterior = fitted("y ~ age * grams", table)
    figure = posterior.plot("fit")
    for grams in np.sort(table["grams"])[[6, 30, 53]]:
        x, y = labelled(figure.axes[0], f"grams = {grams:.0f}").get_data()
        assert_allclose(y, posterior.predict(pd.DataFrame({"age": x, "grams": grams}))["mean"])
    assert len(points_of(figure.axes[1])) == len(table)
    assert "Data" not in texts(figure)


def test_panels_share_their_scale_and_say_what_is_held_fixed(table):
    figure = fitted("y ~ age + C(dose) + site", table).plot("fit")
    assert len({axes.get_ylim() for axes in figure.axes}) == 1
    assert figure.axes[0].get_title() == "At dose = 1, site = north"
    assert f"age = {np.sort(table['age'])[30]:.3g}" in figure.axes[1].get_title()
    low, high = figure.axes[0].get_ylim()
    assert all(low < y < high for axes in figure.axes for y in points_of(axes)[:, 1])
    many = fitted("y ~ age + C(dose) + site + supp + grams", table).plot("fit")
    assert "dose = 1, site = north" in many.legends[0].get_title().get_text()


@pytest.mark.parametrize("name", ["fit", "steps"])
def test_adjusted_points_are_never_called_data(table, name):
    shown = texts(fitted("y ~ age + grams", table).plot(name))
    assert "Partial residuals" in shown
    assert "Data" not in shown


def test_a_forest_plot_does_not_change_with_a_predictors_unit(table):
    def forest(rows, formula):
        figure = fitted(formula, rows).plot("posterior")
        return figure.axes[-1].lines[0].get_xdata(), figure.axes[-1].get_xlabel()

    formula = "y ~ supp + age + grams"
    medians, label = forest(table, formula)
    assert_allclose(forest(table.assign(grams=table["grams"] / 1000), formula)[0], medians)
    columns = [np.ones(60), table["supp"] == "Orange juice", table["age"], table["grams"]]
    slopes = np.linalg.lstsq(np.column_stack(columns), table["y"])[0][1:]
    assert_allclose(medians, slopes * [1, table["age"].std(), table["grams"].std()])
    assert "sd" in label
    assert forest(table, "y ~ supp + site")[1] == "Coefficient"


@pytest.mark.parametrize("size", [JOURNAL, (7, 3)])
@pytest.mark.parametrize("name", ["fit", "posterior"])
def test_labels_are_whole_where_there_is_room(table, name, size):
    clinics = [f"Royal Infirmary ward {number}" for number in range(6)]
    posterior = fitted("y ~ supp + clinic + age", table.assign(clinic=clinics * 10))
    figure = plotted(posterior, name, size=size)
    assert not [text for text in texts(figure) if "…" in text]
    assert faulty_labels(figure) == []


def test_residuals_are_shown_in_the_order_of_the_rows_or_of_time(table):
    walk = table.assign(y=np.random.default_rng(0).normal(size=60).cumsum())
    last = fitted("y ~ 1", walk).plot("predictive").axes[-1]
    x, y = last.lines[0].get_data()
    assert_allclose(x, np.arange(1, 61))
    assert np.corrcoef(y, walk["y"])[0, 1] == pytest.approx(1)
    running = labelled(last, "Running mean of 5 residuals").get_ydata()
    assert_allclose(running[2:-2], np.convolve(y, np.ones(5) / 5, "valid"))

    walk["day"] = pd.date_range("1970-01-01", periods=60)
    last = fitted("y ~ day", walk.sample(frac=1, random_state=0)).plot("predictive").axes[-1]
    x, y = last.lines[0].get_data()
    trend = np.polyval(np.polyfit(range(60), walk["y"], 1), range(60))
    assert np.corrcoef(np.array(y)[np.argsort(x)], walk["y"] - trend)[0, 1] == pytest.approx(1)
    assert last.get_xlabel() == "day"
