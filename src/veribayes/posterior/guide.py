"""A rough picture of a posterior, which the reference draws and the sampler steers by."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.regression.system import System


@dataclass(frozen=True)
class Directions:
    """The regression as separate measurements, one for each direction θ of the coefficients.

    coefficients = offset + basis @ θ
    signal[j] ~ Normal(strength[j] θ[j], sigma)
    θ[j] ~ Normal(0, 1), or Normal(0, sigma) if scaled, or flat
    """

    offset: Array
    basis: Array
    strength: Array
    """How strongly the rows measure each direction: a singular value of the design."""
    signal: Array
    flat: Array
    scaled: bool


@dataclass(frozen=True)
class Table:
    """For a model with more scales than sigma. Given them, its dense unknowns are roughly

        centre + basis @ (sd * (shift + independent standard normals))

    The rows of `weights` give each shift, the log of each sd, and the log of the noise that the
    blocked effects see. They multiply [1, scales, softplus(hinge_slopes @ scales + hinge_offsets)].
    """

    system: System
    centre: Array
    basis: Array
    hinge_slopes: Array
    hinge_offsets: Array
    weights: Array
    products: Array
    """The blocked columns' cross products, as (column, column, level)."""
    signal: Array
    """Theirs with y."""
    coupling: Any
    """Theirs with the dense columns, as a sparse matrix."""

    def shifts_and_log_sds(self, scales: Array) -> list[Array]:
        hinges = np.logaddexp(0, scales @ self.hinge_slopes.T + self.hinge_offsets)
        features = np.column_stack([np.ones(len(scales)), scales, hinges])
        return np.split(features @ self.weights[:-1].T, 2, axis=1)


@dataclass(frozen=True)
class Guide:
    directions: Directions | Table
    scores: Array
    """A grid of normal scores."""
    quantiles: Array
    """For each parameter after the coefficients, unconstrained: its quantiles at those scores."""
    correlation: Array
    """Between those parameters' normal scores."""
    further_modes: list[Array] = field(default_factory=list)
    """The unconstrained parameters at each other mode that chains should start in."""
    masses: Array = field(default_factory=lambda: np.ones(1))
    """Of the main mode, and then of those."""
    skewed: bool = False
    """Whether the posterior is far from normal even in these coordinates."""
