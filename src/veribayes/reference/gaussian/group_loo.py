"""Each group's density given the other rows: exact given the scales, then averaged over them."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from veribayes.arrays import Array
from veribayes.posterior.folds import Folds
from veribayes.posterior.loo import LeaveOneOut, require_enough, smoothed
from veribayes.posterior.sampled import SampledPosterior
from veribayes.reference import left_out
from veribayes.reference.base import Reference
from veribayes.reference.gaussian.conditional import cost
from veribayes.reference.gaussian.group_densities import GroupDensities
from veribayes.reference.gaussian.nodes import Nodes
from veribayes.regression.design import blocks
from veribayes.regression.regression import Regression
from veribayes.regression.system import System

if TYPE_CHECKING:
    from veribayes.reference.gaussian.posterior import GaussianPosterior

_SMOOTH = 0.3  # the sd of a log density over the nodes, up to which they integrate it well
_GROUPS_AT_ONCE = 2048
_SECONDS = 30  # past this estimate, fewer points are used
_FEWEST_DRAWS = 400


def leave_groups_out(posterior: "GaussianPosterior", folds: Folds) -> LeaveOneOut:
    """Each group gets the cheapest that can be trusted: the nodes, the points, or a refit."""
    densities, nodes = GroupDensities(posterior.system, folds), posterior.nodes
    free, every = posterior.integral.free[nodes.positions], np.arange(len(folds))
    folds.require_feasible(densities.seconds(every, len(free)))
    points, scores = left_out.first_points(posterior.integral), np.full(len(folds), np.nan)
    # A quadrature's own grid keeps its answer exact, so it is worth a longer wait.
    if posterior.method != "quadrature" or densities.seconds(every, len(points.free)) > _SECONDS:
        scores = _by_nodes(nodes, densities.at(free, every))

    def refit(rest: Regression) -> Reference:
        from veribayes.reference.gaussian.solver import GaussianSolver  # it imports this module

        return GaussianSolver(rest, posterior.interval).reference

    pending = every[np.isnan(scores)]
    refit_seconds = 0.5 + len(points.free) * cost(posterior.system)
    if len(pending):
        folds.require_feasible(densities.seconds(pending, len(points.free)))
    for some in blocks(len(pending), _GROUPS_AT_ONCE):
        at_points = densities.at(points.free, pending[some])
        scores[pending[some]] = [left_out.by_reweighting(points, one) for one in at_points]
    return LeaveOneOut(
        left_out.completed_by_refitting(scores, posterior, folds, refit, refit_seconds)
    )


def _by_nodes(nodes: Nodes, densities: Array) -> Array:
    """From (group, node). nan where a group moves the scales too far for the nodes to follow."""
    scores = -logsumexp(-densities, b=nodes.weights, axis=1)
    error = np.abs(np.exp(scores[:, None] - densities) @ nodes.contrast)
    sd = np.sqrt((densities - (densities @ nodes.weights)[:, None]) ** 2 @ nodes.weights)
    return np.where((sd < _SMOOTH) & (error < left_out.WORST_SCORE_ERROR), scores, np.nan)


class GaussianDraws(SampledPosterior):
    """A sampler's draws of a model with scales and normal noise.

    Leaving a group out takes only their scales. Weights that also depended on the group's own
    effects would be far too uneven.
    """

    def _leave_groups_out(self, folds: Folds) -> LeaveOneOut:
        require_enough(self.points)
        densities, every = GroupDensities(System(self.regression), folds), np.arange(len(folds))
        free = self.prior.unconstrain(self.points.columns)[:, len(self.prior.terms) :]
        if not free.size:
            return LeaveOneOut(densities.at(free[:1], every)[:, 0])
        step = min(densities.seconds(every, len(free)) / _SECONDS, len(free) / _FEWEST_DRAWS)
        free = free[:: max(int(step), 1)]
        folds.require_feasible(densities.seconds(every, len(free)))
        parts = [
            smoothed(densities.at(free, every[some]), np.zeros(len(free)))
            for some in blocks(len(folds), _GROUPS_AT_ONCE)
        ]
        return LeaveOneOut(*np.hstack(parts))
