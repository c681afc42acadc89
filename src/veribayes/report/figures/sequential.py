"""Learning row by row."""

from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from veribayes.errors import counted
from veribayes.report.figures.axes import few_ticks, grid_shape, log_axis, panels
from veribayes.report.figures.fit import draw_points, label_predictor
from veribayes.report.figures.style import (
    ALERT,
    EXACT,
    TRUE_LINE,
    TRUTH,
    Style,
    dots,
    legend,
    numbers,
    showing,
)
from veribayes.storage.results import Results


def steps(results: Results, style: Style) -> Figure:
    """A row of panels for each chosen step, or beyond two coefficients the fitted curve alone."""
    view = results.record("sequential.json")
    chosen = [step for step in view["steps"] if step["n"] in view["chosen"]]
    if "posterior" not in chosen[0]:
        rows, columns = grid_shape(len(chosen), style.columns(3))
        figure = style.figure(0.2 + 0.62 * rows)
        for index, (axes, step) in enumerate(
            zip(panels(figure, len(chosen), columns), chosen, strict=True)
        ):
            _curves(axes, step, view, results)
            label_predictor(axes, view["axis"], style, 24)
            response = "" if index % columns else style.label(results.model["response"], 22)
            axes.set(title=_step_name(step["n"]), ylabel=response)
        legend(figure)
        return figure
    figure = style.figure(0.25 + 0.48 * len(chosen))
    grid = figure.add_gridspec(len(chosen), 3)
    names = [style.parameter(one, 18) for one in list(results.parameters.values())[:2]]
    for row, step in enumerate(chosen):
        last = step is chosen[-1]
        for column, kind in enumerate(["likelihood", "posterior"]):
            if kind in step:
                axes = few_ticks(figure.add_subplot(grid[row, column]), 3)
                _heat_map(axes, step, kind, results)
                title = _step_name(step["n"]) if column else f"Likelihood of row {step['n']:,}"
                title = style.label(title, 28)
                axes.set(title=title, xlabel=names[0] if last else "", ylabel=names[1])
        axes = few_ticks(figure.add_subplot(grid[row, 2]), 3)
        _curves(axes, step, view, results)
        label_predictor(axes, view["axis"], style, 24)
        axes.set(title="Sampled lines", ylabel=style.label(results.model["response"], 18))
        axes.set_xlabel(axes.get_xlabel() if last else "")
    legend(figure)
    return figure


def paths(results: Results, style: Style) -> Figure:
    view, model = results.record("sequential.json"), results.model
    proper = [step for step in view["steps"] if "estimate" in step]
    n = numbers([step["n"] for step in proper])
    estimates, ends = (numbers([step[key] for step in proper]) for key in ("estimate", "interval"))
    names = model["parameters"][: estimates.shape[1]]
    rows, columns = grid_shape(len(names) + 1, style.columns(3))
    figure = style.figure(0.3 + 0.55 * rows)
    *axes, score = every = panels(figure, len(names) + 1, columns)
    for index, (panel, name) in enumerate(zip(axes, names, strict=True)):
        low, high = ends[:, 0, index], ends[:, 1, index]
        panel.plot(
            n,
            estimates[:, index],
            color=EXACT,
            marker=("." if len(n) < 12 else ""),
            label="Posterior mean",
        )
        panel.fill_between(
            n, low, high, color=EXACT, alpha=0.2, linewidth=0, label=results.interval_name
        )
        # The prior's interval can be a hundred times the last one.
        settled = slice(min(5, len(n) // 2), None)
        shown = [
            *low[settled],
            *high[settled],
            *estimates[1:, index],
            model["truth"].get(name, low[-1]),
        ]
        panel.set(ylim=np.add([min(shown), max(shown)], np.ptp(shown) * np.array([-0.08, 0.08])))
        panel.set_title(style.parameter(results.parameters[name], 26))
        if name in model["truth"]:
            panel.axhline(model["truth"][name], **TRUE_LINE)
    score.plot(
        [step["n"] for step in view["steps"]],
        numbers(view["log_score"]),
        **dots(len(view["steps"])),
    )
    score.set_title("Log score of the next row")
    for panel in every:
        if n[-1] > len(view["steps"]):  # the steps are log-spaced
            log_axis(panel, "x", 10.0 ** np.arange(0, np.log10(n[-1]) + 0.01, 1 + (n[-1] > 1e4)))
            panel.set_xlim(1, n[-1])
    for panel in every[-columns:]:
        panel.set_xlabel("Rows seen")
    facts = {
        "σ": model["prior"]["sigma"].get("value"),
        "S/N": model.get("signal_to_noise"),
        "ξ": model.get("xi"),
    }
    figure.suptitle(",  ".join(f"{name} = {value:.4g}" for name, value in facts.items() if value))
    legend(figure, showing(len(names), len(model["terms"]), "coefficients"))
    return figure


def _step_name(n: int) -> str:
    return "Prior" if n == 0 else f"After {counted(n, 'row')}"


def _heat_map(axes: Axes, step: dict[str, Any], kind: str, results: Results) -> None:
    colours = sns.blend_palette(
        ["white", EXACT if kind == "posterior" else "#555555"], as_cmap=True
    )
    extent = tuple(numbers(step["window"]).T.ravel())
    axes.imshow(
        step[kind],
        colours,
        norm=PowerNorm(0.7, 0, 100),  # or a sharp peak would hide its heavy tails
        origin="lower",
        aspect="auto",
        extent=extent,
        interpolation="none",
    )
    axes.grid(False)
    truth = [results.model["truth"].get(name) for name in results.model["parameters"][:2]]
    if None not in truth:
        axes.plot(
            *truth, "+", color=TRUTH, markeredgewidth=1.3, markersize=7, scalex=False, scaley=False
        )


def _curves(axes: Axes, step: dict[str, Any], view: dict[str, Any], results: Results) -> None:
    axis = view["axis"]
    x, lines = numbers(axis["line_x"]), numbers(step["lines"])
    gaps = np.full((len(lines), 1), np.nan)  # one broken line is much cheaper than many
    axes.plot(
        np.tile([*x, np.nan], len(lines)),
        np.hstack([lines, gaps]).ravel(),
        color=EXACT,
        linewidth=0.5,
        alpha=0.4,
        label="Exact draws",
    )
    axes.plot(x, step["curve"], color=EXACT, linewidth=1.6, label="Posterior mean")
    if (curve := results.model.get("true_curve")) and len(results.model["predictors"]) == 1:
        axes.plot(curve["x"], curve["y"], **TRUE_LINE)
    draw_points(axes, axis, upto=step["n"])
    points = axis["points"]
    if step["n"] in points["n"] and not axis["levels"]:
        newest = points["n"].index(step["n"])
        ring: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 1.1, "markersize": 7}
        axes.plot(
            points["x"][newest],
            points["y"][newest],
            "o",
            color=ALERT,
            label="Newest row",
            zorder=4,
            **ring,
        )
    # A vague prior's lines can all miss the data, so the view reaches out to the nearest few.
    misses = lines - np.clip(lines, min(points["y"]), max(points["y"]))
    reach = np.sort(np.abs(misses).min(axis=1))[2]
    low, high = min(points["y"]) - reach, max(points["y"]) + reach
    margin = 0.35 * (high - low or abs(high) or 1)
    axes.margins(x=0.02)
    axes.set(ylim=(low - margin, high + margin))
