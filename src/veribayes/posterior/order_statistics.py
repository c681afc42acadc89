"""A few order statistics of each row of a matrix, without sorting the rows.

Rows of draws have much the same shape. So some sorted rows tell roughly where each rank lies in
the others, and only the values near there are sorted. A row that lies elsewhere is sorted whole.
"""

import numba
import numpy as np

from veribayes.arrays import Array
from veribayes.storage.machine_code import cached

_PILOT_ROWS = 3
_MARGIN = 2.7  # standard errors of a rank


def neighbours(values: Array, ranks: Array, centre: Array, scale: Array) -> Array:
    """`np.sort(values)` at the ascending `ranks` and at the next ones, as (2, row, rank)."""
    count = values.shape[1]
    margins = np.ceil(_MARGIN * np.sqrt(ranks * (1 - ranks / count)) + 2).astype(int)
    ends = np.clip(np.column_stack([ranks - margins, ranks + margins]).ravel(), 0, count - 1)
    pilots = slice(_PILOT_ROWS)
    with np.errstate(all="ignore"):
        scores = (np.sort(values[pilots])[:, ends] - centre[pilots, None]) / scale[pilots, None]
        edges = centre[:, None] + scale[:, None] * np.maximum.accumulate(scores.mean(axis=0))
    near, below = _between(np.ascontiguousarray(values), edges, 3 * margins.sum())
    near.sort()
    first, past = below[:, ::2], below[:, 1::2]
    places = (past - first).cumsum(axis=1) - (past - ranks)
    found = (first <= ranks) & (ranks + 1 < past)
    missed = ~found.all(axis=1) | ((past - first).sum(axis=1) > near.shape[1])
    places[missed] = 0
    picked = np.stack([np.take_along_axis(near, places + step, axis=1) for step in (0, 1)])
    ordered = np.sort(values[missed])
    picked[:, missed] = ordered[:, ranks], ordered[:, ranks + 1]
    return picked


@cached
@numba.njit
def _between(values: Array, edges: Array, room: int) -> tuple[Array, Array]:
    """The values from each row's even edges up to its odd ones, and the count below each edge."""
    near, below = np.empty((len(values), room)), np.empty(edges.shape, np.int64)
    inside, kept = np.empty(values.shape[1], np.uint8), np.empty(values.shape[1] + 1)
    for row in range(len(values)):
        own = values[row]
        inside[:] = 0
        for pair in range(0, edges.shape[1], 2):
            low, high, under_low, under_high = edges[row, pair], edges[row, pair + 1], 0, 0
            for index in range(len(own)):
                under_low += own[index] < low
                under_high += own[index] < high
                inside[index] |= (own[index] < low) != (own[index] < high)
            below[row, pair], below[row, pair + 1] = under_low, under_high
        size = np.uint64(0)
        for index in range(len(own)):  # a branch here would cost more than all the rest
            kept[size] = own[index]
            size += inside[index]
        for index in range(room):
            near[row, index] = kept[index] if index < size else np.inf
    return near, below
