"""Values of a model's parameters, from a sampler, a reference or the prior."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.regression.lines import Lines
from veribayes.regression.priors import Prior


@dataclass(frozen=True)
class Draws:
    """A row for each draw, with the chains laid end to end. `draws["sigma"]` gives one block."""

    prior: Prior
    columns: Array
    """One for each of the prior's parameters."""
    chains: int = 1
    weights: Array | None = None
    """They sum to 1. None if the draws count equally."""
    effects: Array | None = None
    """As (draw, effect), if the model has any."""

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, name: str) -> Array:
        return self.prior.value(name, self.columns)

    @property
    def coefficients(self) -> Array:
        return self[self.prior.coefficients.name]

    @property
    def shares(self) -> Array:
        """Each draw's share of the whole."""
        return np.full(len(self), 1 / len(self)) if self.weights is None else self.weights

    def line(self, lines: Lines) -> Array:
        """As (line, draw)."""
        values = lines.fixed @ self.coefficients.T
        if lines.effects is not None:
            values += lines.effects @ self._effects_by_row
        for index, block in enumerate(self.prior.covariances):
            if block.term in lines.unseen:
                # A fixed seed, so that no row's answer depends on the other rows.
                random = np.random.default_rng(index)
                scores = random.standard_normal((len(self), len(block.scales)))
                values += lines.unseen[block.term] @ np.matvec(self[block.name], scores).T
        return np.asarray(values + lines.offset[:, None] if lines.offset.any() else values)

    def precision(self, lines: Lines, weights: Array) -> Array:
        """A column of rows' weights, as the noise's `spread` changes them at each draw."""
        if lines.spread is None:
            return weights
        return np.asarray(weights * np.exp(-2 * lines.spread @ self["spread"].T))

    def by_chain(self, values: Array) -> Array:
        return values.reshape(self.chains, -1, *values.shape[1:])

    def take(self, positions: Any, chains: int = 1) -> "Draws":
        """Some of the draws, without their weights."""
        effects = None if self.effects is None else self.effects[positions]
        return Draws(self.prior, self.columns[positions], chains, effects=effects)

    def thinned(self, most: int) -> "Draws":
        """About so many at most, taken evenly from each chain."""
        if len(self) <= most:
            return self
        kept = self.by_chain(np.arange(len(self)))[:, :: -(-len(self) // most)]
        return self.take(kept.ravel(), self.chains)

    def typical(self) -> "Draws":
        """A single draw, at the medians. Effects are at their means, which add up rightly."""
        effects = None if self.effects is None else self.effects.mean(axis=0, keepdims=True)
        return Draws(self.prior, np.median(self.columns, axis=0, keepdims=True), effects=effects)

    @cached_property
    def _effects_by_row(self) -> Array:
        """SciPy would otherwise copy them for each product."""
        assert self.effects is not None
        return np.ascontiguousarray(self.effects.T)
