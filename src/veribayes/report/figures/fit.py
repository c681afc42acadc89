"""The fit over the data."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from veribayes.arrays import Array
from veribayes.report.figures.axes import grid_shape, panels
from veribayes.report.figures.fit_words import FitWords
from veribayes.report.figures.predictors import (
    depth_of_labels,
    draw_points,
    label_predictor,
    name_of,
)
from veribayes.report.figures.style import (
    DATA,
    SERIES,
    SOURCES,
    TRUE_LINE,
    Drawing,
    Style,
    dots,
    numbers,
)
from veribayes.storage.results import Results

MOST_LINES, MOST_CURVES = 4000, 200
_MOST_BANDS = 6  # more would only hide each other
_MARKERS, _DASHES = "os^DvP<X", ["-", "--", ":", "-."]


def fit(results: Results, style: Style) -> Drawing:
    model, view = results.model, results.views["effects"]
    effects, words = view["panels"], FitWords(results, style)
    sampled = effects[0].get("sampled") if effects else None
    count = len(effects) + bool(sampled)
    if not count:
        figure = style.figure(0.2)
        figure.text(0.5, 0.5, style.fold(words.UNDEFINED, 90), ha="center", va="center")
        return style.finish(figure, [words.UNDEFINED])
    rows, columns = grid_shape(count, style.columns(3 if count <= 12 else 4))
    width = 84 / columns
    depths = [depth_of_labels(effect, style, width) for effect in effects]
    depth = sum(max(depths[at : at + columns], default=0) for at in range(0, count, columns))
    figure = style.figure(depth + (1 if rows == 1 else 0.25 + min(2 / columns, 0.7) * rows))
    axes = panels(figure, count, columns, share_y=True)
    points = name_of([curve["points"] for effect in effects for curve in effect["curves"]])
    looks = _looks(effects, style)
    bands = _Bands(results, neutral=bool(looks))
    for panel, effect in zip(axes, effects, strict=False):
        bands.draw(panel, effect, looks)
        panel.set_title(style.fold(words.title(effect), 1.1 * width), size="small")
    lines = _sampled_lines(axes[1], sampled, results) if sampled else ""
    for panel, effect in zip(axes, effects * (1 + bool(sampled)), strict=True):
        _points(panel, effect, looks, points)
        label_predictor(panel, effect, style, width)
        if len(view["predictors"]) <= 1 and (curve := model.get("true_curve")):
            panel.plot(curve["x"], curve["y"], **TRUE_LINE)
    if sampled:
        axes[1].set_xlim(axes[0].get_xlim())
    axes[0].set_ylim(_limits(effects, bands))
    response = style.upright(words.response, 34 * min(rows, 2))
    (axes[0].set_ylabel if rows == 1 else figure.supylabel)(response)
    return style.finish(figure, words.caption(bands.drawn, lines), *words.notes())


def _looks(effects: list[dict[str, Any]], style: Style) -> dict[tuple[str, int], dict[str, Any]]:
    """A colour, a marker and a dash for each value that has a curve, the same in every panel."""
    labels = {
        (by["name"], index): f"{style.name(by['name'])} = {style.name(value)}"
        for by in filter(None, (effect["by"] for effect in effects))
        for index, value in enumerate(by["values"])
    }
    return {
        key: {
            "color": SERIES[at % len(SERIES)],
            "marker": _MARKERS[at % len(_MARKERS)],
            "linestyle": _DASHES[(at + at // len(SERIES)) % len(_DASHES)],
            "label": label,
        }
        for at, (key, label) in enumerate(labels.items())
    }


def _slot(effect: dict[str, Any], curve: dict[str, Any]) -> tuple[float, float]:
    """Curves stand side by side within a level. Returns this one's shift, and its half-width."""
    if not effect["levels"]:
        return 0, 0
    count = len(effect["by"]["values"]) if effect["by"] else 1
    each = min(0.22, 0.76 / count) if effect["by"] else 0.76
    return each * (curve["index"] - (count - 1) / 2), 0.46 * each


