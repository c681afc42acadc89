"""A model in numbers: its rows, its family and its prior."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import ModelSpec
from veribayes.regression.design import Design, blocks
from veribayes.regression.draws import Draws
from veribayes.regression.families import Family, family_of
from veribayes.regression.lines import Lines
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction
from veribayes.regression.resolving import resolve_prior
from veribayes.regression.series import carried

_CELLS_AT_ONCE = 32_768  # rows × draws that stay in the processor's cache
_DRAWS_AT_ONCE = 512


@dataclass(frozen=True)
class Regression:
    design: Design
    family: Family
    prior: Prior
    reduction: Reduction
    """With a link, its response is only a rough line."""

    @classmethod
    def build(cls, spec: ModelSpec, frame: pd.DataFrame) -> "Regression":
        design, family = Design.build(spec, frame), family_of(spec.likelihood)
        family.check(design)
        reduction = Reduction.of(family.linearised(design))
        return cls(design, family, resolve_prior(spec.prior, design, reduction, family), reduction)

    @property
    def spec(self) -> ModelSpec:
        return self.design.spec

    def on(self, design: Design) -> "Regression":
        """The same family and prior, on other rows or another response."""
        return replace(self, design=design, reduction=Reduction.of(self.family.linearised(design)))

    def observed(self, rows: Any = slice(None)) -> tuple[Array, Array]:
        """The response and the weights of some rows, as the columns that a family takes."""
        weights = self.design.weights
        return (
            self.design.response[rows, None],
            np.ones((1, 1)) if weights is None else weights[rows, None],
        )

    def pointwise_log_likelihood(self, draws: Draws, rows: Any = slice(None)) -> Array:
        """The log density of some raw rows given all the others, as (row, draw)."""
        series = self.design.series
        given = [series.before, series.after] if series else []
        return self.family.log_density(*self._for_family(draws, rows, given))

    def log_likelihood(self, draws: Draws) -> Array:
        """The log density of all raw rows, at each draw."""
        total, series = np.zeros(len(draws)), self.design.series
        parts = [(some, draws.take(some)) for some in blocks(len(draws), _DRAWS_AT_ONCE)]
        for rows in blocks(len(self.design), _CELLS_AT_ONCE // len(parts[0][1])):
            lines = Lines.fitted(self.design, rows)
            for some, part in parts:
                arguments = self._for_family(part, rows, [series.before] if series else [], lines)
                total[some] += self.family.joint_log_density(*arguments)
        return total

    def draw_from_prior(self, random: np.random.Generator, size: int) -> Draws:
        draws = Draws(self.prior, self.prior.sample(random, size))
        effects = [
            random.standard_normal((size, block.levels, len(block.scales))) @ draws[block.name].mT
            for block in self.prior.covariances
        ]
        flat = np.hstack([part.reshape(size, -1) for part in effects]) if effects else None
        return replace(draws, effects=flat)

    def simulate(self, draws: Draws, random: np.random.Generator, rows: Any = slice(None)) -> Array:
        """A response for some rows under each draw, as (row, draw)."""
        lines = Lines.fitted(self.design, rows)
        line, weights = draws.line(lines), draws.precision(lines, self.observed(rows)[1])
        response = self.family.simulate(line, draws, weights, random)
        if self.design.series is None:
            return response
        series, noise = self.design.series.take(rows), (response - line) * np.sqrt(weights)
        previous, steps = series.before
        carry = carried(draws["rho"], steps[:, None])
        noise *= np.sqrt(1 - carry**2)
        for row in series.order:
            noise[row] += carry[row] * noise[previous[row]]
        return np.asarray(line + noise / np.sqrt(weights))

    def _for_family(
        self, draws: Draws, rows: Any, given: list[tuple[Array, Array]], lines: Lines | None = None
    ) -> tuple[Array, Array, Draws, Array]:
        """The arguments of a log density.

        `given` has the neighbours in time that each row is conditioned on, with their steps.
        """
        lines = lines or Lines.fitted(self.design, rows)
        (response, weights), line = self.observed(rows), draws.line(lines)
        weights = draws.precision(lines, weights)
        if given:
            pull, precision = np.zeros_like(line), np.ones_like(line)
            for neighbours, steps in given:
                carry = carried(draws["rho"], steps[rows, None])
                pull += carry / (1 - carry**2) * self._noise(draws, neighbours[rows])
                precision += carry**2 / (1 - carry**2)
            line, weights = line + pull / precision / np.sqrt(weights), weights * precision
        return response, line, draws, weights

    def _noise(self, draws: Draws, rows: Array) -> Array:
        """Residuals, scaled so that each has the sd sigma."""
        lines, (response, weights) = Lines.fitted(self.design, rows), self.observed(rows)
        return np.asarray((response - draws.line(lines)) * np.sqrt(draws.precision(lines, weights)))
