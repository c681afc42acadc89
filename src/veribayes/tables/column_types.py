"""Give a file's columns their types, and record in its origin what they hide or leave open."""

import re

import numpy as np
import pandas as pd

from veribayes.config.datasets import Reading
from veribayes.tables import cells, numerals
from veribayes.tables.doubt import Doubt
from veribayes.tables.grid import Grid
from veribayes.tables.origin import Origin

_MOST_SPELLINGS = 200


def usual_decimal_of(grid: Grid) -> str | None:
    """The mark that 1.234 or 1,234 can be trusted to have as its decimal one, if any."""
    sample = grid.body.head(500)
    if grid.separator == "," and not grid.quoting:  # no cell can hold a comma
        return "."
    shown = numerals.shown_decimals(cells.as_text(column) for _, column in sample.items())
    if shown == {","} and grid.separator != ",":
        return ","
    # Semicolons come from places that write a thousand as 1.000.
    return "." if shown == {"."} or (not shown and grid.separator != ";") else None


def typed_columns(
    written: dict[str, pd.Series], reading: Reading, origin: Origin, usual_decimal: str | None
) -> dict[str, pd.Series]:
    origin.number_rows(next(iter(written.values())).index)
    columns = {}
    for name, column in written.items():
        column = cells.unboxed(column)
        try:
            values = cells.typed(column, reading, usual_decimal)
        except Doubt as doubt:
            values = cells.as_levels(column, reading)
            origin.problems[name] = doubt.explain(name, origin.place)
            if doubt.of_file:
                unsure = list(doubt.cells.unique()[:_MOST_SPELLINGS])
                origin.ambiguous[name] = unsure, doubt.advice
        if cells.is_text(values):
            origin.text.append(name)
        elif (codes := cells.codes(column, values)) is not None:
            values = codes  # numbers or levels, as each formula asks
        elif cells.is_text(column) and values.dtype.kind in "if":
            _note_spelling(name, column, values, origin)
        columns[name] = values
    return columns


def _note_spelling(name: str, written: pd.Series, numbers: pd.Series, origin: Origin) -> None:
    values = numbers.to_numpy()
    if values.dtype.kind != "f" and written.iloc[0] == str(values[0]):
        return
    first = str(written.iloc[np.isnan(values).argmin()]).strip()
    is_plain = re.fullmatch(r"[-\d.,]+", first)
    units = [] if is_plain else numerals.unit_notes(name, pd.Series([first]))
    origin.notes += units
    if len(pd.unique(values[:1000])) > _MOST_SPELLINGS:
        return
    distinct = numbers.dropna().drop_duplicates()
    text = [str(cell).strip() for cell in written[distinct.index[:_MOST_SPELLINGS]]]
    if len(text) == len(distinct) and (units or any(re.search(r"[.,]\d+0$", t) for t in text)):
        origin.spellings[name] = list(zip(distinct.tolist(), text, strict=True))
