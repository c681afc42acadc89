"""A table that says what its numbers are."""

import pandas as pd

from veribayes.display import Displayed


class Answer(Displayed, pd.DataFrame):
    """A DataFrame that shows its `attrs["title"]` above it, and its `attrs["notes"]` below."""

    @property
    def _constructor(self) -> type["Answer"]:
        return Answer

    def _shown(self) -> list[str | pd.DataFrame]:
        title = [self.attrs["title"]] if "title" in self.attrs else []
        return [*title, self, *self.attrs.get("notes", [])]
