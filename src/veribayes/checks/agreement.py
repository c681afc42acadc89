"""Test draws against the exact posterior, each discrepancy in units of its Monte Carlo error."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

from veribayes.arrays import Array
from veribayes.posterior.draws import Draws
from veribayes.reference.exact.noise import KnownNoise
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import blocks

LEVEL = 1e-4
"""The chance that any test rejects correct draws."""
_FEWEST_DRAWS = 8  # an ESS estimate cannot be trusted to go below this


@dataclass(frozen=True)
class Agreement:
    """Errors are standard normal if the draws are right. The first two are by parameter."""

    location: Array
    spread: Array
    joint: float
    """The worst error among the whitened scores' means, squares and products."""
    tests: int
    shift: Array
    """The mean of each parameter's normal scores."""
    width: Array
    """Their sd."""

    @property
    def worst(self) -> float:
        return float(np.abs([*self.location, *self.spread, self.joint]).max())

    @property
    def threshold(self) -> float:
        return float(-special.ndtri(LEVEL / 2 / self.tests))


def measure_agreement(draws: Draws, solution: Solution) -> Agreement:
    marginal = _normal_scores(draws, solution)
    whitened = solution.whiten(draws.coefficients, draws.sigma)
    whitened = np.hstack([np.clip(whitened, -1e6, 1e6), marginal[:, whitened.shape[1] :]])
    location, spread, _ = _moment_errors(draws, marginal)
    joint_location, joint_spread, effective = _moment_errors(draws, whitened)
    # A product of two scores mixes at least as fast as the slower one's square.
    pairs = np.triu_indices(len(effective), 1)
    products = (whitened.T @ whitened / len(whitened))[pairs]
    joint_products = _mean_error(products, np.minimum.outer(effective, effective)[pairs])
    joint = np.concatenate([joint_location, joint_spread, joint_products])
    return Agreement(
        location,
        spread,
        float(np.abs(joint).max()),
        tests=2 * len(location) + len(joint),
        shift=marginal.mean(axis=0),
        width=marginal.std(axis=0),
    )


def _normal_scores(draws: Draws, solution: Solution) -> Array:
    """Each draw through its exact CDF and the normal quantile, so heavy tails do no harm."""
    size = draws.coefficients.shape[1]
    mixture = solution.marginals(np.eye(size))
    rows = blocks(len(draws.sigma), max(1_000_000 // mixture.location.size, 1))
    levels = np.vstack([mixture.cdf(draws.coefficients[some]) for some in rows])
    if not isinstance(solution.noise, KnownNoise):
        levels = np.column_stack([levels, solution.noise.cdf(draws.sigma)])
    return np.asarray(special.ndtri(np.clip(levels, 1e-12, 1 - 1e-12)))


def _moment_errors(draws: Draws, scores: Array) -> tuple[Array, Array, Array]:
    """Errors of the mean and the mean square of each column, and the ESS of the squares."""
    effective, effective_squares = (
        # Antithetic chains have an ESS above their length, but it is poorly estimated.
        np.clip(
            np.nan_to_num(array_stats.ess(draws.by_chain(values), 0, 1, method="mean")),
            _FEWEST_DRAWS,
            len(values),
        )
        for values in (scores, scores**2)
    )
    # Wilson and Hilferty's cube root takes the skew out of a chi-square.
    variance = 2 / (9 * effective_squares)
    spread = (np.cbrt(np.mean(scores**2, axis=0)) - 1 + variance) / np.sqrt(variance)
    return (
        _mean_error(scores.mean(axis=0), effective),
        _discounted(spread, effective_squares),
        effective_squares,
    )


def _mean_error(mean: Array, effective: Array) -> Array:
    return _discounted(mean * np.sqrt(effective), effective)


def _discounted(error: Array, effective: Array) -> Array:
    """Allow for the ESS being an estimate: treat the error as Student-t, and normalise it."""
    dof = effective / 8 + 1
    return np.asarray(np.sign(error) * np.sqrt((dof - 0.5) * np.log1p(error**2 / dof)))
