"""Which rows a figure shows, of a table that may be very long."""

import numpy as np

from veribayes.arrays import Array
from veribayes.regression.design import Design

MOST_POINTS = 2000


def shown_rows(design: Design, most: int = MOST_POINTS) -> Array:
    """The positions of all rows, or of a fixed random sample of a long table."""
    count = min(len(design), most)
    return np.sort(np.random.default_rng(0).choice(len(design), count, replace=False))


def evenly(count: int, most: int) -> Array:
    """Up to `most` positions among `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
