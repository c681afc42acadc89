"""Choose the sampler's coordinates from an exact posterior, or from a Gaussian stand-in."""

import numpy as np
from scipy import optimize, special

from veribayes.arrays import Array
from veribayes.reference.exact.noise import KnownNoise, Noise
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design
from veribayes.regression.reduction import Reduction
from veribayes.sampling.coordinates import KNOTS, Coordinates, softplus_terms
from veribayes.sampling.problem import Problem

_SCORES = np.linspace(-4.5, 4.5, 73)


def problem_for(
    design: Design, reduction: Reduction, solution: Solution, nu: float, parameterization: str
) -> Problem:
    """What the sampler is given. `solution` and `nu` come from `stand_in`."""
    if parameterization == "plain":
        return Problem.plain(design, solution.prior)
    return Problem.fast(design, reduction, solution.prior, coordinates_from(solution, nu))


def coordinates_from(solution: Solution, nu: float) -> Coordinates:
    spectrum = solution.spectrum
    normal = 1.0 * ~spectrum.flat
    return Coordinates(
        spectrum.offset,
        spectrum.basis,
        spectrum.gain,
        spectrum.signal,
        fixed_prior_gain=normal * spectrum.scaled,
        prior_gain_per_sigma=normal * (not spectrum.scaled),
        warp=_warp(solution.noise),
        typical_nu=np.array(nu),
    )


def _warp(noise: Noise) -> Array:
    """An increasing function that takes normal scores to the quantiles of log sigma."""
    if isinstance(noise, KnownNoise):
        return np.zeros(len(KNOTS) + 2)
    target = np.log(noise.quantile(special.ndtr(_SCORES)))
    centre, least_slope = np.median(target), np.gradient(target, _SCORES).min() / 2
    hinges = np.column_stack([_SCORES, softplus_terms(np, _SCORES)[0]])
    # Fitting each stretch's slope, rather than each hinge's weight, lets slopes be held positive.
    stretches = -np.diff(hinges, append=0)
    excess = (target - centre) / least_slope - _SCORES
    slopes = optimize.nnls(stretches - stretches.mean(axis=0), excess - excess.mean())[0]
    constant = centre + least_slope * (excess - stretches @ slopes).mean()
    return np.concatenate([[constant], least_slope * np.diff(slopes + 1, prepend=0)])
