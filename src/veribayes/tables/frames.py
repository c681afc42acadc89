"""A table from whatever a caller hands over."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from veribayes.errors import InputError, ModelWarning
from veribayes.tables import origin
from veribayes.tables.read import read_table

type Data = pd.DataFrame | Mapping[str, Any] | str | os.PathLike[str]


def as_frame(data: Data) -> pd.DataFrame:
    """A DataFrame from itself, a mapping of columns or a file's path."""
    if isinstance(data, pd.DataFrame):
        frame = data.copy(deep=False)  # later edits of the user's frame must not reach the model
        origin.note_labels(frame)
        return frame
    if isinstance(data, Mapping):
        try:
            return as_frame(pd.DataFrame(dict(data)))
        except ValueError as error:
            raise InputError(f"Give each column as a list, all of one length: {error}") from None
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"The data must be a DataFrame or a path, not a {type(data).__name__}.")
    with warnings.catch_warnings():  # a column's problem is raised if the model uses the column
        warnings.simplefilter("ignore", ModelWarning)
        return read_table(data)
