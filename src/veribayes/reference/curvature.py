"""Slopes and curvatures of a log density, by differences, and the Newton step that they give."""

from collections.abc import Callable

import numpy as np

from veribayes.arrays import Array

type LogDensity = Callable[[Array], Array]
"""From (point, dimension) to one number for each point."""


def stencil(size: int) -> Array:
    """The unit steps at which `differences` needs a function: 1 + size + size² of them."""
    first, second = np.triu_indices(size, 1)
    ahead = np.vstack([np.eye(size), np.eye(size)[first] + np.eye(size)[second]])
    return np.vstack([np.zeros((1, size)), ahead, -ahead])


def differences(heights: Array, size: int) -> tuple[Array, Array]:
    """The slope, and minus the second derivatives, from heights that end in a stencil's axis."""
    ahead, behind = np.split(heights[..., 1:] - heights[..., :1], 2, axis=-1)
    along, diagonal = np.split(-(ahead + behind), [size], axis=-1)
    first, second = np.triu_indices(size, 1)
    curvature = along[..., None] * np.eye(size)
    mixed = (diagonal - along[..., first] - along[..., second]) / 2
    curvature[..., first, second] = curvature[..., second, first] = mixed
    return (ahead - behind)[..., :size] / 2, curvature


def spread_of(curvature: Array, least: float) -> Array:
    """The inverse, after each principal curvature is made positive and no less than `least`."""
    values, axes = np.linalg.eigh(np.nan_to_num(curvature, posinf=0, neginf=0))
    return np.asarray(axes / np.maximum(np.abs(values), least)[..., None, :] @ axes.mT)


def newton_step(slope: Array, spread: Array, longest: float) -> Array:
    step = np.matvec(spread, np.nan_to_num(slope, posinf=0, neginf=0))
    length = np.abs(step).max(axis=-1, keepdims=True, initial=0)
    return np.asarray(step / np.maximum(length / longest, 1))
