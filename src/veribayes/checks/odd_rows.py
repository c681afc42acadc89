"""Outliers, and rows on which the estimates rest."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.reference.exact.loo import residuals_and_slacks
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design

_ENOUGH = 8  # residual degrees of freedom; with fewer, every row is influential
_SAMPLE = 5000


def odd_rows(design: Design, solution: Solution, level: float) -> list[str]:
    spectrum, sigma = solution.spectrum, np.array([solution.median_sigma])
    residual, slack = np.empty((2, len(design)))
    for rows, *block in residuals_and_slacks(design, spectrum, sigma):
        (residual[rows],), (slack[rows],) = block
    leverage, scores = 1 - slack, residual / np.sqrt(slack)
    dof, tail = len(design) - leverage.sum() - 1, level / 2 / len(design)
    if solution.prior.known_sigma:
        distance = np.abs(scores)
        outlying = distance > -special.ndtri(tail)
    elif dof >= 1:
        # Judge each row by the noise of the others, or an outlier would hide behind itself.
        penalty = (spectrum.conditional(sigma)[0] ** 2).sum() / (sigma[0] ** 2) ** spectrum.scaled
        others = np.maximum(np.square(residual).sum() + penalty - scores**2, 1e-12)
        distance = np.abs(scores) * np.sqrt(dof / others)
        outlying = distance > -special.stdtrit(dof, tail)
        if dof >= _ENOUGH:  # several outliers would still hide behind each other
            robust = _robust_distance(scores)
            hidden = robust > -special.stdtrit(0.4 * min(dof, _SAMPLE), tail)  # its efficiency
            distance[hidden], outlying = robust[hidden], outlying | hidden
    else:
        return []
    found = []
    if outlying.any():
        found.append(
            f"Outlier at {design.locate(np.flatnonzero(outlying))}: up to "
            f"{distance[outlying].max():.1f} sd from what the other rows predict. Check the data, "
            "or use `likelihood: {family: student_t}`."
        )
    levers = np.flatnonzero((leverage > 0.25) & ~outlying & (dof >= _ENOUGH))
    # A lone level, or the end of a spline, has a leverage near 1 by construction.
    shift = np.where(leverage[levers] < 0.75, (distance**2 * leverage / slack)[levers], 0)
    remote = _remote(design, levers, level) & (leverage[levers] > 0.5)
    if (influential := levers[remote | (shift > 25 + len(design.terms))]).size:
        found.append(
            f"Influential data at {design.locate(influential)}: far from the other rows' "
            "predictors, and the estimates rest on it. Check those values."
        )
    return found


def _robust_distance(scores: Array) -> Array:
    """Distance from the median, in sds estimated from the nearest three quarters of the rows."""
    some = scores[:: 1 + len(scores) // _SAMPLE]
    centre = np.median(some)
    scale = np.quantile(np.abs(some - centre), 0.75) / special.ndtri(0.875)
    return np.asarray(np.abs(scores - centre) / (scale if scale > 1e-9 else np.inf))


def _remote(design: Design, positions: Array, level: float) -> Array:
    """Whether each of these rows lies outside the cloud of the numeric predictors."""
    names = [name for name in design.right.variables if name not in design.right.levels]
    if not (names and positions.size):
        return np.zeros(len(positions), dtype=bool)
    rows = np.union1d(positions, np.arange(0, len(design), 1 + len(design) // _SAMPLE))
    values = design.right.numeric(design.table.iloc[rows])[names].to_numpy()
    axes = np.linalg.qr(values - values.mean(axis=0)).Q[np.searchsorted(rows, positions)]
    share = np.minimum((axes**2).sum(axis=1) * len(rows) / (len(rows) - 1), 1)
    chance = special.betaincc(len(names) / 2, max(len(rows) - len(names) - 1, 0) / 2, share)
    return np.asarray(chance < level / len(design))
