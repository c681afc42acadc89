"""A sheet of an Excel or OpenDocument workbook, as a grid of cells."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import islice
from typing import BinaryIO

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from veribayes.config.datasets import Reading
from veribayes.errors import InputError, did_you_mean, in_quotes
from veribayes.tables import header
from veribayes.tables.grid import Grid
from veribayes.tables.origin import Origin


def read_workbook(file: BinaryIO, reading: Reading, origin: Origin) -> Grid:
    """The names, and every row below them. Formulas give the values that were saved with them."""
    try:
        # From an open file, calamine goes by the content and not by the extension.
        with CalamineWorkbook.from_filelike(file) as book:
            name = _sheet_name(book, reading.sheet, origin.file)
            if len(book.sheet_names) > 1:
                origin.file = f"{origin.file} (sheet '{name}')"
            sheet = _sheet(book, name).to_python(False, reading.last_row)
    except CalamineError as error:
        raise InputError(
            f"{origin.file} is not a workbook that can be read ({error}). "
            "If it has a password, save it without one."
        ) from None
    rows = [[_value(cell) for cell in row] for row in sheet]
    texts = ((line, [str(cell).strip() for cell in row]) for line, row in enumerate(rows, 1))
    head = {line: row for line, row in islice(texts, header.searched_rows(reading)) if any(row)}
    line = header.header_line(head, reading, origin.file)
    first = reading.first_row or line + 1
    lines = pd.RangeIndex(first, len(rows) + 1)
    body = pd.DataFrame(rows[first - 1 :], index=lines, dtype=object)
    return Grid(head.get(line, []), body)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _value(cell: object) -> object:
    if isinstance(cell, timedelta):
        return cell / timedelta(days=1)
    # A sheet stores 12 as 12.0, which would be a poor name or level.
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def chosen(names: list[str], wanted: int | str, file: str) -> str:
    """The sheet with this name or number. Text, as from a command line, is a name first."""
    text = str(wanted).strip().casefold()
    named = [name for name in names if name.strip().casefold() == text]
    numbered = [name for number, name in enumerate(names, 1) if str(number) == text]
    if found := (numbered + named if isinstance(wanted, int) else named + numbered):
        return found[0]
    raise InputError(f"{file} has no `sheet` '{wanted}'. {did_you_mean(str(wanted), names)}")


def _sheet_name(book: CalamineWorkbook, wanted: int | str | None, file: str) -> str:
    names = book.sheet_names
    if wanted is not None:
        return chosen(names, wanted, file)
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if len(shown) == 1:
        return shown[0]
    # A cover or a page of notes has no numbers side by side with other cells.
    used = [sheet for name in shown if (sheet := _sheet(book, name)).start]
    tables = [
        sheet.name for sheet in used if _holds_table(sheet.to_python(nrows=header.SEARCHED_ROWS))
    ]
    choices = tables or [sheet.name for sheet in used] or names[:1]
    if len(choices) > 1:
        raise InputError(
            f"{file} has tables on the sheets {in_quotes(choices)}. Set `sheet` to one of them."
        )
    return choices[0]


def _holds_table(rows: Sequence[Sequence[object]]) -> bool:
    texts = ([str(cell).strip() for cell in row] for row in rows)
    return sum(header.filled(row) > 1 and header.values_in(row) > 0 for row in texts) > 1
