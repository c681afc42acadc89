"""A posterior that is known through points: a sampler's draws, or weighted ones."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.base import Posterior
from veribayes.posterior.counts import Counts, expected_values
from veribayes.posterior.folds import Folds
from veribayes.posterior.loo import (
    LeaveOneOut,
    by_importance_sampling,
    group_log_likelihoods,
    require_enough,
    smoothed,
)
from veribayes.posterior.marginals import Empirical, Marginals, midpoints
from veribayes.posterior.tails import Tails
from veribayes.regression.draws import Draws
from veribayes.regression.families import AddedNoise, Discrete
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression

_POINTS_FOR_EACH_ROW = 4096  # of a weighted posterior, whose points can number 250,000
_GOLDEN = (5**0.5 - 1) / 2  # its multiples fill the unit interval most evenly


class SampledPosterior(Posterior):
    source = "MCMC"

    def __init__(self, regression: Regression, draws: Draws, interval: Interval) -> None:
        super().__init__(regression, interval)
        self._parameters, self.tails = draws, Tails(regression)
        self.diverging = np.zeros(len(draws), dtype=bool)

    @cached_property
    def points(self) -> Draws:
        return self._parameters

    @property
    def method(self) -> str:
        return "draws"

    @property
    def account(self) -> str:
        return "The estimates come from the MCMC draws."

    @property
    def error(self) -> float:
        from arviz_stats.base import array_stats

        columns = self.points.columns
        scores = (columns - columns.mean(axis=0)) / columns.std(axis=0)
        return float(np.max(array_stats.mcse(self.points.by_chain(scores), 0, 1)))

    @property
    def covariance_matrix(self) -> Array:
        return self.tails.of_covariance(self._spread.T @ self._spread)

    def linear(self, lines: Lines) -> Marginals:
        return self._line(lines, self._parameters if lines.effects is None else self.points)

    def others(self) -> Marginals | None:
        rest = slice(len(self.prior.terms), None)
        values = self._parameters.columns[:, rest].T
        tail_index = self.tails.parameters[rest]
        return Empirical(values, self._parameters.weights, tail_index) if len(values) else None

    def predictive(self, lines: Lines, weights: Array) -> tuple[Marginals, Marginals]:
        family = self.regression.family
        if isinstance(family, Discrete):
            draws, trials = self._for_counts, np.broadcast_to(weights, len(lines))[:, None]
            values, tail_index = draws.line(lines), self.tails.of_means(lines)
            expected = expected_values(family.mean(values, trials), draws, tail_index)
            return expected, Counts(family, values, draws, trials, expected)
        assert isinstance(family, AddedNoise)
        draws = self._equally_weighted
        line = self._line(lines, draws)
        weights = draws.precision(lines, weights[:, None])
        values = family.quantile(self._noise_levels, line.values, draws, weights)
        noise = family.variance(line.values, draws, weights).mean(axis=1)
        moments = line.mean, np.sqrt(line.sd**2 + noise)
        return line, Empirical(values, None, self.tails.noise, moments)

    def draws(self, seed: int | None, chains: int = 4, draws: int = 1000) -> Draws:
        random = np.random.default_rng(seed)
        chosen = random.choice(len(self.points), chains * draws, p=self.points.shares)
        return self.points.take(chosen, chains)

    def _leave_one_out(self) -> LeaveOneOut:
        return by_importance_sampling(
            self.regression, self.points, np.arange(len(self.regression.design))
        )

    def _leave_groups_out(self, folds: Folds) -> LeaveOneOut:
        require_enough(self.points)
        densities = self._group_densities(self.points, folds)
        log_shares = np.log(self.points.shares)
        return LeaveOneOut(*np.hstack([smoothed(one[None], log_shares) for one in densities]))

    def _group_densities(self, draws: Draws, folds: Folds) -> Iterator[Array]:
        """Each group's log density given the other rows, at each draw."""
        return group_log_likelihoods(self.regression, draws, folds)

    @cached_property
    def _for_counts(self) -> Draws:
        return self.some_points(2 * _POINTS_FOR_EACH_ROW)

    def _line(self, lines: Lines, draws: Draws) -> Empirical:
        """Quantiles come from `draws`, and moments from all the points."""
        moments = None
        if lines.effects is None:
            sd = np.linalg.norm(lines.fixed @ self._spread.T, axis=1)
            moments = lines.fixed @ self._centre + lines.offset, sd
        return Empirical(draws.line(lines), draws.weights, self.tails.of_lines(lines), moments)

    @cached_property
    def _centre(self) -> Array:
        return np.asarray(self._parameters.shares @ self._parameters.coefficients)

    @cached_property
    def _spread(self) -> Array:
        """A root of the coefficients' covariance."""
        points = self._parameters
        shares = points.shares * (len(points) / (len(points) - 1) if points.weights is None else 1)
        centred = (points.coefficients - self._centre) * np.sqrt(shares)[:, None]
        return np.asarray(np.linalg.qr(centred, mode="r"))

    @cached_property
    def _equally_weighted(self) -> Draws:
        if self.points.weights is None:
            return self.points
        levels = midpoints(_POINTS_FOR_EACH_ROW)
        return self.points.take(np.searchsorted(self.points.weights.cumsum(), levels))

    @cached_property
    def _noise_levels(self) -> Array:
        """Every row gets the same noise, so that no answer depends on the other rows.

        Its levels are spread evenly, also among the draws with a small sigma or a large one.
        """
        draws = self._equally_weighted
        ranks = self.prior.noise_scale(draws.columns).argsort().argsort()
        return np.asarray(((ranks * _GOLDEN % 1).argsort().argsort() + 0.5) / len(draws))
