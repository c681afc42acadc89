"""A predictor's axis, and the rows drawn along it."""

from typing import Any

import numpy as np
from matplotlib import dates, rcParams
from matplotlib.axes import Axes

from veribayes.report.figures.folding import fits, folded, length
from veribayes.report.figures.style import Style, dots, numbers

_LONGEST_UPRIGHT, _TWO_LINES = 40, 5  # letters


def label_predictor(axes: Axes, axis: dict[str, Any], style: Style, width: float) -> None:
    """`width` is the panel's, in letters."""
    name, levels = style.label(axis["name"], width), axis["levels"]
    if levels:
        labels, upright = _level_labels(levels, style, width)
        size = rcParams["font.size"] * min(0.88, 0.5 * style.letters(width) / len(levels))
        axes.set_xticks(range(len(levels)), labels, fontsize=size, rotation=90 * upright)
        axes.set_xlim(-0.6, len(levels) - 0.4)
        if len(levels) < axis["all_levels"]:
            name += f"\n({len(levels)} of {axis['all_levels']} levels)"
    elif axis["dates"]:
        locator = dates.AutoDateLocator(minticks=2, maxticks=max(style.letters(width) // 6, 5))
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    axes.set_xlabel(name)


def depth_of_labels(axis: dict[str, Any], style: Style, width: float) -> float:
    """The further height that upright levels need, as a share of a row of panels."""
    labels, upright = _level_labels(axis["levels"], style, width)
    return 0.018 * max(map(length, labels)) if upright else 0


def _level_labels(levels: list[str], style: Style, width: float) -> tuple[list[str], bool]:
    """Across if every word has room, and else upright."""
    names, each = list(map(style.name, levels)), width / max(len(levels), 1)
    if all(fits(name, style.letters(each), 3) for name in names):
        return [style.fold(name, each) for name in names], False
    lines = 2 if style.letters(each) >= _TWO_LINES else 1
    return [folded(name, _LONGEST_UPRIGHT // lines, lines) for name in names], True


def name_of(points: list[dict[str, Any]]) -> str:
    """What a legend calls these sets of points."""
    adjusted = any(one["adjusted"] for one in points)
    if any(one.get("pooled") for one in points):
        return "Adjusted shares of successes" if adjusted else "Observed shares of successes"
    return "Partial residuals" if adjusted else "Data"


def draw_points(
    axes: Axes,
    points: dict[str, Any],
    *,
    crowd: float,
    upto: int | None = None,
    jitter: float = 0,
    shift: float = 0,
    **look: Any,
) -> None:
    """Those among the first `upto` rows. `crowd` is how many a usual panel would hold."""
    x, y = numbers(points["x"]), numbers(points["y"])
    x += shift + np.random.default_rng(0).uniform(-jitter, jitter, len(x)) * (
        not points.get("pooled")
    )
    seen = numbers(points["n"]) <= upto if upto is not None else slice(None)
    # Many points would hide the fit.
    axes.plot(x[seen], y[seen], **dots(int(crowd)) | look, zorder=3 if crowd < 300 else 0.9)
