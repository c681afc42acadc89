"""What a column's cells are: numbers, truth values, dates or text."""

from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa

from veribayes.config.datasets import Reading
from veribayes.tables import dates, numerals

# Missing among numbers and dates. Among text these are levels: NA is also North America.
MISSING = r"(?i:n[./]?a\.?|<na>|-?nan|nat|null|(?-i:None|NONE)|missing|\\n|\?+|\.+|[-–—]+)"
SHEET_ERROR = r"#(?:N/A|NV|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|WERT!|ZAHL!)"
_TRUTH = {"true": True, "false": False}


def as_text(cells: pd.Series) -> pd.Series:
    """Cells as text without stray spaces. Blank cells are NaN."""
    text = cells.astype("str")
    if not text.dropna().str.isascii().all():
        text = text.str.replace("[\u00a0\u2009\u202f]", " ", regex=True)
        text = text.str.replace("[\u200b\ufeff]", "", regex=True).str.normalize("NFC")
    text = text.str.strip(" \t\r\n\0\x1a\u3000")
    return text.mask(text == "")


def as_levels(cells: pd.Series, reading: Reading) -> pd.Series:
    """Cells as text, with NaN for blanks, spreadsheet errors and the user's `missing_values`."""
    text = as_text(cells)
    marks = [mark.strip() for mark in reading.missing_values or []]
    return text.mask(text.isin(marks) | text.str.fullmatch(SHEET_ERROR))


def present(levels: pd.Series) -> pd.Series:
    """The cells that would not be missing among numbers."""
    return levels[levels.notna() & ~levels.str.fullmatch(MISSING)]


def is_text(cells: pd.Series) -> bool:
    return cells.dtype == object or isinstance(cells.dtype, pd.StringDtype)


def holds_floats(cells: pd.Series) -> bool:
    """Whether the cells are floats, and perhaps integers, that were never text."""
    return pd.api.types.infer_dtype(cells) in ("floating", "mixed-integer-float")


def typed(cells: pd.Series, reading: Reading, usual_decimal: str | None = ".") -> pd.Series:
    """`cells` as NumPy numbers, bool, datetime64, text or categories.

    Raises a `Doubt` if they are mostly numbers or dates, but cannot all be read as such.
    """
    values = unboxed(cells)
    if is_text(values):
        values = _plain(values, reading, usual_decimal)
    if is_text(values):
        values = _written(values, reading, usual_decimal)
    return without_marks(values, reading)


def codes(cells: pd.Series, values: pd.Series) -> pd.Series | None:
    """The text of `cells`, if it says more than the numbers that they were read as."""
    if not is_text(cells) or values.dtype.kind not in "if":
        return None
    cells = cells.mask(values.isna()) if values.hasnans else cells
    if holds_floats(cells):
        return None
    text = cells.astype("str")
    spaced = any(cell[0] == " " for cell in text.iloc[:50].dropna().tolist())
    if not spaced and not numerals.are_codes(text, values):  # most columns need no tidying
        return None
    text = as_text(text)
    # Thousands marks and symbols make no code: 1,200 and 1200 are one number.
    plain = text.str.replace(",", ".", regex=False)
    bare = numerals.plain_numbers(plain)
    same = bare is not None and np.array_equal(bare, values, equal_nan=True)
    return text if same and numerals.are_codes(plain, values) else None


def without_marks(values: pd.Series, reading: Reading) -> pd.Series:
    """`values` with NaN for the user's `missing_values`, where -999 also stands for -999.0."""
    if not reading.missing_values or values.dtype.kind in "bM":
        return values
    marks = pd.Series(reading.missing_values)
    if values.dtype.kind in "iuf":
        marks = pd.to_numeric(marks.str.replace(",", "."), errors="coerce")
    return values.mask(values.isin(marks))


def unboxed(cells: pd.Series) -> pd.Series:
    """Arrow, nullable, sparse and zoned columns in NumPy's types."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        cells = pa.array(cells).to_pandas().set_axis(cells.index)
    elif cells.dtype == object and pd.api.types.infer_dtype(cells) == "timedelta":
        cells = pd.to_timedelta(cells)
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.start_time
    elif isinstance(cells.dtype, pd.DatetimeTZDtype):
        cells = cells.dt.tz_convert(None)
    elif cells.dtype.kind == "m":
        cells = cells.dt.total_seconds() / 86_400
    elif cells.dtype.kind in "biuf" and not isinstance(cells.dtype, np.dtype):
        if cells.hasnans and cells.dtype.kind in "iu" and (cells >= numerals.EXACT_BELOW).any():
            return cells.astype("string")  # as floats, long IDs would merge
        values = cells.to_numpy(float, na_value=np.nan) if cells.hasnans else cells.to_numpy()
        cells = pd.Series(values, index=cells.index)
    return cells


def _plain(cells: pd.Series, reading: Reading, usual_decimal: str | None) -> pd.Series:
    """The fast way for a column of nothing but plain numbers. Any other comes back unchanged."""
    stated = numerals.stated_decimal(reading)
    digits_may_be_dates = (reading.date_format or "").replace("%", "").isalpha()
    if digits_may_be_dates:
        return cells
    if cells.dtype == object:
        return cells.astype(float) if holds_floats(cells) else cells
    decimal = stated or usual_decimal
    if decimal == "," and not cells.str.contains(".", regex=False).any():
        numbers = numerals.plain_numbers(cells.str.replace(",", ".", regex=False))
    else:
        numbers = None if stated == "," else numerals.plain_numbers(cells)
    if numbers is None or (decimal != "." and numerals.could_be_grouped(cells)):
        return cells
    return numbers


def _written(cells: pd.Series, reading: Reading, usual_decimal: str | None) -> pd.Series:
    labels, cells = cells.index, cells.reset_index(drop=True)  # labels may repeat
    levels = as_levels(cells, reading)
    text = present(levels)
    if text.empty:
        values = levels if (levels == "NA").all() else pd.Series(np.nan, index=cells.index)
    elif text.iloc[0].lower() in _TRUTH and text.str.lower().isin(_TRUTH).all():
        truth = text.str.lower() == "true"
        values = truth if len(text) == len(cells) else truth.astype(float)
    elif dates.looks_dated(text, reading.date_format):
        written = dates.written_dates(text.set_axis(labels[text.index]), reading.date_format)
        values = written.set_axis(text.index)
    elif numerals.looks_numeric(text):
        # A cell that is stored as a number owes nothing to the decimal mark of its neighbours.
        stored = _stored_numbers(cells[text.index])
        text = text.drop(stored.index)
        written = numerals.written_numbers(
            text.set_axis(labels[text.index]), reading, usual_decimal
        )
        values = pd.concat([stored, written.set_axis(text.index)])
    else:
        values = levels
    return values.reindex(cells.index).set_axis(labels)


def _stored_numbers(cells: pd.Series) -> pd.Series:
    if cells.dtype != object:
        return pd.Series([], dtype="int64")
    kinds = cells.map(type)
    numeric = [k for k in kinds.unique() if issubclass(k, Real | Decimal) and k is not bool]
    stored = cells[kinds.isin(numeric)].infer_objects()
    return stored.astype("int64" if stored.empty or stored.dtype.kind == "i" else "float64")
