"""Effects that are drawn from a population: those of a factor's levels, and a spline's wiggles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config import limits
from veribayes.errors import InputError
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Expression, Formula, Group, Term
from veribayes.regression.formula.categories import (
    level_text,
    match_levels,
    numbers_in_order,
    whole_as_integers,
)
from veribayes.regression.splines import Spline

UNSEEN = -1


@dataclass(frozen=True)
class Grouping:
    """Every term of one grouping factor, as level codes and a few columns, never as dummies.

    Its effects are stored level by level, with one for each column.
    """

    factors: tuple[str, ...]
    keys: pd.MultiIndex
    """Each level, as its value of each factor."""
    encoders: tuple[Encoder, ...]
    together: Array
    """For each column, a number that it shares with the columns that it may correlate with."""
    codes: Array
    values: Array
    """As (row, column)."""

    @classmethod
    def learn(cls, formula: Formula, groups: Sequence[Group], table: pd.DataFrame) -> "Grouping":
        factors, name = groups[0].columns, groups[0].name
        codes, keys = code_levels(table[list(factors)])
        if len(keys) < 2:
            raise InputError(f"'{name}' has one level, so nothing can vary between its levels.")
        if any(set(Formula.columns(group.terms)) >= set(factors) for group in groups):
            raise InputError(f"'{name}' is constant within its own levels, so has no slope there.")
        learnt = [Encoder.learn(formula, group.terms, table) for group in groups]
        together: list[int] = []
        for group, (_, columns) in zip(groups, learnt, strict=True):
            first = len(together)
            together += [first + index * (not group.correlated) for index in range(len(columns))]
        values = np.array([column for _, columns in learnt for column in columns], dtype=float).T
        encoders = tuple(encoder for encoder, _ in learnt)
        grouping = cls(factors, keys, encoders, np.array(together), codes, values)
        grouping._check()
        return grouping

    @property
    def name(self) -> str:
        return ":".join(self.factors)

    @cached_property
    def names(self) -> list[str]:
        """Of its columns."""
        return [name for encoder in self.encoders for name in encoder.names]

    @property
    def levels(self) -> list[str]:
        return level_names(self.keys)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.keys), len(self.names)

    @property
    def sd_labels(self) -> list[str]:
        return [f"{column} | {self.name}" for column in self.names]

    @property
    def variables(self) -> list[str]:
        """The table's columns that its own are made from."""
        return [name for encoder in self.encoders for name in encoder.variables]

    def at(self, table: pd.DataFrame) -> "Grouping":
        columns = [column for encoder in self.encoders for column in encoder.encode(table)]
        return replace(self, codes=self.codes_of(table), values=np.array(columns, dtype=float).T)

    def codes_of(self, table: pd.DataFrame) -> Array:
        """For other rows. A level that the training rows lack has the code `UNSEEN`."""
        keys = []
        for index, factor in enumerate(self.factors):
            known, values = self.keys.unique(index).tolist(), table[factor].astype("category")
            meant = match_levels(values.cat.categories, known)
            by_text = {level_text(level): level for level in known}
            levels = [meant.get(one, by_text.get(level_text(one))) for one in values.cat.categories]
            keys.append(np.array(levels, object)[values.cat.codes])
        return self.keys.get_indexer(pd.MultiIndex.from_arrays(keys))

    def absent(self, rows: int) -> "Grouping":
        """For rows of the population, which have none of its effects."""
        return replace(self, codes=np.zeros(rows, int), values=np.zeros((rows, len(self.names))))

    def take(self, rows: Any) -> "Grouping":
        return replace(self, codes=self.codes[rows], values=self.values[rows])

    def loadings(self, rows: Any = slice(None)) -> tuple[Array, Array]:
        """For each row, the positions of the effects that it has, and what multiplies each."""
        codes, width = self.codes[rows, None], len(self.names)
        return np.maximum(codes, 0) * width + np.arange(width), self.values[rows] * (codes >= 0)

    def _check(self) -> None:
        levels, width = self.shape
        if len(set(self.names)) < width:
            raise InputError(
                f"Two terms of '{self.name}' give it the same effect. Take the intercept out of "
                f"the second, as in (0 + x | {self.name})."
            )
        if width > limits.GROUP_COLUMNS or levels > limits.GROUP_LEVELS:
            raise InputError(
                f"'{self.name}' has {levels:,} levels with {width} effects each. The limits are "
                f"{limits.GROUP_LEVELS:,} levels and {limits.GROUP_COLUMNS} effects."
            )
        for name, column in zip(self.sd_labels, self.values.T, strict=True):
            if not column.any():
                raise InputError(f"The column of ({name}) is zero in every row.")
        if len(constant := np.array(self.sd_labels)[np.ptp(self.values, axis=0) == 0]) > 1:
            raise InputError(f"The column of ({constant[1]}) is as constant as ({constant[0]}).")


