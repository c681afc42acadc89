"""Finding the column that a name means, and readying it for a model."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from veribayes.config.datasets import Reading
from veribayes.errors import InputError, did_you_mean, listing
from veribayes.tables import cells
from veribayes.tables.doubt import Doubt
from veribayes.tables.origin import Origin, locate, source


def find(frame: pd.DataFrame, name: str) -> str | None:
    """The column called `name`, or else the one that differs only in case, form or spacing.

    A label that is not a string is found, and returned, as its text.
    """
    labels = list(map(str, frame.columns.tolist()))
    matches = [label for label in labels if label == name] or [
        label for label in labels if _folded(label) == _folded(name)
    ]
    if not matches:
        return None
    if len(matches) > 1:
        raise InputError(
            f"'{name}' could mean any of the columns {listing(f"'{m}'" for m in matches)} "
            f"of {source(frame)}. Give each a name of its own, and write it exactly."
        )
    origin = Origin.of(frame.attrs)
    if origin and matches[0] in origin.repeats:
        raise InputError(origin.repeats[matches[0]])
    return matches[0]


def variables(frame: pd.DataFrame) -> list[str]:
    """The columns that `.` stands for in a formula."""
    return list(map(str, frame.columns))


def column(frame: pd.DataFrame, label: Hashable, *, categorical: bool = False) -> pd.Series:
    """A column as NumPy numbers, bool, datetime64, text or categories, with NaN or NaT if missing.

    With `categorical`, a mixture such as 1, 2, 3a is a set of levels and no error.
    """
    labels = list(map(str, frame.columns.tolist()))
    if (name := find(frame, str(label))) is None:
        raise InputError(
            f"There is no column '{label}' in {source(frame)}. {did_you_mean(str(label), labels)}"
        )
    values = frame.iloc[:, labels.index(name)]
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biufM":
        return values
    if values.dtype.kind == "c":
        raise InputError(f"Column '{name}' of {source(frame)} holds complex numbers.")
    origin = Origin.of(frame.attrs)
    if origin and name in origin.text and cells.is_text(values):
        if name in origin.problems and not categorical:
            raise InputError(origin.problems[name])
        return values
    try:
        return cells.typed(values, Reading()).rename(name)
    except Doubt as doubt:
        if categorical:
            return cells.as_levels(values, Reading())
        raise InputError(doubt.explain(name, partial(locate, frame))) from None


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
