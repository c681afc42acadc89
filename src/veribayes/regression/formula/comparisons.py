"""Compare columns with each other, and with literals, which take the column's type."""

import operator
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from veribayes.errors import InputError
from veribayes.regression.formula.categories import match_levels, number_in
from veribayes.tables.dates import written_dates
from veribayes.tables.doubt import Doubt

type Column = pd.Series[Any]
type Comparison = Callable[[Any, Any], Any]

DATE_ORIGIN = "1970-01-01"
_TRUTH = {"true": 1, "false": 0}


def as_number(values: Column) -> "pd.Series[float]":
    """Dates as days, and integers as floats, which do not overflow in I(x**10)."""
    if values.dtype.kind == "M":
        values = values - pd.Timestamp(DATE_ORIGIN, tz=values.dt.tz)
    if values.dtype.kind == "m":
        return pd.Series(values.to_numpy() / np.timedelta64(1, "D"), values.index, name=values.name)
    return values.astype(float)


def compare(test: Comparison, values: Column, other: Any, *, days: bool = False) -> Column:
    """Whether a test holds at each row. With `days`, the values are dates, counted in days."""
    equality = test in (operator.eq, operator.ne)
    if isinstance(other, pd.Series):
        if not (_is_ordered(values) and _is_ordered(other)):
            values, other = _plain(values), _plain(other)
        if _holds(values) != _holds(other):
            raise InputError(f"It compares {_holds(values)} with {_holds(other)}.")
        return unknown_at(test(values, other), values.isna() | other.isna())
    if equality or not _is_ordered(values) or _holds(values) != "text":
        values = _plain(values)
    literal = _typed(other, values, days=days, equality=equality)
    return unknown_at(test(values, literal), values.isna())


def among(values: Column, literals: Any, *, days: bool = False) -> Column:
    """Whether each row's value is one of these."""
    values = _plain(values)
    typed = [_typed(literal, values, days=days, equality=True) for literal in literals]
    if values.dtype == np.float32:  # as == does, so that 0.1 finds the stored 0.1
        typed = list(np.array(typed, dtype=np.float32))
    found = values.astype(float).isin(typed) if values.dtype.kind == "b" else values.isin(typed)
    return unknown_at(found, values.isna())


def unknown_at(holds: Column, gaps: Column) -> Column:
    """Truth values that are neither true nor false at the gaps."""
    return holds.astype("boolean").mask(gaps) if gaps.any() else holds.astype(bool)


def as_truth(values: Any) -> Column:
    """True and false, from themselves or from 1 and 0."""
    if isinstance(values, pd.Series):
        values = _plain(values)
        if values.dtype.kind == "b" or (values.dtype.kind in "iuf" and _is_binary(values)):
            return unknown_at(values == 1, values.isna())
    raise InputError("It must be true or false for each row, as x > 0 is.")


def read_date(literal: str) -> pd.Timestamp:
    try:
        date: pd.Timestamp = written_dates(pd.Series([literal.strip()], dtype="str"), None).iloc[0]
    except Doubt:
        raise InputError(
            f'"{literal}" is not a date that can be read in only one way. Write the year, the '
            'month and the day, as in "2024-01-31".'
        ) from None
    return date


def in_days(literal: str) -> float:
    return float(as_number(pd.Series([read_date(literal)])).iloc[0])


def _typed(literal: Any, values: Column, *, days: bool, equality: bool) -> Any:
    if not isinstance(literal, str | Real | np.bool_ | np.datetime64 | pd.Timestamp | None):
        raise InputError("To compare with several values, write x in [1, 2].")
    if pd.isna(literal):
        raise InputError("To test for a gap, write x.isna() or x.notna().")
    holds = _holds(values)
    if isinstance(literal, str) and (days or holds == "dates"):
        if equality and ":" not in literal and (as_number(values) % 1 > 0).any():
            raise InputError(
                f'"{literal}" is a day, but the column has times of day. Use a range, as in '
                '"2024-01-30" <= time < "2024-01-31".'
            )
        return in_days(literal) if holds == "numbers" else read_date(literal)
    if holds == "dates":
        if isinstance(literal, np.datetime64 | pd.Timestamp):
            return literal
        raise InputError(f'It compares dates with {literal}. Write a date like "2024-01-31".')
    if holds == "numbers":
        return _as_number(literal, values) if isinstance(literal, str) else literal
    if isinstance(literal, str):
        return literal
    levels = values.dropna().unique().tolist()
    numbered = any(number_in(level) is not None for level in levels)
    if not equality or isinstance(literal, bool) or (levels and not numbered):
        raise InputError(f"It compares text with {literal}. Write the text in quotes.")
    return match_levels([literal], levels).get(literal, str(literal))


def _as_number(literal: str, values: Column) -> float:
    if literal.strip().lower() in _TRUTH and _is_binary(values):
        return _TRUTH[literal.strip().lower()]
    if (number := number_in(literal)) is None:
        holds = "true and false" if values.dtype.kind == "b" else "numbers"
        raise InputError(f'It compares {holds} with the text "{literal}".')
    whole = number.adjusted() < 20 and number == int(number)
    return int(number) if whole else float(number)


def _is_binary(values: Column) -> bool:
    return bool(values.dropna().astype(float).isin([0, 1]).all())


def _is_ordered(values: Column) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype) and bool(values.dtype.ordered)


def _plain(values: Column) -> Column:
    """A category's own values."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return values
    levels = values.cat.categories
    if _holds(values) == "text":
        return values.astype("str")
    return values.astype(float if values.hasnans and levels.dtype.kind in "biu" else levels.dtype)


def _holds(values: Column) -> str:
    dtype = values.dtype
    kind = (dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype).kind
    return "numbers" if kind in "biuf" else "dates" if kind == "M" else "text"
