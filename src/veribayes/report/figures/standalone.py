"""Figures that keep their look after they are handed to a caller."""

import io
from typing import Any

from veribayes.config.project import Figures
from veribayes.report.figures.catalogue import FIGURES
from veribayes.report.figures.style import Drawing, Style
from veribayes.storage.results import Results


def standalone(name: str, results: Results) -> Drawing:
    """The figure of this name, in the default style."""
    style, text = Style(Figures(), _Styled), results.names_used
    with style.applied(text):
        figure = FIGURES[name](results, style)
    assert isinstance(figure, _Styled)
    figure.style, figure.names_used = style, text
    return figure


class _Styled(Drawing):
    """matplotlib makes ticks and embeds fonts only when it draws, under the settings of then."""

    style = Style(Figures())
    names_used = ""

    def draw(self, renderer: Any) -> None:
        with self.style.applied(self.names_used):
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with self.style.applied(self.names_used):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """Jupyter shows a plain Figure only once pyplot has drawn one."""
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()
