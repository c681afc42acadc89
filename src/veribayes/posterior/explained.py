"""How much of the response a model explains."""

import numpy as np

from veribayes.arrays import Array
from veribayes.regression.draws import Draws
from veribayes.regression.regression import Regression


def r2_of(regression: Regression, draws: Draws) -> Array:
    """var(fit) / (var(fit) + var(noise)) at each draw, after Gelman et al. (2019).

    Heavy-tailed noise may have no variance, so that of the residuals stands in for it.
    """
    design, reduction = regression.design, regression.reduction

    def variance(combinations: Array) -> Array:
        if design.right.has_intercept:  # the rows under the first are already centred
            squares = ((combinations @ reduction.triangle[1:].T) ** 2).sum(axis=1)
        else:
            weights = np.ones(len(design)) if design.weights is None else design.weights
            sums = np.array([weights @ values for values in [*design.columns, design.response]])
            squares = ((combinations @ reduction.triangle.T) ** 2).sum(axis=1)
            squares -= (combinations @ sums) ** 2 / reduction.total_weight
        return np.asarray(np.maximum(squares, 0) / max(len(design) - 1, 1))

    fit = variance(np.pad(draws.coefficients, ((0, 0), (0, 1))))
    if np.isinf(regression.family.tail_index):
        return np.asarray(fit / (fit + draws.prior.noise_scale(draws.columns) ** 2))
    residual = variance(np.pad(draws.coefficients, ((0, 0), (0, 1)), constant_values=-1))
    return np.asarray(fit / (fit + residual))
