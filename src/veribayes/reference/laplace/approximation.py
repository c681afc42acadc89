"""Laplace's approximation: given the scales, a normal at the mode of all else."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from veribayes.arrays import Array
from veribayes.reference.gaussian.conditional import Conditional, points_at_once, scales_at
from veribayes.regression.design import blocks
from veribayes.regression.system import System

LONGEST_STEP = 2  # of a row's line. Newton's method for a logit swings ever wider with a longer one
_MOST_STEPS = 40


def approximations(
    system: System, free: Array, start: Array, tolerance: float
) -> Iterator[tuple[slice, Conditional]]:
    """By reweighted least squares from the line `start`, a few points at a time.

    It stops once a step would gain under half of `tolerance` in log density.
    """
    regression, (response, weights) = system.regression, system.regression.observed()
    family = regression.family
    for some in blocks(len(free), 1 if system.keeps_dummies_sparse else points_at_once(system)):
        scales = scales_at(system, free[some])
        line, longest = np.tile(start, len(scales)), LONGEST_STEP if family.link else np.inf
        for steps_left in reversed(range(_MOST_STEPS)):
            slope, curvature = family.pull(response, line, scales, weights)
            at = Conditional(
                system, free[some], system.reweighed(curvature, line + slope / curvature)
            )
            step = np.nan_to_num(line_of(at) - line)
            if not steps_left or not ((curvature * step**2).sum(axis=0) > tolerance).any():
                break
            line += np.clip(step, -longest, longest)
        # What the normal rows lack of the real ones' log density, where the two touch.
        lacking = family.log_density(response, line, scales, weights) + slope**2 / curvature / 2
        at.sums = replace(at.sums, log_jacobian=lacking.sum(axis=0))
        yield some, at


def line_of(at: Conditional) -> Array:
    """At the mean of the coefficients and effects, as (row, point)."""
    no_noise = np.zeros((len(at), at.system.blocked_size))
    return at.system.line(at.mean, at.blocked_given(at.mean, no_noise))
