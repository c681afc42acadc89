"""The levels of a category: which there are, their order, and which of them a value means."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import C, stateful_transform
from formulaic.transforms.contrasts import (
    DiffContrasts,
    HelmertContrasts,
    PolyContrasts,
    TreatmentContrasts,
)

from veribayes.errors import InputError, in_quotes
from veribayes.regression.formula.sizes import check_levels

_NEED_ORDER = (PolyContrasts, DiffContrasts, HelmertContrasts)


@stateful_transform  # type: ignore[untyped-decorator]
def category(
    values: Any,
    contrasts: Any = None,
    *,
    levels: Iterable[Any] | None = None,
    spans_intercept: bool = True,
    _state: Any = None,
) -> Any:
    """C(): values as levels, which the training rows or `levels` fix."""
    values = pd.Series(getattr(values, "__wrapped__", values))
    if values.hasnans:
        raise InputError("Its level is undefined at some rows. Leave those out with `where`.")
    if "levels" not in _state:
        check_levels(values)
    values = values.astype("category")
    if "levels" not in _state:
        _state["levels"] = _in_order(values, contrasts) if levels is None else list(levels)
    known = _state["levels"]
    meant = match_levels(values.cat.categories, known)
    if unseen := [value for value in values.unique() if value not in meant]:
        raise InputError(
            f"It has the level {in_quotes(unseen)}, but knows only {in_quotes(known)}."
        )
    position = {level: code for code, level in enumerate(known)}
    codes = np.array([position.get(meant.get(value), -1) for value in values.cat.categories], "i4")
    coded = pd.Categorical.from_codes(codes[values.cat.codes], pd.Index(known))
    if isinstance(contrasts, TreatmentContrasts):
        base = contrasts.base
        contrasts = replace(contrasts, base=match_levels([base], known).get(base, base))
    return C(pd.Series(coded), contrasts, spans_intercept=spans_intercept)


def _in_order(values: "pd.Series[Any]", contrasts: Any) -> list[Any]:
    levels: list[Any] = values.cat.categories.tolist()
    kind = contrasts if isinstance(contrasts, type) else type(contrasts)
    if values.cat.ordered or not issubclass(kind, _NEED_ORDER):
        return levels
    if all(number_in(level) is not None for level in levels):
        return sorted(levels, key=lambda level: number_in(level) or 0)
    if any(isinstance(level, str) for level in levels):
        raise InputError(
            f"This contrast needs the order of the levels, and text has none. Add "
            f"levels={levels[:12]} to C(), rearranged from lowest to highest."
        )
    return sorted(levels)


def numbers_in_order(text: "pd.Series[Any]") -> "pd.Series[Any]":
    """Text as a category. Codes such as 01, 2 and 10 are in the order of their numbers."""
    values = text.astype("category")
    numbers = {level: number_in(level) for level in values.cat.categories}
    if None in numbers.values():
        return values
    return values.cat.reorder_categories(sorted(numbers, key=lambda level: numbers[level] or 0))


def whole_as_integers(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """So that a level is called 2, and not 2.0."""
    whole = values.dtype.kind == "f" and ((values % 1 == 0) & (values.abs() < 2.0**63)).all()
    return values.astype("int64") if whole else values


def level_text(level: Any) -> str:
    """A day is written without its midnight."""
    return str(level).removesuffix(" 00:00:00") if isinstance(level, pd.Timestamp) else str(level)


def match_levels(values: Iterable[Any], known: list[Any]) -> dict[Any, Any]:
    """The known level that each value means, if any.

    A file that holds only the levels 1 and 2, of 1, 2 and 3a, reads as numbers, so a number may
    mean text, and text a number. Two different texts never mean each other.
    """
    exact = {str(level): level for level in known} | {level: level for level in known}
    meant = {}
    for value in values:
        if value in exact or str(value) in exact:
            meant[value] = exact[value if value in exact else str(value)]
        elif (number := number_in(value)) is not None:
            others = (level for level in known if isinstance(level, str) != isinstance(value, str))
            if len(equal := [level for level in others if number_in(level) == number]) == 1:
                meant[value] = equal[0]
    return meant


def number_in(level: Any) -> Decimal | None:
    """The finite number that a level spells, exactly."""
    try:
        number = Decimal(str(level))
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in str(level) else None
