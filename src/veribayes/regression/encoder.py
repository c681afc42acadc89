"""Turn a table's columns into design columns, in the same way for training rows and new ones."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.materializers import PandasMaterializer
from interface_meta import override

from veribayes.arrays import Array
from veribayes.errors import InputError, listing
from veribayes.regression.basis import FUNCTIONS, check_levels, check_size
from veribayes.regression.formula import Formula, as_typed
from veribayes.tables import origin

DATE_ORIGIN = "1970-01-01"


class _Columns(PandasMaterializer):  # type: ignore[misc]
    """Hands back separate columns, without the copies that a long table cannot afford."""

    REGISTER_NAME = None
    width = 0

    @override
    def _get_columns_for_term(
        self, factors: list[dict[str, Any]], spec: Any, scale: float = 1
    ) -> Any:
        self.width += math.prod(map(len, factors))
        check_size(self.nrows, self.width)
        if len(factors) == 1 and scale == 1:
            return dict(factors[0])
        return super()._get_columns_for_term(factors, spec, scale)

    @override
    def _combine_columns(self, cols: Sequence[tuple[str, Any]], spec: Any, drop_rows: Any) -> Any:
        return [np.asarray(getattr(values, "__wrapped__", values)) for _, values in cols]


@dataclass(frozen=True)
class Encoder:
    """One side of a formula, with the constants and levels that the training rows gave it."""

    formula: Formula
    spec: Any
    levels: dict[str, list[Any]]
    """The training levels of each categorical column."""
    dates: set[str]
    categories: dict[str, pd.CategoricalDtype]
    """Columns that are categories by their type, even if their levels are numbers."""

    @classmethod
    def learn(
        cls, formula: Formula, terms: Any, table: pd.DataFrame
    ) -> tuple["Encoder", list[Array]]:
        """An encoder fitted to these rows, and their design columns."""
        table = table[formula.columns(terms)]
        dates = {name for name in table.columns if table[name].dtype.kind == "M"}
        table = _for_arithmetic(table, formula.categorical)
        levels = {}
        for name in table.columns:
            if name in formula.categorical or table[name].dtype.kind != "f":
                check_levels(table[name])
                levels[name] = table[name].astype("category").cat.categories.tolist()
        spec = formulaic.ModelSpec(formula=terms, na_action="ignore", output="pandas")
        spec, values = _evaluate(spec, table)
        for factor, state in spec.factor_contrasts.items():  # C(name, levels=...) sets the order
            name, *others = formula.uses[factor.expr] or [""]
            if not others and set(state.levels) == set(levels.get(name, ())):
                levels[name] = list(state.levels)
        categories = {
            str(k): v for k, v in table.dtypes.items() if isinstance(v, pd.CategoricalDtype)
        }
        encoder = cls(formula, spec, levels, dates, categories)
        if len(set(encoder.names)) < len(encoder.names):
            raise InputError(f"Two design columns share a name: {listing(encoder.names)}.")
        encoder._check_rowwise(table, values)
        return encoder, values

    @cached_property
    def names(self) -> list[str]:
        return list(map(as_typed, self.spec.column_names))

    @cached_property
    def variables(self) -> list[str]:
        """The table's columns that are used."""
        return self.formula.columns(self.spec.formula)

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        """The design columns of each formula term."""
        return {as_typed(str(term)): indices for term, indices in self.spec.term_indices.items()}

    @cached_property
    def sources(self) -> list[set[str]]:
        """For each design column, the table's columns that it is made from."""
        terms = self.spec.term_indices.items()
        return [set(self.formula.columns([term])) for term, indices in terms for _ in indices]

    @property
    def has_intercept(self) -> bool:
        return "1" in self.terms

    @property
    def reference_levels(self) -> dict[str, str]:
        """The level of each treatment-coded factor that the intercept absorbs."""
        references = {}
        for factor, state in self.spec.factor_contrasts.items():
            name = as_typed(str(factor))
            if coded := [level for level in state.levels if f"{name}[T.{level}]" in self.names]:
                references[name] = next(str(v) for v in state.levels if v not in coded)
        return references

    def numeric(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table's columns as the formula sees them: dates as days, counts as floats."""
        return _for_arithmetic(table[self.variables], self.formula.categorical)

    def encode(self, table: pd.DataFrame) -> list[Array]:
        """The design columns of new rows."""
        for name in self.variables:
            kind = table[name].dtype.kind
            if name not in self.levels and kind not in ("M" if name in self.dates else "biuf"):
                expected = "dates" if name in self.dates else "numbers"
                raise InputError(f"'{name}' in {origin.source(table)} must hold {expected}.")
        table = self.numeric(table)
        for name, known in self.levels.items():
            table[name] = _as_levels(table, name, known)
        return _evaluate(self.spec, table.astype(self.categories))[1]

    def _check_rowwise(self, table: pd.DataFrame, values: list[Array]) -> None:
        """Refuse a term like I(x - x.mean()), whose value at a row depends on the other rows."""
        plain = {f"C({name})" for name in self.levels}
        for term, indices in self.spec.term_indices.items():
            code = {factor.expr for factor in term.factors if factor.eval_method.value == "python"}
            if (
                indices
                and code - plain
                and not _rowwise(self.spec.subset([term]), table, values[indices[-1]])
            ):
                raise InputError(
                    f"The term {term} depends on which other rows are present, so it would change "
                    "meaning in predictions. Use center() or scale(), which remember the training "
                    "rows, or write the constant out."
                )


def _rowwise(spec: Any, table: pd.DataFrame, trained: Array) -> bool:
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
            np.abs(_evaluate(spec, table.iloc[rows])[1][-1] - trained[rows]).max() <= tolerance
            for rows in subsets
            if len(rows)
        )
    except InputError:
        return False


