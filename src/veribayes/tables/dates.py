"""Dates as people write them. The order of day and month is never guessed."""

from itertools import product

import pandas as pd

from veribayes.tables.doubt import Doubt

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_GAP = r"[-/., 年月日]+"
_DAYS = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?",
    r"\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?",
    rf"\d\d?{_GAP}{_MONTH}{_GAP}\d\d(?:\d\d)?",
    rf"{_MONTH}{_GAP}\d\d?{_GAP}\d{{4}}",
    rf"(?:19|20)\d\d-(?:0[1-9]|1[0-2])|{_MONTH}[- ]\d{{4}}",  # a month, read as its first day
    rf"(?:0?[1-9]|1[0-2])/(?:19|20)\d\d|{_MONTH}-\d\d",
)
DATE = rf"(?:{'|'.join(_DAYS)})(?:(?:T|,? )\d\d?:\d\d.*)?"

# With a space for whatever stands between the parts.
_ORDERS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y"),
    *("%Y %m", "%b %Y", "%B %Y", "%m %Y", "%b %y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def looks_dated(text: pd.Series, date_format: str | None) -> bool:
    """Whether at least half of the cells are dates."""
    if date_format:
        sample = text.iloc[:1000]
        dates = _parse(sample, date_format)
        # A format without separators, such as %Y%m%d, also fits numbers that are too short.
        cut_short = sample.str.isdigit() & (dates.dt.strftime(date_format) != sample)
        if (dates.notna() & ~cut_short).mean() >= 0.5:
            return True
    return bool(text.str.fullmatch(DATE).mean() >= 0.5)


def written_dates(text: pd.Series, date_format: str | None) -> pd.Series:
    """Cells with no blanks among them, as datetime64, or a `Doubt`. Zoned times become UTC."""
    iso = _parse(text.where(text.str.match(r"\d{4}-\d\d-\d\d")), "ISO8601")
    if date_format:
        readings = [_parse(text, date_format).fillna(iso)]
    else:
        readings = [iso] if iso.notna().all() else [iso, *_by_each_order(text)]
    best = max(readings, key=pd.Series.count)
    if best.hasnans:
        raise Doubt(
            text[best.isna()],
            "That is not a date in the column's format. Correct it, list it under "
            "`missing_values`, or set `date_format`. If these are categories, wrap them in C().",
        )
    for other in readings:
        if not other.hasnans and (differ := other != best).any():
            raise Doubt(
                text[differ],
                "More than one order of day, month and year fits. "
                'Set `date_format`, such as "%d/%m/%Y" or "%m/%d/%Y".',
            )
    if not date_format and text.str.fullmatch(rf"{_MONTH}-(?:[0-2]\d|3[01])").all():
        raise Doubt(
            text, 'The number could be a year or a day. Set `date_format`, such as "%b-%y".'
        )
    if not date_format and _century_in_doubt(text, best):
        raise Doubt(
            text[best.dt.year.isin([best.dt.year.min(), best.dt.year.max()])],
            "With two-digit years, the century is unclear. Write the years in full, or set "
            "`date_format` with %y to take 69 to 99 as 1900s and the rest as 2000s.",
        )
    return best


def _century_in_doubt(text: pd.Series, dates: pd.Series) -> bool:
    """Whether a two-digit year falls where 1955 is as likely as 2055."""
    return bool((dates.dt.year.between(2036, 2068) & ~text.str.contains(r"\d{4}")).any())


def _by_each_order(text: pd.Series) -> list[pd.Series]:
    spaced = text.str.replace(_GAP, " ", regex=True).str.strip()
    sample = spaced.iloc[:: len(spaced) // 50 + 1]
    times = _TIMES if spaced.str.contains(":").any() else [""]
    readings: dict[str, pd.Series] = {}
    for order, time in product(_ORDERS, times):
        if _parse(sample, order + time).count():
            dates = _parse(spaced, order + time)
            # Midnight is often left out, and May is both a short and a long name.
            kind = order.replace("%B", "%b")
            readings[kind] = readings.get(kind, dates).fillna(dates)
    return list(readings.values())


def _parse(text: pd.Series, date_format: str) -> pd.Series:
    codes, distinct = text.factorize(use_na_sentinel=False)
    dates = pd.to_datetime(distinct, format=date_format, errors="coerce", utc=True)
    return pd.Series(dates.tz_localize(None).as_unit("us")[codes], index=text.index)
