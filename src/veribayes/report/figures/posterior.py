"""Each parameter's MCMC draws under its density without MCMC, and a forest plot of the slopes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from veribayes.arrays import Array
from veribayes.report.digits import rounded
from veribayes.report.figures.axes import few_ticks, grid_shape, panels
from veribayes.report.figures.style import (
    EXACT,
    GUIDE_LINE,
    MCMC,
    SOURCES,
    TRUE_LINE,
    TRUTH,
    Style,
    legend,
    numbers,
    showing,
)
from veribayes.storage.results import Results

MOST_PANELS, MOST_ROWS = 6, 60
"""The sds and correlations have as many panels again, whatever else there is."""


def posterior(results: Results, style: Style) -> Figure:
    names, size = results.model["parameters"], len(results.model["terms"])
    scales = [name for name in names if results.parameters[name].role in ("sd", "correlation")]
    scales = scales[:MOST_PANELS]
    if len(names) - len(scales) > MOST_PANELS:
        listed = names[: min(size, MOST_ROWS)] + [n for n in names[size:] if n not in scales]
        return _many(results, style, listed, scales)
    slopes = _slopes(names, results)
    heights = [_height(names, style)] + [0.2 + 0.08 * len(slopes)] * (len(slopes) > 1)
    figure = style.figure(sum(heights) + 0.2)
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    _panels(parts[0], names, results, style)
    if len(slopes) > 1:
        _forest(few_ticks(parts[1].add_subplot(), 6), slopes, results, style)
    legend(figure)
    return figure


def _shape(names: list[str], style: Style) -> tuple[int, int]:
    return grid_shape(len(names), style.columns(4 if len(names) == 4 else 3))


def _height(names: list[str], style: Style) -> float:
    return 0.55 * _shape(names, style)[0]


def _panels(part: SubFigure, names: list[str], results: Results, style: Style) -> None:
    columns = _shape(names, style)[1]
    for axes, name in zip(panels(part, len(names), columns), names, strict=True):
        _one(axes, name, results)
        axes.set_xlabel(style.parameter(results.parameters[name], 80 // columns))


def _one(axes: Axes, name: str, results: Results) -> None:
    top = _density(axes, name, results)
    for place, (source, summary) in enumerate(results.summaries.items(), start=1):
        _intervals(
            axes,
            summary.loc[[name]].to_dict("list"),
            np.array([-0.06 * place * top]),
            source,
            results,
        )
    if name in results.model["truth"]:
        axes.axvline(results.model["truth"][name], **TRUE_LINE)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)


def _density(axes: Axes, name: str, results: Results, row: int | None = None) -> float:
    """Draw in the parameter's units, or as a ridge of unit width at `row`. Returns the peak."""
    exact, drawn = results.views.get("densities", {}).get(name), results.draws.get(name)
    source = results.model["source"]
    curves: dict[str, tuple[Array, Array]] = {}
    if exact:
        curves[source] = numbers(exact["x"]), numbers(exact["density"])
    ends = curves[source][0][[0, -1]] if exact else np.quantile(results.draws[name], [0.001, 0.995])
    if drawn is not None:
        # Stretch to show draws that have gone astray.
        ends = np.array(
            [min(ends[0], np.quantile(drawn, 0.05)), max(ends[1], np.quantile(drawn, 0.95))]
        )
        counts, edges = np.histogram(drawn, 40 if row is None else 28, tuple(ends))
        curves["MCMC"] = edges, counts / drawn.size / np.diff(edges)
    top = max(float(height.max()) for _, height in curves.values())
    base = 0 if row is None else row + 0.45
    for source, (x, height) in curves.items():
        if row is not None:
            x, height = (x - ends[0]) / np.ptp(ends), base - 0.9 * height / top
        if source != "MCMC":
            axes.plot(
                x,
                height,
                color=EXACT,
                linewidth=1.3 if row is None else 0.8,
                label=f"{source} density",
            )
        else:
            axes.stairs(
                height,
                x,
                baseline=base,
                fill=True,
                color=MCMC,
                alpha=0.55,
                linewidth=0,
                label="MCMC draws",
            )
    return top


def _intervals(
    axes: Axes, summary: dict[Any, Any], heights: Array, source: str, results: Results
) -> None:
    label = f"{source} median and {results.interval_name}"
    axes.hlines(
        heights, summary["lower"], summary["upper"], SOURCES[source], linewidth=1.5, label=label
    )
    axes.plot(summary["median"], heights, "o", color=SOURCES[source], markersize=3.5)


def _slopes(names: list[str], results: Results) -> list[str]:
    return [name for name in names if results.parameters[name].role == "slope"]


def _label_rows(axes: Axes, names: list[str], results: Results, style: Style) -> None:
    labels = [style.listed(results.parameters[name], 34) for name in names]
    axes.set_yticks(range(len(names)), labels)


def _forest(axes: Axes, coefficients: list[str], results: Results, style: Style) -> None:
    rows = np.arange(len(coefficients), dtype=float)
    offsets = [-0.16, 0.16] if len(results.summaries) > 1 else [0.0]
    for offset, (source, summary) in zip(offsets, results.summaries.items(), strict=True):
        _intervals(axes, summary.loc[coefficients].to_dict("list"), rows + offset, source, results)
    if truth := [
        results.model["truth"][name] for name in coefficients if name in results.model["truth"]
    ]:
        axes.plot(truth, rows, "|", color=TRUTH, markersize=9, markeredgewidth=1.5, label="Truth")
    axes.axvline(0, **GUIDE_LINE)
    _label_rows(axes, coefficients, results, style)
    axes.set(ylim=(len(coefficients) - 0.4, -0.6), xlabel="Coefficient")


def _many(results: Results, style: Style, names: list[str], scales: list[str]) -> Figure:
    """A row for each of `names`. The intercept, on a scale of its own, is left off the forest."""
    slopes = _slopes(names, results)
    names = slopes + [name for name in names if name not in slopes]
    heights = [0.35 + 0.07 * len(names), *([_height(scales, style)] if scales else [])]
    figure = style.figure(sum(heights))
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    forest, shapes = parts[0].subplots(1, 2, width_ratios=[5, 2])
    _forest(few_ticks(forest, 5), slopes, results, style)
    for row, name in enumerate(names):
        _density(shapes, name, results, row)
    _label_rows(forest, names, results, style)
    limits = (len(names) - 0.4, -0.6)
    forest.set_ylim(limits)
    # Coefficients in unlike units can shrink each other's intervals to dots, so numbers stand by.
    ends = results.best_summary.loc[names, ["median", "lower", "upper"]].to_numpy()
    texts = ["{} ({} to {})".format(*(rounded(v, np.ptp(row) / 20) for v in row)) for row in ends]
    shapes.set_yticks(range(len(names)), texts, fontsize="small")
    shapes.tick_params(left=False, labelleft=False, labelright=True)
    shapes.grid(False)
    shapes.set(ylim=limits, xticks=[], xlabel="Density")
    shapes.spines["left"].set_visible(False)
    if scales:
        _panels(parts[1], scales, results, style)
    total = len(results.model["parameters"])
    legend(figure, showing(len(names) + len(scales), total, "parameters"))
    return figure
