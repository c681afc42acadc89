"""The effects of each factor's levels, and the lines that they give."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from veribayes.errors import listing
from veribayes.report.figures.axes import few_ticks, grid_shape, panels
from veribayes.report.figures.predictors import (
    depth_of_labels,
    draw_points,
    label_predictor,
    name_of,
)
from veribayes.report.figures.style import (
    DATA,
    GUIDE_LINE,
    SOURCES,
    Drawing,
    Style,
    numbers,
    showing,
)
from veribayes.storage.results import Results

MOST_PANELS, MOST_LEVELS, MOST_NAMED = 9, 150, 30


def groups(results: Results, style: Style) -> Drawing:
    effects = [
        rows for _, rows in results.table("groups.csv").groupby(["group", "term"], sort=False)
    ]
    shown = effects[:MOST_PANELS]
    factors = [one for one in results.views["groups"] if one["panels"]]
    rows, columns = grid_shape(len(shown), style.columns(3))
    heights = [rows * (0.25 + 0.04 * min(max(map(len, shown)), MOST_NAMED))]
    across = style.columns(6)
    heights += [_height(one["panels"], across, style) for one in factors]
    figure = style.figure(sum(heights) + 0.25)
    top, *parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for axes, levels in zip(panels(top, len(shown), columns), shown, strict=True):
        _effects(axes, levels, results, style, 64 / columns)
    points = name_of([view["points"] for factor in factors for view in factor["panels"]])
    for part, factor in zip(parts, factors, strict=True):
        _lines(part, factor, across, points, results, style)
    total = sum(effect["grouped"] for effect in results.model["effects"])
    notes = [
        showing(len(shown), len(effects), "sets of effects"),
        showing(len(factors), total, "factors' lines"),
    ]
    return style.finish(figure, _caption(factors, results, style), *notes)


def _height(views: list[dict[str, Any]], across: int, style: Style) -> float:
    rows, columns = grid_shape(len(views), across)
    return 0.22 + 0.3 * rows + depth_of_labels(views[0], style, 80 / columns)


def _caption(factors: list[dict[str, Any]], results: Results, style: Style) -> list[str]:
    names = [style.name(one["name"]) for one in results.model["effects"] if one["grouped"]]
    caption = [
        f"The levels of {listing(names)}. Above: how far each lies from the population, sorted. "
        "Effects are pulled towards zero, most of all where a level has few rows."
    ]
    if link := results.model["outcome"]["link"]:
        caption.append(f"They are on the {link} scale.")
    if factors:
        caption.append("Below: a level's own line over its rows, beside the population's.")
    drawn = [view["points"] for factor in factors for view in factor["panels"]]
    if any(one.get("pooled") for one in drawn):
        caption.append("Each point is the share of successes among neighbouring rows.")
    if any(one["adjusted"] for one in drawn):
        caption.append(
            "The points are partial residuals, not the data: each row is moved to its level's "
            "typical values of the other columns"
            + ", and the other factors' effects are taken out" * (len(names) > 1)
            + "."
        )
    return caption


def _effects(
    axes: Axes, levels: pd.DataFrame, results: Results, style: Style, width: float
) -> None:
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
    names = [style.label(name, 0.7 * width, lines=1) for name in shown["level"].iloc[named]]
    axes.set_yticks(named, names)
    group, term = levels.iloc[0][["group", "term"]]
    title = showing(len(shown), count, "levels") or f"{count:,} levels" + ", some named" * (not few)
    axes.set(
        xlabel=style.fold(
            f"{style.name(style.names(results).term(term))} | {style.name(group)}", width
        ),
        ylim=(-0.6, len(shown) - 0.4),
    )
    axes.set_title(style.fold(title, width))


def _lines(
    part: SubFigure,
    factor: dict[str, Any],
    across: int,
    points: str,
    results: Results,
    style: Style,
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
        crowd, jitter = 10 * len(view["points"]["y"]), 0.2 * bool(view["levels"])
        draw_points(axes, view["points"], crowd=crowd, jitter=jitter, label=points)
        label_predictor(axes, view, style, width=80 / columns)
        axes.set_xlabel("")
        axes.set_title(style.label(view["level"], 90 / columns, lines=2), size="small")
        axes.tick_params(labelleft=index % columns == 0, labelbottom=index >= len(views) - columns)
        if factor["along"] is None:
            axes.set_xticks([])
    some = showing(len(views), factor["levels"], "levels, by rising effect")
    group = style.name(factor["group"])
    heading = f"{group}. {some}" if some else f"Each level of {group}"
    part.suptitle(style.fold(heading, 96), size="medium")
    part.supylabel(style.upright(style.fitted(results), 10 + 10 * rows))
    if factor["along"]:
        part.supxlabel(style.label(factor["along"], 60))
