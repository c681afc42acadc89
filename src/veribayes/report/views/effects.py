"""The fit along each predictor, with the others held at typical values."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.regression.design import Design, stack
from veribayes.regression.encoder import as_number

MOST_POINTS = 2000
MOST_EFFECTS = 24
MOST_LEVELS = 30
_GRID = 80
_BANDS = ["mean", "mean_lower", "mean_upper", "lower", "upper"]


def shown_rows(design: Design) -> Array:
    """The positions of all rows, or of a fixed random sample of a long table."""
    count = min(len(design), MOST_POINTS)
    return np.sort(np.random.default_rng(0).choice(len(design), count, replace=False))


def effects(
    design: Design, coefficients: Array, predict: Callable[[pd.DataFrame], pd.DataFrame]
) -> list[dict[str, Any]]:
    names: list[str | None] = [*design.right.variables] or [None]
    found: list[dict[str, Any]] = []
    for name in names:
        for rows in _by_partner(design, name):
            if len(found) < MOST_EFFECTS and (axis := along(rows, name, coefficients)):
                frame = axis.pop("frame")
                bands = predict(frame)
                held = [f"{other} = {_text(frame[other][0])}" for other in _partners(design, name)]
                found.append(axis | {key: bands[key] for key in _BANDS} | {"held": held})
    return found


def _partners(design: Design, name: str | None) -> list[str]:
    """The predictors that this one interacts with."""
    shared = (source for source in design.right.sources if name in source)
    return sorted({other for source in shared for other in source if other != name})


def _by_partner(design: Design, name: str | None) -> list[Design]:
    """A numeric predictor that interacts with a category gets a panel for each of its levels."""
    levels = design.right.levels
    for partner in _partners(design, name):
        if name not in levels and 1 < len(levels.get(partner, ())) <= 6:
            shown = design.take(shown_rows(design))
            values = shown.table[partner].to_numpy()
            return [shown.take(values == level) for level in levels[partner] if level in values]
    return [design]


def _text(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def along(
    design: Design, name: str | None, coefficients: Array, also: Sequence[int] = ()
) -> dict[str, Any] | None:
    """A grid along one predictor, its design rows, and the data as partial residuals.

    With one predictor these are the data themselves. With none, the row number stands in.
    The rows at the positions `also` are shown even in a long table.
    Returns None if the formula is undefined with the others held fixed.
    """
    positions = np.union1d(shown_rows(design), also).astype(int)
    shown = design.take(positions)
    typical = pd.DataFrame(
        {column: _typical(shown.table[column]) for column in shown.table.columns}
    )

    def varied(values: Any) -> tuple[pd.DataFrame, Array]:
        frame = typical.iloc[np.zeros(len(values), dtype=int)].reset_index(drop=True)
        frame = frame.assign(**{name: pd.Series(values).reset_index(drop=True)}) if name else frame
        return frame, stack(design.right.encode(frame))

    observed = shown.table[name] if name else pd.Series(positions + 1.0)
    levels = design.right.levels.get(name or "", [])[:MOST_LEVELS]
    levels = [False, True] if observed.dtype == bool and not levels else levels
    for grid in [pd.Series(levels)] if levels else _grids(design.table[name] if name else observed):
        try:
            frame, rows = varied(grid)
            at_own_value = varied(observed)[1]
        except InputError:  # such as the log of a margin that reaches below zero
            continue
        partial = shown.response + (at_own_value - stack(shown.columns)) @ coefficients
        x = _positions(grid, levels)
        ends = [0, -1] if not levels and _straight(x, rows) else slice(None)
        return {
            "name": name or "row",
            "levels": list(map(str, levels)),
            "all_levels": len(design.right.levels.get(name or "", levels)),
            "dates": name in design.right.dates and not levels,
            "x": x,
            "line_x": x[ends],
            "rows": rows[ends],
            "frame": frame,
            "points": {"n": positions + 1, "x": _positions(observed, levels), "y": partial},
        }
    return None


def _straight(x: Array, rows: Array) -> bool:
    """Whether two points are enough to draw any fitted line."""
    share = (x - x[0]) / (np.ptp(x) or 1)
    bend = np.abs(rows[0] + np.outer(share, rows[-1] - rows[0]) - rows).max(axis=0)
    return bool((bend <= 1e-9 * np.ptp(rows, axis=0)).all())


def _typical(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """An observed value, so that it is valid wherever the column is used."""
    if values.dtype.kind in "iufM":
        return values.sort_values().iloc[[len(values) // 2]].reset_index(drop=True)
    return values.mode().iloc[:1]


def _grids(values: "pd.Series[Any]") -> list["pd.Series[Any]"]:
    """From the best to the safest: past each end, end to end, and observed values only."""
    observed = values.iloc[:: 1 + len(values) // 500].drop_duplicates().sort_values()
    low, high = values.min(), values.max()
    if values.dtype.kind == "M":
        return [low + (high - low) * pd.Series(np.linspace(0, 1, _GRID)), observed]
    low, high = float(low), float(high)
    margin = 10 ** np.floor(np.log10(high - low or abs(high) or 1)) / 10
    return [*(pd.Series(np.linspace(low - m, high + m, _GRID)) for m in (margin, 0)), observed]


def _positions(values: "pd.Series[Any]", levels: list[Any]) -> Array:
    """Where values go on an axis. Dates are days from 1970, as in the design and in matplotlib."""
    if levels:
        return (
            values.astype(object).map({level: i for i, level in enumerate(levels)}).to_numpy(float)
        )
    return as_number(values).to_numpy(float)
