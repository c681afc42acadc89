"""Choose the rows that a model uses, and account for the rest."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from veribayes.errors import InputError, listing
from veribayes.regression.formula import condition_columns, require_column
from veribayes.tables import columns, origin


def take_columns(
    frame: pd.DataFrame, names: Iterable[str], categorical: Collection[str] = ()
) -> pd.DataFrame:
    """These columns, checked and typed, under the spelling that the formula uses."""
    typed = {
        name: columns.column(frame, require_column(frame, name), categorical=name in categorical)
        for name in names
    }
    table = pd.DataFrame(typed, index=frame.index, copy=False)
    table.attrs = frame.attrs
    return table


def select(
    frame: pd.DataFrame, where: str | None, rows: list[int] | None
) -> tuple[pd.DataFrame, list[str]]:
    """The rows where the condition holds, then those of them at the given positions.

    Also gives a note on any rows that the condition cannot judge.
    """
    if frame.empty:
        raise InputError(f"There are no rows in {origin.source(frame)}.")
    notes = []
    if where is not None:
        names = condition_columns(where, frame)
        try:
            table = take_columns(frame, names)
        except InputError as error:
            unknown = not all(columns.find(frame, name) for name in names)
            hint = ' In `where`, text needs quotes: site == "north"' if unknown else ""
            raise InputError(f"{error}{hint}") from None
        frame, gaps = frame[_holds(where, table)], find_gaps(table)[1]
        if gaps and not re.search(r"\.(is|not)(na|null)", where):
            notes.append(
                f"Values that `where` needs are missing in {gaps}. A gap satisfies only !=."
            )
    if rows is not None:
        if max(rows) >= len(frame):
            raise InputError(
                f"`rows` asks for position {max(rows)}, but there are {len(frame)} rows, "
                f"at positions 0 to {len(frame) - 1}."
            )
        frame = frame.iloc[rows]
    return frame, notes


def _holds(condition: str, table: pd.DataFrame) -> "pd.Series[bool]":
    try:
        holds = table.eval(condition, engine="python", local_dict={}, global_dict={})
    except Exception as error:  # the user's expression can raise anything
        raise InputError(f"Cannot evaluate `where: {condition}`: {error}") from None
    if not isinstance(holds, pd.Series) or not pd.api.types.is_bool_dtype(holds):
        raise InputError(f"`where: {condition}` must be true or false for each row, as x > 0 is.")
    if not holds.any():
        values = [f"'{name}' holds {listing(table[name].dropna().unique(), 8)}." for name in table]
        raise InputError(f"No row satisfies `where: {condition}`. {' '.join(values)}")
    return holds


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
        raise InputError(
            f"Values are missing in {where}. Fill them in, or leave those rows out with "
            "`missing: drop` (on the command line, --drop-missing)."
        )
    used = f"{len(table) - lacking.sum():,} of {len(table):,} rows are used"
    return table[~lacking], [f"{used}. Dropped for missing values in {where}."]
