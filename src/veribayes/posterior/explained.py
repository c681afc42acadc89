"""How much of the response a model explains."""

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.marginals import Empirical
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.effects import Grouping, places_of
from veribayes.regression.families import Discrete
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression

_SAMPLE = 5000  # a longer table is judged by so many of its rows
_CELLS_AT_ONCE = 500_000


def r2_of(regression: Regression, draws: Draws) -> Array:
    """var(fit) / (var(fit) + var(noise)) at each draw, after Gelman et al. (2019).

    Heavy-tailed noise may have no variance, so that of the residuals stands in for it.
    """
    design, reduction = regression.design, regression.reduction
    if design.effects or design.spread or regression.family.link:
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


def variance_shares(regression: Regression, draws: Draws, interval: Interval) -> pd.DataFrame:
    """By source, its share of the response's variance. At each draw the shares sum to 1.

    A grouping factor's is that of its population, averaged over the rows as in Johnson (2014).
    A spline's is that of its wiggles: its straight line is among the fixed terms.
    With a link, the variances are those on the line's scale.
    """
    design = regression.design
    if design.effects or regression.family.link:
        variances = _variances(regression, draws)
    else:
        r2 = r2_of(regression, draws)
        variances = np.array([r2, 1 - r2])
    table = Empirical(variances / variances.sum(axis=0), draws.weights).summary(interval)
    sources = [*(term.name for term in design.effects), "fixed terms", "noise"]
    return table.drop(columns="p_positive").set_axis(pd.Index(sources, name="source"))


def _variances(regression: Regression, draws: Draws) -> Array:
    """As (source, draw)."""
    (sample, lines, weights), terms = _sample_of_rows(regression), regression.design.effects

    def over_rows(columns: Array, multiples: Array) -> Array:
        root = np.linalg.qr(_centred(columns, weights), mode="r")
        return np.asarray(((multiples @ root.T) ** 2).sum(axis=1))

    found = []
    for term, place, block in zip(terms, places_of(terms), draws.prior.covariances, strict=True):
        columns = term.loadings(sample)[1]
        if isinstance(term, Grouping):
            root = np.linalg.qr(columns * np.sqrt(weights / len(sample)), mode="r")
            found.append(((root @ draws[block.name]) ** 2).sum(axis=(1, 2)))
        else:
            found.append(over_rows(columns, np.asarray(draws.effects)[:, place]))
    parts = (draws.take(some) for some in blocks(len(draws), _CELLS_AT_ONCE // len(sample)))
    noise = np.concatenate([_noise(regression, part, sample, part.line(lines)) for part in parts])
    return np.array([*found, over_rows(lines.fixed, draws.coefficients), noise])


def _row_by_row(regression: Regression, draws: Draws) -> Array:
    """The fit includes the level effects. With a link, it is the expected response."""
    (sample, lines, weights), family, found = _sample_of_rows(regression), regression.family, []
    for some in blocks(len(draws), _CELLS_AT_ONCE // len(sample)):
        line = (part := draws.take(some)).line(lines)
        if family.link:
            fit = _centred(family.link.inverse(line), weights)
            noise = (weights * family.variance(line, part, np.ones(1))).mean(axis=0)
            if family.outcome == "count":  # which may vary far more than their family allows
                misses = regression.observed(sample)[0] - family.mean(line, weights)
                noise = (_centred(misses, weights) ** 2).sum(axis=0)
        else:
            fit = _centred(line - lines.offset[:, None], weights)
            noise = _noise(regression, part, sample, line)
        found.append(1 - noise / ((fit**2).sum(axis=0) + noise))
    return np.concatenate(found)


def _sample_of_rows(regression: Regression) -> tuple[Array, Lines, Array]:
    """Their positions, their lines, and a column of their weights."""
    sample = np.sort(np.random.default_rng(0).permutation(len(regression.design))[:_SAMPLE])
    weights = np.broadcast_to(regression.observed(sample)[1], (len(sample), 1))
    return sample, Lines.fitted(regression.design, sample), weights


def _centred(columns: Array, weights: Array) -> Array:
    """Scaled so that each column's squares sum to its variance."""
    centred = columns - np.average(columns, axis=0, weights=weights[:, 0])
    return np.asarray(centred * np.sqrt(weights / max(len(columns) - 1, 1)))


def _noise(regression: Regression, draws: Draws, rows: Array, line: Array) -> Array:
    """The noise's variance on the line's scale at each draw, averaged over the rows."""
    family, (response, weights) = regression.family, regression.observed(rows)
    if isinstance(family, Discrete):
        variance = family.line_variance(line, draws)
    elif np.isfinite(family.tail_index):
        variance = (response - line) ** 2
    else:
        spread = regression.design.spread
        tilt = np.exp(2 * spread.values[rows] @ draws["spread"].T) if spread else 1
        variance = family.variance(line, draws, weights) * tilt
    return np.asarray((weights * variance).mean(axis=0))
