"""Draw the figures of one analysis, comparison or study."""

from typing import Any

from veribayes.config.project import Figures
from veribayes.report.figures.catalogue import FIGURES
from veribayes.report.figures.style import Style
from veribayes.storage import layout, store
from veribayes.storage.results import Results


def run(name: str, figures: list[str], style: dict[str, Any], files: list[str]) -> None:
    results, look = Results(name, files), Style(Figures.parse(style))
    with look.applied(f"{results.names_used} {style['labels']}"):
        for figure in figures:
            stem = layout.FIGURES / name / figure
            look.save(FIGURES[figure](results, look), stem)
            caption = (layout.CAPTIONS / f"{figure}.rst").read_text(encoding="utf-8")
            store.write_caption(layout.caption_of(stem), caption)
