"""Student-t noise around the line, which resists outliers."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.priors import Known, PriorSpec
from veribayes.regression.auto_priors import AutoPriors
from veribayes.regression.families.base import AddedNoise, Values
from veribayes.regression.parameters import Block, Scale
from veribayes.regression.scale_priors import Gamma

# Without the floor, a few rows that lie exactly on one plane would make the posterior improper.
NU_PRIOR = Gamma(shape=2, rate=0.1, floor=0.5)


class StudentNoise(AddedNoise):
    title = "Student-t noise"
    distribution = "StudentT"
    arguments = ("ν", "μ", "σ")
    single_mode = False

    def blocks(self, prior: PriorSpec, auto: AutoPriors) -> tuple[Block, ...]:
        nu = Known(value=self.settings.nu) if self.settings.nu else NU_PRIOR
        return *super().blocks(prior, auto), Scale("nu", "ν", "shape", nu)

    def log_density(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        # Importance sampling spends most of its time here, so the large array is reused.
        nu, sigma = own["nu"], own["sigma"]
        density = np.square(response - line)
        density *= weights / (nu * sigma**2)
        np.log1p(density, out=density)
        density *= -(nu + 1) / 2
        density += np.log(weights) / 2 - np.log(sigma * np.sqrt(nu)) - special.betaln(0.5, nu / 2)
        return np.asarray(density)

    def pull(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        """The curvature is that of the EM algorithm, whose steps never overshoot."""
        residual = response - line
        precision = (own["nu"] + 1) / (own["nu"] * own["sigma"] ** 2 / weights + residual**2)
        return precision * residual, precision

    def cdf(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        noise = (response - line) / self.line_unit(own, weights)
        return np.asarray(special.stdtr(own["nu"], noise))

    def quantile(self, level: Array, line: Array, own: Values, weights: Array) -> Array:
        noise = own["sigma"] * special.stdtrit(own["nu"], level)
        return np.asarray(line + noise / np.sqrt(weights))

    def variance(self, line: Array, own: Values, weights: Array) -> Array:
        inflation = 1 / (1 - 2 / self.tail_index) if self.tail_index > 2 else np.inf
        return np.asarray(inflation * own["sigma"] ** 2 / weights)

    def simulate(
        self, line: Array, own: Values, weights: Array, random: np.random.Generator
    ) -> Array:
        noise = random.standard_t(own["nu"][:, None], line.shape[::-1]).T
        return np.asarray(line + own["sigma"] / np.sqrt(weights) * noise)

    @property
    def tail_index(self) -> float:
        return self.settings.nu or NU_PRIOR.floor
