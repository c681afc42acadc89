"""Reading a table from a file, as people really save them."""

import io
import os
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from veribayes.config.datasets import Reading
from veribayes.errors import InputError, ModelWarning, did_you_mean
from veribayes.tables import cells, statistical
from veribayes.tables.archive import opener
from veribayes.tables.column_types import typed_columns, usual_decimal_of
from veribayes.tables.columns import repeats
from veribayes.tables.delimited import read_delimited
from veribayes.tables.grid import table_rows
from veribayes.tables.na import restore_quoted_na, settle_na
from veribayes.tables.origin import Origin
from veribayes.tables.parquet import read_parquet

_PARQUET, _WORKBOOKS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read delimited text, a workbook, Parquet, or a Stata, SPSS, SAS or R data file.

    The options are a dataset's: `encoding`, `separator`, `decimal`, `thousands`, `header_row`,
    `first_row`, `last_row`, `names`, `sheet`, `missing_values` and `date_format`. A column that
    cannot be read without a guess stays text, with a `ModelWarning`, and is an `InputError` for a
    model that uses it.
    """
    frame = read_file(path, **options)
    warn_of_faults(frame)
    Origin.of(frame.attrs).lasting().attach(frame)
    return frame


def read_file(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """The table with its whole `Origin`, for callers that neither edit nor renumber it."""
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
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    origin.attach(frame)
    return frame


def read_as_written(path: Path, **options: Any) -> pd.DataFrame:
    """The table that `read_file` finds in delimited text, with each cell left as text."""
    reading, origin = Reading.parse(options), Origin(path.name, "line")
    grid = read_delimited(opener(path), reading, path.name)
    restore_quoted_na(grid)
    body = table_rows(grid, reading, origin)
    return _frame(_named(grid.names, [column for _, column in body.items()], reading, origin))


def warn_of_faults(frame: pd.DataFrame) -> None:
    origin, labels = Origin.of(frame.attrs), list(frame.columns)
    twins = dict.fromkeys(name.rpartition(" (column ")[0] for name in labels)
    repeated = filter(None, (repeats(labels, name, origin.file) for name in twins))
    for message in [*origin.notes, *repeated, *origin.problems.values()]:
        warnings.warn(message, ModelWarning, stacklevel=3)


def _read(path: Path, reading: Reading) -> tuple[pd.DataFrame, Origin]:
    origin = Origin(path.name)
    if path.is_dir():
        return _from_columns(*read_parquet(path, origin), reading)
    stream = opener(path)
    with stream() as file:
        # The first bytes tell the format, as extensions are often wrong or absent.
        start = file.read(32)
        if start.startswith(_PARQUET):
            source = file if file.seekable() else pa.BufferReader(start + file.read())
            return _from_columns(*read_parquet(source, origin), reading)
        if kind := statistical.kind(start, path):
            content = io.BytesIO(start + file.read())
            return _from_columns(statistical.read(kind, content, reading, origin), origin, reading)
        if start.startswith(_WORKBOOKS):
            from veribayes.tables.workbook import read_workbook

            grid = read_workbook(io.BytesIO(start + file.read()), reading, origin)
        else:
            origin.unit = "line"
            grid = read_delimited(stream, reading, path.name)
    quoted = restore_quoted_na(grid)
    body = table_rows(grid, reading, origin)
    written = _named(grid.names, [column for _, column in body.items()], reading, origin)
    columns = typed_columns(written, reading, origin, usual_decimal_of(grid))
    marks = reading.missing_values
    if marks is None or (marks and "NA" not in marks):  # an empty list makes NA a level
        settle_na(columns, written, quoted, grid, origin)
    return _frame(columns), origin


def _from_columns(
    columns: list[pd.Series], origin: Origin, reading: Reading
) -> tuple[pd.DataFrame, Origin]:
    """The table of a format that stores names and types."""
    for option in "header_row", "first_row", "last_row":
        if getattr(reading, option):
            raise InputError(f"`{option}` is for text and workbooks, not for {origin.file}.")
    names = [str(column.name) for column in columns]
    if origin.runs and not reading.names:  # the pipeline's copy of a table that was read before
        unmarked = (cells.without_marks(column, reading) for column in columns)
        return _frame(dict(zip(names, unmarked, strict=True))), origin
    if not columns or columns[0].empty:
        raise InputError(f"{origin.file} has no rows of data.")
    lines = pd.RangeIndex(1, len(columns[0]) + 1)
    named = _named(names, [column.set_axis(lines) for column in columns], reading, origin)
    return _frame(typed_columns(named, reading, origin, ".")), origin


def _named(
    names: list[str], columns: list[pd.Series], reading: Reading, origin: Origin
) -> dict[str, pd.Series]:
    """Each column under a name of its own. Those with neither name nor values are dropped."""
    if reading.names:
        if len(columns) != len(reading.names):
            columns = [column for column in columns if cells.as_text(column).notna().any()]
        if len(columns) != len(names := reading.names):
            raise InputError(
                f"`names` has {len(names)} names, but {origin.file} has {len(columns)} columns."
            )
    tidy = cells.as_text(pd.Series(names)).str.replace(r"\s+", " ", regex=True).fillna("")
    names = [*tidy, *[""] * (len(columns) - len(names))]
    named: dict[str, pd.Series] = {}
    for number, (name, column) in enumerate(zip(names, columns, strict=False), 1):
        if name in ("", "#"):
            if (used := cells.as_text(column).dropna()).empty:
                continue
            name = f"column {number}"
            if not any(names[number:]):
                origin.notes.append(
                    f"Column {number} has no name, but has values in {origin.place(used.index)}. "
                    "Check that no cells have slipped sideways."
                )
            elif not any(names[: number - 1]):
                origin.row_names.append(name)
        while name in named:
            name = f"{name} (column {number})"
        named[name] = column
    return named


def _frame(columns: dict[str, pd.Series]) -> pd.DataFrame:
    # Uncopied, the columns stay separate and contiguous.
    unlabelled = {name: column.reset_index(drop=True) for name, column in columns.items()}
    return pd.DataFrame(unlabelled, copy=False)
