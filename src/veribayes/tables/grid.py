"""From a file's cells to its table: without blank rows, units, notes or totals."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from veribayes.config.datasets import Reading
from veribayes.errors import InputError
from veribayes.tables import cells, header
from veribayes.tables.footer import Footer, check_first_row
from veribayes.tables.origin import Origin

QUOTED_NA = "\x01NA"
_UNIT = r"-*|\([^\d].*\)|\[.*\]"


@dataclass
class Grid:
    """A file's column names, and its cells below them, indexed by line."""

    names: list[str]
    body: pd.DataFrame
    separator: str | None = None
    ragged: pd.Series = field(default_factory=lambda: pd.Series([], dtype="int64"))
    """The number of fields, for each line that has too many or too few."""
    quoting: bytes = b""
    """The text itself, if it may have quotes. In it and in `body`, a quoted NA is `QUOTED_NA`."""


def table_rows(grid: Grid, reading: Reading, origin: Origin) -> pd.DataFrame:
    """The rows of data. Whatever else is left out goes into the origin's notes."""
    body = _without_blank_rows(grid.body)
    if not reading.first_row and _starts_with_units(body):
        origin.notes.append(f"Left out {origin.place(body.index[:1])}, as units under the names.")
        body = body.iloc[1:]
    _refuse_repeated_names(body, grid.names, origin)
    if not reading.first_row:
        _refuse_further_headers(body, reading, origin)
        check_first_row(body, reading, origin)
    if not reading.last_row:
        body = Footer(body, reading, origin).removed()
    if len(ragged := grid.ragged[grid.ragged.index.isin(body.index)]):
        raise InputError(
            f"There are names for {len(grid.names)} fields, but {origin.place(ragged.index)} "
            f"{'has' if len(ragged) == 1 else 'do not: the first has'} {ragged.iloc[0]}. "
            f"A value that contains {grid.separator!r} needs quotes, and a missing one its "
            "separator. If the names are at fault, set `names` to one for each field. If the "
            "table's layout was mistaken, set `separator`, `header_row` or `last_row`."
        )
    if grid.quoting and len(lines := _swallowing_rows(body, grid)):
        raise InputError(
            f"A quote in {origin.place(lines)} takes in what looks like the next row. Remove "
            "the quote: a ditto mark needs writing out."
        )
    if body.empty:
        raise InputError(f"{origin.file} has column names, but no rows of data.")
    return body


def _refuse_repeated_names(body: pd.DataFrame, names: list[str], origin: Origin) -> None:
    named = [(index, name) for index, name in enumerate(names[: body.shape[1]]) if name]
    for index, name in named[::-1]:
        column = body.iloc[:, index].astype("str")
        if (body := body[column.str.contains(name, regex=False)]).empty:
            return
    rows = zip(body.index, header.row_texts(body), strict=True)
    lines = [line for line, row in rows if all(row[at] == name for at, name in named[1:])]
    if lines and len(named) > 1:
        raise InputError(
            f"The column names are repeated in {origin.place(lines)}. Delete the repeats, or "
            "choose one part with `first_row` and `last_row`."
        )


def _refuse_further_headers(body: pd.DataFrame, reading: Reading, origin: Origin) -> None:
    rows = header.row_texts(body.head(30))
    count = next((at for at, row in enumerate(rows) if header.numbers_in(row)), 0)
    marks = reading.missing_values or []
    words = [word for row in rows[:count] for word in header.words_above_values(row, rows[count:])]
    if words := [w for w in words if w not in marks and not re.fullmatch(cells.SHEET_ERROR, w)]:
        raise InputError(
            f"Words such as '{words[0][:60]}' stand above the numbers, in "
            f"{origin.place(body.index[:count])}. If they belong to the header, set "
            f"`first_row: {body.index[count]}`. If they are gaps, list them in `missing_values`."
        )


def _swallowing_rows(body: pd.DataFrame, grid: Grid) -> pd.Index:
    """Lines with a quoted cell that opens at a separator and holds a whole row's worth more."""
    spanning = body[np.diff(body.index, append=body.index[-1:] + 2) > 1]
    found = np.zeros(len(spanning), dtype=bool)
    for _, column in spanning.items():
        text = column.astype("str")
        full = text.str.count(re.escape(str(grid.separator))) >= len(grid.names)
        found |= full & text.str.startswith(str(grid.separator)) & text.str.contains("\n")
    return spanning.index[found]


def _without_blank_rows(body: pd.DataFrame) -> pd.DataFrame:
    blank = body
    for label in body:
        text = blank[label].astype("str")
        blank = blank[~text.between("!", "~")]  # most cells need no closer look
        blank = blank[cells.as_text(blank[label]).isna()]
        if blank.empty:
            return body
    return body.drop(blank.index)


def _starts_with_units(body: pd.DataFrame) -> bool:
    """Whether the first row has only dashes and words in brackets, and the next one has values."""
    rows = header.row_texts(body.head(2))
    if len(rows) < 2 or not header.values_in(rows[1]):
        return False
    return all(re.fullmatch(_UNIT, cell) for cell in rows[0])
