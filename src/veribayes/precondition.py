"""Choose the sampler's coordinates from an exact posterior, or from a Gaussian stand-in."""

from dataclasses import replace

import numpy as np
from scipy import optimize, special

from veribayes.arrays import Array
from veribayes.config.analyses import NU_PRIOR
from veribayes.data.design import Design
from veribayes.data.reduction import Reduction
from veribayes.errors import InputError
from veribayes.exact.noise import KnownNoise, Noise
from veribayes.exact.solution import Solution
from veribayes.mcmc.coordinates import KNOTS, Coordinates, softplus_terms
from veribayes.mcmc.problem import Problem
from veribayes.student import student_log_density

_SCORES = np.linspace(-4.5, 4.5, 73)
_NUS = np.geomspace(0.5, 100, 24)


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


def stand_in(design: Design, solution: Solution) -> tuple[Solution, float]:
    """A Gaussian posterior close to the model's, and a typical nu.

    `solution` is the posterior under normal noise. For Student-t noise, EM reweights the rows
    until outliers count for little.
    """
    if design.spec.likelihood.gaussian:
        return solution, 1.0
    weights = 1.0 if design.weights is None else design.weights
    nu, shrinking = design.spec.likelihood.nu or 4.0, 0.0
    for _ in range(100):
        line, sigma = solution.centre, solution.median_sigma
        scores = design.residuals(line) / sigma
        if design.spec.likelihood.estimates_nu:
            nu = _likeliest_nu(scores[:: 1 + len(scores) // 5000])
        robust = replace(design, weights=weights * (nu + 1) / (nu + scores**2))
        solution = Solution(Reduction.of(robust), solution.prior)
        shrinking = np.log(sigma / solution.median_sigma)
        moved = solution.whiten(line, np.array(solution.median_sigma))
        precision = 0.02 * len(design) ** -0.5
        if abs(shrinking) < max(precision, 1e-3) and np.abs(moved).max() < 0.1:
            break
    if shrinking > 0.02 and solution.median_sigma < 1e-3 * np.std(design.response):
        raise InputError(
            "The posterior is improper: so many rows lie exactly on one line that Student-t noise "
            "lets sigma fall to zero. Give sigma a `known` value or an `inverse_gamma` prior."
        )
    return solution, nu


def _likeliest_nu(scores: Array) -> float:
    likelihood = student_log_density(scores[:, None], _NUS).sum(axis=0)
    return float(
        _NUS[np.argmax(likelihood + NU_PRIOR["shape"] * np.log(_NUS) - NU_PRIOR["rate"] * _NUS)]
    )
