"""A Gaussian posterior that is close to a Student-t model's, which has no exact one."""

from dataclasses import replace

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import NU_PRIOR
from veribayes.config.priors import InverseGamma, Known
from veribayes.errors import InputError
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction
from veribayes.regression.student import student_log_density

_COLLAPSE = (
    "The posterior is improper: so many rows lie exactly on one line that Student-t noise lets "
    "sigma fall to zero. Use a normal likelihood, a larger `nu`, or an `inverse_gamma` sigma."
)
_COLLAPSING_NU = 0.5  # an estimated nu is refused from here
_NUS = np.geomspace(0.5, 100, 24)


def stand_in(design: Design, solution: Solution) -> tuple[Solution, float]:
    """A Gaussian posterior close to the model's, and a typical nu.

    `solution` is the posterior under normal noise. For Student-t noise, EM reweights the rows
    until outliers count for little.
    """
    if design.spec.likelihood.gaussian:
        return solution, 1.0
    if collapsing_nu(design, solution.prior) >= (design.spec.likelihood.nu or _COLLAPSING_NU):
        raise InputError(_COLLAPSE)
    weights = 1.0 if design.weights is None else design.weights
    nu, shrinking = design.spec.likelihood.nu or 4.0, 0.0
    tolerance = max(0.02 * len(design) ** -0.5, 1e-3)
    for _ in range(100):
        line, sigma = solution.centre, solution.median_sigma
        scores = design.residuals(line) / sigma
        if design.spec.likelihood.estimates_nu:
            nu = _likeliest_nu(scores[:: 1 + len(scores) // 5000])
        robust = replace(design, weights=weights * (nu + 1) / (nu + scores**2))
        solution = Solution(Reduction.of(robust), solution.prior)
        shrinking = np.log(sigma / solution.median_sigma)
        moved = solution.whiten(line, np.array(solution.median_sigma))
        if abs(shrinking) < tolerance and np.abs(moved).max() < 0.1:
            break
    if shrinking > 0.02 and solution.median_sigma < 1e-3 * np.std(design.response):
        raise InputError(_COLLAPSE)
    return solution, nu


def collapsing_nu(design: Design, prior: Prior) -> float:
    """The nu below which a level line through the commonest response has infinite mass."""
    if isinstance(prior.sigma, Known | InverseGamma) or not design.right.has_intercept:
        return 0.0
    tied = int(np.unique_counts(design.response).counts.max())
    return float((tied - len(design.terms) - 1) / max(len(design) - tied, 1))


def _likeliest_nu(scores: Array) -> float:
    likelihood = student_log_density(scores[:, None], _NUS).sum(axis=0)
    return float(
        _NUS[np.argmax(likelihood + NU_PRIOR["shape"] * np.log(_NUS) - NU_PRIOR["rate"] * _NUS)]
    )
