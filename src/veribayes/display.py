"""How a result shows itself: as text at a prompt, and as HTML in a notebook."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable

import pandas as pd

_MOST_ROWS = 30


class Displayed(ABC):
    @abstractmethod
    def _shown(self) -> list[str | pd.DataFrame]:
        """Paragraphs and tables, in order."""

    def __repr__(self) -> str:
        return as_text(self._shown())

    def _repr_html_(self) -> str:
        return as_html(self._shown())


def as_text(parts: Iterable[str | pd.DataFrame]) -> str:
    return "\n".join(
        part if isinstance(part, str) else part.to_string(max_rows=_MOST_ROWS) for part in parts
    )


def as_html(parts: Iterable[str | pd.DataFrame]) -> str:
    body = "".join(
        f"<p>{html.escape(part)}</p>"
        if isinstance(part, str)
        else part.to_html(max_rows=_MOST_ROWS, border=0)
        for part in parts
    )
    # Without these classes, Jupyter reads what lies between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
