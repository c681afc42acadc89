"""The inner loop of row-by-row learning, compiled by numba."""

import numba
import numpy as np

from veribayes.arrays import Array
from veribayes.storage.machine_code import cached


@cached
@numba.njit(error_model="numpy", fastmath={"contract"})
def absorb(
    rows: Array,
    triangle: Array,
    order: Array,
    flats: int,
    tolerance: float,
    sigma: float,
    mean: Array,
    sd: Array,
    surprise: Array,
    shrink: Array,
) -> None:
    """Rotate each row of [X y] into the triangle [R z], and record the posterior after it.

    The triangle's columns follow `order`, with the `flats` flat ones first. A row's predictive
    sd is sigma / `shrink`, and its error over that sd is `surprise` / sigma.
    """
    size = len(order)
    row, inverse = np.empty(size + 1), np.zeros((size, size))
    for step in range(len(rows)):
        for j in range(size):
            row[j] = rows[step, order[j]]
        row[size], shrink[step] = rows[step, size], 1.0
        for j in range(size):
            if row[j] != 0:
                length = np.sqrt(triangle[j, j] ** 2 + row[j] ** 2)
                cosine, sine = triangle[j, j] / length, row[j] / length
                triangle[j, j] = length
                shrink[step] *= cosine
                for k in range(j + 1, size + 1):
                    above = triangle[j, k]
                    triangle[j, k] = cosine * above + sine * row[k]
                    row[k] = cosine * row[k] - sine * above
        surprise[step] = row[size]

        proper = True
        for j in range(flats):
            squares = 0.0
            for i in range(j):
                squares += triangle[i, j] ** 2
            proper &= triangle[j, j] ** 2 > tolerance**2 * squares
        # R is inverted afresh each time, so that errors cannot build up.
        for i in range(size - 1, -1, -1):
            pivot = 1 / triangle[i, i] if proper else np.nan
            estimate, squares = triangle[i, size], pivot**2
            for j in range(i + 1, size):
                estimate -= triangle[i, j] * row[j]
                total = 0.0
                for k in range(i + 1, j + 1):
                    total -= triangle[i, k] * inverse[j, k]
                inverse[j, i] = total * pivot
                squares += inverse[j, i] ** 2
            inverse[i, i], row[i] = pivot, estimate * pivot
            mean[step, order[i]], sd[step, order[i]] = row[i], sigma * np.sqrt(squares)
