"""A table from whatever a caller hands over."""

import os
from collections.abc import Mapping
from typing import Any

import pandas as pd

from veribayes.errors import InputError
from veribayes.tables import cells, numerals
from veribayes.tables.origin import Origin, note_labels
from veribayes.tables.read import read_file

type Data = pd.DataFrame | Mapping[str, Any] | str | os.PathLike[str]


class _AsRead(pd.DataFrame):
    """A table fresh from its file, whose lines still hold. Any operation gives a plain one."""


def as_frame(data: Data) -> pd.DataFrame:
    """A DataFrame from itself, a mapping of columns or a file's path."""
    if isinstance(data, _AsRead):
        return data
    if isinstance(data, pd.DataFrame):
        frame = data.copy(deep=False)  # later edits of the user's frame must not reach the model
        origin = Origin.of(frame.attrs).lasting()
        for name, values in frame.head(100).select_dtypes(["object", "string"]).items():
            origin.notes += numerals.unit_notes(name, cells.present(cells.as_text(values)))
        origin.attach(frame)
        note_labels(frame)
        return frame
    if isinstance(data, Mapping):
        try:
            return as_frame(pd.DataFrame(dict(data)))
        except ValueError as error:
            raise InputError(f"Give each column as a list, all of one length: {error}") from None
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"The data must be a DataFrame or a path, not a {type(data).__name__}.")
    return keeping_lines(read_file(data))


def keeping_lines(rows: pd.DataFrame) -> pd.DataFrame:
    """Unedited rows of a file, under their own labels, for which messages can name its lines."""
    frame = _AsRead(rows)
    frame.attrs = rows.attrs
    return frame
