"""Rows in time, for noise that carries over from one step to the next."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.likelihood import Autoregression
from veribayes.errors import InputError, counted
from veribayes.tables import origin

_CLOCK_CHANGE = 0.05  # of a step: in UTC, the day on which clocks change is an hour short
_SAME_DAY = 0.12  # of a month: its last working day, or its 30th, moves by up to three days
_UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class Series:
    """For each row, the series that it belongs to and its time, in whole steps."""

    series: Array
    time: Array
    step: str
    """What one step is, in words."""

    @classmethod
    def learn(cls, settings: Autoregression, table: pd.DataFrame, kept: Array, by: Any) -> "Series":
        """`table` has the rows that the mask `kept` keeps, and `by` has the series of all rows.

        Without times, a row that was dropped for a missing value still takes its step.
        """
        everywhere = np.zeros(len(kept), dtype=int) if by is None else pd.factorize(by)[0]
        series = everywhere[kept]
        if settings.time is None:
            time = pd.Series(everywhere).groupby(everywhere).cumcount().to_numpy()[kept]
            return cls(series, time, "one row")._checked()
        times, unit = _as_numbers(table[settings.time], series)
        order = np.lexsort((times, series))
        gaps, within = np.diff(times[order]), np.diff(series[order]) == 0

        def place(faulty: Array) -> str:
            first = np.flatnonzero(within)[faulty.argmax()]
            return origin.locate(table, table.index[np.sort(order[first : first + 2])])

        if not within.any():
            return cls(series, np.zeros(len(series), dtype=int), "")._checked()
        if (same := gaps[within] == 0).any():
            raise InputError(
                f"`ar1` finds the same '{settings.time}' at {place(same)}. If the table holds "
                "several series, name the column that tells them apart: `ar1: {time: "
                f"{settings.time}, by: COLUMN}}`."
            )
        step, misfit = _common_step(gaps[within], times, dated=unit == "seconds")
        if misfit.any():
            raise InputError(
                f"`ar1` needs gaps in '{settings.time}' that are whole multiples of the smallest, "
                f"{_in_words(step, unit)}, but the gap between {place(misfit)} is "
                f"{_in_words(gaps[within][misfit][0], unit)}. Round the times to a common step."
            )
        time = np.zeros(len(series), dtype=int)
        time[order[1:]] = np.cumsum(np.round(gaps / step) * within)
        return cls(series, time, _in_words(step, unit) + f" of '{settings.time}'" * (not unit))

    def take(self, rows: Any) -> "Series":
        return replace(self, series=self.series[rows], time=self.time[rows])

    @cached_property
    def order(self) -> Array:
        """The rows, series by series and in time."""
        return np.lexsort((self.time, self.series))

    @cached_property
    def before(self) -> tuple[Array, Array]:
        """Each row's previous one, and the steps between them. A first row has itself, and 0."""
        return self._neighbours(self.order)

    @cached_property
    def after(self) -> tuple[Array, Array]:
        return self._neighbours(self.order[::-1])

    def _neighbours(self, order: Array) -> tuple[Array, Array]:
        neighbour, linked = np.arange(len(order)), np.diff(self.series[order]) == 0
        neighbour[order[1:][linked]] = order[:-1][linked]
        return neighbour, np.abs(self.time - self.time[neighbour])

    def _checked(self) -> "Series":
        if not self.before[1].any():
            raise InputError("`ar1` needs a series of two or more rows, but `by` leaves none.")
        return self


def carried(rho: Any, steps: Any) -> Any:
    """The correlation of rows so many steps apart. 0 steps mean no neighbour, and give 0."""
    return (steps > 0) * rho ** (steps + (steps <= 0))


def _as_numbers(times: "pd.Series[Any]", series: Array) -> tuple[Array, str]:
    if times.dtype.kind in "iuf":
        if not np.isfinite(times).all():
            raise InputError(f"The times in '{times.name}' must be finite.")
        return times.to_numpy(float), ""
    if times.dtype.kind != "M":
        raise InputError(f"The times of `ar1`, in '{times.name}', must be numbers or dates.")
    days = times.dt.day - 1 + (times - times.dt.normalize()) / pd.Timedelta(days=1)
    months = 12 * times.dt.year + times.dt.month + days / times.dt.days_in_month
    months -= months.groupby(series).transform("min").to_numpy()
    one_date_each = times.groupby([series, months.round().to_numpy()]).nunique().max() == 1
    if one_date_each and (months - months.round()).abs().max() < _SAME_DAY:
        return months.round().to_numpy(), "months"
    return (times - times.min()).dt.total_seconds().to_numpy(), "seconds"


def _common_step(gaps: Array, times: Array, dated: bool) -> tuple[float, Array]:
    """The smallest gap, freed of rounding by averaging, and which gaps are no multiple of it."""
    smallest = gaps.min()
    decimals = next((d for d in range(12) if np.allclose(times, times.round(d), 0, 1e-12)), 15)
    rounding = 10.0**-decimals if decimals and 10.0**-decimals < smallest / 5 else 0
    rounding = max(rounding, 1e-6 * smallest, 4e-16 * np.abs(times).max())
    rounding = _CLOCK_CHANGE * smallest if dated else rounding
    single = gaps <= smallest + 1.01 * rounding
    step = float(np.median(gaps[single]) if dated else gaps[single].mean())
    multiples = np.round(gaps / step)
    drift = 0 if dated else multiples / np.sqrt(single.sum())
    misfit = np.abs(gaps - multiples * step) > 1.01 * rounding * (1 + drift)
    if dated or misfit.any():
        return step, misfit
    # Each longer gap sharpens the step, so that the next one is counted rightly.
    for power in range(1, 2 + int(np.log2(multiples.max()))):
        shorter = gaps[gaps < (2**power + 0.5) * step]
        step = float(shorter.sum() / np.round(shorter / step).sum())
    return step, misfit


def _in_words(step: float, unit: str) -> str:
    if unit == "months":
        return counted(round(step), "month")
    for name, seconds in _UNITS.items() if unit else ():
        if step % seconds == 0:
            return counted(int(step // seconds), name)
    return f"{step:.4g} {unit}".strip()
