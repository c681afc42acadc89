"""Values of a model's parameters, from a sampler, a reference or the prior."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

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
        return np.asarray(values + lines.offset[:, None] if lines.offset.any() else values)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns, columns=self.prior.labels, copy=False)

    def by_chain(self, values: Array) -> Array:
        return values.reshape(self.chains, -1, *values.shape[1:])

    def take(self, positions: Any, chains: int = 1) -> "Draws":
        """Some of the draws, without their weights."""
        return replace(self, columns=self.columns[positions], chains=chains, weights=None)

    def typical(self) -> "Draws":
        """A single draw at the parameters' medians."""
        return Draws(self.prior, np.median(self.columns, axis=0, keepdims=True))