class _Bands:
    """Draws means and their bands, and remembers which kinds it drew and how far they reach."""

    def __init__(self, results: Results, neutral: bool) -> None:
        self._colour, self._interval = SOURCES[results.model["source"]], results.interval_name
        self._neutral = neutral
        self.drawn: set[str] = set()
        self.reach: list[float] = []

    def draw(self, axes: Axes, effect: dict[str, Any], looks: dict[Any, dict[str, Any]]) -> None:
        curves, boxed = effect["curves"], bool(effect["levels"])
        colours = [self._mean(axes, effect, curve, looks) for curve in curves]
        if boxed or len(curves) <= _MOST_BANDS:
            self._bands(axes, effect, colours, "the mean", ("mean_lower", "mean_upper"), 0.35)
        if "lower" in curves[0] and (boxed or len(curves) == 1):
            self._bands(axes, effect, colours, "a new value", ("lower", "upper"), 0.13)
        axes.margins(x=0.02)

    def _mean(
        self, axes: Axes, effect: dict[str, Any], curve: dict[str, Any], looks: dict[Any, Any]
    ) -> str:
        """Returns its colour."""
        self.reach += curve["mean"]
        if not effect["by"]:
            x, mean = _outline(effect, curve, "mean")
            axes.plot(x, mean, color=self._colour, label="Posterior mean")
            return self._colour
        look = looks[effect["by"]["name"], curve["index"]]
        marks = {"markersize": 5.5} if effect["levels"] else {"marker": ""}
        x = numbers(curve["x"]) + _slot(effect, curve)[0]
        axes.plot(x, curve["mean"], **look | marks, zorder=4)
        return str(look["color"])

    def _bands(
        self,
        axes: Axes,
        effect: dict[str, Any],
        colours: list[str],
        kind: str,
        ends: tuple[str, str],
        alpha: float,
    ) -> None:
        look: dict[str, Any] = {"linewidth": 0, "label": f"{self._interval} of {kind}"}
        for curve, colour in zip(effect["curves"], colours, strict=True):
            self.reach += [value for end in ends for value in curve[end]]
            x, lower, upper = _outline(effect, curve, *ends)
            axes.fill_between(x, lower, upper, color=colour, alpha=alpha, **look)
        if self._neutral:  # the legend shows the last of each label
            axes.fill_between([], [], color=DATA, alpha=0.8 * alpha, **look)
        self.drawn.add(kind)


def _outline(effect: dict[str, Any], curve: dict[str, Any], *keys: str) -> list[Array]:
    """The curve's x and these values. Each level gets a box, apart from the next."""
    (shift, half), x = _slot(effect, curve), numbers(curve["x"])
    if not half:
        return [x, *(numbers(curve[key]) for key in keys)]
    edges = (x[:, None] + shift + [-half, half, np.nan]).ravel()
    return [edges, *(np.repeat(numbers(curve[key]), 3) for key in keys)]


def _points(
    axes: Axes, effect: dict[str, Any], looks: dict[Any, dict[str, Any]], label: str
) -> None:
    crowd = sum(len(curve["points"]["y"]) for curve in effect["curves"])
    if by := effect["by"]:
        axes.plot([], [], **dots(crowd), label=label)
    for curve in effect["curves"]:
        shift, half = _slot(effect, curve)
        look: dict[str, Any] = {"label": label}
        if by:
            look = {key: looks[by["name"], curve["index"]][key] for key in ("color", "marker")}
            look |= {"markersize": 0.85 * dots(crowd)["markersize"]}
        draw_points(axes, curve["points"], crowd=crowd, jitter=0.6 * half, shift=shift, **look)


def _limits(effects: list[dict[str, Any]], bands: _Bands) -> tuple[float, float]:
    rows = [y for effect in effects for curve in effect["curves"] for y in curve["points"]["y"]]
    everything = numbers([*rows, *bands.reach])
    low, high = np.nanmin(everything), np.nanmax(everything)
    margin = 0.04 * (high - low or abs(high) or 1)
    return low - margin, high + margin


def _sampled_lines(axes: Axes, view: dict[str, Any], results: Results) -> str:
    """Returns what they are."""
    x, lines, source = numbers(view["x"]), numbers(view["lines"]), results.model["source"]
    # Draws that failed their check would contradict the bands beside them.
    failed = "check.json" in results and results.record("check.json").get("agrees") is False
    if results.draws and not failed and "rows" in view:
        source, rows = "MCMC", numbers(view["rows"])
        names = results.model["parameters"][: rows.shape[1]]
        coefficients: Array = np.column_stack([results.draws[name].ravel() for name in names])
        step = math.ceil(len(coefficients) / (MOST_LINES if len(x) == 2 else MOST_CURVES))
        lines = coefficients[::step] @ rows.T + numbers(view["offset"])
    label = f"{len(lines):,} {source if source.isupper() else source.lower()} draws"
    axes.add_collection(
        LineCollection(
            np.stack([np.broadcast_to(x, lines.shape), lines], axis=-1),  # type: ignore[arg-type]
            color=SOURCES[source],
            linewidth=0.5,
            alpha=float(np.clip(20 / len(lines), 0.025, 0.11)),
            label=label,
        )
    )
    return label
