"""The groups of rows that `loo(by=...)` leaves out, one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.config import limits
from veribayes.errors import InputError
from veribayes.regression.design import Design
from veribayes.regression.effects import code_levels, level_names
from veribayes.regression.rows import find_gaps


@dataclass(frozen=True)
class Folds:
    name: str
    levels: list[str]
    codes: Array
    """Each row's level."""

    @classmethod
    def of(cls, design: Design, by: str | Sequence[str]) -> "Folds":
        """`by` is a column, several, or a grouping factor such as `school:class`."""
        if isinstance(by, str):
            by = next((term.factors for term in design.groupings if term.name == by), [by])
        if not isinstance(by, Sequence) or not by or not all(isinstance(one, str) for one in by):
            raise InputError('`by` takes the name of a column, such as by="site", or a list.')
        table, name = design.categories(by), ":".join(by)
        if gaps := find_gaps(table)[1]:
            raise InputError(f"`by` needs every row's level, but values are missing in {gaps}.")
        codes, keys = code_levels(table)
        if len(keys) < 2:
            raise InputError(f"'{name}' has one level, so leaving it out would leave no rows.")
        return cls(name, level_names(keys), codes)

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def rows(self) -> list[Array]:
        """The positions of each level's rows."""
        return np.split(
            np.argsort(self.codes, kind="stable"), np.bincount(self.codes).cumsum()[:-1]
        )

    def require_feasible(self, seconds: float) -> None:
        """`seconds` is estimated from the sizes alone, so every machine refuses the same."""
        if seconds > limits.GROUP_LOO_SECONDS:
            raise InputError(
                f"Leaving out each of the {len(self):,} levels of '{self.name}' would take about "
                f"{seconds / 60:,.0f} minutes, past the limit of {limits.GROUP_LOO_SECONDS // 60}. "
                "Put the levels into ten batches, and leave those out instead."
            )

    def undefined_without(self, fold: int, cause: InputError) -> InputError:
        return InputError(
            f"Leave-one-out is undefined without the level '{self.levels[fold]}' of "
            f"'{self.name}'. {cause}"
        )
