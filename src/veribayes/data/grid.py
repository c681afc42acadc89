"""From a file's cells to its table: without blank rows, or the notes and totals below it."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from veribayes.config.datasets import Reading
from veribayes.data import cells, header, numerals
from veribayes.data.doubt import Doubt
from veribayes.data.origin import Origin
from veribayes.errors import InputError

_FOOTER_ROWS = 30
_TOTAL = (
    r"(?i:(?:grand |sub-? ?)?(?:total(?:s|e|es|t)?|sum(?:me|ma|a)?|gesamt|totaal|итого|合計|合计|总计)"
    r"(?:\W.*)?)"
)
_STATISTIC = r"(?i:(?:mean|average|avg|median|sd|std|min|max|count|mittelwert|moyenne|平均)\W*)"
_NOTE = r"(?i:[#*†©`].*|(?:source|note|quelle)s?\b.*|\(?\d+ rows.*)"


@dataclass
class Grid:
    """A file's column names, and its cells below them, indexed by line."""

    names: list[str]
    body: pd.DataFrame
    separator: str | None = None
    ragged: pd.Series = field(default_factory=lambda: pd.Series([], dtype="int64"))
    """The number of fields, for each line that has too many or too few."""


def table_rows(grid: Grid, reading: Reading, origin: Origin) -> pd.DataFrame:
    """The rows of data. Whatever else is left out goes into the origin's notes."""
    body = _without_blank_rows(grid.body)
    if not reading.last_row and (footer := _footer(body, reading, origin)):
        body = body.iloc[: -len(footer)]
        origin.notes.append(
            f"Left out {origin.place(footer)}, as notes or totals under the table. "
            "To say where the data end, set `last_row`."
        )
    if len(ragged := grid.ragged[grid.ragged.index.isin(body.index)]):
        raise InputError(
            f"The header has {len(grid.names)} fields, but {origin.place(ragged.index)} "
            f"{'has' if len(ragged) == 1 else 'do not: the first has'} {ragged.iloc[0]}. "
            f"A value that contains {grid.separator!r} needs quotes, and a missing one its "
            "separator. If the table's layout was mistaken, set `separator`, `header_row` or "
            "`last_row`."
        )
    if body.empty:
        raise InputError(f"{origin.file} has column names, but no rows of data.")
    return body


def _without_blank_rows(body: pd.DataFrame) -> pd.DataFrame:
    blank = body
    for label in body:
        blank = blank[cells.as_text(blank[label]).isna()]
        if blank.empty:
            return body
    return body.drop(blank.index)


def _footer(body: pd.DataFrame, reading: Reading, origin: Origin) -> list[int]:
    """The lines at the end that are not data."""
    tail = body.iloc[1:].tail(_FOOTER_ROWS)
    rows = [["" if pd.isna(c) else str(c).strip() for c in row] for row in tail.to_numpy()]
    start = len(body)
    for position, row in reversed(list(enumerate(rows, len(body) - len(rows)))):
        if _is_note(row, body, position) or _is_summary(row, body, position, reading, origin):
            start = position
        elif not re.fullmatch(_STATISTIC, next(filter(None, row), "")):
            break  # a statistic is passed over, and goes only if a total or a mean is above it
    return body.index[start:].tolist()


def _recurs(row: list[str], body: pd.DataFrame, position: int) -> bool:
    """Whether the row's first cell is also a level in the rows above."""
    index, label = next(((i, cell) for i, cell in enumerate(row) if cell), (0, ""))
    return bool((cells.as_text(body.iloc[:position, index]) == label).any())


def _set_apart(body: pd.DataFrame, position: int) -> bool:
    """Whether the only blank line near the end lies above this row."""
    gaps = np.diff(body.index[max(position - _FOOTER_ROWS, 0) : position + 1]) > 1
    return bool(gaps.sum() == 1)


def _is_note(row: list[str], body: pd.DataFrame, position: int) -> bool:
    first, lone = next(filter(None, row), ""), header.filled(row) == 1 and len(row) > 1
    worded = not header.values_in([first]) and (" " in first or _set_apart(body, position))
    announced = re.fullmatch(_NOTE, first) and (lone or not header.values_in(row))
    captioned = ":" in first and worded and header.filled(row) < len(row)
    return bool(announced or (lone and worded) or (captioned and _set_apart(body, position))) and (
        not _recurs(row, body, position) and not re.fullmatch(cells.SHEET_ERROR, first)
    )


def _is_summary(
    row: list[str], body: pd.DataFrame, position: int, reading: Reading, origin: Origin
) -> bool:
    label = next((cell for cell in row if cell and not header.values_in([cell])), "")
    total, statistic = re.fullmatch(_TOTAL, label), re.fullmatch(_STATISTIC, label)
    unlabelled = not label and not all(row) and position > 2
    if not (total or statistic or unlabelled):
        return False
    if label and (cells.as_text(body.iloc[:position, row.index(label)]) == label).any():
        return False
    agree = [
        _sums_up(body.iloc[: position + 1, index], reading, or_mean=bool(statistic))
        for index, cell in enumerate(row)
        if header.values_in([cell])
    ]
    if unlabelled:
        return all(agree) and len(agree) >= (1 if _set_apart(body, position) else 2)
    if any(agree) or (total and not agree):
        return True
    if total:
        raise InputError(
            f"'{label}' in {origin.place([body.index[position]])} looks like a row of totals, but "
            "does not match the sums above it. Set `last_row` to the last row of data."
        )
    return False


def _sums_up(column: pd.Series, reading: Reading, *, or_mean: bool) -> bool:
    """Whether the last cell is the sum of the others, but for rounding."""
    text = cells.as_text(column)
    shown = numerals.shown_decimals([text.tail(1000)])
    try:
        values = cells.typed(column, reading, "," if shown == {","} else ".")
    except Doubt:
        return False
    if values.dtype.kind not in "if":
        return False
    last, above = values.iloc[-1], values.iloc[:-1]
    wanted = [above.sum(), above.mean()] if or_mean else [above.sum()]
    return bool(last and np.isclose(last, wanted, rtol=5e-3 if or_mean else 1e-3, atol=0).any())
