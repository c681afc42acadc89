"""A few weighted points that integrate smooth functions as an integral's many points do."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np
import scipy  # which loads `optimize` on first use

from veribayes.arrays import Array
from veribayes.posterior.marginals import Empirical
from veribayes.reference.importance import Integral

_HIGHEST_DEGREE = 14
_CANDIDATES_PER_NODE = 12
_MOST_POINTS = 32_768


@dataclass(frozen=True)
class Nodes:
    """Two rules of equal weight, each exact for polynomials. Their difference shows their error."""

    positions: Array
    """Among the integral's points."""
    weights: Array
    contrast: Array
    """Weights that give half of the difference between the two rules."""
    scores: Array
    """Of all the integral's points."""

    @classmethod
    def of(cls, integral: Integral, also: Array, most: int) -> "Nodes":
        """About `most` nodes. The columns of `also` keep their means and mean squares too."""
        weights, size = integral.weights, integral.free.shape[1]
        if not size:
            return cls(np.zeros(1, dtype=int), np.ones(1), np.zeros(1), integral.free)
        scores = Empirical(integral.free.T, weights).normal_scores(integral.free)
        fitting = (d for d in range(_HIGHEST_DEGREE, 1, -1) if 2 * comb(size + d, d) <= most)
        degree = next(fitting, 1)

        centre = weights @ also
        sd = np.sqrt(weights @ (also - centre) ** 2)

        def features(points: Array | slice) -> Array:
            standard = (also[points] - centre) / sd
            return np.hstack([polynomials(scores[points], degree), standard, standard**2])

        starts = range(0, len(weights), _MOST_POINTS)
        parts = (slice(start, start + _MOST_POINTS) for start in starts)
        target = sum(weights[part] @ features(part) for part in parts)
        random, rules = np.random.default_rng(0), []
        for _ in range(2):
            count = min(max(_CANDIDATES_PER_NODE * len(np.ravel(target)), 300), len(weights))
            chance = np.sqrt(weights)  # the tails need candidates too
            chosen = random.choice(len(weights), count, replace=False, p=chance / chance.sum())
            # Each candidate enters as a unit vector, or the remote ones would always win.
            sizes = np.linalg.norm(table := features(chosen), axis=1)
            shares = scipy.optimize.nnls(table.T / sizes, target, maxiter=100 * count)[0] / sizes
            rules.append((chosen[shares > 0], shares[shares > 0] / shares.sum() / 2))
        (first, one), (second, other) = rules
        return cls(np.append(first, second), np.append(one, other), np.append(one, -other), scores)

    def spread_over_points(self, values: Array) -> Array:
        """Values at the nodes, carried to all of the integral's points by a quadratic."""
        terms, roots = polynomials(self.scores, 2), np.sqrt(self.weights)[:, None]
        return np.asarray(terms @ np.linalg.lstsq(terms[self.positions] * roots, values * roots)[0])


def polynomials(scores: Array, degree: int) -> Array:
    """Products of Hermite polynomials, which are orthonormal for independent normal scores."""
    size, norms = scores.shape[1], np.sqrt(np.cumprod([1, *range(1, degree + 1)]))
    single = np.polynomial.hermite_e.hermevander(scores, degree) / norms
    columns = []
    for chosen in combinations_with_replacement(range(size + 1), degree):
        powers = np.bincount(chosen, minlength=size + 1)[:size]
        columns.append(
            np.prod([single[:, axis, powers[axis]] for axis in np.flatnonzero(powers)], 0)
        )
    return np.column_stack(np.broadcast_arrays(*columns, np.ones(len(scores)))[:-1])
