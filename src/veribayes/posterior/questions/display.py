"""A table that says what its numbers are."""

import pandas as pd

from veribayes.config.analyses import Interval
from veribayes.display import Displayed


def in_words(interval: Interval) -> str:
    kind = "highest-density" if interval.kind == "hdi" else "equal-tailed"
    return f"{interval.probability * 100:g}% {kind} intervals"


class Answer(Displayed, pd.DataFrame):
    """A DataFrame that shows its `attrs["title"]` above it, and its `attrs["notes"]` below."""

    @property
    def _constructor(self) -> type["Answer"]:
        return Answer

    def _shown(self) -> list[str | pd.DataFrame]:
        title = [self.attrs["title"]] if "title" in self.attrs else []
        return [*title, self, *self.attrs.get("notes", [])]
