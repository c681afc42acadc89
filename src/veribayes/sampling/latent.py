"""Coordinates for coefficients and effects, in which they hardly depend on the scales.

Neither textbook form serves: centred effects have a funnel where a group sd is small, and
non-centred ones where it is large. Here each is its mean plus its sd times a free normal, given
the scales. As with all coordinates, poor numbers cost speed and never correctness.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.guide import Table
from veribayes.regression import small_matrices as small


@dataclass(frozen=True)
class Dense:
    """A guide's `Table`, for all scalars. Fields are NumPy arrays or PyTensor variables."""

    dense_centre: Any
    dense_basis: Any
    hinge_slopes: Any
    hinge_offsets: Any
    constants: Any
    of_scalars: Any
    of_hinges: Any

    @classmethod
    def guided(cls, table: Table, estimated: Array) -> "Dense":
        embed = np.eye(len(estimated))[estimated]
        constants, lines, hinges = np.split(table.weights, [1, 1 + len(embed)], axis=1)
        slopes = table.hinge_slopes @ embed
        return cls(
            table.centre,
            table.basis,
            slopes,
            table.hinge_offsets,
            constants[:, 0],
            lines @ embed,
            hinges,
        )

    def unknowns(self, xp: Any, position: Any, scalars: Any) -> tuple[Any, Any, Any]:
        """The dense unknowns, their log Jacobian, and the noise that the blocked effects see."""
        hinges = xp.logaddexp(0.0, (self.hinge_slopes @ scalars.T).T + self.hinge_offsets)
        table = self.constants + (self.of_scalars @ scalars.T + self.of_hinges @ hinges.T).T
        size = self.dense_centre.shape[0]
        shift, log_sd = table[..., :size], table[..., size:-1]
        steps = xp.exp(log_sd) * (shift + position)
        unknowns = self.dense_centre + (self.dense_basis @ steps.T).T
        return unknowns, log_sd.sum(axis=-1), xp.exp(table[..., -1])


def blocked_effects(
    xp: Any,
    position: small.Vector,
    prior_root: small.Matrix,
    products: small.Matrix,
    pull: small.Vector,
    noise: Any,
) -> tuple[small.Vector, Any]:
    """Each column's effects, and their log Jacobian.

    `products` are those columns' cross products, and `pull` those with the residuals, by level.
    """
    turned = small.transposed([[entry / noise for entry in row] for row in prior_root])
    precision = small.root_of_one_plus(
        small.product(turned, small.product(products, small.transposed(turned)))
    )
    signal = small.solve(precision, small.times(turned, [entry / noise for entry in pull]))
    unit = small.solve_transposed(precision, [a + b for a, b in zip(signal, position, strict=True)])
    log_jacobian = small.log_determinant(xp, prior_root) - small.log_determinant(xp, precision)
    return small.times(prior_root, unit), log_jacobian.sum(axis=-1)


def prior_roots(
    scalar: Callable[[int], Any], first: int, widths: Sequence[int]
) -> list[small.Matrix]:
    """Each term's covariance root, from its sds and partial correlations among the scalars."""
    roots: list[small.Matrix] = []
    for width in widths:
        root: list[list[Any]] = [[0.0] * width for _ in range(width)]
        left = [scalar(first + row) for row in range(width)]
        for index, (column, row) in enumerate(combinations(range(width), 2), first + width):
            root[row][column] = left[row] * scalar(index)
            left[row] = left[row] * (1 - scalar(index) ** 2) ** 0.5
        for row in range(width):
            root[row][row] = left[row]
        roots.append(root)
        first += scalars_of(width)
    return roots


def scalars_of(width: int) -> int:
    return width * (width + 1) // 2
