"""Choose the rows that a model uses, and account for the rest."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.errors import InputError, in_quotes, listing
from veribayes.regression.formula import Expression
from veribayes.regression.formula.categories import number_in
from veribayes.regression.formula.comparisons import as_truth
from veribayes.regression.formula.evaluation import Evaluation
from veribayes.regression.formula.names import Names, UnknownColumn, reading, require_column
from veribayes.tables import columns, origin


def take_columns(
    frame: pd.DataFrame, names: Iterable[str], categorical: Collection[str] = ()
) -> pd.DataFrame:
    """These columns, checked and typed, under the spelling that the formula uses."""
    typed = {name: _column(frame, name, categorical=name in categorical) for name in names}
    table = pd.DataFrame(typed, index=frame.index, copy=False)
    table.attrs = frame.attrs
    return table


def _column(frame: pd.DataFrame, name: str, *, categorical: bool) -> "pd.Series[Any]":
    """A column of the table. One called lag(y) is made from y, unless the table brings it."""
    if not name.startswith("lag(") or columns.find(frame, name) is not None:
        return columns.column(frame, require_column(frame, name), categorical=categorical)
    try:
        source, lag = Expression.parse(name, Names(frame)).variables[0]
    except UnknownColumn as error:
        raise InputError(f"{error} New rows need it, or a column called '{name}'.") from None
    values = columns.column(frame, source, categorical=categorical)
    return (values.astype(float) if values.dtype == bool else values).shift(lag)


@dataclass(frozen=True)
class Condition:
    """What `where` says of each row of a table."""

    table: pd.DataFrame
    """The columns that it reads."""
    holds: "pd.Series[Any]"
    """True, false, or unknown because of a gap."""
    absent: list[str]
    """Text that it tests for, and that no row holds."""

    @classmethod
    def judge(cls, where: str, frame: pd.DataFrame) -> "Condition":
        try:
            with reading(f"`where: {where}`", where, frame):
                expression = Expression.parse(where, Names(frame))
        except UnknownColumn as error:
            error.args = (f'{error} In `where`, text needs quotes: site == "north"',)
            raise
        valued = {name for name, role in expression.uses() if role == "value"}
        table = take_columns(frame, expression.columns, set(expression.columns) - valued)
        plain = table.reset_index(drop=True)
        plain.attrs = {}
        evaluation = Evaluation(expression, plain, {})
        try:
            result = evaluation.result()
            one_for_each_row = getattr(result, "shape", None) == (len(table),)
            holds = as_truth(pd.Series(result) if one_for_each_row else None)
        except InputError as error:
            raise InputError(f"Cannot evaluate `where: {where}`. {error}") from None
        return cls(table, holds, evaluation.absent)

    def check_spelling(self) -> None:
        """Refuse "0.5" where the data have 0.50: they may be one number, or two codes."""
        sought = {number_in(text): text for text in self.absent if number_in(text) is not None}
        for name, values in self.table.items() if sought else ():
            for level in values.dropna().unique():
                if isinstance(level, str) and sought.get(number_in(level), level) != level:
                    raise InputError(
                        f"`where` tests for '{sought[number_in(level)]}', but '{name}' spells it "
                        f"'{level}'. Write it as the data do, or as a number without quotes."
                    )

    @property
    def kept(self) -> Any:
        return self.holds.to_numpy(bool, na_value=False)

    @property
    def undecided(self) -> list[str]:
        """A note on the rows that are left out because the condition is unknown there."""
        if not self.holds.hasnans:
            return []
        unknown = self.table[self.holds.isna().to_numpy()]
        if gaps := find_gaps(unknown)[1]:
            return [
                f"Values that `where` needs are missing in {gaps}. Those rows are left out. To "
                "keep them, add a test such as `or x.isna()`."
            ]
        place = origin.locate(unknown, unknown.index)
        return [f"`where` is undefined at {place}. Those rows are left out."]


def select(
    frame: pd.DataFrame, where: str | None, rows: list[int] | None
) -> tuple[pd.DataFrame, list[str]]:
    """The rows where the condition holds, then those of them at the given positions.

    Also gives notes on rows that the condition cannot judge, and on text that it never finds.
    """
    if frame.empty:
        raise InputError(f"There are no rows in {origin.source(frame)}.")
    notes = []
    if where is not None:
        condition = Condition.judge(where, frame)
        condition.check_spelling()
        if not condition.kept.any():
            held = {name: values.dropna().unique() for name, values in condition.table.items()}
            values = [f"'{name}' holds {listing(held[name], 8) or 'nothing'}." for name in held]
            raise InputError(f"No row satisfies `where: {where}`. {' '.join(values)}")
        frame, notes = frame[condition.kept], condition.undecided
        if condition.absent:
            notes.append(f"`where` tests for {in_quotes(condition.absent)}, which no row holds.")
    if rows is not None:
        if max(rows) >= len(frame):
            raise InputError(
                f"`rows` asks for position {max(rows)}, but there are {len(frame)} rows, "
                f"at positions 0 to {len(frame) - 1}."
            )
        frame = frame.iloc[rows]
    return frame, notes


def find_gaps(table: pd.DataFrame) -> tuple[Any, str]:
    """Which rows lack a value, and words for them."""
    lacking, names = np.zeros(len(table), dtype=bool), []
    for name, values in table.items():
        if (gaps := values.isna().to_numpy()).any():
            lacking |= gaps
            names.append(f"'{name}'")
    if not names:
        return lacking, ""
    return lacking, f"{listing(names)}, at {origin.locate(table, table.index[lacking])}"


def complete_rows(table: pd.DataFrame, missing: str) -> tuple[pd.DataFrame, list[str]]:
    """The rows without gaps, and a note on any that were dropped."""
    lacking, where = find_gaps(table)
    if not where:
        return table, []
    if lacking.all():
        raise InputError(f"No row is complete. Values are missing in {where}.")
    if missing != "drop":
        lagged = any(name.startswith("lag(") for name in table.columns)
        advice = (
            "A lag has no value in the first rows. Leave" if lagged else "Fill them in, or leave"
        )
        raise InputError(
            f"Values are missing in {where}. {advice} those rows out with "
            "`missing: drop` (on the command line, --drop-missing)."
        )
    used = f"{len(table) - lacking.sum():,} of {len(table):,} rows are used"
    return table[~lacking], [f"{used}. Dropped for missing values in {where}."]


def distinct_rows(columns: Iterable[Any], count: int) -> tuple[Array, Array]:
    """The position of the first of each set of equal rows, and how many each set has."""
    codes = np.zeros(count, dtype=np.int64)
    for values in columns:
        own, found = pd.factorize(values)
        codes = pd.factorize(codes * len(found) + own)[0]
        if codes[-1] == count - 1:
            break  # every row is already told from the others
    return np.unique(codes, return_index=True, return_counts=True)[1:]
