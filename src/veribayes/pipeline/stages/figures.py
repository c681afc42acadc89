"""Draw the figures of one analysis, comparison or study."""

from pathlib import Path
from typing import Any

from veribayes.config.project import Figures
from veribayes.pipeline.sharing import share_out
from veribayes.report.figures.catalogue import FIGURES
from veribayes.report.figures.steps import animate
from veribayes.report.figures.style import Style
from veribayes.storage import layout
from veribayes.storage.results import Results


def run(
    name: str, figures: list[str], animations: list[str], style: dict[str, Any], files: list[str]
) -> None:
    results, look = Results(name, files), Style(Figures.parse(style))

    def draw(figure: str) -> None:
        look.save(FIGURES[figure](results, look), layout.FIGURES / name / figure)

    with look.applied(f"{results.names_used} {style['labels']}", own_process=True):
        share_out(draw, figures)
        for path in animations:
            animate(results, look, Path(path))
