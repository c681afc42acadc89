"""The fit over the data."""

import math
from typing import Any

import numpy as np
from matplotlib import dates, rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from veribayes.arrays import Array
from veribayes.report.figures.axes import grid_shape, panels
from veribayes.report.figures.style import (
    SOURCES,
    TRUE_LINE,
    Style,
    dots,
    legend,
    numbers,
    showing,
)
from veribayes.storage.results import Results

MOST_LINES, MOST_CURVES = 4000, 200


def fit(results: Results, style: Style) -> Figure:
    model, effects = results.model, results.views["effects"]
    colour = SOURCES[model["source"]]
    predictors = results.views["predictors"]
    alone = len(predictors) <= 1
    with_lines = alone and not effects[0]["levels"]
    count = len(effects) + with_lines
    rows, columns = grid_shape(count, style.columns(3 if count <= 12 else 4))
    levelled = sum(bool(effect["levels"]) for effect in effects)  # their labels may stand upright
    figure = style.figure(
        1 if rows == 1 else 0.3 + min(1.8 / columns, 0.6) * rows + 0.2 * min(levelled, rows)
    )
    axes = panels(figure, count, columns)
    grouped = any(effect["grouped"] for effect in model["effects"])
    points = "Data" if alone and not (grouped or model["offsets"]) else "Partial residuals"
    for panel, effect in zip(axes, effects, strict=False):
        _bands(panel, effect, colour, results.interval_name)
    if with_lines:
        _sampled_lines(axes[1], effects[0], results)
        axes[1].set(xlim=axes[0].get_xlim(), ylim=axes[0].get_ylim())
    for panel, effect in zip(axes, effects * (1 + with_lines), strict=True):
        draw_points(panel, effect, label=points)
        label_predictor(panel, effect, style, width=75 // columns)
        panel.set_title(style.label(", ".join(effect["held"]), 75 // columns))
        if alone and (curve := model.get("true_curve")):
            panel.plot(curve["x"], curve["y"], **TRUE_LINE)
    (axes[0].set_ylabel if rows == 1 else figure.supylabel)(style.label(model["response"]))
    drawn = min(len({effect["name"] for effect in effects}), len(predictors))
    notes = [
        "The population's line. Points and bands leave out the level effects" * grouped,
        showing(drawn, len(predictors), "predictors"),
        showing(results.views["rows_shown"], model["rows"]["used"], "rows, chosen at random"),
    ]
    legend(figure, "\n".join(filter(None, notes)))
    return figure


def draw_points(
    axes: Axes, axis: dict[str, Any], upto: float = np.inf, label: str = "Data", room: float = 1
) -> None:
    """The data among the first `upto` rows. `room` is the panel's area, beside the usual one."""
    n, x, y = (numbers(axis["points"][key]) for key in ("n", "x", "y"))
    if axis["levels"]:
        x += np.random.default_rng(0).uniform(-0.2, 0.2, len(x))
    seen = n <= upto
    crowd = int(seen.sum() / room)
    # Many points would hide the fit.
    axes.plot(x[seen], y[seen], **dots(crowd), label=label, zorder=3 if crowd < 300 else 0.9)


def label_predictor(axes: Axes, axis: dict[str, Any], style: Style, width: int) -> None:
    name, levels = style.label(axis["name"], width), axis["levels"]
    if levels:
        labels = [style.label(level, 14, lines=1) for level in levels]
        crowded = max(map(len, labels)) * len(labels) > width
        size = rcParams["font.size"] * min(0.85, 0.5 * width / len(labels))
        axes.set_xticks(range(len(levels)), labels, rotation=90 * crowded, fontsize=size)
        axes.set_xlim(-0.6, len(levels) - 0.4)
        name += (
            f"\n({len(levels)} of {axis['all_levels']} levels)"
            if len(levels) < axis["all_levels"]
            else ""
        )
    elif axis["dates"]:
        locator = dates.AutoDateLocator(minticks=2, maxticks=5)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    axes.set_xlabel(name)


def _bands(axes: Axes, effect: dict[str, Any], colour: str, interval: str) -> None:
    keys = ("x", "mean", "lower", "upper", "mean_lower", "mean_upper")
    x, mean, *ends = (numbers(effect[key]) for key in keys)
    if effect["levels"]:  # a box for each level, apart from the next
        x = (x[:, None] + [-0.35, 0.35, np.nan]).ravel()
        mean, *ends = (np.repeat(values, 3) for values in (mean, *ends))
    band: dict[str, Any] = {"color": colour, "linewidth": 0}
    axes.plot(x, mean, color=colour, label="Posterior mean")
    axes.fill_between(x, ends[2], ends[3], alpha=0.35, label=f"{interval} of the mean", **band)
    axes.fill_between(x, ends[0], ends[1], alpha=0.13, label=f"{interval} of a new value", **band)
    axes.margins(x=0.02)
    axes.update_datalim(
        np.column_stack([np.full(len(effect["points"]["y"]), x[0]), effect["points"]["y"]])
    )


def _sampled_lines(axes: Axes, effect: dict[str, Any], results: Results) -> None:
    x, source = numbers(effect["line_x"]), results.model["source"]
    lines = numbers(effect["curves"])
    # Draws that failed their check would contradict the bands beside them.
    failed = "check.json" in results and results.record("check.json").get("agrees") is False
    if results.draws and not failed and "rows" in effect:
        source, rows = "MCMC", numbers(effect["rows"])
        names = results.model["parameters"][: rows.shape[1]]
        coefficients: Array = np.column_stack([results.draws[name].ravel() for name in names])
        step = math.ceil(len(coefficients) / (MOST_LINES if len(x) == 2 else MOST_CURVES))
        lines = coefficients[::step] @ rows.T + numbers(effect["offset"])
    axes.add_collection(
        LineCollection(
            np.stack([np.broadcast_to(x, lines.shape), lines], axis=-1),  # type: ignore[arg-type]
            color=SOURCES[source],
            linewidth=0.5,
            alpha=float(np.clip(20 / len(lines), 0.025, 0.11)),
            label=f"{len(lines):,} {source if source.isupper() else source.lower()} draws",
        )
    )
