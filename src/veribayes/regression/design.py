"""The rows of a regression, as numbers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import ModelSpec
from veribayes.errors import InputError
from veribayes.regression.columns import columns_used, level_notes, reserved, weights_of
from veribayes.regression.effects import EffectTerm, Grouping, learn_effects, size_of
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Formula, Term
from veribayes.regression.formula.comparisons import DATE_ORIGIN
from veribayes.regression.formula.names import UnknownColumn
from veribayes.regression.outcomes import coded
from veribayes.regression.rows import Condition, complete_rows, find_gaps, select, take_columns
from veribayes.regression.series import Series
from veribayes.regression.spread import Spread
from veribayes.tables import origin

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
    """For a binomial, the trials."""
    notes: list[str]
    """Warnings about the data, such as dropped rows."""
    rows_selected: int
    """The number of rows before any were dropped for missing values."""
    effects: tuple[EffectTerm, ...] = ()
    offsets: Encoder | None = None
    offset: Array | None = None
    """Added to the line, with a coefficient of 1."""
    spread: Spread | None = None
    series: Series | None = None
    source: tuple[pd.DataFrame, Array] | None = None
    """For the fitted rows: the selected rows with all their columns, and a mask of those used."""
    success: str | None = None
    """The value of a yes/no response that counts as 1."""

    @classmethod
    def build(cls, spec: ModelSpec, frame: pd.DataFrame) -> "Design":
        formula = Formula.parse(spec.formula, frame, reserved(spec))
        if formula.response is None or not formula.response.columns:
            raise InputError(
                f"The formula '{spec.formula}' needs one response on its left, as in y ~ x."
            )
        formulas, ar1 = [formula], spec.likelihood.ar1
        if spec.likelihood.spread is not None:
            formulas.append(Spread.parse(spec.likelihood.spread, frame, formula.response.columns))
        selected, undecided = select(frame, spec.where, spec.rows)
        whole = columns_used(spec, formulas, selected)
        table, dropped = complete_rows(whole, spec.missing)
        table, success = coded(table, formula.response, spec.likelihood)
        left, responses = Encoder.learn(formula, formula.left, table)
        if len(responses) != 1 or left.coding.levels:
            raise InputError(f"The left side of '{spec.formula}' must give one column of numbers.")
        right, values = Encoder.learn(formula, formula.right, table)
        if not values and formula.groups:
            raise InputError(
                f"'{spec.formula}' has no fixed term. Keep the intercept, as in y ~ 1 + (1 | g): "
                "level effects vary around it. A narrow prior can hold it at 0."
            )
        if not values:
            raise InputError(f"The right side of '{spec.formula}' gives no design column.")
        response = responses[0].astype(float, copy=False)
        notes = [*origin.notes(frame), *dropped, *undecided, *level_notes(right)]
        weights = weights_of(table, spec)
        design = cls(spec, left, right, table, values, response, weights, notes, len(selected))
        offsets, offset = _learn_offsets(formula, table)
        any_origin = spec.prior.sigma.family in ("auto", "jeffreys")
        spread = Spread.learn(formulas[1], table, may_centre=any_origin) if formulas[1:] else None
        series, kept = None, ~find_gaps(whole)[0] if dropped else np.ones(len(table), dtype=bool)
        if ar1:
            by = None if ar1.by is None else whole[ar1.by]
            series = Series.learn(ar1, table, kept, by)
        effects = learn_effects(formula, table)
        return replace(
            design,
            effects=effects,
            offsets=offsets,
            offset=offset,
            spread=spread,
            series=series,
            source=(selected, kept),
            success=success,
        )

    def at(self, table: pd.DataFrame, factors: Collection[str] | None = None) -> "Design":
        """Other rows, typed and complete, without their response.

        Only the grouping `factors` have effects: by default, all that the table has. Without its
        columns, the noise's `spread` is unknown.
        """
        columns, present = self.right.encode(table), set(table.columns)
        counted = present if factors is None else set(factors)
        effects = tuple(
            term.absent(len(table))
            if isinstance(term, Grouping) and not counted >= set(term.factors)
            else term.at(table)
            for term in self.effects
        )
        knows_spread = self.spread and present >= set(self.spread.encoder.variables)
        return replace(
            self,
            table=table,
            columns=columns,
            response=np.full(len(table), np.nan),
            weights=weights_of(table, self.spec) if self.spec.weight_column in present else None,
            effects=effects,
            offset=stack(self.offsets.encode(table)).sum(axis=1) if self.offsets else None,
            spread=self.spread.at(table) if self.spread and knows_spread else None,
            series=None,
            source=None,
        )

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
        whole = columns_used(self.spec, [self.right.formula], frame, labels)
        table, dropped = complete_rows(whole, self.spec.missing)
        response = self.left.encode(table)[0].astype(float)
        notes = [*origin.notes(frame), *dropped, *undecided]
        return replace(self.at(table), response=response, notes=notes)

    def __len__(self) -> int:
        return len(self.response)

    @property
    def terms(self) -> list[str]:
        """The names of the design columns."""
        return self.right.names

    @property
    def response_name(self) -> str:
        return self.left.names[0]

    @property
    def response_less_offset(self) -> Array:
        return self.response if self.offset is None else self.response - self.offset

    @property
    def conventions(self) -> list[str]:
        """What a reader needs to know to interpret the coefficients."""
        dates = sorted(self.left.dates | self.right.dates)
        found = [f"'{name}' is counted in days from {DATE_ORIGIN}." for name in dates]
        if self.success is not None:
            found.append(
                f"The model gives the chance that {self.response_name} is '{self.success}'."
            )
        found += self.spread.conventions if self.spread else []
        return found + ([f"One step of `ar1` is {self.series.step}."] if self.series else [])

    @property
    def effect_count(self) -> int:
        return sum(map(size_of, self.effects))

    @property
    def groupings(self) -> list[Grouping]:
        return [term for term in self.effects if isinstance(term, Grouping)]

    @property
    def variables(self) -> list[str]:
        """The table's columns that the line needs, beside the grouping factors."""
        parts = [self.right, *self.effects, *filter(None, [self.offsets])]
        return list(dict.fromkeys(name for part in parts for name in part.variables))

    @property
    def labels(self) -> set[str]:
        """The table's columns that are read as categories."""
        encoders = [self.right, *(one for term in self.groupings for one in term.encoders)]
        encoders += [self.spread.encoder] if self.spread else []
        factors = {name for term in self.groupings for name in term.factors}
        numbers = {name for one in encoders for name in one.variables if name not in one.levels}
        return {name for one in encoders for name in one.levels}.union(factors) - numbers

    def categories(self, names: Sequence[str]) -> pd.DataFrame:
        """Columns of the fitted rows as categories, whether or not the model uses them."""
        frame, kept = self.source or (self.table, slice(None))
        return take_columns(frame, names, names)[kept]

    def take(self, rows: Any) -> "Design":
        """The rows at a slice, a mask or positions."""
        return replace(
            self,
            table=self.table.iloc[rows],
            columns=[column[rows] for column in self.columns],
            response=self.response[rows],
            weights=None if self.weights is None else self.weights[rows],
            effects=tuple(term.take(rows) for term in self.effects),
            offset=None if self.offset is None else self.offset[rows],
            spread=self.spread and self.spread.take(rows),
            series=self.series and self.series.take(rows),
            source=None,
        )

    def matrix(self, rows: Any = slice(None)) -> Array:
        """The rows of [X y], each times the root of its weight, so that all have noise sigma.

        Any offset is taken off y.
        """
        block = stack([*self.columns, self.response], rows)
        if self.offset is not None:
            block[:, -1] -= self.offset[rows]
        if self.weights is not None:
            block *= np.sqrt(self.weights[rows])[:, None]
        return block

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
        source=None,
        columns=[np.concatenate(same) for same in zip(*(p.columns for p in parts), strict=True)],
        response=np.concatenate([part.response for part in parts]),
        weights=weights_of(table, first.spec),
        offset=np.concatenate([part.offset for part in parts]) if first.offsets else None,
    )


def stack(values: Sequence[Array], rows: Any = slice(None)) -> Array:
    """Some rows of separate columns, as a float matrix in LAPACK's order."""
    return np.array([column[rows] for column in values], dtype=float).T


def blocks(count: int, size: int = BLOCK_ROWS) -> Iterator[slice]:
    """Slices that cover `count` rows."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def _learn_offsets(formula: Formula, table: pd.DataFrame) -> tuple[Encoder | None, Array | None]:
    if not formula.offsets:
        return None, None
    encoder, values = Encoder.learn(formula, tuple(map(Term.of, formula.offsets)), table)
    if len(values) != len(formula.offsets) or encoder.coding.levels:
        raise InputError("offset() needs one column of numbers.")
    return encoder, stack(values).sum(axis=1)
