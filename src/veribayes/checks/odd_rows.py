"""Outliers, and rows on which the estimates rest."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.reference.exact.loo import residuals_and_variances
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design

_ENOUGH = 8  # residual degrees of freedom; with fewer, every row is influential
_SAMPLE = 5000  # rows, which are enough to find a centre and a spread
_EFFICIENCY = 0.4  # a robust sd is as precise as a plain one from this share of the rows
_RATING_STEPS = 4.5  # from the median, so that no rating from 1 to 5 is an outlier
_SKEWED = 2.5  # the upper tail over the lower. A lognormal with a log sd of 1 has 3.6
_BEYOND_MISFIT = 30  # sds. A nearer row may lie far out only because the model is wrong


def odd_rows(design: Design, solution: Solution, level: float, misfits: bool) -> list[str]:
    """If the model `misfits`, only rows that no better model would explain are named."""
    spectrum, sigma = solution.spectrum, np.array([solution.median_sigma])
    residual, variance = np.empty((2, len(design)))
    for rows, *block in residuals_and_variances(design, spectrum, sigma):
        (residual[rows],), (variance[rows],) = block
    if len(design) > _SAMPLE and _all_ordinary(residual, variance.min(), level):
        return []
    leverage, scores = 1 - variance, residual / np.sqrt(variance)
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
            robust = robust_distance(scores)
            hidden = robust > -special.stdtrit(_EFFICIENCY * min(dof, _SAMPLE), tail)
            distance[hidden], outlying = robust[hidden], outlying | hidden
    else:
        return []
    if outlying.any() and (step := step_of(design.response[:: 1 + len(design) // _SAMPLE])):
        misses = np.abs(residual / variance) * sigma[0] / np.exp(design.log_jacobian())
        usual = np.abs(design.response - np.median(design.response)) < _RATING_STEPS * step
        outlying &= ~usual | (misses > 2 * _RATING_STEPS * step)
    if misfits:
        outlying &= distance > _BEYOND_MISFIT
    found = outliers(design, np.flatnonzero(outlying), distance[outlying])
    levers = np.flatnonzero((leverage > 0.25) & ~outlying & (dof >= _ENOUGH))
    # A lone level, or the end of a spline, has a leverage near 1 by construction.
    shift = np.where(
        (leverage[levers] < 0.75) & (not misfits), (distance**2 * leverage / variance)[levers], 0
    )
    remote = _remote(design, levers, level) & (leverage[levers] > 0.5)
    if (influential := levers[remote | (shift > 25 + len(design.terms))]).size:
        found.append(
            f"Influential data at {design.locate(influential)}: far from the other rows' "
            "predictors, and the estimates rest on it. Check those values."
        )
    return found


def _all_ordinary(residual: Array, least_variance: float, level: float) -> bool:
    """The extremes of a long table usually settle it, without a test of each row."""
    extremes = np.array([residual.min(), residual.max()])
    some = np.append(residual[:: 2 + len(residual) // _SAMPLE], extremes)
    noise = min(1, np.linalg.norm(residual) / np.sqrt(len(residual)))
    limit = -special.ndtri(level / 2 / len(residual)) * least_variance
    is_near = robust_distance(some).max() < limit and np.abs(extremes).max() < limit * noise
    return bool(is_near and least_variance > 0.9)


def outliers(design: Design, positions: Array, distances: Array) -> list[str]:
    if not positions.size:
        return []
    # With group effects, Student-t noise would lose the reference.
    robust = ", or use `likelihood: {family: student_t}`" * design.spec.exact
    return [
        f"Outlier at {design.locate(positions)}: up to {distances.max():.1f} sd from what the "
        f"other rows predict. Check the data{robust}."
    ]


def robust_distance(scores: Array, least_sd: float = 0) -> Array:
    """Distance from the median, in sds estimated from the nearest three quarters of the rows."""
    some = scores[:: 1 + len(scores) // _SAMPLE]
    centre = np.median(some)
    scale = max(np.quantile(np.abs(some - centre), 0.75) / special.ndtri(0.875), least_sd)
    return np.asarray(np.abs(scores - centre) / (scale if scale > 1e-9 else np.inf))


def step_of(response: Array) -> float:
    """The least gap between the values of a coarse response, such as a rating. Otherwise 0."""
    values = np.unique(response)
    return float(np.diff(values).min()) if 1 < len(values) <= len(response) / 2 else 0.0


def _remote(design: Design, positions: Array, level: float) -> Array:
    """Whether each of these rows lies outside the cloud of the numeric predictors."""
    names = [name for name in design.right.variables if name not in design.right.levels]
    if not (names and positions.size):
        return np.zeros(len(positions), dtype=bool)
    rows = np.union1d(positions, np.arange(0, len(design), 1 + len(design) // _SAMPLE))
    values = design.right.numeric(design.table.iloc[rows])[names].to_numpy()
    values = np.apply_along_axis(_with_tails_drawn_in, 0, values)
    axes = np.linalg.qr(values - values.mean(axis=0)).Q[np.searchsorted(rows, positions)]
    share = np.minimum((axes**2).sum(axis=1) * len(rows) / (len(rows) - 1), 1)
    chance = special.betaincc(len(names) / 2, max(len(rows) - len(names) - 1, 0) / 2, share)
    return np.asarray(chance < level / len(design))


def _with_tails_drawn_in(values: Array) -> Array:
    """So that a skewed column's largest value does not look like a mistake."""
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    if values.min() > 0 and high - middle > _SKEWED * (middle - low) > 0:
        return np.asarray(np.log(values))
    away = values - middle
    return np.asarray(np.arcsinh(away / (np.quantile(np.abs(away), 0.75) or np.ptp(away) or 1)))
