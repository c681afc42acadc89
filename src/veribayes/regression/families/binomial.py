"""Successes out of a known number of trials."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.likelihood import Likelihood
from veribayes.regression.design import Design
from veribayes.regression.families.base import Values
from veribayes.regression.families.discrete import Discrete
from veribayes.regression.families.links import LOGIT, PROBIT, ChanceLink


class Binomial(Discrete):
    title = "a binomial response"
    distribution = "Binomial"
    arguments: tuple[str, ...] = ("n", "μ")
    outcome = "proportion"
    if_fractional = "Give the number of successes, not their share."
    link: ChanceLink

    def __init__(self, settings: Likelihood) -> None:
        super().__init__(settings)
        self.link = PROBIT if settings.link == "probit" else LOGIT

    def check(self, design: Design) -> None:
        super().check(design)
        if design.weights is not None:
            rule = f"cannot exceed its trials, '{self.settings.trials}'"
            self._refuse(design, design.response > design.weights, rule)

    def log_kernel(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        log_chance = self.link.log_inverse
        return np.asarray(response * log_chance(line) + (weights - response) * log_chance(-line))

    def log_constant(self, response: Array, own: Values, weights: Array) -> Array:
        return np.asarray(-special.betaln(response + 1, weights - response + 1) - np.log1p(weights))

    def derivatives(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        (up, up_bend), (down, down_bend) = self.link.log_pull(line), self.link.log_pull(-line)
        failures = weights - response
        return response * up - failures * down, response * up_bend + failures * down_bend

    def cdf(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        inside = np.clip(response, 0, weights - 1)
        below = special.betainc(weights - inside, inside + 1, self.link.inverse(-line))
        return np.select([response < 0, response >= weights], [0, 1], below)

    def variance(self, line: Array, own: Values, weights: Array) -> Array:
        return np.asarray(self.mean(line, weights) * self.link.inverse(-line))

    def line_variance(self, line: Array, own: Values) -> Array:
        return np.full_like(line, self.link.variance)

    def simulate(
        self, line: Array, own: Values, weights: Array, random: np.random.Generator
    ) -> Array:
        return np.asarray(random.binomial(weights.astype(int), self.link.inverse(line)), float)

    def largest(self, weights: Array) -> Array:
        return weights

    def rough_line(self, response: Array, weights: Array) -> Array:
        return self.link.of((response + 0.5) / (weights + 1))

    def typical_line(self, design: Design) -> float:
        trials = len(design) if design.weights is None else design.weights.sum()
        share = np.clip(design.response.sum(), 0.5, trials - 0.5) / trials
        offset = 0 if design.offset is None else np.average(design.offset, weights=design.weights)
        return float(self.link.of(share) - offset)
