"""The line's slope in one column, whatever the formula does to that column."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.questions.grid import categories, text_of
from veribayes.posterior.questions.terms import encoder_of, lines_at, terms_of
from veribayes.regression.design import Design, stack
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Term
from veribayes.regression.formula.comparisons import as_number
from veribayes.regression.lines import Lines

_FIRST_STEP = 1e-3  # in sds of the column
_SHRINK, _ROUNDS = 8, 16
_AGREEMENT = 1e-6  # between two steps' slopes; the smaller step's error is 64 times less
_FLAT = 1e-5  # of a typical slope; a smaller one need not agree to as many digits
_ROUNDING = 1e-14


@dataclass(frozen=True)
class _Stencil:
    """Rows, and two shifted copies. The slope is a weighted sum of the changes from the rows."""

    table: pd.DataFrame
    shifted: list[pd.DataFrame]
    weights: list[Array]

    def changes(self, encoder: Encoder) -> list[Array]:
        here = stack(encoder.encode(self.table))
        return [stack(encoder.encode(table)) - here for table in self.shifted]

    def slopes(self, encoder: Encoder) -> Array:
        near, far = self.changes(encoder)
        return np.asarray(self.weights[0][:, None] * near + self.weights[1][:, None] * far)


class Derivative:
    """By differences of second order, with each row's step shrunk until its slope settles."""

    def __init__(self, design: Design, name: str, groups: Collection[str]) -> None:
        if name in categories(design) or name not in design.variables:
            raise InputError(f"'{name}' is a category, so it has no slope. Ask for its contrasts.")
        self.design, self.name, self._groups = design, name, groups
        values = as_number(design.table[name])
        self._low, self._high = values.min(), values.max()
        self._sd = values.std(ddof=0) or max(abs(self._low), 1)
        terms = terms_of(design, groups)
        if not (factors := [f for term in terms for f in term.factors if name in f.columns]):
            raise InputError(
                f"'{name}' has a slope only within groups. Name their column in `by`, or add "
                f"'{name}' to the formula's fixed terms."
            )
        self._factors = encoder_of(design, map(Term.of, factors))
        self._spread = stack(self._factors.encode(design.table)).std(axis=0)
        steps = np.full(len(design), _FIRST_STEP * self._sd)
        near, far = self._stencil(design.table, steps).changes(self._factors)
        if not ((near != 0) & (far != 0) & (near != far)).any():
            raise InputError(
                f"The formula uses '{name}' only in steps, so it has no slope. Ask for its "
                "contrasts, and choose its values with `at`."
            )

    def lines(self, table: pd.DataFrame) -> Lines:
        """The slope at each row."""
        at = partial(lines_at, self.design, factors=self._groups)
        here, same, stencil = at(table), sparse.eye_array(len(table)), self._settled(table)
        lines = Lines.joined([here, *map(at, stencil.shifted)])
        # Subtracting first leaves exactly 0 of every term that does not hold the column.
        changes = lines.combined(sparse.kron([[-1, 1, 0], [-1, 0, 1]], same, "csr"))
        return changes.combined(
            sparse.hstack(list(map(sparse.diags_array, stencil.weights)), "csr")
        )

    def of_columns(self, encoder: Encoder, table: pd.DataFrame) -> Array:
        """The slope of each of an encoder's columns, at each row."""
        return self._settled(table).slopes(encoder)

    def _settled(self, table: pd.DataFrame) -> _Stencil:
        own = table[self._factors.variables]
        steps, unsettled = np.full(len(own), _FIRST_STEP * self._sd), np.arange(len(own))
        rounding = _ROUNDING * (np.abs(stack(self._factors.encode(own))) + self._spread / 10)
        before = self._stencil(own, steps).slopes(self._factors)
        for _ in range(_ROUNDS):
            steps[unsettled] /= _SHRINK
            after = self._stencil(own.iloc[unsettled], steps[unsettled]).slopes(self._factors)
            allowed = _AGREEMENT * (np.abs(after) + _FLAT * self._spread / self._sd)
            allowed += rounding[unsettled] / steps[unsettled, None]
            moving = ~(np.abs(after - before) <= allowed).all(axis=1)
            unsettled, before = unsettled[moving], after[moving]
            if not len(unsettled):
                return self._stencil(table, steps)
        raise InputError(
            f"The line has no slope where '{self.name}' is "
            f"{text_of(table[self.name].iloc[unsettled[0]])}: it jumps there, or is infinitely "
            "steep. Choose other values with `at`."
        )

    def _stencil(self, table: pd.DataFrame, steps: Array) -> _Stencil:
        """Steps to each side, but not out of the fitted range, where a spline or a log may end."""
        values = table[self.name]
        start = as_number(values).to_numpy()
        at_low, at_high = start - steps < self._low, start + steps > self._high
        moves = np.select([at_low, at_high], [[[1], [2]], [[-1], [-2]]], [[1], [-1]]) * steps
        if values.dtype.kind == "M":
            moved = [values + (move * 86_400e6).astype("timedelta64[us]") for move in moves]
        else:
            moved = [start + move for move in moves]
        shifted = [table.assign(**{self.name: column}) for column in moved]
        # The steps that rounding left, not those that were asked for.
        a, b = (as_number(rows[self.name]).to_numpy() - start for rows in shifted)
        a = np.where((a == 0) | (b == 0) | (a == b), np.nan, a)
        return _Stencil(table, shifted, [b / (a * (b - a)), a / (b * (a - b))])
