"""Normal noise around the line."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.priors import PriorSpec
from veribayes.regression.auto_priors import AutoPriors
from veribayes.regression.families.base import Family, Values, noise_scale
from veribayes.regression.parameters import Block


class NormalNoise(Family):
    title = "normal noise"
    distribution = "Normal"
    arguments = ("μ", "σ")

    def blocks(self, prior: PriorSpec, auto: AutoPriors) -> tuple[Block, ...]:
        return (noise_scale(prior, auto),)

    def log_density(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        squares = ((response - line) / own["sigma"]) ** 2 * weights
        return np.asarray((np.log(weights / (2 * np.pi)) - squares) / 2 - np.log(own["sigma"]))

    def pull(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        precision = np.broadcast_to(weights / own["sigma"] ** 2, line.shape)
        return precision * (response - line), precision

    def quantile(self, level: Array, line: Array, own: Values, weights: Array) -> Array:
        return np.asarray(line + own["sigma"] * special.ndtri(level) / np.sqrt(weights))

    def variance(self, line: Array, own: Values, weights: Array) -> Array:
        return np.asarray(own["sigma"] ** 2 / weights)

    def simulate(
        self, line: Array, own: Values, weights: Array, random: np.random.Generator
    ) -> Array:
        noise = random.standard_normal(line.shape[::-1]).T
        return np.asarray(line + own["sigma"] / np.sqrt(weights) * noise)
