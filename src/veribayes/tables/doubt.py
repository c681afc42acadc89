"""A column that cannot be read without a guess."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from veribayes.errors import listing


@dataclass(eq=False)
class Doubt(Exception):
    """The cells that stand in the way, and what would settle them."""

    cells: pd.Series
    advice: str
    of_file: bool = False
    """Whether the doubt comes from the file around the cells, so that they alone do not show it."""

    def explain(self, name: object, place: Callable[[pd.Index], str]) -> str:
        values = listing((f"'{value[:60]}'" for value in self.cells.unique()), most=3)
        return f"Column '{name}' has {values} in {place(self.cells.index)}. {self.advice}"
