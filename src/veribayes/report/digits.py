"""Numbers with the digits that their precision supports, and the same decimals down a column."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from veribayes.arrays import Array

type Figures = pd.DataFrame | dict[str, list[float]]

ABSENT = "–"
ENDS = ["median", "lower", "upper"]
_MOST_DECIMALS, _MOST_DIGITS = 7, 11  # past either, a column is written with exponents
_STEPS_ACROSS = 20  # the last digit splits an interval into at least this many steps


def rounded(value: float | None, unit: float) -> str:
    """`value`, down to the place of the first digit of `unit`."""
    return aligned([math.nan if value is None else value], unit)[0]


def aligned(values: ArrayLike, units: ArrayLike) -> list[str]:
    """A column, in which every value has the decimals that the finest of the `units` needs."""
    numbers = np.asarray(values, dtype=float).ravel()
    steps = np.broadcast_to(np.asarray(units, dtype=float), np.shape(values)).ravel()
    usable = np.isfinite(numbers) & np.isfinite(steps) & (steps > 0)
    places = np.floor(np.log10(steps[usable]))
    place = int(places.min()) if usable.any() else -3
    largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0)
    decimals = _MOST_DIGITS if largest >= 0.01 else _MOST_DECIMALS
    if place >= -decimals and largest < 10.0 ** (_MOST_DIGITS + min(place, -1)):
        return [_text(round(one, -place), f".{max(-place, 0)}f") for one in numbers.tolist()]
    sizes = np.floor(np.log10(np.maximum(np.abs(numbers[usable]), steps[usable])))
    digits = int(np.clip((sizes - places).max(initial=0), 0, 15))
    return [_text(one, f".{digits}e") for one in numbers.tolist()]


def _text(value: float, form: str) -> str:
    if math.isnan(value):
        return ABSENT
    return format(value + 0.0, form).replace("inf", "∞").replace("-", "−")


def as_given(values: ArrayLike) -> list[str]:
    """Settings, with the decimals of the longest, up to six significant digits."""
    numbers = np.asarray(values, dtype=float)
    mantissas = (f"{one:.5e}".partition("e") for one in np.nan_to_num(numbers))
    places = [
        int(power) - len(digits.rstrip("0").partition(".")[2]) for digits, _, power in mantissas
    ]
    return aligned(numbers, 1.5 * 10.0 ** np.minimum(places, 0))


def significant(values: ArrayLike, digits: int = 3) -> list[str]:
    """A column in which even the smallest value has so many digits."""
    return aligned(values, np.abs(np.asarray(values, dtype=float)) / 10 ** (digits - 1))


def _units(figures: Figures) -> Array:
    """For each row of a summary, the finest step that its interval and its error support."""
    lower, upper, mcse, error, sd = (
        np.asarray(figures.get(key, 0), dtype=float)
        for key in ("lower", "upper", "mcse_mean", "error", "sd")
    )
    with np.errstate(invalid="ignore"):
        noise = np.fmax(mcse, np.nan_to_num(error * sd, posinf=0))
        return np.asarray(np.maximum((upper - lower) / _STEPS_ACROSS, noise))


def cells_of(figures: Figures, keys: list[str]) -> dict[str, list[str]]:
    """Some columns of a summary, all with the same decimals, and its `interval`."""
    keys = list(dict.fromkeys([*keys, "lower", "upper"]))
    texts = aligned(np.column_stack([figures[key] for key in keys]), _units(figures)[:, None])
    cells = {key: texts[at :: len(keys)] for at, key in enumerate(keys)}
    return cells | {"interval": spans(cells["lower"], cells["upper"])}


def spans(lower: list[str], upper: list[str]) -> list[str]:
    return [a if a == b == ABSENT else f"{a} to {b}" for a, b in zip(lower, upper, strict=True)]


def with_interval(figures: pd.DataFrame) -> list[str]:
    """Cells such as "1.2 (0.8 to 1.5)"."""
    cells = cells_of(figures, ["median"])
    pairs = zip(cells["median"], cells["interval"], strict=True)
    return [ABSENT if span == ABSENT else f"{middle} ({span})" for middle, span in pairs]


def prefixed(figures: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """The columns that start with `prefix`, without it."""
    return figures.filter(regex=f"^{prefix}").rename(columns=lambda name: name[len(prefix) :])


def chance(probability: float) -> str:
    if math.isnan(probability):
        return ABSENT
    if probability > 0.999:
        return "> 0.999"
    return "< 0.001" if probability < 0.001 else f"{probability:.3f}"
