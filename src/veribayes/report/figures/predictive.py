"""Simulated data beside the real data, before and after the fit, with the model's graph."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from veribayes.report.figures.axes import few_ticks, grid_shape, panels
from veribayes.report.figures.graph import draw_graph, is_wide
from veribayes.report.figures.style import (
    ALERT,
    DATA,
    GUIDE_LINE,
    MUTED,
    SOURCES,
    Style,
    dots,
    legend,
    numbers,
)
from veribayes.storage.results import Results


def model(results: Results, style: Style) -> Figure:
    view = results.views.get("prior_predictive")
    wide = is_wide(results.model)
    rows, columns = grid_shape(2 if view else 1, 1 if wide else style.columns(2))
    heights = [1.25 if results.model["effects"] else 1, 0.7][:rows]
    figure = style.figure(sum(heights))
    axes = figure.subplots(rows, columns, squeeze=False, height_ratios=heights).ravel()
    draw_graph(axes[0], results.model, style)
    if not wide:
        axes[0].set_box_aspect(0.8)
    if view:
        _distributions(
            few_ticks(axes[1]), view, MUTED, "prior", style.label(results.model["response"])
        )
        legend(figure)
    return figure


def predictive(results: Results, style: Style) -> Figure:
    record, views = results.model, results.views
    response, residuals = style.label(record["response"], 24), views["residuals"]
    sampled = "pareto_k" in views
    rows, columns = grid_shape(3 + sampled, style.columns(3))
    figure = style.figure(0.2 + 0.65 * rows)
    check, scatter, quantiles, *rest = panels(figure, 3 + sampled, columns)
    _distributions(
        check, views["posterior_predictive"], SOURCES[record["source"]], "posterior", response
    )
    scatter.plot(residuals["fitted"], residuals["residual"], **dots(len(residuals["fitted"])))
    scatter.axhline(0, **GUIDE_LINE)
    unit = residuals["unit"]
    scatter.set(xlabel="Fitted value", ylabel=f"Residual / {unit}")
    quantiles.plot(
        residuals["expected"], residuals["ordered"], **dots(len(residuals["ordered"]) // 3)
    )
    quantiles.axline((0, 0), slope=1, **GUIDE_LINE)
    quantiles.set(xlabel=f"Expected residual / {unit}", ylabel=f"Ordered residual / {unit}")
    for axes in rest:
        axes.plot(
            views["pareto_k"]["row"],
            numbers(views["pareto_k"]["k"]),
            **dots(len(views["pareto_k"]["k"])),
        )
        axes.axhline(
            views["pareto_k"]["limit"],
            color=ALERT,
            linewidth=1,
            label="Limit of reliable leave-one-out",
        )
        axes.set(xlabel="Row", ylabel="Pareto k")
    legend(figure)
    return figure


def _distributions(axes: Axes, view: dict[str, Any], colour: str, source: str, name: str) -> None:
    level, observed, simulated = (numbers(view[key]) for key in ("level", "observed", "simulated"))
    heights = np.repeat([0, *level], 2)[1:-1]
    steps = np.repeat(simulated, 2, axis=1)
    axes.add_collection(
        LineCollection(
            np.stack([steps, np.broadcast_to(heights, steps.shape)], axis=-1),  # type: ignore[arg-type]
            color=colour,
            linewidth=0.6,
            alpha=0.35,
            label=f"{len(simulated)} datasets simulated from the {source}",
        )
    )
    axes.plot(np.repeat(observed, 2), heights, color=DATA, label="Data")
    # A few wild simulations, or wild rows in each, must not squeeze the rest out of sight.
    tail = len(level) // 12
    low = min(observed[0], np.nanquantile(simulated[:, tail], 0.2))
    high = max(observed[-1], np.nanquantile(simulated[:, -1 - tail], 0.8))
    margin = 0.05 * (high - low)
    axes.set(
        xlim=(low - margin, high + margin),
        ylim=(-0.02, 1.02),
        xlabel=name,
        ylabel="Share of rows below",
    )
