"""A group's density given the other rows: the evidence of all the rows, over that of the others.

The others' evidence comes from the reference's own points, with the group's likelihood taken out
of their weights. Where that leaves too few points that count, it is integrated afresh.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.folds import Folds
from veribayes.posterior.loo import UNRELIABLE_K
from veribayes.reference.base import Reference
from veribayes.reference.importance import Integral, batch_error
from veribayes.regression.regression import Regression

POINTS = 4096
WORST_SCORE_ERROR = 0.01  # the standard error of a group's log density


def first_points(integral: Integral, count: int = POINTS) -> Integral:
    """The start of a Sobol sequence is evenly spread by itself."""
    free, log_ratios, batch = (
        p[:count] for p in (integral.free, integral.log_ratios, integral.batch)
    )
    return Integral(free, log_ratios, batch, len(free))


def by_reweighting(integral: Integral, densities: Array) -> float:
    """From the group's log density at each point. nan if the result cannot be trusted."""
    rest = replace(integral, log_ratios=integral.log_ratios - densities)
    if not np.isfinite(rest.log_ratios).all():
        return np.nan
    error = batch_error(np.bincount(integral.batch, rest.weights - integral.weights))
    if error > WORST_SCORE_ERROR or rest.pareto_k > UNRELIABLE_K:
        return np.nan
    return float(logsumexp(integral.log_ratios) - logsumexp(rest.log_ratios))


def completed_by_refitting(
    scores: Array,
    reference: Reference,
    folds: Folds,
    refit: Callable[[Regression], Reference],
    seconds_each: float,
) -> Array:
    """`scores`, with each nan replaced."""
    regression, scores = reference.regression, scores.copy()
    folds.require_feasible(np.isnan(scores).sum() * seconds_each)
    for fold in np.flatnonzero(np.isnan(scores)).tolist():
        try:
            rest = refit(regression.on(regression.design.take(folds.codes != fold)))
        except InputError as cause:
            raise folds.undefined_without(fold, cause) from None
        scores[fold] = reference.log_normaliser - rest.log_normaliser
    return scores
