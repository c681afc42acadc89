"""Lay a posterior's modes on top of each other, so that one chain samples them all.

Each mode has a map from z to positions x, and owns a share r(x) of the density p(x). NUTS samples z
from the sum over the modes of p(x) r(x) |dx/dz|, which has one peak. Each draw then takes one mode,
by its term of that sum. The shares add to 1, so x has the density p whatever the maps are.

A map is x = centre + root z, except that the coefficients' part of that step grows with sigma.
"""

from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types

from veribayes.arrays import Array
from veribayes.sampling.density import DENSITY, TRY_ELSEWHERE, compile_lock, density_function
from veribayes.sampling.packing import pack
from veribayes.sampling.problem import Problem
from veribayes.storage.machine_code import c_function

_LEAST_CURVATURE = 0.25
_EXTRA_DOF = 4  # the shares are those of Student-t kernels, which hand over smoothly


class Overlay:
    """`density` and `numbers` stand in for those of `plain`, the problem without its guide."""

    def __init__(self, problem: Problem) -> None:
        assert problem.guide is not None
        self.plain, self.size = Problem(problem.regression, None), problem.size
        own, own_numbers = density_function(self.plain), pack(self.plain.numbers.values())
        prior = problem.regression.prior
        # Sigma follows the coefficients. If it is known, it stretches none of them.
        self._stretched = 0 if prior.known_sigma else len(prior.terms)
        self._centres, rough = _rough_maps(problem)
        self._roots = np.array(
            [_refined(*one, own, own_numbers) for one in zip(self._centres, rough, strict=True)]
        )
        log_volumes = np.linalg.slogdet(self._roots)[1]
        log_heights = np.log(problem.guide.masses) - log_volumes
        maps = self._centres, self._roots, np.linalg.inv(self._roots), log_volumes, log_heights
        header = [len(self._centres), self._stretched, own.address]  # a float holds an address
        self.numbers = np.concatenate([header, *map(np.ravel, maps), own_numbers])
        self.density, self._terms = _compiled()

    def start(self, seed: int) -> Array:
        return np.random.default_rng(seed).uniform(-1, 1, self.size)

    def positions(self, overlaid: Array, seed: int) -> Array:
        """Positions of `plain`, from the sampler's draws."""
        points = overlaid.reshape(-1, self.size)
        terms = _call(self._terms, points, self.numbers, len(self._centres))[0]
        modes = (terms + np.random.default_rng(seed).gumbel(size=terms.shape)).argmax(axis=1)
        steps = np.empty_like(points)
        for mode, root in enumerate(self._roots):
            steps[modes == mode] = points[modes == mode] @ root.T
        steps[:, : self._stretched] *= np.exp(steps[:, [self._stretched]])
        return np.asarray(self._centres[modes] + steps).reshape(overlaid.shape)


def _rough_maps(problem: Problem) -> tuple[Array, Array]:
    """Each mode's centre, and the main mode's root with the coefficients at that mode's sigma."""
    assert problem.guide is not None
    prior, size = problem.regression.prior, problem.size
    unit_steps = problem.draws(np.eye(size + 1)[None, :, 1:])
    origin, *axes = prior.unconstrain(unit_steps.columns)
    free = np.array([origin, *problem.guide.further_modes])
    used = np.append(np.ones(len(prior.terms), dtype=bool), problem.estimated)
    centres, root = np.zeros((len(free), size)), np.eye(size)
    centres[:, used], root[used] = free, (axes - origin).T
    sigma, roots = prior.noise_scale(prior.constrain(free)), np.tile(root, (len(free), 1, 1))
    roots[:, : len(prior.terms)] *= (sigma / sigma[0])[:, None, None]
    return centres, roots


def _refined(centre: Array, root: Array, density: Any, numbers: Array) -> Array:
    """A root of a mode's covariance, from how the gradient changes across about one sd."""
    for step in (0.1, 0.5, 1):
        behind, ahead = (_call(density, centre + way * root.T, numbers)[1] for way in (-step, step))
        curvature = np.nan_to_num((behind - ahead) @ root / (2 * step), posinf=0, neginf=0)
        values, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        root = root @ (axes / np.sqrt(np.maximum(np.abs(values), _LEAST_CURVATURE)) @ axes.T)
    return root


def _call(function: Any, points: Array, numbers: Array, outputs: int = 1) -> tuple[Array, Array]:
    """A compiled function's values and gradient, at each row."""
    values, slopes = np.empty((len(points), outputs)), np.empty(points.shape)
    call, pointer = function.ctypes, function.ctypes.argtypes[1]
    for arrays in zip(np.ascontiguousarray(points), slopes, values, strict=True):
        call(points.shape[1], *(one.ctypes.data_as(pointer) for one in arrays), numbers.ctypes.data)
    return values, slopes


