"""Integrate over each level's one or two effects, by the trapezoid rule around their mode.

The rule converges faster than any power of its step. It walks outwards until the density has died
away, so it also serves a level of all zeros, whose one long tail defeats Gauss-Hermite.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import scipy  # which loads `ndimage` on first use
from scipy import special

from veribayes.arrays import Array

_NEGLIGIBLE = 9  # a log density, below the peak
# Spreading a node's mass over its cell adds 1/12 to the variance, which this takes out first.
_SHARPENING = np.array([-1, 26, -1]) / 24
_RESOLUTION = 1e-7

type Node = tuple[int, ...]


class Lattice:
    """Many densities on whole-numbered nodes. `height` gives their logs at one, as any array."""

    def __init__(self, height: Callable[[Node], Array], width: int, reach: int) -> None:
        origin = (0,) * width
        self._heights, waiting = {origin: height(origin)}, [origin]
        self._peak = self._heights[origin]
        for node in waiting:
            if not (self._heights[node] > self._peak - _NEGLIGIBLE).any():
                continue
            for axis, way in np.ndindex(width, 2):
                near = (*node[:axis], node[axis] + 2 * way - 1, *node[axis + 1 :])
                if near not in self._heights and np.linalg.norm(near) <= reach:
                    self._heights[near] = height(near)
                    self._peak = np.fmax(self._peak, self._heights[near])
                    waiting.append(near)
        self._first = np.min(waiting, axis=0)
        self._shape = tuple(np.max(waiting, axis=0) - self._first + 1)

    @property
    def log_sum(self) -> Array:
        return np.asarray(self._peak + np.log(sum(map(self._mass, self._heights))))

    def scores(self, place: list[Array]) -> list[Array]:
        """Independent standard normals, if `place` is drawn from the densities."""
        masses, found = self._masses, []
        for first, coordinate in zip(self._first, place, strict=True):
            edges, cells = _edges(masses), np.clip(coordinate - first + 0.5, 0, len(masses) - 1e-9)
            cell = cells.astype(int)
            low, high = _at(edges, cell), _at(edges, cell + 1)
            level = np.clip(low + (cells - cell) * (high - low), _RESOLUTION, 1 - _RESOLUTION)
            found.append(special.ndtri(level))
            masses = _at(masses, cell)
        return found

    def quantiles(self, levels: list[Array]) -> list[Array]:
        """Draws from the densities, if `levels` are independent uniforms."""
        masses, found = self._masses, []
        for first, level in zip(self._first, levels, strict=True):
            edges = _edges(masses)
            cell = (edges[1:-1] < level).sum(axis=0)
            low, high = _at(edges, cell), _at(edges, cell + 1)
            found.append(first + cell - 0.5 + (level - low) / (high - low))
            masses = _at(masses, cell)
        return found

    def _mass(self, node: Node) -> Array:
        return np.asarray(np.nan_to_num(np.exp(self._heights[node] - self._peak)))

    @cached_property
    def _masses(self) -> Array:
        masses = np.full((*self._shape, *self._peak.shape), 1e-200)
        for node in self._heights:
            masses[tuple(node - self._first)] += self._mass(node)
        for axis in range(len(self._shape)):
            masses = np.maximum(scipy.ndimage.convolve1d(masses, _SHARPENING, axis), masses / 2)
        return masses


def _edges(masses: Array) -> Array:
    """The marginal CDF of the first axis, at the edges of its cells. The last two are the batch."""
    marginal = masses.reshape(len(masses), -1, *masses.shape[-2:]).sum(axis=1)
    below = np.pad(marginal.cumsum(axis=0), ((1, 0), (0, 0), (0, 0)))
    return np.asarray(below / below[-1])


def _at(values: Array, cell: Array) -> Array:
    """Each density's own entry of the first axis."""
    index = np.expand_dims(cell, tuple(range(values.ndim - cell.ndim)))
    return np.asarray(np.take_along_axis(values, index, axis=0)[0])
