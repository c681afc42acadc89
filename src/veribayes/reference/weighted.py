"""The reference of a model whose parameters are all importance-sampled."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.folds import Folds
from veribayes.posterior.loo import LeaveOneOut, by_importance_sampling
from veribayes.posterior.marginals import Empirical
from veribayes.posterior.sampled import SampledPosterior
from veribayes.posterior.tails import Tails
from veribayes.reference import left_out
from veribayes.reference.base import ModeVisits, Reference, Whitened
from veribayes.reference.importance import AIM, WORST_ERROR, Integral, batch_error, distrust
from veribayes.reference.proposal import Proposal
from veribayes.regression.draws import Draws
from veribayes.regression.priors import Prior
from veribayes.regression.regression import Regression

_POINTS_FOR_LOO, _CELLS_FOR_LOO = 4096, 40_000_000
_DOUBTFUL_K, _MOST_REDONE = 0.4, 100  # rows with a larger Pareto k get all the points


class WeightedPosterior(SampledPosterior, Reference):
    """`again` integrates another regression from the start, to a given error."""

    source, against = "Reference", "reference"

    def __init__(
        self,
        regression: Regression,
        proposal: Proposal,
        integral: Integral,
        interval: Interval,
        again: Callable[[Regression, float], "WeightedPosterior"],
    ) -> None:
        columns = regression.prior.constrain(integral.free)
        super().__init__(
            regression, Draws(regression.prior, columns, 1, integral.weights), interval
        )
        self.proposal, self.integral, self._again = proposal, integral, again

    @property
    def method(self) -> str:
        return "importance sampling"

    @property
    def account(self) -> str:
        return (
            "The posterior was computed without MCMC, by importance sampling with "
            f"{self.integral.drawn:,} points. No mean has a standard error above {self.error:.1g} "
            "posterior sds."
        )

    @cached_property
    def errors(self) -> Array:
        return self.integral.moment_errors(watched(self.regression)(self.integral.free))[0]

    @property
    def error(self) -> float:
        """A reference's, in place of the Monte Carlo error of draws."""
        return float(self.errors.max())

    @property
    def log_normaliser(self) -> float:
        return self.integral.log_normaliser

    def under(self, prior: Prior) -> "WeightedPosterior":
        regression, free = replace(self.regression, prior=prior), self.integral.free
        integral = self.integral.reweighted(prior.log_density(free) - self.prior.log_density(free))
        if distrust(integral, watched(regression)):
            return self._again(regression, WORST_ERROR)
        return self._reweighted(regression, integral)

    def _reweighted(self, regression: Regression, integral: Integral) -> "WeightedPosterior":
        return WeightedPosterior(regression, self.proposal, integral, self.interval, self._again)

    def whiten(self, draws: Draws) -> Whitened:
        return whiten_by(self.integral, self.prior.unconstrain(draws.columns))

    def visits(self, draws: Draws) -> ModeVisits | None:
        if len(self.proposal.basins) == 1:
            return None
        modes = np.arange(len(self.proposal.basins))[:, None]
        weights = (self._mode_of_points == modes) * self.integral.weights
        mass = weights.sum(axis=1)
        visited = self.proposal.membership(self.prior.unconstrain(draws.columns)).argmax(axis=0)
        centres = weights @ self.points.columns / np.maximum(mass, 1e-300)[:, None]
        return ModeVisits(mass, (visited == modes).mean(axis=1), centres)

    def within(self, modes: Array) -> "WeightedPosterior":
        kept = self.integral.reweighted(np.where(modes[self._mode_of_points], 0, -np.inf))
        return self._reweighted(self.regression, kept)

    def _leave_one_out(self) -> LeaveOneOut:
        rows = np.arange(len(self.regression.design))
        # In a long table, few rows move the posterior enough to need many points.
        some = self.some_points(int(np.clip(_CELLS_FOR_LOO // len(rows), 256, _POINTS_FOR_LOO)))
        loo = by_importance_sampling(self.regression, some, rows)
        assert loo.pareto_k is not None
        worst = np.argsort(-loo.pareto_k)[: min((loo.pareto_k > _DOUBTFUL_K).sum(), _MOST_REDONE)]
        again = by_importance_sampling(self.regression, self.points, worst)
        loo.pointwise[worst], loo.pareto_k[worst] = again.pointwise, again.pareto_k
        return loo

    def _leave_groups_out(self, folds: Folds) -> LeaveOneOut:
        points = left_out.first_points(self.integral, min(left_out.POINTS, len(self.points)))
        densities = self._group_densities(self.points.take(slice(len(points.free))), folds)
        scores = np.array([left_out.by_reweighting(points, one) for one in densities])
        seconds = 0.5 + self.integral.drawn * len(self.regression.design) / 2e7
        return LeaveOneOut(
            left_out.completed_by_refitting(
                scores, self, folds, lambda rest: self._again(rest, AIM), seconds
            )
        )

    @cached_property
    def _mode_of_points(self) -> Array:
        return np.asarray(self.proposal.membership(self.integral.free).argmax(axis=0))


def watched(regression: Regression) -> Callable[[Array], Array]:
    """The parameters whose errors count. One with no variance is first squeezed to have one."""
    heavy = Tails(regression).parameters <= 2

    def columns(free: Array) -> Array:
        values = regression.prior.constrain(free)
        if heavy.any():
            low, middle, high = np.quantile(values[:, heavy], [0.25, 0.5, 0.75], axis=0)
            values[:, heavy] = np.arctan((values[:, heavy] - middle) / (high - low))
        return values

    return columns


def whiten_by(integral: Integral, free: Array) -> Whitened:
    """Decorrelate as the integral's points do, and take each direction to normal scores."""
    weights = integral.weights
    centre = weights @ integral.free
    centred = integral.free - centre
    whitening = np.linalg.inv(np.linalg.qr(centred * np.sqrt(weights)[:, None], mode="r"))
    directions = Empirical((centred @ whitening).T, weights)
    own = directions.normal_scores(directions.values.T)
    weighted = own * weights[:, None]
    mean = weighted.T @ own
    sd = np.sqrt((weighted * own).T @ own**2 - mean**2)
    batches = [integral.batch == batch for batch in np.unique(integral.batch)]
    deviations = [weighted[b].T @ own[b] - weights[b].sum() * mean for b in batches]
    errors = [batch_error(np.array(deviations)) / sd, integral.standard_errors(own)]
    # Single errors are noisy, so the typical one is taken, with a margin.
    variance = 2 * max(np.mean(part**2) for part in (np.diag(errors[0]), *errors))
    return Whitened(directions.normal_scores((free - centre) @ whitening), mean, sd, 1 / variance)
