"""Numbers as people write them: decimal commas, thousands marks and typographic signs."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from veribayes.config.datasets import Reading
from veribayes.tables.doubt import Doubt

_PLAIN = str.maketrans("−–’０１２３４５６７８９．－＋", "--'0123456789.-+")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪])"
_SYMBOL = f"%|{_CURRENCY}"
_DIGITS = r"[-+]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?"
# Wider than what is read, so that amounts and percentages are not taken for levels.
_AMOUNT = rf"[-(]?{_CURRENCY}? ?{_DIGITS} ?(?:%|{_CURRENCY})?[-)]?"
_MEASURE = rf"{_DIGITS} ?[^\d\s]{{1,5}}"
_FEW_LEVELS = 12
EXACT_BELOW = 2**53
LEADING_ZERO = r"^0\d"


def plain_numbers(text: pd.Series) -> pd.Series | None:
    """`text` as int64 or float64, if every cell is a number as programs write it."""
    cells = pa.array(text)
    try:
        cells[:100].cast(pa.float64())  # a cast that fails still visits every cell
        values = np.array(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if np.array_equal(values[:100], np.trunc(values[:100])):
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.int64())
            values = np.array(cells.cast(pa.int64()))
    return pd.Series(values, index=text.index, copy=False)


def looks_numeric(text: pd.Series) -> bool:
    """Whether at least half of the cells, or most of the distinct ones, are amounts."""
    counts = text.value_counts()
    distinct = _plain_signs(counts.index.to_series())
    pattern = f"{_AMOUNT}|{_MEASURE}" if len(counts) > _FEW_LEVELS else _AMOUNT
    amounts = distinct.str.fullmatch(pattern).to_numpy()
    return bool(2 * counts[amounts].sum() >= len(text) or amounts.mean() > 0.5)


def are_codes(text: pd.Series, numbers: pd.Series) -> bool:
    """Whether `numbers` lose what `text` tells: 007, 1.1 beside 1.10, or the last of 20 digits."""
    values, cells = numbers.to_numpy(), pa.array(text)
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.inf)] if values.dtype.kind == "f" else ordered
    if not len(ordered):
        return False
    rounded = values.dtype.kind == "f" and max(-ordered[0], ordered[-1]) >= EXACT_BELOW
    if rounded and text.dropna().str.isdigit().all():
        return True
    if repeats := np.count_nonzero(ordered[1:] == ordered[:-1]):
        counted = np.isfinite(values) & ~((values == 0) & np.signbit(values))  # -0.00 is rounding
        cells = (cells if counted.all() else cells.filter(counted)).unique()
        if len(cells) > len(ordered) - repeats:
            return True
    elif values.dtype.kind == "f" and not np.isnan(values).any():
        cells = cells[:1000]  # measurements that never repeat need no longer look
    padded = pc.match_substring_regex(cells.filter(pc.starts_with(cells, "0")), LEADING_ZERO)
    return bool(pc.any(padded).as_py())


def unit_notes(name: object, text: pd.Series) -> list[str]:
    """Words on the currency or percent sign that all of these cells carry, if they do."""
    if not (unit := _unit(text)) or not looks_numeric(text):
        return []
    example = "5% is read as 0.05" if unit == "%" else "the amounts are read as plain numbers"
    return [f"The {unit} in '{name}' is taken for a unit: {example}."]


def _unit(text: pd.Series) -> str | None:
    """The one symbol that every amount among these cells has."""
    if not text.str.contains(_SYMBOL).any():
        return None
    amounts = text[_plain_signs(text).str.fullmatch(_AMOUNT)]
    shapes = amounts.str.replace(r"[-+−\d.,' ]", "", regex=True).unique()
    return str(shapes[0]) if len(shapes) == 1 and re.fullmatch(_SYMBOL, shapes[0]) else None


def shown_decimals(columns: Iterable[pd.Series]) -> set[str]:
    """The decimal marks that some cell of a numeric column leaves no doubt about."""
    shown = set()
    for text in columns:
        point, comma = (text.str.fullmatch(_pattern(mark)) for mark in ".,")
        if 2 * (point | comma).sum() > text.count():
            shown |= {m for m, only in ((".", point > comma), (",", comma > point)) if only.any()}
    return shown


def could_be_grouped(text: pd.Series) -> bool:
    """Whether the points in these plain numbers could all be thousands marks."""
    fit = (part.dropna().str.fullmatch(_pattern(",")).all() for part in (text.iloc[:100], text))
    return all(fit) and bool(text.str.contains(".", regex=False).any())


def stated_decimal(reading: Reading) -> str | None:
    return reading.decimal or {",": ".", ".": ","}.get(reading.thousands or "")


def written_numbers(text: pd.Series, reading: Reading, usual: str | None) -> pd.Series:
    """Cells with no blanks among them, as numbers. `usual` is the rest of the file's decimal mark.

    Raises a `Doubt` for stray text, and for cells that have two readings.
    """
    plain = _plain_signs(text)
    if unit := _unit(text):
        plain = plain.str.replace(unit, "", regex=False)
        plain = plain.str.replace(r"^([-+]?) | $", r"\1", regex=True)
    marks = stated_decimal(reading) or ".,"
    fits = {mark: plain.str.fullmatch(_pattern(mark, reading.thousands)) for mark in marks}
    decimal = max(marks, key=lambda mark: (fits[mark].sum(), mark == usual))
    if not fits[decimal].all():
        if not unit and text.str.fullmatch(_AMOUNT).all() and text.str.contains(_SYMBOL).any():
            raise Doubt(
                text.groupby(text.str.replace(r"[-+\d.,' ]", "", regex=True)).head(1),
                "Write every amount with the same symbol, and with a minus sign if it is negative.",
            )
        raise Doubt(
            text[~fits[decimal]],
            f"That is not a number with '{decimal}' as its `decimal` mark. Correct it, or list it "
            "under `missing_values`. If the column holds categories, wrap it in C().",
        )
    if len(marks) > 1 and all(fit.all() for fit in fits.values()):
        # Only the file's own decimal mark is taken on trust.
        unsure = plain.str.contains({".": ",", ",": r"\."}.get(usual or "", "[.,]"))
        if unsure.any() and not (unit in ("$", "£") and usual == "."):  # $1,200 is never $1.20
            mark = "," if "," in plain[unsure].iloc[0] else "."
            raise Doubt(
                text[unsure],
                f"The '{mark}' could mark decimals or thousands. "
                f'Set `decimal: "{mark}"` or `thousands: "{mark}"`.',
                of_file=True,
            )
    bare = plain.str.replace(f"[{_group_marks(decimal)}]", "", regex=True)
    numbers = plain_numbers(bare.str.replace(",", ".", regex=False))
    assert numbers is not None
    return numbers / 100 if unit == "%" else numbers


def _group_marks(decimal: str) -> str:
    return ".,' ".replace(decimal, "")


def _pattern(decimal: str, thousands: str | None = None) -> str:
    point = re.escape(decimal)
    grouped = [
        rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+" for mark in thousands or _group_marks(decimal)
    ]
    if decimal == ".":
        grouped.append(r"[1-9]\d?(?:,\d\d)+,\d{3}")  # lakhs and crores
    digits = rf"(?:\d+|{'|'.join(grouped)})(?:{point}\d*)?|{point}\d+"
    return rf"[-+]?(?:(?:{digits})(?:[eE][-+]?\d+)?|(?i:inf|infinity))"


def _plain_signs(text: pd.Series) -> pd.Series:
    return text if text.str.isascii().all() else text.str.translate(_PLAIN)
