"""Leave-one-out from draws, by Pareto-smoothed importance sampling."""

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import logsumexp

from veribayes.errors import InputError
from veribayes.posterior.draws import Draws, LeaveOneOut
from veribayes.regression.design import Design, blocks


def psis_loo(design: Design, draws: Draws) -> LeaveOneOut:
    if len(draws.sigma) < 100:
        raise InputError("Leave-one-out from draws needs at least 100 of them. Raise `draws`.")
    pointwise, pareto_k = np.empty((2, len(design)))
    for rows in blocks(len(design), 256):
        log_likelihood = draws.pointwise_log_likelihood(design, rows)
        log_weights, pareto_k[rows] = array_stats.psislw(log_likelihood)  # it negates them itself
        pointwise[rows] = logsumexp(log_weights + log_likelihood, axis=1)
    return LeaveOneOut(pointwise, pareto_k)
