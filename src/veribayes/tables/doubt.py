"""A column that cannot be read without a guess."""

from collections.abc import Callable

import pandas as pd

from veribayes.errors import listing


class Doubt(Exception):
    """The cells that stand in the way, and what would settle them."""

    def __init__(self, cells: pd.Series, advice: str) -> None:
        self.cells, self.advice = cells, advice

    def explain(self, name: object, place: Callable[[pd.Index], str]) -> str:
        values = listing((f"'{value[:60]}'" for value in self.cells.unique()), most=3)
        return f"Column '{name}' has {values} in {place(self.cells.index)}. {self.advice}"
