"""The effects of each factor's levels, and the lines that they give."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from veribayes.report.figures.axes import few_ticks, grid_shape, panels
from veribayes.report.figures.fit import draw_points, label_predictor
from veribayes.report.figures.style import (
    DATA,
    GUIDE_LINE,
    SOURCES,
    Style,
    legend,
    numbers,
    showing,
)
from veribayes.storage.results import Results

MOST_PANELS, MOST_LEVELS, MOST_NAMED = 9, 150, 30


def groups(results: Results, style: Style) -> Figure:
    effects = [
        rows for _, rows in results.table("groups.csv").groupby(["group", "term"], sort=False)
    ]
    shown, factors = (
        effects[:MOST_PANELS],
        [one for one in results.views["groups"] if one["panels"]],
    )
    rows, columns = grid_shape(len(shown), style.columns(3))
    heights = [rows * (0.25 + 0.04 * min(max(map(len, shown)), MOST_NAMED))]
    across = style.columns(6)
    heights += [0.22 + 0.3 * grid_shape(len(one["panels"]), across)[0] for one in factors]
    figure = style.figure(sum(heights) + 0.25)
    top, *parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for axes, levels in zip(panels(top, len(shown), columns), shown, strict=True):
        _effects(axes, levels, results, style, 64 // columns)
    for part, factor in zip(parts, factors, strict=True):
        _lines(part, factor, across, results, style)
    total = sum(effect["grouped"] for effect in results.model["effects"])
    notes = [
        showing(len(shown), len(effects), "sets of effects"),
        showing(len(factors), total, "factors' lines"),
    ]
    legend(figure, "\n".join(filter(None, notes)))
    return figure


def _effects(axes: Axes, levels: pd.DataFrame, results: Results, style: Style, width: int) -> None:
    """Sorted. Of very many levels, some are taken evenly, with the lowest and the highest."""
    colour, count = SOURCES[results.model["source"]], len(levels)
    ranks = np.linspace(0, count - 1, min(count, MOST_LEVELS)).round().astype(int)
    shown, heights = levels.sort_values("median", kind="stable").iloc[ranks], np.arange(len(ranks))
    few = count <= MOST_NAMED
    label = f"A level's effect: median and {results.interval_name}"
    axes.hlines(
        heights, shown["lower"], shown["upper"], colour, linewidth=1.3 if few else 0.6, label=label
    )
    axes.plot(shown["median"], heights, "o", color=colour, markersize=3.5 if few else 1.8)
    axes.axvline(0, **GUIDE_LINE)
    named = heights if few else np.linspace(0, heights[-1], MOST_NAMED // 2).round().astype(int)
    axes.set_yticks(named, [style.label(name, 14, lines=1) for name in shown["level"].iloc[named]])
    group, term = levels.iloc[0][["group", "term"]]
    title = showing(len(shown), count, "levels") or f"{count:,} levels" + ", some named" * (not few)
    axes.set(xlabel=style.label(f"{term} | {group}", width), ylim=(-0.6, len(shown) - 0.4))
    axes.set_title(style.label(title, width))


def _lines(
    part: SubFigure, factor: dict[str, Any], across: int, results: Results, style: Style
) -> None:
    colour, views = SOURCES[results.model["source"]], factor["panels"]
    rows, columns = grid_shape(len(views), across)
    grid = part.add_gridspec(rows, columns)
    for index, view in enumerate(views):
        first = part.axes[0] if index else None
        axes = few_ticks(part.add_subplot(grid[index], sharey=first), 3)
        x, pooled, median, (lower, upper) = (
            numbers(view[key]) for key in ("x", "pooled", "median", "interval")
        )
        label = f"A level's line, and its {results.interval_name}"
        axes.fill_between(x, lower, upper, color=colour, alpha=0.25, linewidth=0)
        axes.plot(x, median, color=colour, label=label)
        axes.plot(x, pooled, "--", color=DATA, linewidth=0.9, label="The population's line")
        draw_points(axes, view, label="A level's rows", room=0.1)
        label_predictor(axes, view, style, width=80 // columns)
        axes.set_xlabel("")
        axes.set_title(style.label(view["level"], 84 // columns, lines=1), size="small")
        axes.tick_params(labelleft=index % columns == 0, labelbottom=index >= len(views) - columns)
        if factor["along"] is None:
            axes.set_xticks([])
    some = showing(len(views), factor["levels"], "levels, by rising effect")
    heading = style.label(factor["group"], 30, lines=1)
    part.suptitle(f"{heading}. {some}" if some else f"Each level of {heading}", size="medium")
    part.supylabel(style.label(results.model["response"], 10 + 10 * rows))
    if factor["along"]:
        part.supxlabel(style.label(factor["along"], 60))
