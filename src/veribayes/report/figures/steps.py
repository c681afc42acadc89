"""Learning row by row: some steps side by side, or one after another as a GIF."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from PIL import Image

from veribayes.errors import counted
from veribayes.report.figures.axes import few_ticks, grid_shape, panels
from veribayes.report.figures.predictors import draw_points, label_predictor, name_of
from veribayes.report.figures.style import (
    ALERT,
    DATA,
    EXACT,
    MUTED,
    TRUE_LINE,
    TRUTH,
    Drawing,
    Style,
    image_of,
    numbers,
    settle,
    showing,
)
from veribayes.storage import store
from veribayes.storage.results import Results

_FRAME_MS, _LAST_FRAME_MS = 600, 2500
_UPDATE: dict[str, dict[str, Any]] = {
    "prior": {"color": MUTED, "linestyle": "--", "label": "Prior: the step before"},
    "likelihood": {"color": DATA, "linestyle": ":", "label": "× likelihood of the new rows"},
    "posterior": {"color": EXACT, "label": "→ posterior"},
}


def steps(results: Results, style: Style) -> Drawing:
    view = results.record("sequential.json")
    pictures, size = view["pictures"], len(results.model["terms"])
    if size > 2:
        rows, columns = grid_shape(len(pictures), style.columns(3))
        figure = style.figure(0.2 + 0.62 * rows)
        axes = panels(figure, len(pictures), columns)
        for index, (panel, step) in enumerate(zip(axes, pictures, strict=True)):
            _lines(panel, step, results, style, 72 / columns)
            panel.set_ylabel("" if index % columns else panel.get_ylabel())
    else:
        figure = style.figure(0.25 + 0.48 * len(pictures))
        # The layout makes no room for a title or a label that is wider than its panel.
        figure.set_layout_engine("constrained", rect=(0, 0, 0.97, 1))
        for step, row in zip(pictures, _rows(figure, len(pictures), size), strict=True):
            _step(row, step, results, style)
            for panel in row if step is not pictures[-1] else ():
                panel.set_xlabel("")
    some = showing(len(pictures), len(view["steps"]), "steps") if view["all_chosen"] else ""
    return style.finish(figure, _caption(results, view), some)


def animate(results: Results, style: Style, path: Path) -> None:
    """Every frame takes the layout of the last, so that the panels stand still."""
    images: list[Image.Image] = []
    places: list[Any] = []
    size = len(results.model["terms"])
    for step in reversed(results.record("sequential.json")["frames"]):
        figure = style.figure()
        _step(_rows(figure, 1, size)[0], step, results, style)
        style.finish(figure, [])
        if not places:
            figure.set_layout_engine("constrained", w_pad=0.02 * figure.get_figwidth())
            settle(figure)
            places, height = [axes.get_position() for axes in figure.axes], figure.get_figheight()
        figure.set(layout_engine="none", figheight=height)
        for axes, place in zip(figure.axes, places, strict=True):
            axes.set_position(place)
        images.insert(0, image_of(figure))
    waits = [_FRAME_MS] * (len(images) - 1) + [_LAST_FRAME_MS]
    with store.atomically(path) as temporary:
        images[0].save(temporary, "gif", append_images=images[1:], duration=waits, loop=0)


def _rows(figure: Drawing, count: int, size: int) -> list[list[Axes]]:
    """For each step: its lines, after a panel for each coefficient if they are one or two."""
    grid = figure.subplots(count, size + 1 if size <= 2 else 1, squeeze=False)
    return [[few_ticks(axes, 3) for axes in row] for row in grid]


def _step(row: list[Axes], step: dict[str, Any], results: Results, style: Style) -> None:
    *first, last = row
    width, parameters = 76 / len(row), list(results.parameters.values())[: len(first)]
    names = [style.title(results, parameter.label) for parameter in parameters]
    _lines(last, step, results, style, width)
    if len(first) == 1:
        _update(first[0], step, results)
        first[0].set(
            title=style.fold(_update_name(step), width), xlabel=style.fold(names[0], width)
        )
    elif first:
        titles = {"likelihood": f"Likelihood of row {step['n']:,}", "posterior": "Posterior"}
        titles |= {} if step["n"] else {"posterior": "Prior"}
        for axes, (kind, title) in zip(first, titles.items(), strict=True):
            axes.set_visible(kind in step)
            if kind in step:
                _heat_map(axes, step, kind, results)
                axes.set(title=style.fold(title, width), xlabel=style.fold(names[0], width))
        beside = "likelihood" in step  # the two maps have the same axes
        first[0 if beside else 1].set_ylabel(style.upright(names[1], 18))
        first[1].tick_params(labelleft=not beside)


def _update_name(step: dict[str, Any]) -> str:
    since, n = step["update"]["since"], step["n"]
    if since is None:
        return "The first proper posterior" if n else "Prior"
    return f"Adding row {n:,}" if n == since + 1 else f"Adding rows {since + 1:,} to {n:,}"


def _update(axes: Axes, step: dict[str, Any], results: Results) -> None:
    update = step["update"]
    for kind, look in _UPDATE.items():
        axes.plot(update["x"] if kind in update else [], update.get(kind, []), **look)
    axes.fill_between(update["x"], update["posterior"], color=EXACT, alpha=0.2, linewidth=0)
    if (truth := results.model["truth"].get(results.model["parameters"][0])) is not None:
        axes.axvline(truth, **TRUE_LINE)
    axes.set(xlim=(update["x"][0], update["x"][-1]), ylim=(0, 1.06), yticks=[])
    axes.spines["left"].set_visible(False)


def _heat_map(axes: Axes, step: dict[str, Any], kind: str, results: Results) -> None:
    darkest = EXACT if kind == "posterior" else "#555555"
    axes.imshow(
        step[kind],
        LinearSegmentedColormap.from_list(kind, ["white", darkest]),
        norm=PowerNorm(0.7, 0, 100),  # or a sharp peak would hide its heavy tails
        origin="lower",
        aspect="auto",
        extent=tuple(numbers(step["window"]).T.ravel()),
        interpolation="none",
    )
    axes.grid(False)
    if truth := _true_point(results):
        cross: dict[str, Any] = {"color": TRUTH, "markeredgewidth": 1.3, "markersize": 7}
        axes.plot(*truth, "+", **cross, scalex=False, scaley=False)


def _true_point(results: Results) -> list[float]:
    truth = [results.model["truth"].get(name) for name in results.model["parameters"][:2]]
    return [] if None in truth else truth


def _lines(axes: Axes, step: dict[str, Any], results: Results, style: Style, width: float) -> None:
    axis, n = results.record("sequential.json")["axis"], step["n"]
    x, lines, points = numbers(axis["line_x"]), numbers(step["lines"]), axis["points"]
    gaps = np.full((len(lines), 1), np.nan)  # one broken line is much cheaper than many
    bundle = np.tile([*x, np.nan], len(lines)), np.hstack([lines, gaps]).ravel()
    axes.plot(*bundle, color=EXACT, linewidth=0.5, alpha=0.4, label="Exact draws")
    axes.plot(x, step["curve"], color=EXACT, linewidth=1.6, label="Posterior mean")
    if (curve := results.model.get("true_curve")) and len(results.model["predictors"]) == 1:
        axes.plot(curve["x"], curve["y"], **TRUE_LINE)
    crowd, jitter = sum(row <= n for row in points["n"]), 0.2 * bool(axis["levels"])
    draw_points(axes, points, upto=n, crowd=crowd, jitter=jitter, label=name_of([points]))
    if not axis["levels"]:
        newest = numbers(points["n"]) == n
        ring: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 1.1, "markersize": 7}
        at = (numbers(points[key])[newest] for key in "xy")
        axes.plot(*at, "o", color=ALERT, label="Newest row", zorder=4, **ring)
    # A vague prior's lines can all miss the data, so the view reaches out to the nearest few.
    misses = lines - np.clip(lines, min(points["y"]), max(points["y"]))
    reach = np.sort(np.abs(misses).min(axis=1))[2]
    low, high = min(points["y"]) - reach, max(points["y"]) + reach
    margin = 0.35 * (high - low or abs(high) or 1)
    axes.margins(x=0.02)
    label_predictor(axes, axis, style, width)
    axes.set(
        ylim=(low - margin, high + margin),
        ylabel=style.upright(style.name(results.model["response"]), 18),
        title=style.fold(f"After {counted(n, 'row')}" if n else "Before any row", 1.2 * width),
    )


def _caption(results: Results, view: dict[str, Any]) -> list[str]:
    size = len(results.model["terms"])
    caption = ["Learning one row at a time."]
    if size == 1:
        caption.append(
            "On the left, the posterior of the step before is the prior. Times the likelihood of "
            "the new rows, it gives the next posterior. Each curve is scaled to the same height, "
            "and the axis zooms in as the posterior narrows."
            + " The noise's sd is integrated out."
            * (len(results.parameters) > 1)
        )
    if size == 2:
        caption += [
            "Each posterior (middle) is the one before the newest row, times that row's "
            "likelihood (left). Darker means more probable, and the axes zoom in as the posterior "
            "shrinks.",
            "The cross marks the truth." * bool(_true_point(results)),
        ]
    adjusted = view["axis"]["points"]["adjusted"]
    return [
        *caption,
        f"{'On the right, lines' if size <= 2 else 'Lines'} drawn from the posterior close in on "
        "the rows seen so far.",
        "The points are partial residuals, not the data: the final fit moves each row to the "
        "other columns' medians or commonest levels." * adjusted,
    ]
