"""Coordinates in which a mode is nearer to an ellipsoid, so that a proposal fits it better."""

from dataclasses import dataclass

import numpy as np

from veribayes.arrays import Array
from veribayes.reference.exact.spectrum import Spectrum
from veribayes.regression.priors import Prior


class Chart:
    """This one changes nothing."""

    def to_free(self, charted: Array) -> Array:
        return charted

    def from_free(self, free: Array) -> tuple[Array, Array | float]:
        """Also gives the log Jacobian of that map."""
        return free, 0.0


@dataclass(frozen=True)
class NormalScores(Chart):
    """The last dimensions as normal scores, which takes out their skew and straightens a bend."""

    scores: Array
    quantiles: Array
    """For each of those dimensions, at `scores`."""

    def to_free(self, charted: Array) -> Array:
        free = charted.copy()
        for index, quantiles in enumerate(self.quantiles, -len(self.quantiles)):
            free[:, index] = _along(charted[:, index], self.scores, quantiles)[0]
        return free

    def from_free(self, free: Array) -> tuple[Array, Array | float]:
        charted, log_jacobian = free.copy(), np.zeros(len(free))
        for index, quantiles in enumerate(self.quantiles, -len(self.quantiles)):
            charted[:, index], slope = _along(free[:, index], quantiles, self.scores)
            log_jacobian += np.log(slope)
        return charted, log_jacobian


@dataclass(frozen=True)
class GivenSigma(Chart):
    """The coefficients in units of their sd given sigma, which straightens that funnel."""

    prior: Prior
    spectrum: Spectrum
    others: NormalScores

    def to_free(self, charted: Array) -> Array:
        free, size = self.others.to_free(charted), len(self.prior.terms)
        mean, sd = self._conditional(free)
        free[:, :size] = self.spectrum.offset + (mean + sd * free[:, :size]) @ self.spectrum.basis.T
        return free

    def from_free(self, free: Array) -> tuple[Array, Array | float]:
        (charted, log_jacobian), size = self.others.from_free(free), len(self.prior.terms)
        mean, sd = self._conditional(free)
        directions = (free[:, :size] - self.spectrum.offset) @ self.spectrum.inverse_basis.T
        charted[:, :size] = (directions - mean) / sd
        volume = np.linalg.slogdet(self.spectrum.inverse_basis)[1] - np.log(sd).sum(axis=1)
        return charted, log_jacobian + volume

    def _conditional(self, free: Array) -> tuple[Array, Array]:
        return self.spectrum.conditional(self.prior.noise_scale(self.prior.constrain(free)))


def _along(x: Array, knots: Array, heights: Array) -> tuple[Array, Array]:
    """The broken line through these points, continued straight past each end, and its slope."""
    piece = np.clip(np.searchsorted(knots, x) - 1, 0, len(knots) - 2)
    slope = (np.diff(heights) / np.diff(knots))[piece]
    return heights[piece] + slope * (x - knots[piece]), slope
