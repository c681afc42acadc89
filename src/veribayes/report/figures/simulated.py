"""Panels that set the data among simulated data. Each returns its words for the caption."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from veribayes.report.figures.axes import plain_number
from veribayes.report.figures.style import DATA, GUIDE_LINE, MUTED, SOURCES, numbers

type View = dict[str, Any]

_BAND: dict[str, Any] = {"alpha": 0.25, "linewidth": 0, "label": "95% of simulated datasets"}


def _distributions_before(axes: Axes, view: View, name: str) -> str:
    _distributions(axes, view, MUTED, "prior", name)
    return "the distribution of the response"


def _counts_before(axes: Axes, view: View, name: str) -> str:
    """A wide prior on a log spans many powers of ten."""
    _distributions(axes, view, MUTED, "prior", name)
    top = max(axes.get_xlim()[1], 10)
    axes.set_xscale("symlog", linthresh=1, linscale=0.5)
    powers = MaxNLocator(3, integer=True).tick_values(0, np.log10(top))
    ticks = 10 ** numbers(powers[1:])
    axes.set_xticks([0, *ticks], ["0", *map(plain_number, ticks)])
    axes.set_xticks([], minor=True)
    axes.set_xlim(-0.3, top)
    return "the distribution of the counts, on a log scale,"


def _shares(axes: Axes, view: View, name: str) -> str:
    label = f"{len(view['simulated'])} datasets simulated from the prior"
    axes.stairs(*np.histogram(view["simulated"], 20, (0, 1)), fill=True, color=MUTED, label=label)
    axes.axvline(view["observed"], color=DATA, label="Data")
    axes.set(xlabel="Share of successes", ylabel="Datasets")
    return "the share of successes"


def _distributions_after(axes: Axes, view: View, name: str, model: View) -> str:
    _distributions(axes, view, SOURCES[model["source"]], "posterior", name)
    return (
        "The data's distribution should lie among those of datasets simulated from the posterior."
    )


def _calibration(axes: Axes, view: View, name: str, model: View) -> str:
    fitted, colour = numbers(view["fitted"]), SOURCES[model["source"]]
    if len(fitted) > 1:
        axes.fill_between(fitted, *view["band"], color=colour, **_BAND)
    else:
        (bar,) = axes.plot([*fitted] * 2, np.ravel(view["band"]), color=colour, **_BAND)
        bar.set_linewidth(6)
    axes.plot(fitted, view["observed"], color=DATA, marker="o" * (len(fitted) < 15), label="Data")
    axes.axline((fitted[0], fitted[0]), slope=1, **GUIDE_LINE)
    axes.set(xlabel="Fitted chance", ylabel="Share of successes")
    return (
        "The first panel is a calibration curve: among rows with a given fitted chance, that share "
        "should be successes, so the curve should stay mostly in the band around the diagonal."
        + " Each row's chance is the one that the other rows give it."
        * bool(view["left_out"])
    )


def _rootogram(axes: Axes, view: View, name: str, model: View) -> str:
    edges, colour = numbers(view["edges"]) - 0.5, SOURCES[model["source"]]
    (low, high), width = view["band"], edges[1] - edges[0]
    axes.stairs(high, edges, baseline=low, fill=True, color=colour, **_BAND)
    axes.stairs(view["expected"], edges, baseline=None, color=colour, label="Expected")
    axes.plot(
        edges[1:] - width / 2, view["observed"], "o", color=DATA, markersize=2.5, label="Data"
    )
    axes.set_yscale("function", functions=(lambda rows: np.sqrt(np.abs(rows)), np.square))
    top = 1.1 * max(*high, *view["observed"])
    roots = MaxNLocator(4, integer=True).tick_values(0, np.sqrt(top))
    axes.set(yticks=np.square(roots), ylim=(0, top), xlabel=name, ylabel="Rows")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.lines[-1].set_clip_on(False)
    bar = "each count" if width == 1 else f"counts in each span of {width:,.0f}"
    return (
        f"The first panel is a rootogram: the number of rows with {bar}, on a square-root scale, "
        "where the outer steps also hold any counts beyond them. Most points should lie in the "
        "band. Too many at both ends mean that the counts vary more than the model allows."
    )


def _distributions(axes: Axes, view: View, colour: str, source: str, name: str) -> None:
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


BEFORE = {"distributions": _distributions_before, "counts": _counts_before, "shares": _shares}
AFTER = {
    "distributions": _distributions_after,
    "calibration": _calibration,
    "rootogram": _rootogram,
}
