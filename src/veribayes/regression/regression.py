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
from veribayes.regression.priors import Prior, resolve_prior
from veribayes.regression.reduction import Reduction

_CELLS_AT_ONCE = 32_768  # rows × draws that stay in the processor's cache
_DRAWS_AT_ONCE = 512


@dataclass(frozen=True)
class Regression:
    design: Design
    family: Family
    prior: Prior
    reduction: Reduction

    @classmethod
    def build(cls, spec: ModelSpec, frame: pd.DataFrame) -> "Regression":
        design, family = Design.build(spec, frame), family_of(spec.likelihood)
        reduction = Reduction.of(design)
        return cls(design, family, resolve_prior(spec.prior, design, reduction, family), reduction)

    @property
    def spec(self) -> ModelSpec:
        return self.design.spec

    def on(self, design: Design) -> "Regression":
        """The same family and prior, on other rows or another response."""
        return replace(self, design=design, reduction=Reduction.of(design))

    def observed(self, rows: Any = slice(None)) -> tuple[Array, Array]:
        """The response and the weights of some rows, as the columns that a family takes."""
        weights = self.design.weights
        return (
            self.design.response[rows, None],
            np.ones((1, 1)) if weights is None else weights[rows, None],
        )

    def pointwise_log_likelihood(self, draws: Draws, rows: Any = slice(None)) -> Array:
        """The log density of some raw rows, as (row, draw)."""
        response, weights = self.observed(rows)
        line = draws.line(Lines.fitted(self.design, rows))
        return self.family.log_density(response, line, draws, weights)

    def log_likelihood(self, draws: Draws) -> Array:
        """The log density of all raw rows, at each draw."""
        total = np.zeros(len(draws))
        parts = [(some, draws.take(some)) for some in blocks(len(draws), _DRAWS_AT_ONCE)]
        for rows in blocks(len(self.design), _CELLS_AT_ONCE // len(parts[0][1])):
            lines, (response, weights) = Lines.fitted(self.design, rows), self.observed(rows)
            for some, part in parts:
                density = self.family.log_density(response, part.line(lines), part, weights)
                total[some] += density.sum(axis=0)
        return total

    def draw_from_prior(self, random: np.random.Generator, size: int) -> Draws:
        return Draws(self.prior, self.prior.sample(random, size))

    def simulate(self, draws: Draws, random: np.random.Generator, rows: Any = slice(None)) -> Array:
        """A response for some rows under each draw, as (row, draw)."""
        line = draws.line(Lines.fitted(self.design, rows))
        return self.family.simulate(line, draws, self.observed(rows)[1], random)
