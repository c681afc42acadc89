"""Which of a file's first rows holds the column names.

A guess is safe here: after a wrong one, the formula's names are not found.
"""

import re
from itertools import pairwise, zip_longest
from statistics import median_high

import pandas as pd

from veribayes.config.datasets import Reading
from veribayes.errors import InputError
from veribayes.tables.cells import MISSING
from veribayes.tables.dates import DATE

type Rows = dict[int, list[str]]
"""Cells without stray spaces, by line number. Blank rows are left out."""

SEARCHED_ROWS = 200
_MOST_DETAILS = 15
_NUMBER = re.compile(rf"[-+−]?[$€£]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+|[%€])?|{DATE}")
_VALUE = re.compile(f"{_NUMBER.pattern}|{MISSING}")


def searched_rows(reading: Reading) -> int:
    return (reading.first_row or reading.header_row or 0) + SEARCHED_ROWS


def row_texts(cells: pd.DataFrame) -> list[list[str]]:
    return [
        ["" if pd.isna(cell) else str(cell).strip() for cell in row] for row in cells.to_numpy()
    ]


def values_in(row: list[str]) -> int:
    """How many cells are numbers, dates or missing marks, which are unlikely names."""
    return sum(bool(_VALUE.fullmatch(cell)) for cell in row)


def numbers_in(row: list[str]) -> int:
    """How many cells are numbers or dates."""
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row)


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

    def merit(line: int) -> tuple[int, bool, int]:
        row = rows[line]
        comment = row[0].startswith("#")
        # Of several comments, the last is the likeliest to hold names.
        place = line if comment else line > 1 and line - 1 not in rows
        return min(filled(row), widest), not comment, place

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


def words_above_values(row: list[str], below: list[list[str]]) -> list[str]:
    """The words in `row` that head columns of mostly numbers or dates."""
    return [
        word
        for word, *column in zip_longest(row, *below[:30], fillvalue="")
        if word
        and not values_in([word])
        and numbers_in(column) > filled(column) - values_in(column)
    ]


def header_line(rows: Rows, reading: Reading, file: str) -> int:
    """The line of the names, or the line above the data if `names` stands in for them."""
    if not rows:
        raise InputError(f"{file} is empty.")
    if stated := reading.header_row:
        if stated not in rows:
            raise InputError(f"`header_row` is {stated}, but {file} has no names there.")
        return stated
    if reading.names and reading.first_row:
        return reading.first_row - 1
    line = likely_header(rows)
    if reading.first_row and line >= reading.first_row:
        earlier = [at for at in rows if at < reading.first_row]
        line = max(earlier, key=lambda at: filled(rows[at]), default=line)
    below = [row for at, row in rows.items() if at > line]
    words = words_above_values(rows[line], below)
    if reading.names:
        if (words and numbers_in(rows[line])) or not any(map(numbers_in, rows.values())):
            raise InputError(f"Row {line} of {file} could be names or data. Set `first_row`.")
        # With no header, rows with gaps may stand above the first full one.
        alike = (at for at, row in rows.items() if len(row) == len(rows[line]))
        return line if words else next(alike) - 1
    if not words:
        numbers = [cell for cell in rows[line] if numbers_in([cell])]
        periods = all(re.fullmatch(rf"(?:19|20)\d\d|{DATE}", cell) for cell in numbers)
        if not periods or values_in(rows[line]) == filled(rows[line]):
            raise InputError(
                f"{file} has no row with a name for each column: row {line} looks like data. "
                f"Set `names` to a name for each of its {len(rows[line])} columns, or "
                "`header_row` to the row of the names."
            )
    above = [row for at, row in rows.items() if at < line]
    names = set(filter(None, rows[line]))
    if any(len(names.intersection(row)) > 1 and values_in(then) for row, then in pairwise(above)):
        raise InputError(
            f"{file} has another table above the one in row {line}. "
            "Set `header_row` and `last_row` to choose one."
        )
    return line
