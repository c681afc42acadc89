"""The posterior of the coefficients and sigma, mixed over models."""

from functools import cached_property

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.sampled import SampledPosterior
from veribayes.regression.draws import Draws
from veribayes.regression.regression import Regression
from veribayes.studies.subsets import Subsets
from veribayes.studies.zellner_siow import over_g

_POINTS = 2**15  # of a Sobol sequence
_MOST_MODELS, _FEWEST_MODELS, _OPERATIONS = 4096, 256, 2e10


class AveragedPosterior(SampledPosterior):
    """The coefficients' means and sds are sums over models. The rest comes from even points."""

    def __init__(
        self, regression: Regression, interval: Interval, subsets: Subsets, probability: Array
    ) -> None:
        from scipy.stats import qmc

        count = len(regression.design.terms)
        affordable = int(np.clip(_OPERATIONS / count**3, _FEWEST_MODELS, _MOST_MODELS))
        chosen, shares = _representatives(probability, affordable)
        levels = qmc.Sobol(count + 3, bits=52, rng=0).random(_POINTS)
        levels = levels[np.argsort(levels[:, 0])]
        portions = np.split(levels[:, 1:], np.searchsorted(levels[:, 0], shares.cumsum()[:-1]))
        points, means, root = [], [], np.zeros((0, count))
        for model, share, portion in zip(subsets.models[chosen], shares, portions, strict=True):
            one = _OneModel(subsets, model, len(regression.design))
            points.append(one.points(portion))
            means.append(one.mean)
            root = np.linalg.qr(np.vstack([root, np.sqrt(share) * one.spread]), mode="r")
        super().__init__(regression, Draws(regression.prior, np.vstack(points)), interval)
        self._centre = shares @ np.array(means)
        between = np.sqrt(shares)[:, None] * (np.array(means) - self._centre)
        self._spread = np.linalg.qr(np.vstack([root, between]), mode="r")


def _representatives(probability: Array, most: int) -> tuple[Array, Array]:
    """At most `most` models, and their shares: the likeliest, and an even sample of the rest."""
    if len(probability) <= most:
        return np.arange(len(probability)), probability
    half = most // 2
    likeliest = np.argpartition(-probability, half)[:half]
    shares, rest = np.zeros(len(probability)), probability.copy()
    shares[likeliest], rest[likeliest] = probability[likeliest], 0
    edges = rest.cumsum()
    sampled = np.searchsorted(edges, (np.arange(half) + 0.5) / half * edges[-1])
    np.add.at(shares, sampled, edges[-1] / half)
    return np.flatnonzero(shares), shares[shares > 0]


class _OneModel:
    """On orthonormal columns, the coefficients are independent given g and sigma.

    Each slope's mean and variance are then those of least squares, times g / (1 + g).
    """

    def __init__(self, subsets: Subsets, model: int, rows: int) -> None:
        columns = subsets.columns(model)
        triangle = np.linalg.qr(subsets.triangle[:, [*columns, -1]], mode="r")
        self._to_design = subsets.to_design[:, columns] @ np.linalg.inv(triangle[:-1, :-1])
        self._fitted, self._dof = triangle[:-1, -1], rows - 1
        total, residual = (triangle[1:, -1] ** 2).sum(), triangle[-1, -1] ** 2
        g, log_shares = over_g(rows, len(columns) - 1, np.array([residual / total]))
        self._shares = special.softmax(log_shares[0])
        self._squares = (total + g * residual) / (1 + g)
        self._shrinkage = np.where(np.arange(len(columns)) == 0, 1, (g / (1 + g))[:, None])

    @cached_property
    def _mean_shrinkage(self) -> Array:
        return np.asarray(self._shares @ self._shrinkage)

    @property
    def mean(self) -> Array:
        return np.asarray(self._to_design @ (self._mean_shrinkage * self._fitted))

    @property
    def spread(self) -> Array:
        """A root of the coefficients' covariance."""
        variances = self._shares * self._squares / (self._dof - 2) @ self._shrinkage
        with_g = np.sqrt(self._shares @ (self._shrinkage - self._mean_shrinkage) ** 2)
        rows = np.vstack([np.diag(np.sqrt(variances)), with_g * self._fitted])
        return np.asarray(rows @ self._to_design.T)

    def points(self, levels: Array) -> Array:
        """The coefficients and sigma, from uniform numbers for g, sigma and each column."""
        node = np.searchsorted(self._shares.cumsum()[:-1], levels[:, 0])
        sigma = np.sqrt(self._squares[node] / special.chdtri(self._dof, levels[:, 1]))[:, None]
        shrinkage = self._shrinkage[node]
        noise = special.ndtri(levels[:, 2:][:, : len(self._fitted)])
        orthonormal = shrinkage * self._fitted + np.sqrt(shrinkage) * sigma * noise
        return np.hstack([orthonormal @ self._to_design.T, sigma])
