"""A cut through a model: one predictor varies, and every other column is held at one value."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.questions.grid import text_of
from veribayes.regression.design import Design
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula.comparisons import as_number
from veribayes.regression.lines import Lines

MOST_LEVELS = 30
_GRID = 80


@dataclass(frozen=True)
class Cut:
    axis: dict[str, Any]
    """What a figure needs to label the predictor's axis."""
    x: Array
    grid: Design
    """A row for each `x`."""
    positions: Array
    """Those of the fitted rows that go with this cut."""
    rows_x: Array
    moved: Lines
    """The lines of those rows, once their other columns have the held values."""

    @cached_property
    def lines(self) -> Lines:
        return Lines.fitted(self.grid)

    @property
    def has_effects(self) -> bool:
        return self.lines.effects is not None and bool(self.lines.effects.count_nonzero())

    @property
    def corners(self) -> Array:
        """The places on the grid that any line needs: just two, if all of them are straight."""
        x, rows = self.x, np.column_stack([self.lines.fixed, self.lines.offset])
        share = (x - x[0]) / (np.ptp(x) or 1)
        bend = np.abs(rows[0] + np.outer(share, rows[-1] - rows[0]) - rows).max(axis=0)
        straight = (bend <= 1e-9 * np.ptp(rows, axis=0)).all() and not self.has_effects
        return np.array([0, -1]) if straight and not self.axis["levels"] else np.arange(len(x))


def cut_along(
    design: Design,
    name: str | None,
    held: pd.DataFrame,
    positions: Array,
    among: Array | slice = slice(None),
    factors: Collection[str] = (),
) -> Cut | None:
    """The cut that spans the rows `among`. Only the grouping `factors` keep their effects.

    With no predictor, the row number stands in. Returns None if the formula is undefined with the
    other columns as in the one row of `held`.
    """

    def varied(values: "pd.Series[Any]") -> Design:
        frame = held.iloc[np.zeros(len(values), dtype=int)].reset_index(drop=True)
        frame = frame.assign(**{name: values.reset_index(drop=True)}) if name else frame
        return design.at(frame, factors)

    if name:
        observed, span = design.table[name].iloc[positions], design.table[name].iloc[among]
    else:
        observed = span = pd.Series(1.0 + (np.arange(len(positions)) if factors else positions))
    all_levels = levels_of(design, name) if name else []
    levels = all_levels[:MOST_LEVELS]
    axis = {
        "name": name or "Row",
        "levels": list(map(text_of, levels)),
        "all_levels": len(all_levels),
        "dates": span.dtype.kind == "M" and not levels,
    }
    for grid in _occupied(levels, span) if levels else _grids(span):
        try:
            rows, moved = varied(grid), Lines.fitted(varied(observed))
        except InputError:  # such as the log of a margin that reaches below zero
            continue
        return Cut(axis, places(grid, levels), rows, positions, places(observed, levels), moved)
    return None


def typical_row(table: pd.DataFrame) -> pd.DataFrame:
    """Each column's median or commonest value: an observed one, so that it is valid everywhere."""

    def typical(values: "pd.Series[Any]") -> "pd.Series[Any]":
        if values.dtype.kind in "iufM":
            return values.sort_values().iloc[[len(values) // 2]].reset_index(drop=True)
        return values.mode().iloc[:1]

    return pd.DataFrame({name: typical(table[name]) for name in table.columns})


def levels_of(design: Design, name: str) -> list[Any]:
    """A column's levels, if it is a category or holds only yes and no. Other numbers have none."""
    values = design.table[name]
    if levels := _encoder_of(design, name).levels.get(name):
        return levels
    if values.dtype.kind == "b":
        return [False, True]
    indicator = values.dtype.kind in "iuf" and (values.min(), values.max()) == (0, 1)
    return [0, 1] if indicator and values.isin([0, 1]).all() else []


def places(values: "pd.Series[Any]", levels: list[Any]) -> Array:
    """Where values go on an axis. Dates are days from 1970, as in the design and in matplotlib."""
    if not levels:
        return as_number(values).to_numpy(float)
    codes, distinct = pd.factorize(values)
    place = {level: index for index, level in enumerate(levels)}
    return np.array([place.get(value, np.nan) for value in distinct], dtype=float)[codes]


def _encoder_of(design: Design, name: str) -> Encoder:
    """The part of the model that knows this column's type and levels."""
    encoders = [design.right, *(one for term in design.groupings for one in term.encoders)]
    encoders += [design.spread.encoder] if design.spread else []
    return next((one for one in encoders if name in one.variables), design.right)


def _occupied(levels: list[Any], values: "pd.Series[Any]") -> list["pd.Series[Any]"]:
    """The one grid of a category: the levels that have rows, if any does."""
    found = pd.Series(levels)[np.isin(range(len(levels)), places(values, levels))]
    return [found] if len(found) else []


def _grids(values: "pd.Series[Any]") -> list["pd.Series[Any]"]:
    """From the best to the safest: past each end, end to end, and observed values only."""
    observed = values.iloc[:: 1 + len(values) // 500].drop_duplicates().sort_values()
    low, high = values.min(), values.max()
    if values.dtype.kind == "M":
        return [low + (high - low) * pd.Series(np.linspace(0, 1, _GRID)), observed]
    low, high = float(low), float(high)
    margin = 10 ** np.floor(np.log10(high - low or abs(high) or 1)) / 10
    return [*(pd.Series(np.linspace(low - m, high + m, _GRID)) for m in (margin, 0)), observed]
