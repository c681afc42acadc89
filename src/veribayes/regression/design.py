"""The rows of a regression, as numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import ModelSpec
from veribayes.errors import InputError, listing
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Formula
from veribayes.regression.formula.comparisons import DATE_ORIGIN
from veribayes.regression.formula.names import UnknownColumn
from veribayes.regression.rows import Condition, complete_rows, select, take_columns
from veribayes.tables import columns, origin

BLOCK_ROWS = 2048  # a block stays in the processor's cache


@dataclass(frozen=True)
class Design:
    """Design columns X, response y and precision weights w, with the means to encode more rows."""

    spec: ModelSpec
    left: Encoder
    right: Encoder
    table: pd.DataFrame
    """The rows used, under their original labels."""
    columns: list[Array]
    response: Array
    weights: Array | None
    notes: list[str]
    """Warnings about the data, such as dropped rows."""
    rows_selected: int
    """The number of rows before any were dropped for missing values."""

    @classmethod
    def build(cls, spec: ModelSpec, frame: pd.DataFrame) -> "Design":
        formula = Formula.parse(spec.formula, frame, [spec.weights] if spec.weights else [])
        if formula.response is None or not formula.response.columns:
            raise InputError(
                f"The formula '{spec.formula}' needs one response on its left, as in y ~ x."
            )
        _refuse_unsupported(formula)
        selected, undecided = select(frame, spec.where, spec.rows)
        table, notes = _usable(spec, formula, selected, formula.labels)
        for name, role in formula.response.uses():
            if role != "label" and table[name].dtype.kind not in "biufM":
                raise InputError(
                    f"The response '{name}' in {origin.source(table)} must hold numbers, but "
                    f"holds {listing(map(repr, table[name].unique()), 4)}."
                )
        left, responses = Encoder.learn(formula, formula.left, table)
        if len(responses) != 1 or left.coding.levels:
            raise InputError(f"The left side of '{spec.formula}' must give one column of numbers.")
        right, values = Encoder.learn(formula, formula.right, table)
        if not values:
            raise InputError(f"The right side of '{spec.formula}' gives no design column.")
        response = responses[0].astype(float, copy=False)
        notes += undecided + _level_notes(right)
        weights = weights_of(table, spec)
        return cls(spec, left, right, table, values, response, weights, notes, len(selected))

    def encode(self, frame: pd.DataFrame) -> "Design":
        """Further observed rows, under the training constants and levels.

        `where` applies to them too, and may leave none.
        """
        undecided = []
        if self.spec.where is not None:
            try:
                condition = Condition.judge(self.spec.where, frame)
            except UnknownColumn as error:
                raise InputError(
                    f"`where: {self.spec.where}` applies to new rows too, but there is no column "
                    f"'{error.name}' in {origin.source(frame)}. Add it."
                ) from None
            frame, undecided = frame[condition.kept], condition.undecided
        if not len(frame):
            return replace(self.take(slice(0)), notes=undecided)
        labels = {*self.left.levels, *self.right.levels}
        table, notes = _usable(self.spec, self.right.formula, frame, labels)
        return replace(
            self,
            table=table,
            columns=self.right.encode(table),
            response=self.left.encode(table)[0].astype(float),
            weights=weights_of(table, self.spec),
            notes=notes + undecided,
        )

    def __len__(self) -> int:
        return len(self.response)

    @property
    def terms(self) -> list[str]:
        """The names of the design columns."""
        return self.right.names

    @property
    def variables(self) -> list[str]:
        """The table's columns that the population's line depends on."""
        return self.right.variables

    @property
    def response_name(self) -> str:
        return self.left.names[0]

    @property
    def conventions(self) -> list[str]:
        """What a reader needs to know to interpret the coefficients."""
        dates = sorted(self.left.dates | self.right.dates)
        return [f"'{name}' is counted in days from {DATE_ORIGIN}." for name in dates]

    def take(self, rows: Any) -> "Design":
        """The rows at a slice, a mask or positions."""
        return replace(
            self,
            table=self.table.iloc[rows],
            columns=[column[rows] for column in self.columns],
            response=self.response[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def matrix(self, rows: Any = slice(None)) -> Array:
        """The rows of [X y], each times the root of its weight, so that all have noise sigma."""
        block = stack([*self.columns, self.response], rows)
        if self.weights is not None:
            block *= np.sqrt(self.weights[rows])[:, None]
        return block

    def residuals(self, coefficients: Array) -> Array:
        """Each row's residual, scaled as in `matrix`."""
        combination = np.append(-coefficients, 1)
        return np.concatenate([self.matrix(rows) @ combination for rows in blocks(len(self))])

    def log_jacobian(self, rows: Any = slice(None)) -> Array:
        """What a row's log density gains when `matrix`'s scaling is undone."""
        if self.weights is None:
            return np.broadcast_to(0.0, self.response[rows].shape)
        return np.asarray(np.log(self.weights[rows]) / 2)

    def locate(self, positions: Any) -> str:
        """Words for the rows at these positions, as the user's editor numbers them."""
        return origin.locate(self.table, self.table.index[positions])


