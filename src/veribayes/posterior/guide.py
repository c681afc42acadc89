"""A rough picture of a posterior, which the reference draws and the sampler steers by."""

from dataclasses import dataclass, field

import numpy as np

from veribayes.arrays import Array


@dataclass(frozen=True)
class Directions:
    """The regression as separate measurements, one for each direction θ of the coefficients.

    coefficients = offset + basis @ θ
    signal[j] ~ Normal(gain[j] θ[j], sigma)
    θ[j] ~ Normal(0, 1), or Normal(0, sigma) if scaled, or flat
    """

    offset: Array
    basis: Array
    gain: Array
    signal: Array
    flat: Array
    scaled: bool


@dataclass(frozen=True)
class Guide:
    directions: Directions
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
