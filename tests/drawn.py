"""Look into a drawn figure."""

import json
from itertools import combinations

from matplotlib.text import Text

from veribayes.config.project import Figures, Project
from veribayes.report.figures.catalogue import FIGURES
from veribayes.report.figures.style import Style
from veribayes.report.plotting import results_for
from veribayes.storage import layout
from veribayes.storage.results import Results


def config_of(run):
    return Project.parse(json.loads((run.results / "provenance.json").read_text())["config"])


def drawn(run, name, kind, **settings):
    results = Results(name, [run.folder / path for path in layout.results_of(config_of(run), name)])
    style = Style(Figures(**settings))
    with style.applied(results.names_used):
        figure = FIGURES[kind](results, style)
        figure.canvas.draw()
    return figure, results


def plotted(posterior, name, **settings):
    """As `posterior.plot` draws it, with these settings of the config's `figures`."""
    results, style = results_for(posterior, name), Style(Figures(**settings))
    with style.applied(results.names_used):
        figure = FIGURES[name](results, style)
        figure.canvas.draw()
    return figure


def labelled(axes, label):
    return next(artist for artist in axes.get_children() if artist.get_label() == label)


def texts(figure):
    figure.canvas.draw()
    return [text.get_text() for text in figure.findobj(Text)]


def faulty_labels(figure):
    """The texts of a drawn figure that are clipped, and the pairs that overlap."""
    texts = [text for part in (figure, *figure.subfigs) for text in part.texts]
    texts += [text for key in figure.legends for text in key.findobj(Text)]
    for axes in figure.axes:
        texts += [axes.title, *axes.texts]
        for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
            low, high = sorted(axis.get_view_interval())
            ticks = axis.get_major_ticks(len(axis.get_majorticklocs()))
            ticks = [tick for tick in ticks if low <= tick.get_loc() <= high]
            texts += [axis.label, *(label for t in ticks for label in (t.label1, t.label2))]
    boxes = [
        (text.get_text(), text.get_window_extent().padded(-1))
        for text in texts
        if text.get_visible() and text.get_text()
    ]
    clipped = [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4]
    return clipped + [(a[0], b[0]) for a, b in combinations(boxes, 2) if a[1].overlaps(b[1])]
