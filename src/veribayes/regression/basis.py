"""Functions that formulas may call, beyond formulaic's own."""

from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import C, stateful_transform

from veribayes.arrays import Array
from veribayes.config import limits
from veribayes.errors import InputError


@stateful_transform  # type: ignore[untyped-decorator]
def rbf(x: Any, count: int, width: float | None = None, _state: Any = None) -> dict[int, Array]:
    """Gaussian bumps, evenly spaced over the training range, with that spacing as their sd."""
    x = np.asarray(x, dtype=float)
    if "centres" not in _state:
        if not isinstance(count, int) or count < 2 or x.min() == x.max():
            raise InputError(
                "rbf(x, count) needs a whole count of 2 or more, and an x that varies."
            )
        check_size(len(x), count)
        _state["centres"], spacing = np.linspace(x.min(), x.max(), count, retstep=True)
        _state["width"] = width or spacing
    return {
        number: np.exp(-0.5 * ((x - centre) / _state["width"]) ** 2)
        for number, centre in enumerate(_state["centres"], start=1)
    }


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


def _limited_category(values: Any, *args: Any, **kwargs: Any) -> Any:
    check_levels(pd.Series(values))
    return C(values, *args, **kwargs)


FUNCTIONS: dict[str, Any] = {
    "C": _limited_category,
    "cos": np.cos,
    "log1p": np.log1p,
    "pi": np.pi,
    "rbf": rbf,
    "sin": np.sin,
    "sqrt": np.sqrt,
}
