"""Turn a table's columns into design columns, in the same way for training rows and new ones."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.errors import InputError, in_quotes
from veribayes.regression.coding import Coding
from veribayes.regression.formula import Formula, Term
from veribayes.regression.formula.categories import (
    match_levels,
    numbers_in_order,
    whole_as_integers,
)
from veribayes.regression.formula.comparisons import as_number
from veribayes.regression.formula.sizes import check_levels
from veribayes.tables import origin


@dataclass(frozen=True)
class Encoder:
    """One side of a formula, with the constants and levels that the training rows gave it."""

    formula: Formula
    coding: Coding
    levels: dict[str, list[Any]]
    """The training levels of each categorical column."""
    dates: set[str]
    categories: dict[str, pd.CategoricalDtype]
    """Columns that are categories by their type, even if their levels are numbers."""

    @classmethod
    def learn(
        cls, formula: Formula, terms: tuple[Term, ...], table: pd.DataFrame
    ) -> tuple["Encoder", list[Array]]:
        """An encoder fitted to these rows, and their design columns."""
        table = table[formula.columns(terms)]
        dates = {name for name in table.columns if table[name].dtype.kind == "M"}
        table = _for_arithmetic(table, formula.categorical)
        levels, only_coded = {}, _only_coded(terms)
        for name in table.columns:
            if name in formula.categorical or table[name].dtype.kind != "f":
                check_levels(table[name])
                typed = isinstance(table[name].dtype, pd.CategoricalDtype)
                coded = table[name] if typed else numbers_in_order(table[name])
                levels[name] = coded.cat.categories.tolist()
                if name in only_coded:
                    table[name] = coded
        coding, values = Coding.learn(terms, table, dates - formula.categorical)
        for factor, ordered in coding.levels.items():  # C(name, levels=...) sets the order
            name, *others = factor.columns or [""]
            if not others and set(ordered) == set(levels.get(name, ())):
                levels[name] = ordered
        categories = {
            str(k): v for k, v in table.dtypes.items() if isinstance(v, pd.CategoricalDtype)
        }
        encoder = cls(formula, coding, levels, dates, categories)
        if shared := [name for name, count in Counter(encoder.names).items() if count > 1]:
            raise InputError(f"Two design columns share a name: {in_quotes(shared)}. Rename one.")
        encoder._check_rowwise(table, values)
        return encoder, values

    @cached_property
    def names(self) -> list[str]:
        return self.coding.names

    @cached_property
    def variables(self) -> list[str]:
        """The table's columns that are used. A lagged one counts as a column, such as lag(y)."""
        return self.formula.columns(self.coding.terms)

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        """The design columns of each formula term."""
        return {term.name: indices for term, indices in self.coding.positions.items()}

    @cached_property
    def sources(self) -> list[set[str]]:
        """For each design column, the table's columns that it is made from."""
        terms = self.coding.positions.items()
        return [set(self.formula.columns([term])) for term, indices in terms for _ in indices]

    @property
    def has_intercept(self) -> bool:
        return "1" in self.terms

    @property
    def reference_levels(self) -> dict[str, str]:
        """The level of each treatment-coded factor that the intercept absorbs."""
        references, names = {}, set(self.names)
        for factor, levels in self.coding.levels.items():
            left_out = [level for level in levels if f"{factor.name}[T.{level}]" not in names]
            if 0 < len(left_out) < len(levels):
                references[factor.name] = str(left_out[0])
        return references

    def numeric(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table's columns as the formula sees them: dates as days, counts as floats."""
        return _for_arithmetic(table[self.variables], self.formula.categorical)

    def encode(self, table: pd.DataFrame) -> list[Array]:
        """The design columns of new rows."""
        table = table[self.variables]
        for name, dtype in zip(self.variables, table.dtypes, strict=True):
            if dtype == np.float64 and name not in self.levels and name not in self.dates:
                continue  # as it should be, and a wide table has many
            if name in self.levels:
                table[name] = _as_levels(table, name, self.levels[name])
                continue
            if isinstance(table[name].dtype, pd.CategoricalDtype):
                table[name] = np.asarray(table[name])
            if table[name].dtype.kind not in ("M" if name in self.dates else "biuf"):
                expected = "dates" if name in self.dates else "numbers"
                raise InputError(f"'{name}' in {origin.source(table)} must hold {expected}.")
            table[name] = as_number(table[name])
        return self.coding.columns(table.astype(self.categories) if self.categories else table)

    def _check_rowwise(self, table: pd.DataFrame, values: list[Array]) -> None:
        """Refuse a term like I(x - x.mean()), whose value at a row depends on the other rows."""
        for term, indices in self.coding.positions.items():
            plain = all(factor.code in ("_0", "C(_0)") for factor in term.factors)
            if (
                indices
                and not plain
                and not _rowwise(self.coding.only(term), table, values[indices[-1]])
            ):
                raise InputError(
                    f"The term {term.name} depends on which other rows are present, so it would "
                    "change meaning in predictions. Use center(), scale() or lag(), which allow "
                    "for that, or write the constant out."
                )


def _only_coded(terms: tuple[Term, ...]) -> set[str]:
    """Columns that appear only bare or in C(), and so can be coded once for all terms."""
    factors = {factor for term in terms for factor in term.factors if not factor.is_column}
    calculated = {name for f in factors for name, role in f.uses() if role != "category"}
    return set(Formula.columns(terms)) - calculated


def _rowwise(coding: Coding, table: pd.DataFrame, trained: Array) -> bool:
    """Whether a term's last column comes out the same from a few rows as from all of them."""
    trained, step = trained.astype(float, copy=False), 2 + len(table) // 2000
    subsets: list[Any] = [
        [trained.argmin()],
        [trained.argmax()],
        *(np.arange(i, len(table), step) for i in (0, 1)),
    ]
    tolerance = 1e-8 * np.abs(trained).max()
    try:
        return all(
            np.abs(coding.columns(table.iloc[rows])[-1] - trained[rows]).max() <= tolerance
            for rows in subsets
            if len(rows)
        )
    except InputError:
        return False


def _for_arithmetic(table: pd.DataFrame, categorical: set[str]) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name, dtype in zip(table.columns, table.dtypes, strict=True):
        if dtype == np.float64 and name not in categorical:
            continue
        values = table[name]
        if isinstance(values.dtype, pd.CategoricalDtype):
            table[name] = values.cat.remove_unused_categories()
        elif name in categorical:
            table[name] = whole_as_integers(values)
        elif values.dtype.kind in "biufM":
            table[name] = as_number(values)
    return table


def _as_levels(table: pd.DataFrame, name: str, known: list[Any]) -> "pd.Series[Any]":
    values = table[name].astype(object)
    meant = match_levels(distinct := values.unique(), known)
    if unseen := [value for value in distinct if value not in meant]:
        where = origin.locate(table, table.index[values.isin(unseen)])
        raise InputError(
            f"'{name}' has the level {in_quotes(unseen)} at {where}, which the model has not "
            f"seen. It knows {in_quotes(known)}."
        )
    return values.map(meant)
