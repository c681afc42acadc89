"""Finding the column that a name means, and readying it for a model."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

import pandas as pd

from veribayes.config.datasets import Reading
from veribayes.errors import InputError, did_you_mean, in_quotes, listing
from veribayes.tables import cells, numerals
from veribayes.tables.doubt import Doubt
from veribayes.tables.origin import Origin, locate, source


def find(frame: pd.DataFrame, name: str) -> str | None:
    """The column called `name`, or else the one that differs only in case, form or spacing.

    A label that is not a string is found, and returned, as its text. So is an index's name.
    """
    labels = list(map(str, frame.columns.tolist()))
    indexes = [str(level) for level in frame.index.names if level is not None]
    matches = (
        [label for label in labels if label == name]
        or [label for label in labels if _folded(label).lstrip("# ") == _folded(name).lstrip("# ")]
        or [label for label in indexes if _folded(label) == _folded(name)]
    )
    if not matches:
        return None
    if len(matches) > 1:
        raise InputError(
            f"'{name}' could mean any of the columns {in_quotes(matches)} "
            f"of {source(frame)}. Give each a name of its own, and write it exactly."
        )
    if repeat := repeats(labels, matches[0], source(frame)):
        raise InputError(repeat)
    return matches[0]


def repeats(labels: list[str], name: str, file: str) -> str | None:
    """Why `name` picks out no one column, if reading had to tell others from it by number."""
    twins = [label for label in labels if label.startswith(f"{name} (column ")]
    if not twins or name not in labels:
        return None
    places = listing(labels.index(label) + 1 for label in [name, *twins])
    return (
        f"Columns {places} of {file} are each named '{name}'. Rename them, or set `names` "
        f"to a different name for each of the {len(labels)} columns."
    )


def variables(frame: pd.DataFrame) -> list[str]:
    """The columns that `.` stands for in a formula: all but the row names."""
    row_names = Origin.of(frame.attrs).row_names
    return [label for label in map(str, frame.columns) if label not in row_names]


def column(frame: pd.DataFrame, label: Hashable, *, categorical: bool = False) -> pd.Series:
    """A column as NumPy numbers, bool, datetime64, text or categories, with NaN or NaT if missing.

    With `categorical`, levels keep the data's own text, and a mixture such as 1, 2, 3a is no error.
    """
    labels = list(map(str, frame.columns.tolist()))
    if (name := find(frame, str(label))) is None:
        raise InputError(
            f"There is no column '{label}' in {source(frame)}. {did_you_mean(str(label), labels)}"
        )
    if name in labels:
        values = frame.iloc[:, labels.index(name)]
    else:
        level = list(map(str, frame.index.names)).index(name)
        values = frame.index.get_level_values(level).to_series(frame.index)
    if values.dtype.kind == "c":
        raise InputError(f"Column '{name}' of {source(frame)} holds complex numbers.")
    values, origin = cells.unboxed(values).rename(name), Origin.of(frame.attrs)
    if not cells.is_text(values):
        spelling = dict(origin.spellings.get(name, [])) if categorical else None
        return _in_numeric_order(values.map(spelling), values) if spelling else values
    try:
        unsure, advice = origin.ambiguous.get(name, ([], ""))
        if unsure and (unsure == ["NA"] or not categorical) and (held := values.isin(unsure)).any():
            raise Doubt(values[held], advice)
        if name in origin.problems and not categorical:
            raise InputError(origin.problems[name])
        if name in origin.text:
            return values
        return (_levels(values) if categorical else _quantities(values)).rename(name)
    except Doubt as doubt:
        raise InputError(doubt.explain(name, partial(locate, frame))) from None


def _quantities(written: pd.Series) -> pd.Series:
    values = cells.typed(written, Reading())
    text = cells.codes(written, values)
    if text is not None and (padded := text.str.match(numerals.LEADING_ZERO)).any():
        raise Doubt(
            text[padded],
            "Leading zeros suggest codes. If these are categories, wrap the column in C(). "
            "If they are numbers, remove the zeros.",
        )
    return values


def _levels(written: pd.Series) -> pd.Series:
    try:
        values = cells.typed(written, Reading())
    except Doubt:
        return cells.as_levels(written, Reading())
    if values.dtype.kind not in "if":
        return values
    text = cells.as_text(written).mask(values.isna())
    whole = text.dropna().str.fullmatch(r"0|-?[1-9]\d{0,14}").all()
    return values if whole or cells.holds_floats(written) else _in_numeric_order(text, values)


def _in_numeric_order(text: pd.Series, numbers: pd.Series) -> pd.Series:
    pairs = pd.DataFrame({"number": numbers.to_numpy(), "text": text.to_numpy()})
    order = pairs.dropna().drop_duplicates("text").sort_values(["number", "text"])["text"]
    return text.astype(pd.CategoricalDtype(pd.Index(order, dtype="str").rename(None), ordered=True))


def look_alikes(levels: Sequence[str]) -> list[list[str]]:
    """Groups of levels that differ only in case, accents, spacing or punctuation."""
    groups = defaultdict(list)
    for level in dict.fromkeys(levels):
        groups[_skeleton(str(level)) or level].append(level)
    return [group for group in groups.values() if len(group) > 1]


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _skeleton(level: str) -> str:
    # Signs and digits' marks carry meaning: A+ is not A-, and 1.5 is not 15.
    letters = unicodedata.normalize("NFKD", _folded(level)).rstrip(".,;:!? ")
    loose = " _'\"’" if any(map(str.isdigit, letters)) or letters.endswith("-") else " _'\"’.-"
    return "".join(c for c in letters if c not in loose and not "\u0300" <= c <= "\u036f")
