"""Which rows a figure shows, of a table that may be very long."""

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.base import Posterior
from veribayes.regression.design import Design
from veribayes.regression.draws import Draws
from veribayes.regression.regression import Regression

MOST_POINTS = 2000
MOST_POOLED = 20_000
_FEW_TRIALS = 5


def shown_rows(design: Design, most: int = MOST_POINTS) -> Array:
    """The positions of all rows, or of a fixed random sample of a long table."""
    count = min(len(design), most)
    return np.sort(np.random.default_rng(0).choice(len(design), count, replace=False))


def evenly(count: int, most: int) -> Array:
    """Up to `most` positions among `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def draws_at_hand(posterior: Posterior) -> Draws:
    """Draws of many effects are slow to make and large to hold. Weighted ones are resampled."""
    points = posterior.points
    return points if points.weights is None else posterior.draws(seed=0, chains=1, draws=1000)


def trials_of(regression: Regression) -> Array:
    """What each row's response is out of. It is 1 unless that is a number of successes."""
    design = regression.design
    if regression.family.outcome == "proportion" and design.weights is not None:
        return design.weights
    return np.broadcast_to(1.0, len(design))


def needs_pooling(regression: Regression) -> bool:
    """Whether one row's share of successes says too little to be drawn alone, as a yes or no."""
    if regression.family.outcome != "proportion":
        return False
    return bool(np.median(trials_of(regression)[:MOST_POOLED]) < _FEW_TRIALS)


def pools_of(values: Array, most: int) -> Array:
    """Each value's pool of neighbours, numbered from the lowest. Equal values are never parted."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) <= most:
        return codes
    middles = (np.cumsum(counts) - counts / 2) / len(values)
    return np.unique((middles * most).astype(int), return_inverse=True)[1][codes]
