"""The one look of every figure: colours, sizes, labels and files."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from veribayes.arrays import Array
from veribayes.config.project import Figures
from veribayes.report.figures.folding import folded
from veribayes.report.figures.fonts import cjk_family, needs_cjk
from veribayes.report.figures.lean_font import covers, lean_family
from veribayes.report.figures.legends import add_legend
from veribayes.report.names import Names
from veribayes.report.outcome import Outcome
from veribayes.storage import layout, store
from veribayes.storage.results import Results

# Okabe and Ito's colours, which stay apart under every common colour blindness.
EXACT, MCMC, TRUTH, ALERT = "#0072B2", "#E69F00", "#009E73", "#D55E00"
DATA, MUTED = "#222222", "#8c8c8c"
SOURCES = {"Exact": EXACT, "Reference": EXACT, "MCMC": MCMC}
# After Paul Tol's muted colours, for levels and chains: those above have meanings of their own.
SERIES = ["#332288", "#CC6677", "#44AA99", "#999933", "#AA4499", "#66BBEE", "#882255", "#777777"]
TRUE_LINE: dict[str, Any] = {"color": TRUTH, "linestyle": "--", "linewidth": 1.2, "label": "Truth"}
GUIDE_LINE: dict[str, Any] = {"color": MUTED, "linewidth": 0.7, "zorder": 0.8}

_LAYOUT_SIZE, _LAYOUT_FONT = (7, 3), 8.5  # the inches and points for which layouts are made
_SMALLEST_FONT = 7  # what journals ask for
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class Drawing(Figure):
    caption = ""
    """What this very figure shows, as plain text."""


class Style:
    def __init__(self, settings: Figures, figure_type: type[Drawing] = Drawing) -> None:
        self.settings, self._figure_type = settings, figure_type
        # Text grows and shrinks with the figure. At its smallest, columns of panels give way.
        across, down = np.divide(settings.size, _LAYOUT_SIZE)
        self._scale = float(max(min(across, down), _SMALLEST_FONT / _LAYOUT_FONT))
        self._room = float(across / self._scale)

    @contextmanager
    def applied(self, text: str, own_process: bool = False) -> Iterator[None]:
        """`text` is whatever the figures may have to print."""
        fonts: dict[str, Any] = {"font.family": ["DejaVu Sans"]}
        if needs_cjk(text) and (family := cjk_family()):
            # These fonts are often OpenType, which matplotlib embeds correctly only as Type 3.
            fonts = {"font.family": ["DejaVu Sans", family], "pdf.fonttype": 3, "ps.fonttype": 3}
        elif own_process and set(self.settings.formats) == {"png", "pdf"} and covers(text):
            fonts["font.family"].insert(0, lean_family())
        sheet = Path(__file__).with_name("veribayes.mplstyle")
        # matplotlib has copies of seaborn's styles, and seaborn takes half a second to import.
        layers: list[Any] = ["default", f"seaborn-v0_8-{self.settings.style}", sheet, fonts]
        layers.append(dict.fromkeys(["xtick.bottom", "ytick.left"], self.settings.style == "ticks"))
        layers.append({"font.size": _LAYOUT_FONT * self._scale})
        with mpl.style.context(layers), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the report says so, once
            yield

    def figure(self, rows: float = 1) -> Drawing:
        """`rows` counts the configured height. A row has no more of it than suits the width."""
        width, height = self.settings.size
        usual = _LAYOUT_SIZE[1] * self._scale
        height = height if rows == 1 else rows * float(np.clip(height, usual, 1.25 * usual))
        figure = self._figure_type((width, height), self.settings.dpi, layout="constrained")
        FigureCanvasAgg(figure)
        return figure

    def finish(self, figure: Drawing, caption: Iterable[str], *notes: str) -> Drawing:
        """Add the legend, headed by `notes` on what is left out, and the caption's sentences."""
        if self._scale > 1:
            _thicken(figure, self._scale)
        notes = tuple(filter(None, notes))
        add_legend(figure, [folded(note, self.letters(96), lines=6) for note in notes])
        figure.caption = " ".join([*filter(None, caption), *(f"{note}." for note in notes)])
        return figure

    def columns(self, most: int) -> int:
        return max(round(most * min(self._room, 1)), 1)

    def letters(self, width: float) -> int:
        """How many fit where `width` do in the usual layout, which is about 100 across."""
        return max(round(width * self._room), 1)

    def name(self, name: str) -> str:
        """The user's label for a column or parameter, else its name."""
        return _one_line(self.settings.labels.get(name, name))

    def label(self, name: str, width: float = 30, lines: int = 3) -> str:
        """That name, folded to fit."""
        return self.fold(self.name(name), width, lines)

    def fold(self, text: str, width: float, lines: int = 3) -> str:
        return folded(text, self.letters(width), lines)

    def upright(self, text: str, width: int) -> str:
        """Folded for the side of a panel, whose room does not change with the figure's width."""
        return folded(text, width, lines=3)

    def names(self, results: Results) -> Names:
        """Parameters are called what the tables call them."""
        return Names(results, self.settings.labels)

    def title(self, results: Results, label: str) -> str:
        """For a parameter that stands alone, where a slope could be taken for its column."""
        return _one_line(self.names(results).standing_alone(label))

    def listed(self, results: Results, label: str) -> str:
        """For one in a list."""
        return _one_line(self.names(results).parameter(label))

    def fitted(self, results: Results) -> str:
        """For the axis of the fitted mean."""
        mean = _one_line(Outcome.of(results, self.names(results)).mean)
        is_chance = results.model["outcome"]["kind"] == "proportion"
        return mean.replace("the chance", "Chance", 1) if is_chance else mean

    def save(self, figure: Drawing, stem: Path) -> None:
        settle(figure)
        for suffix in self.settings.formats:
            with store.atomically(stem.with_suffix(f".{suffix}")) as path:
                if suffix == "png":  # smaller than matplotlib's own, and written in half the time
                    image_of(figure).save(path, suffix, dpi=(figure.dpi,) * 2, compress_level=3)
                else:
                    figure.savefig(path, format=suffix, metadata=_NO_DATE[suffix])
        store.write_caption(layout.caption_of(stem), figure.caption)


def image_of(figure: Figure) -> Image.Image:
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())  # type: ignore[attr-defined]
    return Image.fromarray(pixels).convert("RGB")


def settle(figure: Figure) -> None:
    """Lay a figure out for good. Otherwise each format would lay it out, and draw it, again."""
    # Embedding a font is a fifth of a figure's time, and a ligature makes a PDF embed it twice.
    for text in figure.findobj(
        lambda artist: isinstance(artist, Text) and "f" in artist.get_text()
    ):
        text.set_fontfeatures(("-liga",))  # type: ignore[attr-defined]
    engine = figure.get_layout_engine()
    assert engine is not None
    engine.execute(figure)
    figure.set_layout_engine(None)


def _one_line(text: str) -> str:
    return " ".join(text.replace("`", "").split())


def _thicken(figure: Figure, factor: float) -> None:
    """Lines and marks keep their proportion to the text, or a slide would lose them."""
    for axes in figure.axes:
        for mark in (*axes.lines, *axes.collections, *axes.patches, *axes.spines.values()):
            mark.set(linewidth=np.multiply(mark.get_linewidth(), factor))  # type: ignore[attr-defined]
        for line in axes.lines:
            line.set_markersize(line.get_markersize() * factor)
            line.set_markeredgewidth(line.get_markeredgewidth() * factor)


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
