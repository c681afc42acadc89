"""Leave-one-out cross-validation: how well each row is predicted from the others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, softmax

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.folds import Folds
from veribayes.regression.design import Design, blocks
from veribayes.regression.draws import Draws
from veribayes.regression.regression import Regression
from veribayes.regression.response import response_transform

UNRELIABLE_K = 0.7
"""Importance weights with a larger Pareto k are too uneven to be trusted."""
_FEWEST_DRAWS = 100
_MANY_ROWS = 2000
_EVEN = 1.0  # a row whose log weights have a smaller range needs no smoothing
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class LeaveOneOut:
    pointwise: Array
    """log p(y_i | the other rows), in row order. With `by`, one for each of `levels`."""
    pareto_k: Array | None = None
    """The reliability of each value, if it came from importance sampling."""
    of: str = ""
    """What the densities are of: the response's own column, or else the formula's left side."""
    levels: list[str] | None = None
    """The groups that were left out, if it was not single rows."""

    @property
    def elpd(self) -> float:
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        count = len(self.pointwise)
        if count < 2 or np.isinf(self.elpd):
            return np.inf
        return float(np.sqrt(count * self.pointwise.var(ddof=1)))

    def on_own_scale(self, design: Design, folds: Folds | None = None) -> "LeaveOneOut":
        """From densities of the formula's left side, those of the column that it transforms."""
        name, log_jacobian = own_scale(design)
        if folds is None:
            return replace(self, pointwise=self.pointwise + log_jacobian, of=name)
        pointwise = self.pointwise + np.bincount(folds.codes, log_jacobian)
        return replace(self, pointwise=pointwise, of=name, levels=folds.levels)

    def __repr__(self) -> str:
        count = f"{'groups' if self.levels else 'rows'}={len(self.pointwise)}"
        poor = 0 if self.pareto_k is None else (self.pareto_k > UNRELIABLE_K).sum()
        doubt = f", unreliable={poor}" if poor else ""
        return f"LeaveOneOut(elpd={self.elpd:.6g}, se={self.se:.3g}, {count}{doubt})"


def own_scale(design: Design) -> tuple[str, Array]:
    """The response's own column if its transform can be undone, and each row's log Jacobian."""
    column = design.left.variables[0]
    if transform := response_transform(design):
        with np.errstate(divide="ignore"):
            log_jacobian = transform.log_slope(design.left.numeric(design.table)[column].to_numpy())
        if np.isfinite(log_jacobian).all():  # the root of a zero has no density
            return column, log_jacobian
    return design.response_name, np.zeros(len(design))


def by_importance_sampling(regression: Regression, draws: Draws, positions: Array) -> LeaveOneOut:
    """For the rows at these positions. Pareto-smoothed, after Vehtari, Gelman and Gabry (2017)."""
    require_enough(draws)
    pointwise, pareto_k = np.empty((2, len(positions)))
    log_shares = np.log(draws.shares)
    for rows in blocks(len(pointwise), max(_CELLS_AT_ONCE // len(draws), 1)):
        log_likelihood = regression.pointwise_log_likelihood(draws, positions[rows])
        pointwise[rows], pareto_k[rows] = smoothed(log_likelihood, log_shares, len(positions))
    return LeaveOneOut(pointwise, pareto_k)


def group_log_likelihoods(regression: Regression, draws: Draws, folds: Folds) -> Iterator[Array]:
    """Each group's at each draw, for a model whose rows are independent and have no effects."""
    at_once = max(_CELLS_AT_ONCE // len(draws), 1)
    for rows in folds.rows:
        parts = (
            regression.pointwise_log_likelihood(draws, rows[p]) for p in blocks(len(rows), at_once)
        )
        yield sum((part.sum(axis=0) for part in parts), np.zeros(len(draws)))


def require_enough(draws: Draws) -> None:
    if len(draws) < _FEWEST_DRAWS:
        raise InputError(
            f"Leave-one-out from draws needs at least {_FEWEST_DRAWS} of them. Raise `draws`."
        )


def smoothed(log_likelihood: Array, log_shares: Array, rows: int = 0) -> tuple[Array, Array]:
    """From (row, point), each row's log density given the others, and its Pareto k.

    Among very many `rows`, few move the posterior much. The others' weights are so even that they
    need no smoothing, which would take ten times as long as all else. They get a k of 0.
    """
    largest = log_likelihood.max(axis=1)
    uneven = ~(largest - log_likelihood.min(axis=1) < _EVEN * (rows > _MANY_ROWS))
    pointwise, pareto_k = np.zeros((2, len(largest)))
    inverses = np.exp(largest[~uneven, None] - log_likelihood[~uneven]) @ softmax(log_shares)
    pointwise[~uneven] = largest[~uneven] - np.log(inverses)
    if uneven.any():
        from arviz_stats.base import array_stats

        rest = log_likelihood[uneven]
        log_weights, pareto_k[uneven] = array_stats.psislw(rest - log_shares)  # it negates them
        pointwise[uneven] = logsumexp(log_weights + rest, axis=1)
    return pointwise, pareto_k
