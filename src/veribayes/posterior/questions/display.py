"""A table that says what its numbers are."""

import html
import textwrap

import pandas as pd

from veribayes.config.analyses import Interval


def in_words(interval: Interval) -> str:
    kind = "highest-density" if interval.kind == "hdi" else "equal-tailed"
    return f"{interval.probability * 100:g}% {kind} intervals"


class Answer(pd.DataFrame):
    """A DataFrame that shows its `attrs["title"]` above it, and its `attrs["notes"]` below."""

    @property
    def _constructor(self) -> type["Answer"]:
        return Answer

    def __repr__(self) -> str:
        with pd.option_context("display.max_columns", None, "display.expand_frame_repr", False):
            table = super().__repr__()  # a terminal's default would hide the interval
        notes = [textwrap.fill(note, 100) for note in self.attrs.get("notes", [])]
        return "\n".join(filter(None, [self.attrs.get("title"), table, *notes]))

    def _repr_html_(self) -> str | None:
        table = pd.DataFrame(self)._repr_html_()  # type: ignore[operator]
        above, below = self.attrs.get("title", ""), " ".join(self.attrs.get("notes", []))
        return table and f"<p>{html.escape(above)}</p>{table}<p>{html.escape(below)}</p>"
