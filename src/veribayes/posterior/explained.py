"""How much of the response a model explains."""

from dataclasses import replace

import numpy as np

from veribayes.arrays import Array
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression

_SAMPLE, _CELLS_AT_ONCE = 5000, 500_000


def r2_of(regression: Regression, draws: Draws) -> Array:
    """var(fit) / (var(fit) + var(noise)) at each draw, after Gelman et al. (2019).

    Heavy-tailed noise may have no variance, so that of the residuals stands in for it.
    """
    design, reduction = regression.design, regression.reduction
    if design.effects or design.spread:
        return _row_by_row(regression, draws)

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


def _row_by_row(regression: Regression, draws: Draws) -> Array:
    """The fit includes the level effects. A long table is judged by a sample of its rows."""
    count = len(regression.design)
    sample = np.sort(np.random.default_rng(0).permutation(count)[:_SAMPLE])
    weights = np.broadcast_to(regression.observed(sample)[1], (len(sample), 1))
    lines = Lines.fitted(regression.design, sample)
    lines, found = replace(lines, offset=0 * lines.offset), []
    for some in blocks(len(draws), _CELLS_AT_ONCE // len(sample)):
        part = draws.take(some)
        line = part.line(lines)
        centred = line - np.average(line, axis=0, weights=weights[:, 0])
        fit = (weights * centred**2).sum(axis=0) / max(len(sample) - 1, 1)
        noise = weights * regression.family.variance(line, part, part.precision(lines, weights))
        found.append(fit / (fit + noise.mean(axis=0)))
    return np.concatenate(found)
