"""The reference of a model with a link and effects. Its levels' effects are integrated out."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.marginals import midpoints
from veribayes.reference.base import WILDEST_SCORE, Whitened
from veribayes.reference.importance import Integral
from veribayes.reference.laplace.left_out import LevelDraws
from veribayes.reference.laplace.levels import Levels
from veribayes.reference.proposal import Proposal
from veribayes.reference.weighted import WeightedPosterior, whiten_by
from veribayes.regression.draws import Draws
from veribayes.regression.priors import Prior
from veribayes.regression.regression import Regression

_POINTS, _FEWEST_POINTS = 8192, 256
_EFFECT_VALUES = 20_000_000
_SECONDS = 2  # for as many integrals as there are points that get effects; drawing takes longer


class IntegratedPosterior(LevelDraws, WeightedPosterior):
    """The integral's points hold the parameters, and then the effects of any splines."""

    def __init__(
        self,
        regression: Regression,
        proposal: Proposal,
        integral: Integral,
        interval: Interval,
        again: Callable[[Regression, float], WeightedPosterior],
        levels: Levels | None,
        quadrature_error: float,
    ) -> None:
        super().__init__(regression, proposal, integral, interval, again)
        self._levels, self._quadrature_error = levels, quadrature_error

    @property
    def account(self) -> str:
        inner = " Each level's effects were integrated out by quadrature."
        return super().account + inner * bool(self._levels)

    @cached_property
    def errors(self) -> Array:
        return np.hypot(super().errors, self._quadrature_error)

    @cached_property
    def points(self) -> Draws:
        """The first points, each with as many draws of the effects as it takes to have enough."""
        if self._levels is None:
            return replace(draws_at(self.prior, self.integral.free), weights=self.integral.weights)
        shape = self._levels.shape
        total = int(np.clip(_EFFECT_VALUES // np.prod(shape), 2 * _FEWEST_POINTS, _POINTS))
        weights = self.integral.weights[: min(total, self._affordable)]
        some = draws_at(self.prior, self.integral.free[: len(weights)])
        repeats = total // len(weights)
        # Each effect's uniforms are evenly spread, in an order of their own.
        even = midpoints(repeats * len(some))
        uniforms = np.random.default_rng(0).permuted(np.tile(even[:, None], np.prod(shape)), axis=0)
        effects = self._levels.draw(some, uniforms.reshape(repeats, len(some), *shape))
        some = some.take(np.tile(np.arange(len(some)), repeats))
        effects = np.hstack([effects.reshape(len(some), -1), np.asarray(some.effects)])
        return replace(
            some, weights=np.tile(weights / weights.sum() / repeats, repeats), effects=effects
        )

    def whiten(self, draws: Draws) -> Whitened:
        """A costly model has only every so many draws whitened."""
        draws = draws.thinned(self._affordable)
        rest = self._levels.without_own(draws) if self._levels else draws
        others = [] if rest.effects is None else [rest.effects]
        free = np.hstack([self.prior.unconstrain(draws.columns), *others])
        whitened = whiten_by(self.integral, free)
        if self._levels is None or draws.effects is None:
            return whitened
        own = draws.effects[:, self._levels.place].reshape(len(draws), *self._levels.shape)
        scores = np.nan_to_num(self._levels.scores(rest, own), nan=WILDEST_SCORE).reshape(
            len(draws), -1
        )
        return replace(whitened, scores=np.hstack([whitened.scores, scores]))

    def _reweighted(self, regression: Regression, integral: Integral) -> "IntegratedPosterior":
        rest = self.interval, self._again, self._levels, self._quadrature_error
        return IntegratedPosterior(regression, self.proposal, integral, *rest)

    @property
    def _affordable(self) -> int:
        return max(int(_SECONDS / self._levels.seconds), _FEWEST_POINTS) if self._levels else 2**62


def draws_at(prior: Prior, free: Array) -> Draws:
    """With the effects that are not integrated out."""
    effects = free[:, len(prior.parameters) :] if prior.covariances else None
    return Draws(prior, prior.constrain(free), effects=effects)
