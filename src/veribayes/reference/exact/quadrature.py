"""Sigma's posterior under any prior, by the trapezoid rule over log sigma.

The integrand is smooth and vanishes at both ends, so the rule converges exponentially.
"""

import math
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev

from veribayes.arrays import Array
from veribayes.posterior.mixtures import invert
from veribayes.reference.exact.spectrum import Spectrum
from veribayes.regression import scale_priors
from veribayes.regression.scale_priors import ScalePrior

_WIDEST_STEP = 0.125
_SHARPEST_BEND = 0.4  # second difference at a mode: a step of 0.63 sd, good to 1e-12
_DEPTH = 38.0  # how far below its peak a log density stops mattering
_POINTS, _SHARES = np.polynomial.legendre.leggauss(6)
_KNOTS = chebyshev.chebpts1(10)  # enough to follow the log density across a step, to rounding
_WORTH_A_TABLE = 200_000  # points times directions


class IntegratedNoise:
    """The posterior of sigma on an even lattice that covers each mode, however narrow."""

    dof = math.inf
    method = "quadrature"

    def __init__(self, spectrum: Spectrum, prior: ScalePrior) -> None:
        self._spectrum, self._prior = spectrum, prior
        self.tail_index = spectrum.noise_count + scale_priors.tail_index(prior)
        self.log_nodes, self.step = self._lattice()
        self.nodes = np.exp(self.log_nodes)
        log_density = self._log_density(self.log_nodes)
        self._peak = log_density.max()
        self._heights = np.exp(log_density - self._peak)
        total = self._weighted(power=0).sum()
        self._log_mass = self._peak + np.log(total * self.step)
        self._heights /= total
        self.weights = self._weighted(power=0)
        self.log_evidence = spectrum.log_evidence(self.log_nodes[:1])[0] + self._log_mass

    @cached_property
    def mean(self) -> float:
        return float(self._weighted(1) @ self.nodes) if self.tail_index > 1 else math.nan

    @cached_property
    def sd(self) -> float:
        if self.tail_index <= 2:
            return math.inf
        return float(np.sqrt(self._weighted(2) @ (self.nodes - self.mean) ** 2))

    def pdf(self, x: Array) -> Array:
        return np.asarray(self._density(np.log(x)) / x)

    def cdf(self, x: Array) -> Array:
        return self._cdf(np.log(x))

    def quantile(self, probability: Array) -> Array:
        start = np.interp(probability, self._cumulative, self.log_nodes)
        found = invert(
            lambda x: (self._cdf(x), self._density(x)), probability, start, 8 * self.step
        )
        return np.asarray(np.exp(found))

    def _log_density(self, log_sigma: Array) -> Array:
        with np.errstate(over="ignore"):
            likelihood = self._spectrum.log_evidence(log_sigma)[1]
            prior = scale_priors.log_density(self._prior, log_sigma)
        return np.asarray(np.maximum(likelihood + prior, -1e300))

    def _density(self, log_sigma: Array) -> Array:
        many = log_sigma.size * len(self._spectrum.strength) > _WORTH_A_TABLE
        found = self._interpolated(log_sigma) if many else self._log_density(log_sigma)
        return np.asarray(np.exp(found - self._log_mass))

    def _interpolated(self, log_sigma: Array) -> Array:
        """The log density, at a cost for each point that does not grow with the coefficients."""
        cell = np.maximum(np.searchsorted(self.log_nodes, log_sigma) - 1, 0)
        across = 2 * (log_sigma - self.log_nodes[cell]) / self.step - 1
        found = chebyshev.chebval(np.clip(across, -1, 1), self._polynomials[:, cell], tensor=False)
        outside = np.abs(across) > 1
        found[outside] = self._log_density(log_sigma[outside])
        return np.asarray(found)

    @cached_property
    def _polynomials(self) -> Array:
        """One for the step that starts at each node."""
        heights = self._log_density(self.log_nodes + self.step * (_KNOTS[:, None] + 1) / 2)
        return np.asarray(chebyshev.chebfit(_KNOTS, heights, len(_KNOTS) - 1))

    def _weighted(self, power: int) -> Array:
        """Weights for a function that grows as sigma^power.

        Past the last node the terms are a geometric series, which that node stands in for.
        """
        weights: Array = self._heights.copy()
        weights[-1] /= -np.expm1((power - self.tail_index) * self.step)
        return weights

    def _lattice(self) -> tuple[Array, float]:
        """Scan every plausible sigma, then halve the step where it matters until it is fine."""
        spectrum = self._spectrum
        scales = np.array(
            [
                np.sqrt(spectrum.residual_squares),
                np.sqrt(spectrum.scaled_squares),
                scale_priors.typical_value(self._prior) or 0,
                *(() if spectrum.scaled else spectrum.strength[spectrum.measured]),
                np.linalg.norm(spectrum.signal) * (not spectrum.scaled),
            ]
        )
        log_scales = np.log(scales[scales > 0])
        origin, step = log_scales.min() - _DEPTH, _WIDEST_STEP
        last = int((np.ptp(log_scales) + _DEPTH + 30) / step)
        index = np.arange(last + 1)
        powers = np.array([[0], [min(max(math.ceil(min(self.tail_index, 3)) - 1, 0), 2)]])
        while True:
            log_sigma = origin + step * index
            height = self._log_density(log_sigma)
            tilted = height + powers * log_sigma  # moments reach further than the mass does
            rise, fall = np.diff(height)[:-1], np.diff(height)[1:]
            summit = (
                (rise >= 0) & (fall <= 0) & (index[2:] - index[:-2] == 2) & (height > -1e300)[1:-1]
            )
            bend = np.pad(np.where(summit, rise - fall, 0), 1)
            # A summit between two nodes can stand higher than they do, by less than the bend.
            matters = (tilted + bend > tilted.max(axis=1, keepdims=True) - _DEPTH).any(axis=0)
            if bend[matters].max() < _SHARPEST_BEND:
                return log_sigma[matters], step
            step, last = step / 2, last * 2
            index = np.unique(np.clip(2 * index[matters, None] + np.arange(-3, 4), 0, last))

    def _mass_between(self, start: Array, stop: Array) -> Array:
        half = (stop - start) / 2
        points = (start + half)[..., None] + half[..., None] * _POINTS
        return np.asarray(self._density(points) @ _SHARES * half)

    @cached_property
    def _cumulative(self) -> Array:
        """The mass below each node."""
        cells = self._mass_between(self.log_nodes, self.log_nodes + self.step)
        return np.concatenate([[0], np.cumsum(cells[:-1])])

    def _cdf(self, log_sigma: Array) -> Array:
        cell = np.maximum(np.searchsorted(self.log_nodes, log_sigma) - 1, 0)
        start = self.log_nodes[cell]
        rest = self._mass_between(start, np.clip(log_sigma, start, start + self.step))
        return np.asarray(np.minimum(self._cumulative[cell] + rest, 1))
