"""The columns along which the noise's sd changes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.errors import InputError, listing
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Formula


@dataclass(frozen=True)
class Spread:
    """The log of a row's noise sd is log sigma plus `values @ spread`."""

    encoder: Encoder
    values: Array
    """As (row, column), without the intercept, which is sigma."""

    @staticmethod
    def parse(text: str, frame: pd.DataFrame, response: list[str]) -> Formula:
        formula = Formula.parse(text, frame, response)
        if formula.response or formula.groups or formula.smooths or formula.offsets:
            raise InputError(f"`spread` takes plain terms, such as site + dose, and not {text}.")
        if set(response) <= set(formula.variables):
            raise InputError("The noise's `spread` cannot depend on the response itself.")
        return formula

    @classmethod
    def learn(cls, formula: Formula, table: pd.DataFrame) -> "Spread":
        encoder, columns = Encoder.learn(formula, formula.right, table)
        if not encoder.has_intercept or len(columns) < 2:
            raise InputError(
                f"`spread: {formula.text}` must keep its intercept, which is sigma, and add a "
                "term that varies between the rows."
            )
        spread = cls(encoder, np.array(columns[1:], dtype=float).T)
        centred = spread.values - spread.values.mean(axis=0)
        sizes = np.linalg.norm(centred, axis=0)
        varies = np.ptp(spread.values, axis=0).all()
        if not varies or np.linalg.matrix_rank(centred / sizes, 1e-10) < len(sizes):
            raise InputError(
                f"The columns of `spread`, {listing(spread.names)}, are constant or collinear."
            )
        return spread

    @property
    def names(self) -> list[str]:
        return self.encoder.names[1:]

    def at(self, table: pd.DataFrame) -> "Spread":
        return replace(self, values=np.array(self.encoder.encode(table)[1:], dtype=float).T)

    def take(self, rows: Any) -> "Spread":
        return replace(self, values=self.values[rows])
