"""Refuse a design that is past the limits, before memory is spent on it."""

from typing import Any

import pandas as pd

from veribayes.config import limits
from veribayes.errors import InputError


def check_size(rows: int, columns: int) -> None:
    """Refuse a design matrix before it is built."""
    if columns > limits.DESIGN_COLUMNS:
        raise InputError(
            f"The formula makes at least {columns:,} design columns, past the limit of "
            f"{limits.DESIGN_COLUMNS:,}. Use fewer terms, levels or interactions."
        )
    if rows * columns > limits.DESIGN_CELLS:
        raise InputError(
            f"{rows:,} rows × {columns:,} design columns is past the limit of "
            f"{limits.DESIGN_CELLS:,} cells."
        )


def check_levels(values: "pd.Series[Any]") -> None:
    """Refuse a category before it is expanded to one column per level."""
    levels = values.nunique()
    if levels > limits.CATEGORY_LEVELS:
        raise InputError(
            f"'{values.name}' has {levels:,} levels, past the limit of "
            f"{limits.CATEGORY_LEVELS:,}. Is it an ID column?"
        )
    check_size(len(values), levels)
