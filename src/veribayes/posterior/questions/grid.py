"""The columns that a question names, and the combinations of their values."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from veribayes.config import limits
from veribayes.errors import InputError, did_you_mean, in_quotes
from veribayes.regression.design import Design
from veribayes.regression.effects import code_levels
from veribayes.regression.formula.categories import level_text, match_levels, number_in
from veribayes.regression.formula.comparisons import read_date
from veribayes.tables import columns

_FEW_VALUES = 12  # a number with no more, such as a dose, needs no `at`


def categories(design: Design) -> dict[str, list[Any]]:
    """The levels of each column that a question treats as a category, in the model's order."""
    factors = (factor for term in design.right.formula.right for factor in term.factors)
    coded = {name for factor in factors for name, role in factor.uses() if role == "category"}
    found = dict(design.right.levels)
    for name in design.variables:
        if name not in found and (name in coded or design.table[name].dtype.kind == "b"):
            found[name] = _distinct(design, name)
    return found


def factors(design: Design) -> list[str]:
    """The columns whose levels have group effects."""
    return list(dict.fromkeys(name for term in design.groupings for name in term.factors))


def column_named(design: Design, name: str) -> str:
    """The predictor that `name` means, as the formula spells it."""
    known = list(dict.fromkeys([*design.variables, *categories(design), *factors(design)]))
    if found := columns.find(pd.DataFrame(columns=known), name):
        return found
    inside = [
        f.columns for term in design.right.formula.right for f in term.factors if f.name == name
    ]
    if inside and inside[0]:
        raise InputError(
            f"Questions name the table's columns, not terms such as '{name}'. "
            f"Did you mean '{inside[0][0]}'?"
        )
    raise InputError(
        f"'{name}' is not a predictor in {design.spec.formula}. {did_you_mean(name, known)}"
    )


def values_of(design: Design, name: str, given: Sequence[Any] | None) -> list[Any]:
    """The values that a named column takes: those given, or else all of its own."""
    levels = categories(design).get(name)
    # A factor that is also a number, as in year + (1 | year), can take values between its levels.
    if levels is None and name in factors(design) and (not given or name not in design.variables):
        first_rows = np.unique(code_levels(design.table[[name]])[0], return_index=True)[1]
        levels = design.table[name].iloc[first_rows].tolist()
    if given is None:
        values = levels or _distinct(design, name)
        if not levels and len(values) > _FEW_VALUES:
            raise InputError(
                f"'{name}' takes {len(values):,} values, from {text_of(values[0])} to "
                f"{text_of(values[-1])}. Choose some with `at`, or ask for its slope."
            )
        return values
    if design.table[name].dtype.kind == "M":
        given = [_date(name, value) for value in given]
    elif levels is None:
        given = [_number(name, value) for value in given]
    if levels is not None:
        meant = match_levels(given, levels)
        for value in given:
            if value not in meant:
                hint = did_you_mean(str(value), map(str, levels))
                raise InputError(f"'{name}' has no level '{value}'. {hint}")
        given = [meant[value] for value in given]
    return list(dict.fromkeys(given))


def combinations(
    values: Mapping[str, Sequence[Any]], most: int = limits.QUESTION_CELLS
) -> pd.DataFrame:
    """A row for each combination, with the last column changing fastest."""
    if (count := math.prod(map(len, values.values()))) > most:
        raise InputError(
            f"{in_quotes(values)} have {count:,} combinations, past the limit of {most:,}. "
            "Name fewer columns, or choose some of their values with `at`."
        )
    table = pd.DataFrame(index=range(1))
    for name, own in values.items():
        table = table.merge(pd.DataFrame({name: own}), how="cross")
    return table


def text_of(value: Any) -> str:
    """A value as people write it: 2 for 2.0, and a day without its midnight."""
    return f"{value:.12g}" if isinstance(value, float) else level_text(value)


def _distinct(design: Design, name: str) -> list[Any]:
    return design.table[name].drop_duplicates().sort_values().tolist()


def _number(name: str, value: Any) -> float:
    if not isinstance(value, str):
        return value  # type: ignore[no-any-return]
    if (number := number_in(value)) is None:
        raise InputError(f"'{name}' holds numbers, so it cannot be '{value}'.")
    return float(number)


def _date(name: str, value: Any) -> pd.Timestamp:
    if not isinstance(value, str):
        raise InputError(f"'{name}' holds dates, so write one like '2024-01-31', not {value}.")
    return read_date(value)
