"""Which of a file's first rows holds the column names.

A guess is safe here: after a wrong one, the formula's names are not found.
"""

import re
from itertools import pairwise
from statistics import median_high

import pandas as pd

from veribayes.errors import InputError
from veribayes.tables.cells import MISSING
from veribayes.tables.dates import DATE

type Rows = dict[int, list[str]]
"""Cells without stray spaces, by line number. Blank rows are left out."""

SEARCHED_ROWS = 200
_MOST_DETAILS = 15
_VALUE = re.compile(rf"[-+−]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?|{DATE}|{MISSING}")


def row_texts(cells: pd.DataFrame) -> list[list[str]]:
    return [
        ["" if pd.isna(cell) else str(cell).strip() for cell in row] for row in cells.to_numpy()
    ]


def values_in(row: list[str]) -> int:
    """How many cells are numbers, dates or missing marks, which are unlikely names."""
    return sum(bool(_VALUE.fullmatch(cell)) for cell in row)


def filled(row: list[str]) -> int:
    return sum(map(bool, row))


def likely_header(rows: Rows) -> int:
    """The fullest row of words above the first full row of values."""
    if line := _header_after_details(rows):
        return line
    data = {line: filled(row) for line, row in rows.items() if values_in(row)}
    sizes = list(data.values()) or [filled(row) for row in rows.values()]
    typical, widest = median_high(sizes[len(sizes) // 2 :]), max(sizes)
    start = next((line for line, size in data.items() if size >= typical), None)

    def merit(line: int) -> tuple[int, bool, bool]:
        row = rows[line]
        return (
            min(filled(row), widest),
            not row[0].startswith("#"),
            line > 1 and line - 1 not in rows,
        )

    candidates = [
        line
        for line, row in rows.items()
        if (start is None or line < start)
        and line not in data
        and 2 * (filled(row) + (not row[0])) > typical  # an index column often has no name
    ]
    if start is None:
        return candidates[0]
    if not candidates and values_in(rows[start]) == filled(rows[start]):
        # Too few names, as when decimal commas split each number in two.
        candidates = [line for line in rows if line == start - 1 and filled(rows[line]) > 1]
    return max(candidates, key=merit, default=start)


def _header_after_details(rows: Rows) -> int | None:
    """The names of a two-column table, which is as wide as the 'key, value' rows above it."""
    first = next(iter(rows.values()))
    for count, (line, row) in enumerate(rows.items()):
        if filled(row) > 2 or values_in(row[:1]) or count > _MOST_DETAILS:
            break
        below = rows.get(line + 1, [])
        marked = line - 1 not in rows or values_in(first)
        if count and marked and filled(row) == 2 and not values_in(row) and values_in(below):
            return line if filled(below) == 2 and max(map(filled, rows.values())) == 2 else None
    return None


def header_line(rows: Rows, stated: int | None, file: str) -> int:
    """The line of the names: the one `stated`, or else the likely one."""
    if not rows:
        raise InputError(f"{file} is empty.")
    if stated:
        if stated not in rows:
            raise InputError(f"`header_row` is {stated}, but {file} has no names there.")
        return stated
    line = likely_header(rows)
    if values_in(rows[line]) == filled(rows[line]):
        raise InputError(
            f"{file} has no row with a name for each column: row {line} holds only values. "
            "Add or complete the names, or set `header_row` to their row."
        )
    above = [row for at, row in rows.items() if at < line]
    names = set(filter(None, rows[line]))
    if any(len(names.intersection(row)) > 1 and values_in(then) for row, then in pairwise(above)):
        raise InputError(
            f"{file} has another table above the one in row {line}. "
            "Set `header_row` and `last_row` to choose one."
        )
    return line
