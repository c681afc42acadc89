"""The means and covariances of lines, given the scales."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from veribayes.arrays import Array
from veribayes.reference.gaussian.conditional import Conditional
from veribayes.regression.lines import Lines
from veribayes.regression.system import System


@dataclass(frozen=True)
class Projected:
    """Lines in the system's unknowns. Arrays are (line, point, ...)."""

    mean: Array
    loadings: Array
    """On the dense unknowns, with the blocked effects following them."""
    weighted: Array
    """Those, times the dense unknowns' covariance."""
    blocked: list[Any]
    """For each column of the blocked factor, the sparse loadings on its levels."""


class Projection:
    def __init__(self, conditional: Conditional) -> None:
        self.conditional, self._system = conditional, conditional.system
        system, root = conditional.system, conditional.covariance_root
        covariance, count = root @ root.mT, system.blocked_size
        blocked = conditional.blocked_given(conditional.mean, np.zeros((len(root), count)))
        self._mean = np.ascontiguousarray(np.hstack([conditional.mean, blocked]).T)
        # Points lie side by side, so that one product with sparse loadings serves them all.
        self._covariance = covariance.swapaxes(0, 1).reshape(system.size, -1)
        if count:
            self._level_covariance, slopes = conditional.level_responses()
            self._slopes, self._weighted_slopes = (
                part.swapaxes(1, 2).reshape(count, -1) for part in (slopes, slopes @ covariance)
            )

    @property
    def lines_at_once(self) -> int:
        return max(1_000_000 // self._covariance.shape[1], 1)

    def project(self, lines: Lines) -> Projected:
        system, shape = self._system, (len(lines), len(self.conditional), self._system.size)
        dense: Any = np.pad(lines.fixed @ system.basis, ((0, 0), (system.first_coefficient, 0)))
        constant = lines.fixed @ system.origin + lines.offset
        mean = dense @ self._mean[: system.size] + constant[:, None]
        if lines.effects is None:
            weighted = (dense @ self._covariance).reshape(shape)
            return Projected(mean, dense[:, None], weighted, [])
        effects = lines.effects @ system.to_effects
        mean += effects @ self._mean
        dense += effects[:, : system.size].toarray()
        multiplier = sparse.csr_array(dense) if system.keeps_dummies_sparse else dense
        weighted = (multiplier @ self._covariance).reshape(shape)
        if not system.width:
            return Projected(mean, dense[:, None], weighted, [])
        blocked = effects[:, system.size :]
        weighted += (blocked @ self._weighted_slopes).reshape(shape)
        loadings = dense[:, None] + (blocked @ self._slopes).reshape(shape)
        starts = system.levels * np.arange(system.width)
        return Projected(
            mean, loadings, weighted, [blocked[:, s : s + system.levels] for s in starts]
        )

    def covariance(self, first: Projected, second: Projected) -> Array:
        """Of each of the first lines with the matching one of the second, as (line, point)."""
        total = np.vecdot(first.weighted, second.loadings)
        for (a, one), (b, other) in product(enumerate(first.blocked), enumerate(second.blocked)):
            total += one.multiply(other) @ self._level_covariance[a, b].T
        return np.asarray(total)

    def moments(self, lines: Lines) -> tuple[Array, Array]:
        """Means and variances, as (line, point). A new level is drawn from its population."""
        projected = self.project(lines)
        variance = np.maximum(self.covariance(projected, projected), 0)
        for block, root in zip(self._system.prior.covariances, self.conditional.roots, strict=True):
            if block.term in lines.unseen:
                loadings = lines.unseen[block.term] @ block.uncentring @ root
                variance += (loadings**2).sum(axis=2).T
        return projected.mean, variance


def values_kept(system: System) -> int:
    """Roughly the numbers that a projection holds for each point."""
    of_rows = system.shaped * len(system.design) * system.size
    return system.size * (system.size + 2 * system.blocked_size) + of_rows
