"""The exact posterior of a Gaussian linear model."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.folds import Folds
from veribayes.posterior.guide import Guide
from veribayes.posterior.loo import LeaveOneOut
from veribayes.posterior.marginals import Analytic, Marginals
from veribayes.reference.base import WILDEST_SCORE, Reference, Whitened
from veribayes.reference.exact.group_loo import leave_groups_out
from veribayes.reference.exact.loo import leave_one_out
from veribayes.reference.exact.noise import KnownNoise
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import concatenate
from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines
from veribayes.regression.priors import Prior
from veribayes.regression.regression import Regression
from veribayes.tables.frames import Data, as_frame

_METHODS = {
    "known": "With σ known, the posterior is normal, and was computed in closed form.",
    "conjugate": "The posterior is Normal-Inverse-Gamma, and was computed in closed form.",
    "quadrature": "The exact posterior was computed by integrating numerically over σ.",
}
_SCORES = np.linspace(-4.5, 4.5, 73)


class ExactPosterior(Reference):
    source, against = "Exact", "exact"
    review: Callable[[Regression, Solution], None] | None = None
    """Is handed what `update` makes, to warn of what the further rows bring."""

    def __init__(self, regression: Regression, solution: Solution, interval: Interval) -> None:
        super().__init__(regression, interval)
        self.solution, self.design = solution, regression.design

    @property
    def method(self) -> str:
        return "quadrature" if self.solution.noise.method == "quadrature" else "closed form"

    @property
    def account(self) -> str:
        return _METHODS[self.solution.noise.method]

    @property
    def log_normaliser(self) -> float:
        return self.solution.log_evidence

    @property
    def covariance_matrix(self) -> Array:
        return self.solution.covariance

    def linear(self, lines: Lines) -> Marginals:
        return self._with_noise(lines, [0.0])[0]

    def others(self) -> Marginals | None:
        noise = self.solution.noise
        if isinstance(noise, KnownNoise):
            return None
        return Analytic(noise, np.array([noise.mean]), np.array([noise.sd]), positive=True)

    def predictive(self, lines: Lines, weights: Array) -> tuple[Marginals, Marginals]:
        line, value = self._with_noise(lines, [0.0, weights**-0.5])
        return line, value

    def draws(self, seed: int | None, chains: int = 4, draws: int = 1000) -> Draws:
        columns = np.column_stack(self.solution.sample(np.random.default_rng(seed), chains * draws))
        return Draws(self.prior, columns[:, : len(self.prior.parameters)], chains)

    def update(self, more_rows: Data) -> "ExactPosterior":
        """The posterior after further rows, under the same prior, constants and levels."""
        batch = self.design.encode(as_frame(more_rows))
        if not len(batch):
            return self
        design = replace(concatenate([self.design, batch]), notes=batch.notes)
        solution = Solution(self.solution.reduction.plus(batch), self.prior)
        regression = replace(self.regression, design=design, reduction=solution.reduction)
        updated = ExactPosterior(regression, solution, self.interval)
        if self.review:
            self.review(regression, solution)
            updated.review = self.review
        return updated

    def under(self, prior: Prior) -> "ExactPosterior":
        spectrum = self.solution.spectrum.following(self.prior, prior)
        solution = Solution(self.solution.reduction, prior, spectrum)
        return ExactPosterior(replace(self.regression, prior=prior), solution, self.interval)

    def whiten(self, draws: Draws) -> Whitened:
        scores = self.solution.whiten(draws.coefficients, draws["sigma"])
        scores = np.clip(scores, -WILDEST_SCORE, WILDEST_SCORE)
        if noise := self.others():
            scores = np.hstack([scores, noise.normal_scores(draws["sigma"][:, None])])
        return Whitened(scores)

    def rounding_doubt(self) -> str | None:
        some = self.draws(seed=0, chains=1, draws=4)
        reduced = self.solution.reduction.log_likelihood(some.coefficients, some["sigma"])
        return self._doubt_about(some, reduced)

    @cached_property
    def guide(self) -> Guide:
        noise = self.solution.noise
        quantiles = np.log([noise.quantile(special.ndtr(_SCORES))])[: not self.prior.known_sigma]
        return Guide(self.solution.spectrum, _SCORES, quantiles, np.eye(len(quantiles)))

    def _leave_one_out(self) -> LeaveOneOut:
        return LeaveOneOut(leave_one_out(self.design, self.solution))

    def _leave_groups_out(self, folds: Folds) -> LeaveOneOut:
        return LeaveOneOut(leave_groups_out(self.design, self.solution, folds))

    def _with_noise(self, lines: Lines, multiples: list[Array | float]) -> list[Marginals]:
        """The lines plus each multiple of the noise."""
        found: list[Marginals] = []
        for mixture, mean, sd in self.solution.describe(lines.fixed, multiples):
            shifted = replace(mixture, location=mixture.location + lines.offset)
            found.append(Analytic(shifted, mean + lines.offset, sd))
        return found
