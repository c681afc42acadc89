"""Linear functions of a model's coefficients: rows to predict, means, contrasts and slopes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.regression.design import Design, stack


@dataclass(frozen=True)
class Lines:
    """Each is `fixed @ coefficients + offset`."""

    fixed: Array
    offset: Array

    @classmethod
    def of_coefficients(cls, fixed: Array) -> "Lines":
        return cls(fixed, np.zeros(len(fixed)))

    @classmethod
    def fitted(cls, design: Design, rows: Any = slice(None)) -> "Lines":
        """The line at some of the design's own rows."""
        return cls.of_coefficients(stack(design.columns, rows))

    @classmethod
    def at(cls, design: Design, table: pd.DataFrame) -> "Lines":
        """The line at other rows, which hold the design's predictors."""
        return cls.of_coefficients(stack(design.right.encode(table)))

    def __len__(self) -> int:
        return len(self.fixed)

    def take(self, rows: Any) -> "Lines":
        return Lines(self.fixed[rows], self.offset[rows])

    def combined(self, shares: Any) -> "Lines":
        """One line for each row of the matrix `shares`: an average or a difference of these."""
        return Lines(shares @ self.fixed, shares @ self.offset)

    @staticmethod
    def joined(parts: "list[Lines]") -> "Lines":
        fixed = np.vstack([part.fixed for part in parts])
        return Lines(fixed, np.concatenate([part.offset for part in parts]))