def _for_arithmetic(table: pd.DataFrame, categorical: set[str]) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name in table.columns:
        values = table[name]
        if isinstance(values.dtype, pd.CategoricalDtype):
            table[name] = values.cat.remove_unused_categories()
        elif name in categorical:
            if values.dtype.kind == "f" and (values % 1 == 0).all():
                table[name] = values.astype("int64")  # level 2, not 2.0
        elif values.dtype.kind in "biufM" and values.dtype != np.float64:
            table[name] = as_number(values)
    return table


def as_number(values: "pd.Series[Any]") -> "pd.Series[float]":
    """Dates as days, and integers as floats, which do not overflow in I(x**10)."""
    if values.dtype.kind == "M":
        values = values - pd.Timestamp(DATE_ORIGIN, tz=values.dt.tz)
        values = values / pd.Timedelta("1D")
    return values.astype(float)


def _as_levels(table: pd.DataFrame, name: str, known: list[Any]) -> "pd.Series[Any]":
    values = table[name].astype(object)
    # A file that holds only the levels 1 and 2, of 1, 2 and 3a, reads as numbers.
    by_text = {str(level): level for level in known} | {level: level for level in known}
    lookup = {value: by_text.get(value, by_text.get(str(value))) for value in values.unique()}
    if unseen := [value for value, level in lookup.items() if level is None]:
        where = origin.locate(table, table.index[values.isin(unseen)])
        raise InputError(
            f"'{name}' has the level {listing(f"'{level}'" for level in unseen)} at {where}, which "
            f"the model has not seen. It knows {listing(f"'{level}'" for level in known)}."
        )
    return values.map(lookup)


def _evaluate(spec: Any, table: pd.DataFrame) -> tuple[Any, list[Array]]:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("error", DataMismatchWarning)  # else a level becomes the baseline
        try:
            plain = table.reset_index(drop=True)
            plain.attrs = {}
            matrix: Any = _Columns(plain, context=FUNCTIONS).get_model_matrix(spec)
        except InputError:
            raise
        except (FormulaicError, DataMismatchWarning, TypeError, ValueError) as error:
            if isinstance(error.__cause__, InputError):
                raise error.__cause__ from None
            reason = str(error).split(" They are being")[0]
            raise InputError(
                f"Cannot apply the formula to {origin.source(table)}: {reason}"
            ) from None
    for name, values in zip(matrix.model_spec.column_names, matrix, strict=True):
        if values.shape != (len(table),) or values.dtype.kind not in "biuf":
            raise InputError(f"The term {name} must give one number for each row.")
        if not (finite := np.isfinite(values)).all():
            where = origin.locate(table, table.index[~finite])
            raise InputError(
                f"{as_typed(name)} is not a finite number at {where}. Correct the data, change the "
                "transform, or leave those rows out with `where`."
            )
    return matrix.model_spec, list(matrix)
