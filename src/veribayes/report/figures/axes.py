"""Panels, and ticks that stay readable at any scale."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import Formatter, MaxNLocator, NullLocator

from veribayes.arrays import Array


def grid_shape(count: int, most_columns: int = 3) -> tuple[int, int]:
    rows = math.ceil(count / most_columns)
    return rows, math.ceil(count / rows)


def panels(figure: FigureBase, count: int, most_columns: int, share_y: bool = False) -> list[Axes]:
    """Exactly `count` panels, with no empty one to fill the last row."""
    grid = figure.add_gridspec(*grid_shape(count, most_columns))
    found: list[Axes] = []
    for index in range(count):
        first = found[0] if found and share_y else None
        found.append(few_ticks(figure.add_subplot(grid[index], sharey=first)))
        if share_y and index % grid.ncols:
            found[-1].tick_params(labelleft=False)
    return found


def few_ticks(axes: Axes, count: int = 4) -> Axes:
    """Ticks are most of the cost of drawing, and crowd small panels."""
    axes.xaxis.set_major_locator(_Roomy(count, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(count, steps=[1, 2, 5, 10], min_n_ticks=3))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(_Whole())
    return axes


class _Roomy(MaxNLocator):
    """Leaves out every other tick where the labels would touch."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        ticks, axes = super().tick_values(vmin, vmax), self.axis.axes  # type: ignore[union-attr]
        points = 72 * axes.bbox.width / axes.figure.dpi * (ticks[1] - ticks[0]) / (vmax - vmin)
        crowded = points < 0.55 * rcParams["font.size"] * (max(map(len, _whole(ticks))) + 1)
        return ticks[1::2] if crowded else ticks


def log_axis(axes: Axes, which: str, ticks: Sequence[float] | Array | None = None) -> None:
    """A log scale with plain numbers: matplotlib's own labels need mathtext, which is off."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    if ticks is not None:
        axis.set_ticks(list(ticks))
    axis.set_major_formatter(lambda value, _: plain_number(value))
    axis.set_minor_locator(NullLocator())


def plain_number(value: float) -> str:
    return f"{value:g}" if 1e-4 <= value < 1e6 else _scientific(value)


class _Whole(Formatter):
    """Each tick in full. A shared offset or power of ten would run into titles and labels."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return _whole([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        return _whole(values)


def _whole(ticks: Sequence[float]) -> list[str]:
    size = max(map(abs, ticks), default=0)
    step = abs(ticks[1] - ticks[0]) if len(ticks) > 1 else size
    decimals = -math.floor(math.log10(step or 1) + 1e-9)
    rounded = [round(float(tick), decimals + 2) + 0.0 for tick in ticks]
    if 1e-3 <= size < 1e6 and decimals < 12:
        texts = [f"{tick:.{max(decimals, 0)}f}" for tick in rounded]
    else:
        texts = [_scientific(tick) if tick else "0" for tick in rounded]
    return [text.replace("-", "−") for text in texts]


def _scientific(value: float) -> str:
    return np.format_float_scientific(value, trim="-", exp_digits=1).replace("e+", "e")