def concatenate(parts: Sequence[Design]) -> Design:
    """One design from batches of rows that share an encoding."""
    first, *rest = parts
    if not rest:
        return first
    table = pd.concat([part.table for part in parts], ignore_index=True)
    table.attrs = {}
    return replace(
        first,
        table=table,
        columns=[np.concatenate(same) for same in zip(*(p.columns for p in parts), strict=True)],
        response=np.concatenate([part.response for part in parts]),
        weights=weights_of(table, first.spec),
    )


def stack(values: Sequence[Array], rows: Any = slice(None)) -> Array:
    """Some rows of separate columns, as a float matrix in LAPACK's order."""
    return np.array([column[rows] for column in values], dtype=float).T


def blocks(count: int, size: int = BLOCK_ROWS) -> Iterator[slice]:
    """Slices that cover `count` rows."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def weights_of(table: pd.DataFrame, spec: ModelSpec) -> Array | None:
    if spec.weights is None:
        return None
    if table[spec.weights].dtype.kind not in "iuf":
        raise InputError(f"The weights, '{spec.weights}', must be numbers.")
    weights = table[spec.weights].to_numpy(float)
    if (bad := ~((weights > 0) & np.isfinite(weights))).any():
        raise InputError(
            f"The weight '{spec.weights}' must be positive and finite, but is "
            f"{weights[bad][0]:g} at {origin.locate(table, table.index[bad])}."
        )
    return weights


def _refuse_unsupported(formula: Formula) -> None:
    for present, kind, remedy in [
        (formula.groups, "Group effects such as (1 | site)", "Add the group as a term: + site."),
        (formula.smooths, "Smooth terms such as s(x)", "Use a spline, such as bs(x, df=5)."),
        (formula.offsets, "Offsets", "Subtract the offset on the left side: y - t ~ x."),
    ]:
        if present:
            raise InputError(f"{kind} are not supported: {formula.text}. {remedy}")


def _usable(
    spec: ModelSpec, formula: Formula, frame: pd.DataFrame, labels: set[str]
) -> tuple[pd.DataFrame, list[str]]:
    names = [*formula.variables, *([spec.weights] if spec.weights else [])]
    table = take_columns(frame, names, labels)
    table, dropped = complete_rows(table, spec.missing)
    return table, [*origin.notes(frame), *dropped]


def _level_notes(encoder: Encoder) -> list[str]:
    notes = []
    for name, levels in encoder.levels.items():
        texts = [level for level in levels if isinstance(level, str)]
        for group in columns.look_alikes(texts):
            notes.append(
                f"The levels {listing(map(repr, group))} of '{name}' look alike. They are kept "
                "apart: correct the data if they mean the same."
            )
        if texts and all(re.fullmatch(r"\d\d?:\d\d(:\d\d)?", text) for text in texts):
            notes.append(f"The times in '{name}' are taken for categories, not for numbers.")
        if len(levels) == 1:
            notes.append(f"'{name}' has one level, {levels[0]!r}, so it explains nothing.")
    return notes
