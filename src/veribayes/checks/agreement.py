"""Test draws against a reference, each discrepancy in units of its Monte Carlo error."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.checks.mixing import effective_sizes
from veribayes.reference.base import Reference
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws

LEVEL = 1e-4
"""The chance that any test rejects correct draws."""
_FEWEST_DRAWS = 8  # an ESS estimate cannot be trusted to go below this
_MOST_PAIRED, _PROJECTIONS = 64, 16  # later scores enter products only through projections
_VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Agreement:
    """Errors are standard normal if the draws are right. The first two are by parameter."""

    location: Array
    spread: Array
    joint: float
    """The worst error among the whitened scores' means, squares and products."""
    tests: int
    threshold: float
    shift: Array
    """The mean of each parameter's normal scores."""
    width: Array
    """Their sd."""

    @property
    def worst(self) -> float:
        return float(np.abs([*self.location, *self.spread, self.joint]).max())


def measure_agreement(draws: Draws, reference: Reference, fits: int = 1) -> Agreement:
    """`fits` is the number of checks that share the level."""
    marginal, whitened = _normal_scores(draws, reference), reference.whiten(draws)

    def moment_errors(scores: Array) -> tuple[Array, Array, Array]:
        return _moment_errors(draws, scores, whitened.effective_points)

    location, spread, _ = moment_errors(marginal)
    joint_location, joint_spread, effective = moment_errors(whitened.scores)
    paired = whitened.scores
    if paired.shape[1] > _MOST_PAIRED + _PROJECTIONS:
        first, rest = np.split(paired, [_MOST_PAIRED], axis=1)
        turn = np.random.default_rng(0).standard_normal((rest.shape[1], _PROJECTIONS))
        paired = np.hstack([first, rest @ np.linalg.qr(turn).Q])
        *projected, effective = moment_errors(paired)
        joint_spread = np.concatenate([joint_spread, *(e[_MOST_PAIRED:] for e in projected)])
    products = paired.T @ paired / len(paired)
    known = slice(len(np.atleast_1d(whitened.product_sd)))
    products[known, known] = (products[known, known] - whitened.product_mean) / whitened.product_sd
    # A product of two scores mixes at least as fast as the slower one's square.
    pairs = np.triu_indices(len(effective), 1)
    joint_products = _mean_error(products[pairs], np.minimum.outer(effective, effective)[pairs])
    joint = np.concatenate([joint_location, joint_spread, joint_products])
    tests = 2 * len(location) + len(joint)
    return Agreement(
        location,
        spread,
        float(np.abs(joint).max()),
        tests,
        threshold=float(-special.ndtri(LEVEL / 2 / tests / fits)),
        shift=marginal.mean(axis=0),
        width=marginal.std(axis=0),
    )


def _normal_scores(draws: Draws, reference: Reference) -> Array:
    parts = reference.marginals()
    columns = np.split(draws.columns, np.cumsum([len(part.mean) for part in parts])[:-1], axis=1)
    return np.hstack([part.normal_scores(x) for part, x in zip(parts, columns, strict=True)])


def _moment_errors(draws: Draws, scores: Array, points: float) -> tuple[Array, Array, Array]:
    """Errors of the mean and the mean square of each column, and the ESS of the squares.

    The reference has the error of so many `points`, which adds to that of the draws.
    """

    def effective_count(values: Array) -> Array:
        count = effective_sizes(draws.by_chain(values))
        # Antithetic chains have an ESS above their length, but it is poorly estimated.
        return np.asarray(1 / (1 / np.clip(count, _FEWEST_DRAWS, len(values)) + 1 / points))

    parts = [
        scores[:, some] for some in blocks(scores.shape[1], max(_VALUES_AT_ONCE // len(scores), 1))
    ]
    effective = np.hstack([effective_count(part) for part in parts])
    effective_squares = np.hstack([effective_count(part**2) for part in parts])
    # Wilson and Hilferty's cube root takes the skew out of a chi-square.
    variance = 2 / (9 * effective_squares)
    spread = (
        np.cbrt(np.einsum("ij,ij->j", scores, scores) / len(scores)) - 1 + variance
    ) / np.sqrt(variance)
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
