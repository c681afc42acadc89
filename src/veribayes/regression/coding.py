"""Evaluate the factors of some terms, and have formulaic code and multiply them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.formula import SimpleFormula
from formulaic.materializers import PandasMaterializer
from formulaic.parser import types
from interface_meta import override

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.regression.formula import Expression, Term
from veribayes.regression.formula.categories import category
from veribayes.regression.formula.evaluation import Evaluation, State
from veribayes.regression.formula.sizes import check_size
from veribayes.tables import origin


class _Columns(PandasMaterializer):  # type: ignore[misc]
    """Hands back separate columns, without the copies that a long table cannot afford."""

    REGISTER_NAME = None
    width = 0
    shown: dict[str, str]

    @override
    def _flatten_encoded_evaled_factor(self, name: str, values: Any) -> dict[str, Any]:
        """Names columns in the user's words. formulaic's own would drop a level like __other__."""
        if not isinstance(values, dict):
            return {self.shown[name]: values}
        form = values.__formulaic_metadata__.get_format()  # type: ignore[attr-defined]
        return {form.format(name=self.shown[name], field=key): values[key] for key in values}

    @override
    def _get_columns_for_term(
        self, factors: list[dict[str, Any]], spec: Any, scale: float = 1
    ) -> Any:
        self.width += math.prod(map(len, factors))
        check_size(self.nrows, self.width)
        if len(factors) == 1:
            return dict(factors[0])
        return super()._get_columns_for_term(factors, spec, scale)

    @override
    def _combine_columns(self, cols: Sequence[tuple[str, Any]], spec: Any, drop_rows: Any) -> Any:
        return [np.asarray(getattr(values, "__wrapped__", values)) for _, values in cols]


@dataclass(frozen=True)
class Coding:
    """Terms, with what their first table taught them. formulaic sees only the factors' aliases."""

    terms: tuple[Term, ...]
    aliases: dict[Expression, str]
    states: dict[Expression, State]
    days: Collection[str]
    spec: Any

    @classmethod
    def learn(
        cls, terms: tuple[Term, ...], table: pd.DataFrame, days: Collection[str]
    ) -> tuple["Coding", list[Array]]:
        factors = dict.fromkeys(factor for term in terms for factor in term.factors)
        aliases = {factor: f"f{number}" for number, factor in enumerate(factors)}
        intercept = [types.Factor("1", eval_method="literal")]
        products = [[types.Factor(aliases[f]) for f in term.factors] or intercept for term in terms]
        formula = SimpleFormula([types.Term(product) for product in products], _ordering="none")
        spec = formulaic.ModelSpec(formula=formula, na_action="ignore", output="pandas")
        coding = cls(terms, aliases, {factor: {} for factor in factors}, days, spec)
        spec, values = coding._materialize(table)
        return replace(coding, spec=spec), values

    def columns(self, table: pd.DataFrame) -> list[Array]:
        bare, rest = self._bare_and_rest
        size, made = len(self.names), iter(rest._materialize(table)[1] if rest.terms else ())
        found = [table[bare[at]].to_numpy() if at in bare else next(made) for at in range(size)]
        for at in bare:
            _check_column(self.spec.column_names[at], found[at], table)
        return found

    @property
    def names(self) -> list[str]:
        return list(self.spec.column_names)

    @property
    def positions(self) -> dict[Term, list[int]]:
        """The design columns of each term."""
        return dict(zip(self.terms, self.spec.term_indices.values(), strict=True))

    @property
    def levels(self) -> dict[Expression, list[Any]]:
        """The levels of each categorical factor, in order."""
        coded = {factor.expr: state.levels for factor, state in self.spec.factor_contrasts.items()}
        return {f: list(coded[alias]) for f, alias in self.aliases.items() if alias in coded}

    def only(self, *terms: Term) -> "Coding":
        chosen = [self.spec.formula[self.terms.index(term)] for term in terms]
        used = {factor for term in terms for factor in term.factors}
        aliases = {factor: alias for factor, alias in self.aliases.items() if factor in used}
        spec = self.spec.subset(SimpleFormula(chosen, _ordering="none"))
        return replace(self, terms=terms, aliases=aliases, spec=spec)

    @cached_property
    def _bare_and_rest(self) -> tuple[dict[int, str], "Coding"]:
        """The table's columns that go into the design as they are, by position; the other terms.

        formulaic takes ten times as long to hand a column back as it takes to look one up.
        """
        bare, rest, levels = {}, [], self.levels
        for term, positions in self.positions.items():
            (first, *others) = term.factors or [None]
            if first and first.is_column and not others and first not in levels and positions:
                bare[positions[0]] = first.columns[0]
            else:
                rest.append(term)
        return bare, self.only(*rest) if bare else self

    def _materialize(self, table: pd.DataFrame) -> tuple[Any, list[Array]]:
        plain = table.reset_index(drop=True)
        plain.attrs = {}
        failure = f"Cannot apply the formula to {origin.source(table)}"
        values = {}
        for factor, alias in self.aliases.items():
            try:
                values[alias] = self._evaluate(factor, plain)
            except InputError as error:
                raise InputError(f"{failure}, at {factor.name}. {error}") from None
        materializer = _Columns(pd.DataFrame(index=plain.index), context=values)
        materializer.shown = {alias: factor.name for factor, alias in self.aliases.items()}
        try:
            with np.errstate(all="ignore"):
                matrix: Any = materializer.get_model_matrix(self.spec)
        except InputError:
            raise
        except Exception as error:  # the user's contrasts can raise anything
            raise InputError(f"{failure}: {error}") from None
        for name, column in zip(matrix.model_spec.column_names, matrix, strict=True):
            _check_column(name, column, table)
        return matrix.model_spec, list(matrix)

    def _evaluate(self, factor: Expression, table: pd.DataFrame) -> Any:
        state = self.states[factor]
        value = Evaluation(factor, table, state, self.days).result()
        if not isinstance(value, dict) and getattr(value, "shape", ())[:1] != (len(table),):
            raise InputError("A term must give one number for each row.")
        if type(value) in (pd.Series, np.ndarray) and value.ndim == 1:
            if value.dtype.kind in "OU":
                return category(value, _state=state.setdefault("result", {}))
            if value.dtype == "boolean":
                return value.astype(float)
        return value


def _check_column(name: str, values: Array, table: pd.DataFrame) -> None:
    if values.shape != (len(table),) or values.dtype.kind not in "biuf":
        raise InputError(f"The term {name} must give one number for each row.")
    if not (finite := np.isfinite(values)).all():
        where = origin.locate(table, table.index[~finite])
        raise InputError(
            f"{name} is not a finite number at {where}. Correct the data, change the "
            "transform, or leave those rows out with `where`."
        )
