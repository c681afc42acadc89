"""Yes or no: a binomial with one trial, which halves the arithmetic."""

import numpy as np

from veribayes.arrays import Array
from veribayes.regression.design import Design
from veribayes.regression.families.base import Values
from veribayes.regression.families.binomial import Binomial


class Bernoulli(Binomial):
    title = "a yes/no response"
    distribution = "Bernoulli"
    arguments = ("μ",)

    def check(self, design: Design) -> None:
        advice = (
            "If it has two other values, name the one that counts as 1 in `success`. For successes "
            "out of several trials, use `family: binomial`."
        )
        self._refuse(design, ~np.isin(design.response, (0, 1)), "must be 0 or 1", advice)

    def log_kernel(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        return self.link.log_inverse((2 * response - 1) * line)

    def joint_log_density(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        return self.link.log_product((2 * response - 1) * line)

    def log_constant(self, response: Array, own: Values, weights: Array) -> Array:
        return np.zeros_like(response)

    def derivatives(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        slope, curvature = self.link.log_pull((side := 2 * response - 1) * line)
        return side * slope, curvature

    def cdf(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        return np.select([response < 0, response >= 1], [0, 1], self.link.inverse(-line))
