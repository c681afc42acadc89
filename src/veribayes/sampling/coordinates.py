"""Coordinates in which the posterior is close to a standard normal.

They only change variables: the sampler's density is still prior times likelihood, so poor numbers
here cost speed, never correctness.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # which loads `optimize` on first use

from veribayes.arrays import Array
from veribayes.posterior.guide import Directions, Guide

_KNOTS = np.linspace(-3.5, 3.5, 15)
_SHARPNESS = 5.0
_ROUNDING = 1e-10  # of the noise: what one posterior sd in a direction adds to a residual
_UNBENT = np.eye(len(_KNOTS) + 2)[1]


@dataclass(frozen=True)
class Coordinates:
    """Each field is a NumPy array, or the PyTensor variable that will hold it.

    Methods take the matching namespace, `xp`, so that the graph and the draws share one formula.
    """

    offset: Any
    basis: Any
    strength: Any
    signal: Any
    fixed_prior_strength: Any
    prior_strength_per_sigma: Any
    """With the previous field, how each direction's prior weighs against its `strength`."""

    @classmethod
    def unchanged(cls, size: int) -> "Coordinates":
        """The textbook's own: the coefficients themselves."""
        zero = np.zeros(size)
        return cls(zero, np.eye(size), zero, zero, zero, zero + 1)

    @classmethod
    def guided(cls, directions: Directions) -> "Coordinates":
        normal, scaled = 1.0 * ~directions.flat, directions.scaled
        fields = (directions.offset, directions.basis, directions.strength, directions.signal)
        return cls(*fields, normal * scaled, normal * (not scaled))

    def coefficients(self, xp: Any, position: Any, sigma: Any) -> tuple[Any, Any]:
        """The coefficients, and their log Jacobian up to a constant."""
        directions, log_jacobian = self.directions(xp, position, sigma)
        return self.offset + (self.basis @ directions.T).T, log_jacobian

    def directions(self, xp: Any, position: Any, sigma: Any) -> tuple[Any, Any]:
        """The same, as multiples of the columns of `basis`."""
        sigma = sigma[..., None]
        prior_strength = self.fixed_prior_strength + self.prior_strength_per_sigma * sigma
        total = xp.sqrt(self.strength**2 + prior_strength**2)
        directions = (self.strength * self.signal / total + sigma * position) / total
        return directions, xp.log(sigma / total).sum(axis=-1)

    def position_of(self, coefficients: Array, sigma: Array) -> Array:
        origin, *axes = self.coefficients(np, np.eye(len(self.strength) + 1)[:, 1:], sigma)[0]
        return np.linalg.solve((axes - origin).T, coefficients - origin)


def in_directions(
    coordinates: Coordinates, sigma: Array, rows: Array, response: Array, noise: Array
) -> tuple[Array, Array]:
    """Sparse entries and a response that have the same squared residuals as these rows.

    A right guide leaves only a diagonal, so that a gradient need not read a square matrix. What a
    wrong one leaves beside it is kept. `sigma` is typical, and `noise` is then the rows' own sd.
    """
    zeros_and_ones = np.outer([0, 1], np.ones(len(coordinates.strength)))
    centre, ahead = coordinates.directions(np, zeros_and_ones, sigma)[0]
    turned = rows @ coordinates.basis
    misses = response - rows @ coordinates.offset - turned @ centre
    # Directions that these rows hardly measure go last, where they disturb no other.
    order = np.argsort(-np.linalg.norm(turned, axis=0) * (ahead - centre))
    triangle = np.linalg.qr(np.column_stack([turned[:, order], misses]), mode="r")
    at, column = np.nonzero(np.abs(triangle[:, :-1]) * (ahead - centre)[order] > _ROUNDING * noise)
    values, column = triangle[at, column], order[column]
    response = triangle[:, -1] + np.bincount(at, values * centre[column], len(triangle))
    return np.column_stack([at, column, values]), response


@dataclass(frozen=True)
class Warps:
    """The same for the scalars: the scales, shapes and correlations."""

    mixing: Any
    """Takes independent scores to correlated ones."""
    warp_constant: Any
    warp_line: Any
    warp_bends: Any
    """With the two before: each scalar's weights of 1, its score, and a softplus at each knot."""

    @classmethod
    def guided(cls, guide: Guide | None, estimated: Array) -> "Warps":
        """`estimated` is a mask over the scalars. With no guide, nothing is changed."""
        mixing, warp = np.eye(len(estimated)), np.tile(_UNBENT, (len(estimated), 1))
        if guide:
            mixing[np.ix_(estimated, estimated)] = np.linalg.cholesky(guide.correlation)
            for index, quantiles in zip(np.flatnonzero(estimated), guide.quantiles, strict=True):
                warp[index] = _warp(guide.scores, quantiles)
        return cls(mixing, warp[:, 0], warp[:, 1], warp[:, 2:])

    def scalars(self, xp: Any, position: Any) -> tuple[Any, Any]:
        """The scalars on the whole real line, and their log Jacobian up to a constant."""
        values, slopes = self._bent(xp, (self.mixing @ position.T).T)
        return values, xp.log(slopes).sum(axis=-1)

    def position_of(self, scalars: Array) -> Array:
        scores = np.linspace(-200, 200, 4001)
        curves = zip(scalars, self._bent(np, scores[:, None])[0].T, strict=True)
        return np.linalg.solve(self.mixing, [np.interp(at, curve, scores) for at, curve in curves])

    def _bent(self, xp: Any, scores: Any) -> tuple[Any, Any]:
        bends, slopes = _hinges(xp, scores)
        values = self.warp_constant + self.warp_line * scores
        values += (self.warp_bends * bends).sum(axis=-1)
        return values, self.warp_line + (self.warp_bends * slopes).sum(axis=-1)


def _hinges(xp: Any, scores: Any) -> tuple[Any, Any]:
    """A smooth hinge at each knot, and its slope."""
    past = _SHARPNESS * (scores[..., None] - _KNOTS)
    hinge = xp.logaddexp(0.0, past)
    return hinge / _SHARPNESS, xp.exp(past - hinge)


def _warp(scores: Array, quantiles: Array) -> Array:
    """An increasing function that takes these normal scores close to these quantiles."""
    centre, least_slope = np.median(quantiles), np.gradient(quantiles, scores).min() / 2
    # The function runs straight on past the scores, so knots out there get no weight.
    used = np.append(True, np.abs(_KNOTS) < scores.max() - 0.1)
    hinges = np.column_stack([scores, _hinges(np, scores)[0]])[:, used]
    # Fitting each stretch's slope, rather than each hinge's weight, lets slopes be held positive.
    stretches = -np.diff(hinges, append=0)
    excess = (quantiles - centre) / least_slope - scores
    centred = stretches - stretches.mean(axis=0), excess - excess.mean()
    if (slopes := np.linalg.lstsq(*centred)[0]).min() < 0:
        slopes = scipy.optimize.nnls(*centred)[0]
    weights = np.zeros(len(used))
    weights[used] = least_slope * np.diff(slopes + 1, prepend=0)
    return np.append(centre + least_slope * (excess - stretches @ slopes).mean(), weights)
