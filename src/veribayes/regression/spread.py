"""The columns along which the noise's sd changes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.errors import InputError, listing
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Formula

# A column's distance from 0, in its sds. Further out, the noise at 0 can overflow a float.
_FAR_FROM_ZERO = 100


@dataclass(frozen=True)
class Spread:
    """The log of a row's noise sd is log sigma plus `values @ spread`."""

    encoder: Encoder
    values: Array
    """As (row, column), without the intercept, which is sigma."""
    origin: Array
    """What was taken off each column, so that sigma is the noise there."""

    @staticmethod
    def parse(text: str, frame: pd.DataFrame, response: list[str]) -> Formula:
        formula = Formula.parse(text, frame, response)
        if formula.response or formula.groups or formula.smooths or formula.offsets:
            raise InputError(f"`spread` takes plain terms, such as site + dose, and not {text}.")
        if set(response) <= set(formula.variables):
            raise InputError("The noise's `spread` cannot depend on the response itself.")
        return formula

    @classmethod
    def learn(cls, formula: Formula, table: pd.DataFrame, may_centre: bool) -> "Spread":
        """With `may_centre`, a column such as a year counts from its mean.

        That is for the priors of sigma under which the origin changes nothing but sigma itself.
        """
        encoder, columns = Encoder.learn(formula, formula.right, table)
        if not encoder.has_intercept or len(columns) < 2:
            raise InputError(
                f"`spread: {formula.text}` must keep its intercept, which is sigma, and add a "
                "term that varies between the rows."
            )
        values = np.array(columns[1:], dtype=float).T
        means, sds, varies = values.mean(axis=0), values.std(axis=0), np.ptp(values, axis=0).all()
        standard = (values - means) / (sds * len(values) ** 0.5) if varies else None
        if standard is None or np.linalg.matrix_rank(standard, 1e-10) < len(sds):
            raise InputError(
                f"The columns of `spread`, {listing(encoder.names[1:])}, are constant or collinear."
            )
        origin = np.where(may_centre & (np.abs(means) > _FAR_FROM_ZERO * sds), means, 0)
        return cls(encoder, values - origin, origin)

    @property
    def conventions(self) -> list[str]:
        return [
            f"Sigma is the noise at the mean of '{name}', {origin:.6g}, and not at 0."
            for name, origin in zip(self.names, self.origin, strict=True)
            if origin
        ]

    @property
    def names(self) -> list[str]:
        return self.encoder.names[1:]

    def at(self, table: pd.DataFrame) -> "Spread":
        values = np.array(self.encoder.encode(table)[1:], dtype=float).T
        return replace(self, values=values - self.origin)

    def take(self, rows: Any) -> "Spread":
        return replace(self, values=self.values[rows])
