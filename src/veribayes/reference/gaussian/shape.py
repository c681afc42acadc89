"""The scales' quantiles, far enough into the tails for a sampler to steer by."""

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.marginals import Empirical
from veribayes.reference.charts import NormalScores
from veribayes.reference.curvature import LogDensity
from veribayes.reference.importance import adapt, smooth_quantiles, weigh
from veribayes.reference.proposal import Basin, Component, Proposal

_FINE_POINTS, _FINE_SECONDS, _CHEAP = 4096, 0.5, 1e-4
_SKEWED = 0.4  # the log of the ratio between the two tails' lengths
_GRID = np.linspace(-3.75, 3.75, 61)
_BANDWIDTH = 0.35  # in normal scores
_USEFUL_SHARE = 0.1


def shape_of(
    target: LogDensity, start: Proposal, count: int, seconds: float
) -> tuple[Array, Array, Array]:
    """Normal scores, each scale's quantiles at them, and the correlation of the scales' scores.

    A long tail often ends at the prior's wall, where NUTS diverges unless its steps shorten. A
    cubic misses that bend, so further points are spread wider on purpose: if the `seconds` that
    each takes are few, or if a scale is skewed.
    """
    rough = scores, quantiles, correlation = smooth_quantiles(adapt(target, start, count)[1])
    low, middle, high = np.array([np.interp([-2, 0, 2], scores, one) for one in quantiles]).T
    is_skewed = (np.abs(np.log((high - middle) / (middle - low))) > _SKEWED).any()
    if seconds > _CHEAP and not is_skewed:
        return rough
    count = int(np.clip(_FINE_SECONDS / seconds, _FINE_POINTS / 4, _FINE_POINTS))
    size = len(correlation)
    wide = Component(np.zeros(size), np.linalg.cholesky(correlation) * (1 + size**-0.5))
    proposal = Proposal((Basin(wide, chart=NormalScores(scores, quantiles)),))
    points = weigh(target, proposal, np.random.default_rng(0).random((count, size + 2)))
    if points.useful_share < _USEFUL_SHARE:
        return rough
    ranks = Empirical(points.free.T, points.weights).normal_scores(points.free)
    curves = [_smoothed(*pair) for pair in zip(ranks.T, points.free.T, strict=True)]
    return _GRID, np.array(curves), smooth_quantiles(points)[2]


def _smoothed(scores: Array, values: Array) -> Array:
    """An increasing curve through the points, from a line fitted around each grid score."""
    inside = (scores > scores.min()) & (scores < scores.max())  # the outermost are clipped
    order = np.argsort(scores[inside])
    known = scores[inside][order]
    even = np.linspace(known[0], known[-1], 200)
    heights, gaps = np.interp(even, known, values[inside][order]), even - _GRID[:, None]
    kernel = np.exp(-((gaps / _BANDWIDTH) ** 2) / 2) + 1e-12
    kernel /= kernel.sum(axis=1, keepdims=True)
    centre = (kernel * gaps).sum(axis=1)
    spread = gaps - centre[:, None]
    slope = (kernel * spread) @ heights / (kernel * spread**2).sum(axis=1)
    curve = kernel @ heights - slope * centre
    steps = np.maximum(np.diff(curve), np.diff(curve).mean() / 10)
    rising = np.cumsum(np.append(0, steps))
    return np.asarray(rising + (curve - rising)[len(_GRID) // 2])
