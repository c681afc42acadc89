"""Poisson counts whose rate varies from row to row, as a gamma whose sd is `dispersion` of it."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.priors import Auto, Exponential, PriorSpec
from veribayes.regression.auto_priors import AutoPriors
from veribayes.regression.families.base import Values
from veribayes.regression.families.links import log_expit
from veribayes.regression.families.poisson import Poisson
from veribayes.regression.parameters import Block, Scale

_LARGEST_SHAPE = 1e10  # for the CDF, whose argument would otherwise round to 1


class NegativeBinomial(Poisson):
    title = "negative binomial counts"
    distribution = "NegativeBinomial"
    arguments = ("μ", "φ")

    def blocks(self, prior: PriorSpec, auto: AutoPriors) -> tuple[Block, ...]:
        chosen = Exponential(rate=1) if isinstance(prior.dispersion, Auto) else prior.dispersion
        return (Scale("dispersion", "φ", "dispersion", chosen),)

    def log_kernel(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        shape = own["dispersion"] ** -2
        odds = line - np.log(shape)
        return np.asarray(response * log_expit(odds) + shape * log_expit(-odds))

    def log_constant(self, response: Array, own: Values, weights: Array) -> Array:
        shape, (counts, rows) = own["dispersion"] ** -2, np.unique_inverse(response.ravel())
        ways = -special.betaln(shape, counts[:, None] + 1) - np.log(shape + counts[:, None])
        return np.asarray(ways[rows])

    def derivatives(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        mean, square = self.link.inverse(line), own["dispersion"] ** 2
        excess = 1 + square * mean
        return (response - mean) / excess, mean / excess * (1 + square * response) / excess

    def cdf(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        shape = np.minimum(own["dispersion"] ** -2, _LARGEST_SHAPE)
        chance = shape / (shape + self.link.inverse(line))
        below = special.betainc(shape, np.maximum(response, 0) + 1, chance)
        return np.asarray(below * (response >= 0))

    def variance(self, line: Array, own: Values, weights: Array) -> Array:
        mean = self.link.inverse(line)
        return np.asarray(mean + (own["dispersion"] * mean) ** 2)

    def simulate(
        self, line: Array, own: Values, weights: Array, random: np.random.Generator
    ) -> Array:
        shape = own["dispersion"] ** -2
        factors = np.maximum(random.gamma(shape, 1 / shape, line.shape), 1e-300)
        return super().simulate(line + np.log(factors), own, weights, random)
