"""A sample of a model's residuals, scaled to be independent and standard normal if it is right."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from scipy import special

from veribayes.arrays import Array
from veribayes.checks.odd_rows import robust_distance, step_of
from veribayes.errors import InputError
from veribayes.posterior.residuals import normal_scores
from veribayes.regression.draws import Draws
from veribayes.regression.formula.comparisons import as_number
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression
from veribayes.regression.series import carried
from veribayes.tables import cells, columns

ENOUGH_LEVELS = 5
"""With fewer, a column is a predictor and no ID."""
_RUNS, _RUN = 40, 100  # a long table is sampled in runs of rows, so that neighbours stay together
_LEAST_DOF = 10
_MOST_REFITTED = 60  # design columns. With more, residuals stay as they are, which hides a little
_MOST_UNUSED = 30  # of the table's other columns, counted from the left
_MOST_TRIED = 3
_FAR = 5  # robust sds
_WORD = re.compile(rf"(?!(?:{cells.MISSING})$)[A-Za-z]\w*")
_WRITABLE = re.compile(r"(?!lag\()[^`]+$")  # a name that advice can put in a formula


class Scores:
    """`point` is the posterior's mode. Far rows get no weight, so that they cannot fake a sign."""

    def __init__(self, regression: Regression, point: Draws) -> None:
        self.regression, self.design, self.point = regression, regression.design, point
        count, series, family = len(self.design), self.design.series, regression.family
        self.rows = series.order if series else np.arange(count)
        if count > _RUNS * _RUN:
            starts = np.linspace(0, count - _RUN, _RUNS).astype(int)
            self.rows = self.rows[(starts[:, None] + np.arange(_RUN)).ravel()]
        lines = Lines.fitted(self.design, self.rows)
        response, weights = regression.observed(self.rows)
        self.line, self.weights = point.line(lines), point.precision(lines, weights)
        self.response, self.fixed = response[:, 0], lines.fixed
        self.refitted = self.fixed if self.fixed.shape[1] <= _MOST_REFITTED else self.fixed[:, :0]
        """The design columns that are fitted again, without the far rows."""
        self.kept = np.ones(len(self.rows), dtype=bool)
        self._carry = np.zeros((len(self.rows), 1))
        if series:
            previous, steps = (part[self.rows] for part in series.before)
            follows = previous == np.roll(self.rows, 1)
            self._carry = carried(point["rho"], (steps * follows)[:, None])
        mean = family.mean(self.line, self.weights)
        self._roots = np.sqrt(family.pull(mean, self.line, point, self.weights)[1]) + 0 * mean
        if regression.spec.likelihood.is_normal:
            self.raw = self.whiten(response - mean)[:, 0]
        else:
            self.raw = normal_scores(family, response, self.line, point, self.weights)[:, 0]
        self._refit()
        self.step: float = 0
        """The gap between the values of a coarse response, in the scores' units. Otherwise 0."""
        if not family.link:
            self.step = step_of(self.response) * float(np.median(self._roots))
        if self.are_enough and not family.link:
            self.kept = (robust_distance(self.raw, self.step) < _FAR) & (self.leverage < 0.9)
            if not self.kept.all():
                self._refit()

    def _refit(self) -> None:
        self.axes, raw = axes_of(self.whiten(self.refitted)), self.raw * self.kept
        self.values = raw - self.axes @ (self.axes.T @ raw)
        """With the design's columns fitted again, to the rows that are kept."""
        self.leverage = np.square(self.axes).sum(axis=1)
        self.count, self.squares = int(self.kept.sum()), float(self.values @ self.values)
        fitted = self.fixed.shape[1] * len(self.rows) // len(self.design)
        self.dof = self.count - max(fitted, self.axes.shape[1])

    @property
    def are_enough(self) -> bool:
        rounding = 1e-16 * max(float(self.raw @ self.raw), 1e-4)
        return self.dof >= _LEAST_DOF and self.squares > rounding

    def whiten(self, values: Array) -> Array:
        """Columns of the sampled rows, weighted as the residuals are."""
        weighted = values * self._roots
        if self.design.series:
            weighted -= self._carry * np.roll(weighted, 1, axis=0)
            weighted /= np.sqrt(1 - self._carry**2)
        return np.asarray(weighted * self.kept[:, None])

    def chance(self, explained: float, directions: int) -> float:
        """That so many fixed directions explain as much of the squares of a right model."""
        if (left := self.dof - directions) < _LEAST_DOF / 2:
            return 1.0
        # Fitted level effects shrink the residuals, but not in every direction.
        least = 1.0 if self.design.effects or self.regression.family.link else 1e-300
        variance = max((self.squares - explained) / left, least, self.step**2 / 2)
        return float(special.fdtrc(directions, left, explained / directions / variance))

    def gain(self, explained: Array | float) -> Array:
        """In log likelihood, from explaining so much of the squares."""
        return np.asarray(-self.count / 2 * np.log(np.maximum(1 - explained / self.squares, 1e-16)))

    @cached_property
    def used(self) -> dict[str, "pd.Series[float]"]:
        """The predictors' columns, at the sampled rows."""
        table = self.design.table.iloc[self.rows]
        return {name: table[name] for name in self.design.right.variables}

    @cached_property
    def numbers(self) -> dict[str, Array]:
        """The predictors that are numbers with more than two values, standardised."""
        numeric = (name for name in self.used if name not in self.design.right.levels)
        values = {name: np.asarray(as_number(self.used[name]), float) for name in numeric}
        return {
            name: (x - x.mean()) / x.std()
            for name, x in values.items()
            if ((x > x.min()) & (x < x.max())).any()
        }

    @cached_property
    def unused(self) -> dict[str, "pd.Series[float]"]:
        """The table's other columns at the sampled rows, if they can be read and have no gaps."""
        if self.design.source is None:
            return {}
        (frame, kept), found = self.design.source, {}
        taken = {columns.find(frame, name) for name in self.design.table.columns}
        others = (
            name for name in columns.variables(frame) if name not in taken and _WRITABLE.match(name)
        )
        if names := list(islice(others, _MOST_UNUSED)):
            frame = frame.iloc[np.flatnonzero(kept)[self.rows]]
        for name in names:
            try:
                values = _read(frame, name)
            except InputError:
                continue
            if not values.hasnans:
                found[name] = values
        return found

    def likeliest(self, signs: Array, powers: tuple[int, ...], but: Collection[str]) -> list[str]:
        """The few numbers whose powers follow these signs most, so that many cost no more."""
        names = [name for name in self.numbers if name not in but]
        if len(names) <= _MOST_TRIED:
            return names
        values = np.clip([self.numbers[name] for name in names], -4, 4)
        bent, strengths = np.ones_like(values), np.zeros(len(values))
        for power in range(1, max(powers) + 1):
            bent *= values
            if power in powers:
                strengths += (bent @ (signs - signs.mean()) / bent.std(axis=1).clip(1e-9)) ** 2
        return [names[index] for index in np.argsort(-strengths)[:_MOST_TRIED]]


def _read(frame: pd.DataFrame, name: str) -> "pd.Series[float]":
    """Plain words are taken as they are. It is slow to look for numbers and dates in them."""
    values = frame.get(columns.find(frame, name))
    if (
        isinstance(values, pd.Series)
        and values.dtype == "str"
        and all(_WORD.fullmatch(level) for level in values.dropna().unique().tolist())
    ):
        return values
    return columns.column(frame, name)


def axes_of(values: Array, beyond: Array | None = None) -> Array:
    """Orthonormal columns for what each of these adds to those before it, and to `beyond`."""
    sizes = np.linalg.norm(values, axis=0)
    if beyond is not None:
        values = values - beyond @ (beyond.T @ values)
    adds = np.linalg.norm(values, axis=0) > 1e-8 * sizes
    axes, triangle = np.linalg.qr(values[:, adds])
    return np.asarray(axes[:, np.abs(np.diag(triangle)) > 1e-8 * sizes[adds][: len(triangle)]])
