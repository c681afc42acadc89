"""Numbers as people write them: decimal commas, thousands marks and typographic signs."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from veribayes.config.datasets import Reading
from veribayes.tables.doubt import Doubt

_PLAIN = str.maketrans("−–’０１２３４５６７８９．－＋", "--'0123456789.-+")
_CURRENCY = r"(?:R?\$|[€£¥₹])"
_DIGITS = r"[-+]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?"
# Wider than what is read, so that amounts and percentages are not taken for levels.
_AMOUNT = rf"[-(]?{_CURRENCY}? ?{_DIGITS} ?(?:%|{_CURRENCY})?[-)]?"
_MEASURE = rf"{_DIGITS} ?[^\d\s]{{1,5}}"
_FEW_LEVELS = 12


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
    marks = stated_decimal(reading) or ".,"
    fits = {mark: plain.str.fullmatch(_pattern(mark, reading.thousands)) for mark in marks}
    decimal = max(marks, key=lambda mark: (fits[mark].sum(), mark == usual))
    if not fits[decimal].all():
        raise Doubt(
            text[~fits[decimal]],
            f"That is not a number with '{decimal}' as its `decimal` mark. Correct it, or list it "
            "under `missing_values`. If the column holds categories, wrap it in C().",
        )
    if len(marks) > 1 and all(fit.all() for fit in fits.values()):
        # Only the file's own decimal mark is taken on trust.
        unsure = plain.str.contains({".": ",", ",": r"\."}.get(usual or "", "[.,]"))
        if unsure.any():
            mark = "," if "," in plain[unsure].iloc[0] else "."
            raise Doubt(
                text[unsure],
                f"The '{mark}' could mark decimals or thousands. "
                f'Set `decimal: "{mark}"` or `thousands: "{mark}"`.',
            )
    bare = plain.str.replace(f"[{_group_marks(decimal)}]", "", regex=True)
    numbers = plain_numbers(bare.str.replace(",", ".", regex=False))
    assert numbers is not None
    return numbers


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
