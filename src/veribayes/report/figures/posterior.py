"""Each parameter's MCMC draws under its density without MCMC, and a forest plot of the slopes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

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
    Drawing,
    Style,
    numbers,
    showing,
)
from veribayes.storage.results import Results

MOST_PANELS, MOST_ROWS = 6, 60
"""The sds and correlations have as many panels again, whatever else there is."""
_ALIKE = 10
"""The columns of one term, such as a spline basis, share a unit unless their sds differ more."""


def posterior(results: Results, style: Style) -> Drawing:
    names, size = results.model["parameters"], len(results.model["terms"])
    scales = [name for name in names if results.parameters[name].role in ("sd", "correlation")]
    scales = scales[:MOST_PANELS]
    if len(names) - len(scales) > MOST_PANELS:
        listed = names[: min(size, MOST_ROWS)] + [n for n in names[size:] if n not in scales]
        return _many(results, style, listed, scales)
    slopes = _slopes(names, results)
    forest = _Forest(slopes, results, style) if len(slopes) > 1 else None
    heights = [_height(names, style), *([0.25 + forest.height(slopes)] if forest else [])]
    figure = style.figure(sum(heights) + 0.2)
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    _panels(parts[0], names, results, style)
    if forest:
        forest.draw(few_ticks(parts[1].add_subplot(), 6), slopes, 60)
    return style.finish(figure, [_caption(results), *(forest.caption() if forest else [])])


def _caption(results: Results) -> str:
    opening = f"The posterior of each parameter, with its median and {results.interval_name}."
    if not results.draws:
        return f"{opening} The densities were found without MCMC."
    if not results.views["densities"]:
        return f"{opening} The histograms are of MCMC draws."
    return (
        f"{opening} The histogram of MCMC draws should fill the density that was found without "
        "MCMC, and the two intervals should match."
    )


def _shape(names: list[str], style: Style) -> tuple[int, int]:
    return grid_shape(len(names), style.columns(4 if len(names) == 4 else 3))


def _height(names: list[str], style: Style) -> float:
    return 0.55 * _shape(names, style)[0]


def _panels(part: SubFigure, names: list[str], results: Results, style: Style) -> None:
    columns = _shape(names, style)[1]
    for axes, name in zip(panels(part, len(names), columns), names, strict=True):
        _one(axes, name, results)
        axes.set_xlabel(style.fold(style.title(results, name), 84 / columns))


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


class _Forest:
    """Slopes on one axis. If their units differ, each is first put in those of the response."""

    def __init__(self, slopes: list[str], results: Results, style: Style) -> None:
        self._slopes, self._results, self._style = slopes, results, style
        units = [results.views["units"][name] for name in slopes]
        sds, kinds = numbers([unit["sd"] for unit in units]), {unit["per"] for unit in units}
        self._rescaled = bool(slopes and (len(kinds) > 1 or sds.max() > _ALIKE * sds.min()))
        self._levels = None in kinds
        self._sizes = sds if self._rescaled else np.ones(len(slopes))

    def height(self, names: list[str]) -> float:
        lines = max(label.count("\n") + 1 for label in self._labels(names))
        return (0.025 + 0.045 * lines) * len(names)

    def draw(self, axes: Axes, names: list[str], width: float) -> None:
        """The rows are `names`, which start with the slopes."""
        results, rows = self._results, np.arange(len(self._slopes), dtype=float)
        offsets = [-0.16, 0.16] if len(results.summaries) > 1 else [0.0]
        for offset, (source, summary) in zip(offsets, results.summaries.items(), strict=True):
            scaled = summary.loc[self._slopes].mul(self._sizes, axis=0)
            _intervals(axes, scaled.to_dict("list"), rows + offset, source, results)
        truth = numbers([results.model["truth"].get(name) for name in self._slopes]) * self._sizes
        if np.isfinite(truth).any():
            axes.plot(
                truth, rows, "|", color=TRUTH, markersize=9, markeredgewidth=1.5, label="Truth"
            )
        axes.axvline(0, **GUIDE_LINE)
        axes.set_yticks(range(len(names)), self._labels(names))
        across = "Coefficient × its predictor's sd" if self._rescaled else "Coefficient"
        if link := results.model["outcome"]["link"]:
            across += f", on the {link} scale"
        axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=self._style.fold(across, width))

    def caption(self) -> list[str]:
        return [
            "In the forest plot, an interval that crosses the grey line leaves the sign open.",
            "The slopes have unlike units, so there each shows the effect of one sd of its "
            "predictor." * self._rescaled,
            "A difference between levels is shown as it is." * (self._rescaled and self._levels),
        ]

    def _labels(self, names: list[str]) -> list[str]:
        listed = (self._style.listed(self._results, name) for name in names)
        return [self._style.fold(name, 34) for name in listed]


def _many(results: Results, style: Style, names: list[str], scales: list[str]) -> Drawing:
    """A row for each of `names`. The intercept, on a scale of its own, is left off the forest."""
    slopes = _slopes(names, results)
    names = slopes + [name for name in names if name not in slopes]
    forest = _Forest(slopes, results, style)
    heights = [0.35 + forest.height(names), *([_height(scales, style)] if scales else [])]
    figure = style.figure(sum(heights))
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    intervals, shapes = parts[0].subplots(1, 2, width_ratios=[5, 2])
    forest.draw(few_ticks(intervals, 5), names, 36)
    for row, name in enumerate(names):
        _density(shapes, name, results, row)
    ends = results.best_summary.loc[names, ["median", "lower", "upper"]].to_numpy()
    texts = ["{} ({} to {})".format(*(rounded(v, np.ptp(row) / 20) for v in row)) for row in ends]
    shapes.set_yticks(range(len(names)), texts, fontsize="small")
    shapes.tick_params(left=False, labelleft=False, labelright=True)
    shapes.grid(False)
    shapes.set(ylim=intervals.get_ylim(), xticks=[], xlabel="Density")
    shapes.spines["left"].set_visible(False)
    if scales:
        _panels(parts[1], scales, results, style)
    total = len(results.model["parameters"])
    caption = [
        _caption(results),
        *forest.caption(),
        "Each density has a scale of its own, and the numbers are in the parameter's own units.",
    ]
    return style.finish(figure, caption, showing(len(names) + len(scales), total, "parameters"))
