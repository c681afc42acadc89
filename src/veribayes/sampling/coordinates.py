"""Coordinates in which the posterior is close to a standard normal.

They only change variables: the sampler's density is still prior times likelihood, so poor numbers
here cost speed, never correctness.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veribayes.arrays import Array

KNOTS = np.linspace(-3.5, 3.5, 15)
_SHARPNESS = 5.0


@dataclass(frozen=True)
class Coordinates:
    """Each field is a NumPy array, or the PyTensor variable that will hold it.

    Methods take the matching namespace, `xp`, so that the graph and the draws share one formula.
    """

    offset: Any
    basis: Any
    gain: Any
    signal: Any
    fixed_prior_gain: Any
    prior_gain_per_sigma: Any
    """With the previous field, how each direction's prior weighs against its `gain`."""
    warp: Any
    """Weights of a constant, a line and a softplus at each knot, whose sum is log sigma."""
    typical_nu: Any

    def nu(self, xp: Any, free: Any) -> Any:
        """Nu, whose log Jacobian is its own log."""
        return self.typical_nu * xp.exp(free)

    def log_sigma(self, xp: Any, free: Any) -> tuple[Any, Any]:
        """Log sigma, and its derivative."""
        bends, slopes = softplus_terms(xp, free)
        value = self.warp[0] + self.warp[1] * free + (self.warp[2:] * bends).sum(axis=-1)
        return value, self.warp[1] + (self.warp[2:] * slopes).sum(axis=-1)

    def shear(self, xp: Any, nu: Any) -> Any:
        """Added to log sigma, this makes it orthogonal to nu in the Fisher information."""
        return xp.log1p(1 / self.typical_nu) - xp.log1p(1 / nu)

    def coefficients(self, xp: Any, free: Any, sigma: Any) -> tuple[Any, Any]:
        """The coefficients, and their log Jacobian up to the constant log |det basis|."""
        sigma = sigma[..., None]
        prior_gain = self.fixed_prior_gain + self.prior_gain_per_sigma * sigma
        total = xp.sqrt(self.gain**2 + prior_gain**2)
        directions = (self.gain * self.signal / total + sigma * free) / total
        return self.offset + directions @ self.basis.T, xp.log(sigma / total).sum(axis=-1)


def softplus_terms(xp: Any, free: Array) -> tuple[Any, Any]:
    """A smooth hinge at each knot, and its slope."""
    past = _SHARPNESS * (free[..., None] - KNOTS)
    hinge = xp.logaddexp(0.0, past)
    return hinge / _SHARPNESS, xp.exp(past - hinge)
