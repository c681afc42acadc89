"""The figures of models with group effects, splines, offsets and noise with a shape."""

import numpy as np
import pandas as pd
import pytest
from drawn import faulty_labels, labelled, texts
from numpy.testing import assert_allclose

import veribayes as vb
from veribayes.regression.trees import to_tree


def known(value):
    return {"family": "known", "value": value}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.uniform(0, 6, 60), "shift": random.normal(size=60)})
    rows["g"], rows["h"] = np.repeat(["a", "007", "$c^$", "NA", "e"], 12), list("pqr") * 20
    noise = random.normal(size=60) * 0.1 * np.exp(rows["x"] / 3)
    rows["smooth"] = np.sin(rows["x"]) + noise
    return rows.assign(y=rows["x"] + rows["shift"] + random.normal(0, 2, 5).repeat(12) + noise)


def test_lines_and_partial_residuals_match_the_mixed_model_equations(table):
    prior = {"coefficients": {"family": "flat"}, "sigma": known(0.5), "groups": {"sd": known(2)}}
    posterior = vb.Model("y ~ x + offset(shift) + (1 | g)", table, prior).reference()
    dummies = pd.get_dummies(table["g"]).astype(float)
    columns = np.column_stack([np.ones(60), table["x"], dummies])
    penalty = np.diag([0, 0, *[(0.5 / 2) ** 2] * 5])
    target = columns.T @ (table["y"] - table["shift"])
    height, slope, *effects = np.linalg.solve(columns.T @ columns + penalty, target)
    effects, held = pd.Series(effects, dummies.columns), np.sort(table["shift"])[30]

    bands, lines = posterior.plot("fit").axes
    x, y = labelled(bands, "Posterior mean").get_data()
    assert_allclose(y, height + slope * x + held)
    # The effects are means of 10,000 draws, whose sd is 0.9: this allows 4 standard errors.
    expected = table["y"] - table["shift"] + held - effects[table["g"]].to_numpy()
    assert_allclose(labelled(bands, "Partial residuals").get_ydata(), expected, atol=0.04)
    ends = np.array(labelled(lines, "200 exact draws").get_segments())[..., 1]
    assert_allclose(ends.mean(axis=0), y[[0, -1]], atol=0.26)

    ranked, *panels = posterior.plot("groups").axes
    order = effects.sort_values()
    assert [label.get_text() for label in ranked.get_yticklabels()] == list(order.index)
    assert_allclose(ranked.lines[0].get_xdata(), order, atol=1e-6)
    assert [panel.get_title() for panel in panels] == list(order.index)
    for panel, (level, effect) in zip(panels, order.items(), strict=True):
        rows = table[table["g"] == level]
        held = np.sort(rows["shift"])[6]
        x, own = labelled(panel, "A level's line, and its 95% interval").get_data()
        assert_allclose(own, height + effect + slope * x + held, atol=1e-6)
        pooled = labelled(panel, "The population's line").get_ydata()
        assert_allclose(pooled, height + slope * x + held, atol=0.05)
        points = np.column_stack([rows["x"], rows["y"] - rows["shift"] + held])
        assert_allclose(labelled(panel, "Partial residuals").get_xydata(), points)


def test_a_spline_bends_and_its_band_and_residuals_follow_the_spread(table):
    posterior = vb.Model("smooth ~ s(x)", table, likelihood={"spread": "x"}).reference()
    bands, lines = posterior.plot("fit").axes
    assert_allclose(labelled(bands, "Data").get_xydata(), table[["x", "smooth"]])
    curves = np.array(labelled(lines, "200 reference draws").get_segments())
    x, mean = curves.mean(axis=0)[5:55].T
    assert_allclose(mean, np.sin(x), atol=0.3)
    outline = labelled(bands, "95% interval of a new value").get_paths()[0].vertices
    widths = pd.Series(outline[:, 1]).groupby(outline[:, 0]).agg(np.ptp)
    assert widths.iloc[-10] > 3 * widths.iloc[10]
    scores = posterior.plot("predictive").axes[1].lines[0].get_ydata()
    assert_allclose(pd.Series(scores).groupby(table["x"] > 3).std(), 1, atol=0.3)


def test_residuals_in_time_are_what_the_previous_row_left_unexplained():
    noise = np.random.default_rng(0).normal(size=200)
    series = pd.DataFrame({"y": pd.Series(noise).ewm(alpha=0.2, adjust=False).mean()})
    posterior = vb.Model("y ~ 1", series, likelihood={"ar1": {}}).reference()
    scores = posterior.plot("predictive").axes[1].lines[0].get_ydata()
    assert np.corrcoef(scores[1:], noise[1:])[0, 1] > 0.98


def test_the_graph_has_a_node_for_each_part_and_stays_legible(table):
    prior = {"coefficients": {"family": "ridge"}, "sigma": known(0.5)}
    formula = "y ~ s(x) + (x | g) + (1 | h) + offset(shift)"
    model = vb.Model(formula, table, prior, {"spread": "h", "ar1": {}})
    draws = model.regression.draw_from_prior(np.random.default_rng(0), 400)
    posterior = model.posterior(to_tree(draws, model.design))  # any draws serve for a graph
    figure = posterior.plot("model")
    shown = [text.partition(" ~")[0] for text in texts(figure)]
    nodes = ["β (2)", "λ", "u₁ (2)", "τ₁ (2)", "R₁", "u₂", "τ₂", "u₃", "τ₃", "γ (2)", "ρ"]
    plates = ["60 rows", "g\n5 levels", "h\n3 levels", "s(x)\n18 curves"]
    assert {*nodes, *plates, "σ = 0.5", "o", "μ = Xβ + Zu + o"} <= set(shown)
    arrows = {text.get_gid() for text in figure.axes[0].texts}
    assert {"ridge → coefficients", "spread → scale", "sigma → scale", "rho → response"} <= arrows
    assert faulty_labels(figure) == []
    figure = posterior.plot("posterior")
    assert {"sd(x | g)", "cor(Intercept, x | g)", "sd(s(x))", "sd(ridge)", "ρ"} <= set(
        texts(figure)
    )
    assert faulty_labels(figure) == []


def test_of_many_levels_some_are_shown_with_both_extremes():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"g": np.arange(1000).repeat(2), "y": random.normal(size=2000)})
    model = vb.Model("y ~ (1 | g)", rows, {"sigma": known(1), "groups": {"sd": known(1)}})
    figure = model.reference().plot("groups")
    assert "Showing 150 of 1,000 levels" in texts(figure)
    names = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    means = rows.groupby("g")["y"].mean()
    assert [names[0], names[-1]] == [str(means.idxmin()), str(means.idxmax())]
    assert faulty_labels(figure) == []


def test_the_rows_steps_allow_for_an_offset(table):
    posterior = vb.Model("y ~ x + offset(10 + x ** 2)", table).exact()
    last = [axes for axes in posterior.plot("steps").axes if not axes.images][-1]
    x, y = labelled(last, "Posterior mean").get_data()
    assert_allclose(y, posterior.predict(pd.DataFrame({"x": x}))["mean"])
