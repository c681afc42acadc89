"""Reading a table from a file, as people really save them."""

import os
import warnings
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from veribayes.config.datasets import Reading
from veribayes.errors import InputError, ModelWarning, did_you_mean, listing
from veribayes.tables import cells, numerals
from veribayes.tables.delimited import read_delimited
from veribayes.tables.doubt import Doubt
from veribayes.tables.grid import Grid, table_rows
from veribayes.tables.origin import Origin
from veribayes.tables.parquet import read_parquet

_PARQUET, _GZIP, _WORKBOOKS = b"PAR1", b"\x1f\x8b", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, OpenDocument or Parquet file, or gzipped text.

    The options are a dataset's: `encoding`, `separator`, `decimal`, `thousands`, `header_row`,
    `last_row`, `sheet`, `missing_values` and `date_format`. A column that cannot be read without
    a guess stays text, with a `ModelWarning`, and is an `InputError` for a model that uses it.
    """
    reading, path = Reading.parse(options), Path(path).expanduser()
    try:
        frame, origin = _read(path, reading)
    except FileNotFoundError:
        beside = [file.name for file in path.parent.glob("*.*")]
        hint = did_you_mean(path.name, beside) if beside else ""
        raise InputError(f"There is no file {path}. {hint}".strip()) from None
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {reading.encoding or 'UTF-8'} text. Set `encoding` to the one it "
            "was saved in, such as cp1252 (Western European), cp932 (Shift-JIS) or utf-16."
        ) from None
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    origin.attach(frame)
    for message in [*origin.notes, *origin.repeats.values(), *origin.problems.values()]:
        warnings.warn(message, ModelWarning, stacklevel=2)
    return frame


def _read(path: Path, reading: Reading) -> tuple[pd.DataFrame, Origin]:
    # The first bytes tell the format, as extensions are often wrong or absent.
    with path.open("rb") as file:
        start = file.read(4)
    origin = Origin(path.name)
    if start == _PARQUET:
        names, columns, stored = read_parquet(path)
        if stored:
            columns = [cells.without_marks(column, reading) for column in columns]
            return _frame(dict(zip(names, columns, strict=True))), stored
        if not columns or columns[0].empty:
            raise InputError(f"{path.name} has no rows of data.")
        lines = pd.RangeIndex(1, len(columns[0]) + 1)
        columns = [column.set_axis(lines) for column in columns]
        return _typed(_named(names, columns, origin), reading, origin, "."), origin
    if start in _WORKBOOKS:
        from veribayes.tables.workbook import read_workbook

        grid = read_workbook(path, reading, origin)
    else:
        origin.unit = "line"
        grid = read_delimited(path, reading, zipped=start.startswith(_GZIP))
    body = table_rows(grid, reading, origin)
    named = _named(grid.names, [column for _, column in body.items()], origin)
    return _typed(named, reading, origin, _usual_decimal(grid)), origin


def _named(names: list[str], columns: list[pd.Series], origin: Origin) -> dict[str, pd.Series]:
    """Each column under a name of its own. Those with neither name nor values are dropped."""
    tidy = cells.as_text(pd.Series(names)).str.replace(r"\s+", " ", regex=True).fillna("")
    names = [*tidy, *[""] * (len(columns) - len(names))]
    counts, named = Counter(names), {}
    for number, (name, column) in enumerate(zip(names, columns, strict=False), 1):
        if not name:
            if (used := cells.as_text(column).dropna()).empty:
                continue
            if not any(names[number:]):
                origin.notes.append(
                    f"Column {number} has no name, but has values in {origin.place(used.index)}. "
                    "Check that no cells have slipped sideways."
                )
            name = f"column {number}"
        elif counts[name] > 1:
            places = listing(index for index, other in enumerate(names, 1) if other == name)
            origin.repeats[name] = (
                f"Columns {places} of {origin.file} are each named '{name}'. "
                "Give each a name of its own."
            )
        while name in named:
            name = f"{name} (column {number})"
        named[name] = column
    return named


def _usual_decimal(grid: Grid) -> str | None:
    """The mark that 1.234 or 1,234 can be trusted to have as its decimal one, if any."""
    sample = grid.body.head(500)
    shown = numerals.shown_decimals(cells.as_text(column) for _, column in sample.items())
    if shown == {","} and grid.separator != ",":
        return ","
    # Semicolons come from places that write a thousand as 1.000.
    return "." if shown == {"."} or (not shown and grid.separator != ";") else None


def _typed(
    columns: dict[str, pd.Series], reading: Reading, origin: Origin, usual_decimal: str | None
) -> pd.DataFrame:
    lines = next(iter(columns.values())).index
    origin.number_rows(lines)
    for name, column in columns.items():
        try:
            columns[name] = cells.typed(column, reading, usual_decimal)
        except Doubt as doubt:
            columns[name] = cells.as_levels(column, reading)
            origin.problems[name] = doubt.explain(name, origin.place)
            if len(lines) > 1 and doubt.cells.index.equals(lines[:1]):
                origin.problems[name] += (
                    " If that row holds units, remove it. If it holds the names, set `header_row`."
                )
        if cells.is_text(columns[name]):
            origin.text.append(name)
    return _frame(columns)


def _frame(columns: dict[str, pd.Series]) -> pd.DataFrame:
    # Uncopied, the columns stay separate and contiguous.
    unlabelled = {name: column.reset_index(drop=True) for name, column in columns.items()}
    return pd.DataFrame(unlabelled, copy=False)