@cache
def _compiled() -> tuple[Any, Any]:
    """The overlaid density, and a function that gives each mode's term in place of their sum."""

    def density(size: int, point: Any, gradient: Any, value: Any, packed: Any) -> int:
        value[0] = _overlaid(np.int64(size), point, gradient, packed)[0]
        return 0 if np.isfinite(value[0]) else TRY_ELSEWHERE

    def terms(size: int, point: Any, gradient: Any, values: Any, packed: Any) -> int:
        for mode, term in enumerate(_overlaid(np.int64(size), point, gradient, packed)[1]):
            values[mode] = term
        return 0

    with compile_lock():
        return c_function(density, DENSITY), c_function(terms, DENSITY)


@numba.njit(error_model="numpy")
def _overlaid(size: Any, point: Any, gradient: Any, packed: Any) -> tuple[float, Array]:
    """The log density and each mode's term of it. Fills in the gradient."""
    count = int(numba.carray(packed, 1, np.float64)[0])
    roots_at = 3 + count * size
    inverses_at = roots_at + count * size * size
    volumes_at = inverses_at + count * size * size
    numbers = numba.carray(packed, volumes_at + 2 * count + 1, np.float64)
    stretched, address = int(numbers[1]), int(numbers[2])
    centres = numbers[3:roots_at].reshape(count, size)
    roots = numbers[roots_at:inverses_at].reshape(count, size, size)
    inverses = numbers[inverses_at:volumes_at].reshape(count, size, size)
    log_volumes, log_heights = numbers[volumes_at:], numbers[volumes_at + count :]

    terms, slopes, total = np.empty(count), np.zeros((count, size)), -np.inf
    step, position, slope = np.empty(size), np.empty(size), np.empty(size)
    for mode in range(count):
        for row in range(size):
            step[row] = 0
            for column in range(size):
                step[row] += roots[mode, row, column] * point[column]
        stretch = np.exp(step[stretched])
        for row in range(size):
            position[row] = centres[mode, row] + step[row] * (stretch if row < stretched else 1)
        if _density_at(address, size, position, slope, terms[mode:], numbers[-1:]):
            terms[mode] = -np.inf
            continue
        terms[mode] += _log_share(mode, position, centres, inverses, log_heights, slope)
        terms[mode] += log_volumes[mode] + stretched * step[stretched]
        for row in range(stretched):
            slope[row] *= stretch
            slope[stretched] += slope[row] * step[row] + 1
        total = np.logaddexp(total, terms[mode])
        for row in range(size):
            for column in range(size):
                slopes[mode, column] += slope[row] * roots[mode, row, column]
    for column in range(size):
        gradient[column] = 0
        for mode in range(count):
            gradient[column] += np.exp(terms[mode] - total) * slopes[mode, column]
    return total, terms


@numba.njit(error_model="numpy")
def _log_share(
    own: int, position: Array, centres: Array, inverses: Array, log_heights: Array, slope: Array
) -> float:
    """The log of one mode's share of a position. Adds its gradient to `slope`."""
    count, size = centres.shape
    power = 2 * size + _EXTRA_DOF
    odds, reach, pulls, total = np.empty(count), np.empty(count), np.zeros((count, size)), -np.inf
    for mode in range(count):
        reach[mode] = size + _EXTRA_DOF
        for row in range(size):
            whitened = 0.0
            for column in range(size):
                whitened += inverses[mode, row, column] * (position[column] - centres[mode, column])
            reach[mode] += whitened * whitened
            for column in range(size):
                pulls[mode, column] += whitened * inverses[mode, row, column]
        odds[mode] = log_heights[mode] - power / 2 * np.log(reach[mode])
        total = np.logaddexp(total, odds[mode])
    for mode in range(count):
        factor = (np.exp(odds[mode] - total) - (mode == own)) * power / reach[mode]
        for column in range(size):
            slope[column] += factor * pulls[mode, column]
    return float(odds[own] - total)


@numba.extending.intrinsic
def _density_at(
    _: Any, address: Any, size: Any, position: Any, slope: Any, value: Any, packed: Any
) -> Any:
    """Call the compiled density at this address. A call by name could not be cached."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = [
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[2:], arguments[2:], strict=True)
        ]
        called = types.int64(size, *[types.CPointer(types.float64)] * len(pointers))
        kind = context.get_function_pointer_type(types.ExternalFunctionPointer(called, None))
        return builder.call(builder.inttoptr(arguments[0], kind), [arguments[1], *pointers])

    return types.int64(address, size, position, slope, value, packed), generate
