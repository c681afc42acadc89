"""Normal noise around the line."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.regression.families.base import AddedNoise, Values


class NormalNoise(AddedNoise):
    title = "normal noise"
    distribution = "Normal"
    arguments = ("μ", "σ")

    def log_density(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        squares = ((response - line) / own["sigma"]) ** 2 * weights
        return np.asarray((np.log(weights / (2 * np.pi)) - squares) / 2 - np.log(own["sigma"]))

    def pull(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        precision = np.broadcast_to(weights / own["sigma"] ** 2, line.shape)
        return precision * (response - line), precision

    def cdf(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        return np.asarray(special.ndtr((response - line) / self.line_unit(own, weights)))

    def quantile(self, level: Array, line: Array, own: Values, weights: Array) -> Array:
        return np.asarray(line + own["sigma"] * special.ndtri(level) / np.sqrt(weights))

    def variance(self, line: Array, own: Values, weights: Array) -> Array:
        return np.asarray(own["sigma"] ** 2 / weights)

    def simulate(
        self, line: Array, own: Values, weights: Array, random: np.random.Generator
    ) -> Array:
        noise = random.standard_normal(line.shape[::-1]).T
        return np.asarray(line + own["sigma"] / np.sqrt(weights) * noise)
