"""Integrate over the scales of a model with normal noise."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.tails import Tails
from veribayes.reference.base import NoReference
from veribayes.reference.charts import NormalScores
from veribayes.reference.exact.spectrum import require_identified
from veribayes.reference.gaussian.conditional import Conditional, cost, in_batches
from veribayes.reference.gaussian.posterior import FEW_NODES, GaussianPosterior, is_exact, watched
from veribayes.reference.gaussian.scales import ScaleSolver
from veribayes.reference.importance import SCRAMBLES, WORST_ERROR, Integral, distrust, integrate
from veribayes.reference.proposal import Basin, Component, Proposal
from veribayes.regression.priors import Prior
from veribayes.regression.system import System

MOST_SCALES = 40
_SECONDS = 8  # of a reference's budget, by the estimate of `cost`
_WORST_MISFIT = 0.01  # of a quadratic to a change in log density, as a root mean square


class GaussianSolver(ScaleSolver):
    @cached_property
    def system(self) -> System:
        require_identified(self._regression.reduction, self._prior)
        if Tails(self._regression).noise <= 0:
            raise InputError(
                "The posterior is improper: the rows are too few to bound sigma under its improper "
                "prior. Add rows, or use `half_normal`, `inverse_gamma` or `known`."
            )
        return System(self._regression)

    @property
    def seconds(self) -> float:
        return cost(self.system)

    def batches(self, free: Array, exactly: bool = False) -> Iterator[tuple[slice, Conditional]]:
        return in_batches(self.system, free)

    @cached_property
    def reference(self) -> GaussianPosterior:
        return GaussianPosterior(self.system, self._integral(), self._interval, self._vary)

    def _integral(self) -> Integral:
        main = self._modes[0].overall
        if not self._others:
            return Integral(
                main.centre[None], self.log_posterior(main.centre[None]), np.zeros(1), 1
            )
        if is_exact(self._prior):  # the trapezoid rule, on a grid that widens away from the mode
            count = 256 if self._is_costly else 2048
            steps = np.linspace(-4.5, 4.5, count)
            free = main.centre + main.root[0] * np.sinh(steps)[:, None]
            widths = main.root[0] * np.cosh(steps) * (steps[1] - steps[0]) * count
            heights, order = self._target(free) + np.log(widths), np.arange(count)
            return Integral(free, heights, order % SCRAMBLES, count).pruned()
        if len(self._others) > MOST_SCALES:
            raise NoReference(
                f"A reference needs at most {MOST_SCALES} sds, correlations and `spread` slopes, "
                f"and this model has {len(self._others)}."
            )
        chart, basins = NormalScores(*self._shape[:2]), self._modes[1:]
        overall = Component(np.zeros(len(self._others)), np.linalg.cholesky(self._shape[2]))
        proposal = Proposal((Basin(overall, self._modes[0].mass, chart), *basins))
        budget = int(_SECONDS / cost(self.system))
        return integrate(self._target, proposal, watched(self.system), budget, self._aim)[1]

    def _vary(self, posterior: GaussianPosterior, prior: Prior) -> GaussianPosterior:
        """The same points with new weights, if they will do."""
        other = GaussianSolver(replace(self._regression, prior=prior), self._interval, WORST_ERROR)
        integral, system = posterior.integral, posterior.system.under(prior)
        other.system = system
        change: Array | None
        if prior.coefficients is posterior.prior.coefficients:
            padded = prior.with_zero_coefficients(integral.free)
            before = posterior.prior.log_density_of_others(padded)
            change = prior.log_density_of_others(padded) - before
        else:
            change = other._change_from(posterior)
        if change is not None:
            integral = integral.reweighted(change)
        if self._others and (
            change is None or is_exact(prior) or distrust(integral, watched(system))
        ):
            integral = other._integral()
        return GaussianPosterior(system, integral, self._interval, self._vary, FEW_NODES)

    def _change_from(self, posterior: GaussianPosterior) -> Array | None:
        """What another prior on the coefficients adds to the log density of each point.

        None if that is too uneven to carry over from the nodes.
        """
        free, nodes = posterior.integral.free, posterior.nodes
        before = posterior.projection.conditional.log_posterior
        change = self.log_posterior(free[nodes.positions]) - before
        fitted = nodes.spread_over_points(change[:, None])[:, 0]
        if np.sqrt(nodes.weights @ (fitted[nodes.positions] - change) ** 2) < _WORST_MISFIT:
            return fitted
        return None
