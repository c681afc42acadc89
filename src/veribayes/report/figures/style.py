"""The one look of every figure: colours, sizes, labels and files."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
import seaborn as sns
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from veribayes.arrays import Array
from veribayes.config.project import Figures
from veribayes.report.figures.fonts import cjk_family, needs_cjk
from veribayes.storage import store
from veribayes.storage.results import Parameter

# Okabe and Ito's colours, which stay apart under every common colour blindness.
EXACT, MCMC, TRUTH, ALERT = "#0072B2", "#E69F00", "#009E73", "#D55E00"
DATA, MUTED = "#222222", "#8c8c8c"
SOURCES = {"Exact": EXACT, "Reference": EXACT, "MCMC": MCMC}
TRUE_LINE: dict[str, Any] = {"color": TRUTH, "linestyle": "--", "linewidth": 1.2, "label": "Truth"}
GUIDE_LINE: dict[str, Any] = {"color": MUTED, "linewidth": 0.7, "zorder": 0.8}
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class Style:
    def __init__(self, settings: Figures, figure_type: type[Figure] = Figure) -> None:
        self.settings, self._figure_type = settings, figure_type
        # Layouts are made for 7 by 3 inches. Smaller figures get smaller text, then fewer columns.
        width, height = settings.size
        self._text_scale = float(np.clip(min(width / 7, height / 3), 0.7, 1))
        self._room = min(width / 7 / self._text_scale, 1)

    @contextmanager
    def applied(self, text: str) -> Iterator[None]:
        """`text` is whatever the figures may have to print."""
        fonts: dict[str, Any] = {"font.family": ["DejaVu Sans"]}
        if needs_cjk(text) and (family := cjk_family()):
            # These fonts are often OpenType, which matplotlib embeds correctly only as Type 3.
            fonts = {"font.family": ["DejaVu Sans", family], "pdf.fonttype": 3}
        sheet = Path(__file__).with_name("veribayes.mplstyle")
        layers: list[Any] = ["default", dict(sns.axes_style(self.settings.style)), sheet, fonts]
        layers.append({"font.size": 8.5 * self._text_scale})
        with mpl.style.context(layers), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the report says so, once
            yield

    def figure(self, rows: float = 1) -> Figure:
        width, height = self.settings.size
        figure = self._figure_type((width, height * rows), self.settings.dpi, layout="constrained")
        FigureCanvasAgg(figure)
        return figure

    def columns(self, most: int) -> int:
        return round(most * self._room)

    def label(self, name: str, width: int = 30, lines: int = 2) -> str:
        """The user's label for a column or parameter, else its name, folded to fit."""
        text = " ".join(self.settings.labels.get(name, name.replace("`", "")).split())
        width = round(width * self._room * (0.55 if needs_cjk(text) else 1))
        if len(text) > width * lines:  # the end of a design column's name tells it from the rest
            half = (width * lines - 1) // 2
            text = f"{text[:half]}…{text[-half:]}"
        folded = textwrap.wrap(text, width)
        if len(folded) > lines:
            folded = [text[start : start + width] for start in range(0, len(text), width)]
        return "\n".join(folded)

    def parameter(self, parameter: Parameter, width: int, lines: int = 2) -> str:
        """For a parameter that stands alone."""
        return self.label(self.settings.labels.get(parameter.label, parameter.title), width, lines)

    def listed(self, parameter: Parameter, width: int) -> str:
        """For one in a list. The space keeps a slope from taking its column's label and unit."""
        name = self.settings.labels.get(parameter.label, parameter.name)
        return self.label(f"{name} ", width, lines=1)

    def save(self, figure: Figure, stem: Path) -> None:
        layout = figure.get_layout_engine()
        assert layout is not None
        layout.execute(figure)
        figure.set_layout_engine(None)  # else each format would lay it out, and draw it, again
        for suffix in self.settings.formats:
            with store.atomically(stem.with_suffix(f".{suffix}")) as path:
                figure.savefig(path, format=suffix, metadata=_NO_DATE.get(suffix))


def legend(figure: Figure, note: str = "") -> None:
    """One legend for all panels, under them, headed by a note on anything left out."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    letters = figure.get_figwidth() * 72 / (0.58 * mpl.rcParams["font.size"])
    widths = sorted((len(label) + 7 for label in entries), reverse=True)
    columns = max(int((np.cumsum(widths) < letters).sum()), 1)
    key = figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, title=note or None
    )
    for line in key.get_lines():  # a faint bundle of lines would be invisible as one line
        line.set(color=to_rgb(line.get_color()), alpha=None)


def showing(shown: int, total: int, what: str) -> str:
    """A note for the legend, if anything is left out."""
    return f"Showing {shown:,} of {total:,} {what}" if shown < total else ""


def dots(count: int) -> dict[str, Any]:
    """Marks for data, smaller and fainter when there are many."""
    size = float(np.interp(count, [10, 100, 2000], [4.5, 3, 1.8]))
    alpha = float(np.interp(count, [10, 100, 2000], [1, 0.75, 0.3]))
    return {"linestyle": "", "marker": "o", "color": DATA, "markersize": size, "alpha": alpha}


def numbers(values: Any) -> Array:
    """A stored list as an array, in which null is nan."""
    return np.array(values, dtype=float)