@dataclass(frozen=True)
class Smooth:
    """The wiggles of s(x), as effects of one width. Its straight line is a fixed term."""

    encoder: Encoder
    spline: Spline
    x: Array
    factors = ()
    together = np.zeros(1, dtype=int)

    @classmethod
    def learn(cls, formula: Formula, argument: Expression, table: pd.DataFrame) -> "Smooth":
        encoder, columns = Encoder.learn(formula, (Term.of(argument),), table)
        if len(columns) != 1 or encoder.coding.levels:
            raise InputError(f"s({argument.name}) needs one column of numbers.")
        x = columns[0].astype(float)
        return cls(encoder, Spline.learn(argument.name, x), x)

    @property
    def name(self) -> str:
        return f"s({self.encoder.names[0]})"

    @property
    def shape(self) -> tuple[int, int]:
        return self.spline.mixing.shape[1], 1

    @property
    def sd_labels(self) -> list[str]:
        return [self.name]

    @property
    def variables(self) -> list[str]:
        return self.encoder.variables

    def at(self, table: pd.DataFrame) -> "Smooth":
        return replace(self, x=self.encoder.encode(table)[0].astype(float))

    def take(self, rows: Any) -> "Smooth":
        return replace(self, x=self.x[rows])

    def loadings(self, rows: Any = slice(None)) -> tuple[Array, Array]:
        values = self.spline.columns(self.x[rows])
        return np.broadcast_to(np.arange(values.shape[1]), values.shape), values


type EffectTerm = Grouping | Smooth


def learn_effects(formula: Formula, table: pd.DataFrame) -> tuple[EffectTerm, ...]:
    by_factor: dict[frozenset[str], list[Group]] = {}
    for group in formula.groups:
        by_factor.setdefault(frozenset(group.columns), []).append(group)
    groupings = [Grouping.learn(formula, groups, table) for groups in by_factor.values()]
    smooths = [Smooth.learn(formula, argument, table) for argument in formula.smooths]
    others = sum(sorted(map(size_of, groupings))[:-1]) + sum(map(size_of, smooths))
    if others > limits.OTHER_EFFECTS:
        raise InputError(
            f"Beside the largest grouping factor, the others have {others:,} level effects, past "
            f"the limit of {limits.OTHER_EFFECTS:,}."
        )
    return (*groupings, *smooths)


def code_levels(table: pd.DataFrame) -> tuple[Array, pd.MultiIndex]:
    """Each row's code, and the combinations of the columns' values that occur, in order."""
    coded, codes = [_as_category(values) for _, values in table.items()], np.zeros(len(table), int)
    for values in coded:
        pairs = codes * len(values.cat.categories) + values.cat.codes.to_numpy()
        _, first_rows, codes = np.unique(pairs, return_index=True, return_inverse=True)
    return codes, pd.MultiIndex.from_arrays([one.iloc[first_rows].tolist() for one in coded])


def level_names(keys: pd.MultiIndex) -> list[str]:
    return [":".join(map(level_text, key)) for key in keys]


def size_of(term: EffectTerm) -> int:
    return term.shape[0] * term.shape[1]


def places_of(terms: Sequence[EffectTerm]) -> list[slice]:
    """Where each term's effects lie among all of a model's."""
    stops = np.cumsum([size_of(term) for term in terms], dtype=int)
    return [slice(stop - size_of(term), stop) for term, stop in zip(terms, stops, strict=True)]


def effect_labels(terms: Sequence[EffectTerm]) -> list[str]:
    labels = []
    for term in terms:
        levels = term.levels if isinstance(term, Grouping) else range(1, term.shape[0] + 1)
        labels += [f"{column} [{level}]" for level in levels for column in term.sd_labels]
    return labels


def effect_notes(terms: Sequence[EffectTerm], sigma_estimated: bool) -> list[str]:
    return [
        f"Each level of '{term.name}' has one row, so the data tell only the total of its variance "
        "and the noise's. How that is divided comes from the priors."
        for term in terms
        if isinstance(term, Grouping) and sigma_estimated and term.shape[0] == len(term.codes)
    ]


def _as_category(values: "pd.Series[Any]") -> "pd.Series[Any]":
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.remove_unused_categories()
    values = whole_as_integers(values)
    return values.astype("category") if values.dtype.kind in "biufMm" else numbers_in_order(values)
