"""One legend for all of a figure's panels, under them."""

import math
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from veribayes.report.figures.folding import folded, length

_LETTER, _LINE = 0.56, 1.5  # in font sizes
_KEY = 6  # letters that an entry's mark and gaps take
_USUAL_LINES = 2


def add_legend(figure: Figure, notes: list[str]) -> None:
    """The figure grows for a long legend, which would otherwise squeeze the panels."""
    font = rcParams["font.size"] / 72
    letters = int(figure.get_figwidth() / (_LETTER * font))
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            entries[folded(label, letters - _KEY - 2, lines=3)] = handle
    if not entries and not notes:
        return
    widths = np.array([length(label) + _KEY for label in entries] or [0])
    fitting = [
        count
        for count in range(1, len(widths) + 1)
        if count == 1 or sum(map(max, np.array_split(widths, count))) < letters
    ]
    columns = min(fitting, key=lambda count: math.ceil(len(widths) / count))
    rows = math.ceil(len(entries) / columns)
    heading = "\n".join(notes)
    key = figure.legend(
        entries.values(),
        entries,
        loc="outside lower center",
        ncols=columns,
        title=heading or None,
    )
    key.get_title().set_multialignment("center")
    for line in key.get_lines():  # a faint bundle of lines would be invisible as one line
        line.set(color=to_rgb(line.get_color()), alpha=None)
    lines = rows + len(heading.splitlines()) + sum(label.count("\n") for label in entries)
    figure.set_figheight(figure.get_figheight() + max(lines - _USUAL_LINES, 0) * _LINE * font)
