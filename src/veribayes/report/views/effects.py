"""The fit along each predictor, with the others held at typical values."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.base import Posterior
from veribayes.posterior.predictions import predict_rows
from veribayes.regression.design import Design
from veribayes.regression.draws import Draws
from veribayes.regression.encoder import Encoder, as_number
from veribayes.regression.lines import Lines

MOST_POINTS = 2000
MOST_EFFECTS = 24
MOST_LEVELS = 30
_GRID, _CURVES = 80, 200
_BANDS = ["mean", "mean_lower", "mean_upper", "lower", "upper"]


def shown_rows(design: Design) -> Array:
    """The positions of all rows, or of a fixed random sample of a long table."""
    count = min(len(design), MOST_POINTS)
    return np.sort(np.random.default_rng(0).choice(len(design), count, replace=False))


def evenly(count: int, most: int) -> Array:
    """Up to `most` positions among `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def predictors_of(design: Design) -> list[str]:
    """The columns along which the population's line changes, or the noise around it."""
    of_noise = design.spread.encoder.variables if design.spread else []
    return list(dict.fromkeys([*design.right.variables, *of_noise]))


def effects(posterior: Posterior, draws: Draws) -> list[dict[str, Any]]:
    design, typical = posterior.regression.design, draws.typical()
    names: list[str | None] = [*predictors_of(design)] or [None]
    found: list[dict[str, Any]] = []
    for name in names:
        for rows in _by_partner(design, name):
            if len(found) < MOST_EFFECTS and (axis := along(rows, name, typical, shown_rows(rows))):
                frame, lines = axis.pop("frame"), axis.pop("lines")
                bands = predict_rows(posterior, design.at(frame, factors=()), posterior.interval)
                held = [f"{other} = {_text(frame[other][0])}" for other in _partners(design, name)]
                sampled = _sampled(axis, lines, draws) if len(names) == 1 else {}
                found.append(axis | {key: bands[key] for key in _BANDS} | {"held": held} | sampled)
    return found


def _sampled(axis: dict[str, Any], lines: Lines, draws: Draws) -> dict[str, Any]:
    """Some draws' `curves`. Without a spline, `rows` and `offset` give any other draw's."""
    ends = line_ends(axis, lines)
    some, lines = draws.take(evenly(len(draws), _CURVES)), lines.take(ends)
    view = {"line_x": axis["x"][ends], "curves": some.line(lines).T}
    return view if _has_effects(lines) else view | {"rows": lines.fixed, "offset": lines.offset}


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
    design: Design,
    name: str | None,
    typical: Draws,
    positions: Array,
    factors: Collection[str] = (),
) -> dict[str, Any] | None:
    """A grid along one predictor, its lines, and the rows at `positions` as partial residuals.

    Each row is moved to the others' typical values among these rows, and to the noise's spread
    there, and keeps only the level effects of `factors`. So with one predictor and no other terms,
    the points are the data themselves. With none, the row number stands in.
    Returns None if the formula is undefined with the others held fixed.
    """
    shown = design.take(positions)
    held = pd.DataFrame({column: _typical(shown.table[column]) for column in shown.table.columns})

    def varied(values: Any) -> tuple[pd.DataFrame, Lines]:
        frame = held.iloc[np.zeros(len(values), dtype=int)].reset_index(drop=True)
        frame = frame.assign(**{name: pd.Series(values).reset_index(drop=True)}) if name else frame
        return frame, Lines.at(design, frame, factors)

    numbers = np.arange(len(shown)) if factors else positions
    observed = shown.table[name] if name else pd.Series(numbers + 1.0)
    encoder = _encoder_of(design, name)
    levels = encoder.levels.get(name or "", [])[:MOST_LEVELS]
    levels = [False, True] if observed.dtype == bool and not levels else levels
    for grid in [pd.Series(levels)] if levels else _grids(design.table[name] if name else observed):
        try:
            frame, lines = varied(grid)
            moved = varied(observed)[1]
        except InputError:  # such as the log of a margin that reaches below zero
            continue
        own, unit = Lines.fitted(shown), np.ones((1, 1))
        stretch = np.sqrt(typical.precision(own, unit) / typical.precision(moved, unit))
        partial = typical.line(moved) + (shown.response[:, None] - typical.line(own)) * stretch
        return {
            "name": name or "row",
            "levels": list(map(str, levels)),
            "all_levels": len(encoder.levels.get(name or "", levels)),
            "dates": name in encoder.dates and not levels,
            "x": _positions(grid, levels),
            "lines": lines,
            "frame": frame,
            "points": {"n": positions + 1, "x": _positions(observed, levels), "y": partial[:, 0]},
        }
    return None


def line_ends(axis: dict[str, Any], lines: Lines) -> Array:
    """The places on the grid that any fitted line needs: just two, if all of them are straight."""
    x, rows = axis["x"], np.column_stack([lines.fixed, lines.offset])
    share = (x - x[0]) / (np.ptp(x) or 1)
    bend = np.abs(rows[0] + np.outer(share, rows[-1] - rows[0]) - rows).max(axis=0)
    straight = (bend <= 1e-9 * np.ptp(rows, axis=0)).all() and not _has_effects(lines)
    return np.array([0, -1]) if straight and not axis["levels"] else np.arange(len(x))


def _has_effects(lines: Lines) -> bool:
    return lines.effects is not None and bool(lines.effects.count_nonzero())


def _encoder_of(design: Design, name: str | None) -> Encoder:
    """The part of the model that knows this column's type and levels."""
    encoders = [design.right, *(one for term in design.groupings for one in term.encoders)]
    encoders += [design.spread.encoder] if design.spread else []
    return next((one for one in encoders if name in one.variables), design.right)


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
