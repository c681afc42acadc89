"""Draw the figures of one analysis, comparison or study."""

from typing import Any

from veribayes import layout
from veribayes.config.project import Figures
from veribayes.figures.catalogue import FIGURES
from veribayes.figures.style import Style
from veribayes.results import Results


def run(name: str, figures: list[str], style: dict[str, Any], files: list[str]) -> None:
    results, look = Results(name, files), Style(Figures.parse(style))
    with look.applied(f"{results.names_used} {style['labels']}"):
        for figure in figures:
            look.save(FIGURES[figure](results, look), layout.FIGURES / name / figure)
