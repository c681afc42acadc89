"""Counts whose variance is their mean."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.regression.design import Design
from veribayes.regression.families.base import Values
from veribayes.regression.families.discrete import Discrete
from veribayes.regression.families.links import LOG

_STIRLING = (
    1e4  # from here Stirling's series is exact, where a difference of logs would lose digits
)
_LARGEST_MEAN = 1e18  # that NumPy can draw from


class Poisson(Discrete):
    title = "Poisson counts"
    distribution = "Poisson"
    arguments: tuple[str, ...] = ("μ",)
    outcome = "count"
    link = LOG
    if_fractional = "For a rate, give the count, and its exposure as in + offset(log(hours))."

    def log_kernel(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        """Measured from the count itself, so that it stays small however large that is."""
        near = np.maximum(response, 1)
        away = line - np.log(near)
        with np.errstate(over="ignore"):
            return np.asarray(response * away - near * np.expm1(away))

    def log_constant(self, response: Array, own: Values, weights: Array) -> Array:
        near = np.maximum(response, 1)
        exact = response * np.log(near) - near - special.gammaln(response + 1)
        series = -np.log(2 * np.pi * near) / 2 - 1 / (12 * near)
        return np.asarray(np.where(near < _STIRLING, exact, series))

    def derivatives(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        mean = self.link.inverse(line)
        return response - mean, mean

    def cdf(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        below = special.gammaincc(np.maximum(response, 0) + 1, self.link.inverse(line))
        return np.asarray(below * (response >= 0))

    def variance(self, line: Array, own: Values, weights: Array) -> Array:
        return self.link.inverse(line)

    def line_variance(self, line: Array, own: Values) -> Array:
        """At the mean count of these rows."""
        mean = self.link.inverse(line).mean(axis=0, keepdims=True)
        return np.asarray(np.log1p(self.variance(np.log(mean), own, np.ones(1)) / mean**2))

    def simulate(
        self, line: Array, own: Values, weights: Array, random: np.random.Generator
    ) -> Array:
        return np.asarray(random.poisson(np.minimum(self.link.inverse(line), _LARGEST_MEAN)), float)

    def largest(self, weights: Array) -> Array:
        return np.full_like(weights, np.inf)

    def rough_line(self, response: Array, weights: Array) -> Array:
        return np.asarray(np.log(response + 0.5))

    def typical_line(self, design: Design) -> float:
        offset = np.zeros(len(design)) if design.offset is None else design.offset
        return float(np.log(max(design.response.sum(), 0.5)) - special.logsumexp(offset))
