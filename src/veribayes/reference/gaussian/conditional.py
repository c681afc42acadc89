"""Given the scales: the marginal likelihood, and the Gaussian of the coefficients and effects."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from veribayes.arrays import Array
from veribayes.regression import small_matrices as small
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.system import Sums, System

_VALUES_AT_ONCE = 300_000


class Conditional:
    """At several points of `free`, the parameters after the coefficients on the whole real line.

    Eliminating the blocked factor level by level leaves one Cholesky factor of the dense unknowns.
    Small matrices have an entry for each (point, level).
    """

    def __init__(self, system: System, free: Array, sums: Sums | None = None) -> None:
        """`sums` stand in for the rows of a model that is not normal."""
        self.system, prior = system, system.prior
        self.free, self.scales = prior.with_zero_coefficients(free), scales_at(system, free)
        spread = self.scales["spread"] if prior.spread else None
        rho = self.scales["rho"] if system.design.series else None
        self.sums = sums or system.sums(spread, rho)
        self.sigma = np.ones(len(free)) if sums else self.scales["sigma"]
        if prior.spread:
            self.sigma = self.sigma * np.exp(spread @ prior.spread.centres)
        self.roots = [
            b.centred_root(self.free[:, prior.places[b.name][1]]) for b in prior.covariances
        ]

    def __len__(self) -> int:
        return len(self.free)

    @cached_property
    def log_marginal(self) -> Array:
        """log p(y | scales). A flat prior counts as having density 1."""
        system, coefficients = self.system, self.system.prior.coefficients
        pivots = np.diagonal(self._factor, axis1=1, axis2=2)
        total = -np.log(pivots[:, :-1]).sum(axis=1) - (pivots[:, -1] ** 2 - 1) / 2
        total += self.sums.log_jacobian - len(system.design) * np.log(self.sigma)
        total -= (len(system.design) - coefficients.flat.sum()) * np.log(2 * np.pi) / 2
        total += coefficients.log_determinant + np.linalg.slogdet(system.basis)[1]
        total -= np.log(self._prior_widths).sum(axis=1)
        for index in system.dense_terms:
            pivots = np.diagonal(self.roots[index], axis1=1, axis2=2)
            total -= system.prior.covariances[index].levels * np.log(pivots).sum(axis=1)
        if system.width:
            total -= small.log_determinant(np, self._level_noise).sum(axis=1)
        return np.asarray(total)

    @property
    def log_posterior(self) -> Array:
        return np.asarray(self.log_marginal + self.system.prior.log_density_of_others(self.free))

    @property
    def precision_root(self) -> Array:
        """Of the dense unknowns, with the blocked ones integrated out. Lower triangular."""
        return self._factor[:, :-1, :-1]

    @cached_property
    def covariance_root(self) -> Array:
        if self.system.size < 32:
            return np.linalg.inv(self.precision_root).mT
        return np.array([lapack.dtrtri(root, lower=True)[0].T for root in self.precision_root])

    @cached_property
    def mean(self) -> Array:
        """Of the dense unknowns."""
        return np.asarray(np.matvec(self.covariance_root, self._factor[:, -1, :-1]))

    def blocked_given(self, dense: Array, scores: Array) -> Array:
        """The blocked effects that lie these normal `scores` from their mean, given `dense`."""
        if not self.system.width:
            return scores
        shifted = np.add(self._level_signal(dense), self._by_column(scores))
        unit = small.solve_transposed(self._level_precision, list(shifted))
        return np.hstack(small.times(self._level_prior, unit))

    def sample(self, random: np.random.Generator) -> Draws:
        """One draw at each point."""
        return self.draws_at(random.standard_normal)

    def draws_at(self, scores_of: Callable[[tuple[int, ...]], Array]) -> Draws:
        """`scores_of` takes a shape, and gives how many sds each unknown lies from its mean."""
        system = self.system
        dense = self.mean + np.matvec(self.covariance_root, scores_of(self.mean.shape))
        scores = scores_of((len(self), system.blocked_size))
        coefficients, effects = system.to_user(dense, self.blocked_given(dense, scores))
        columns = np.hstack([coefficients, self.scales.columns[:, len(system.basis) :]])
        return Draws(system.prior, columns, effects=effects)

    def whiten(self, draws: Draws) -> Array:
        """Independent standard normals, if these draws are right. The coefficients' come first."""
        dense, blocked = self.system.from_user(draws.coefficients, draws.effects)
        scores = [(np.vecmat(dense, self.precision_root) - self._factor[:, -1, :-1])[:, ::-1]]
        if self.system.width:
            unit = small.solve(self._level_prior, list(self._by_column(blocked)))
            whitened = small.times(small.transposed(self._level_precision), unit)
            scores += list(np.subtract(whitened, self._level_signal(dense)))
        return np.hstack(scores)

    def level_responses(self) -> tuple[Array, Array]:
        """Given the dense unknowns: the blocked effects' covariance, and their slope on those.

        As (column, column, point, level), and (column, point, level, dense unknown).
        """
        precision, width = self._level_precision, self.system.width
        root = [small.solve(precision, row) for row in self._level_prior]
        covariance: Array = np.array(small.product(root, small.transposed(root)))
        own = small.transposed(list(self.sums.own / self.sigma[:, None] ** 2))
        shrinkage: Array = np.array(small.product(list(covariance), own))[..., None]
        shared = self.sums.shared
        if sparse.issparse(shared):
            shared = shared.toarray().reshape(width, 1, self.system.levels, -1)
        return covariance, -np.array(small.times(list(shrinkage), list(shared[..., :-1])))

    @cached_property
    def data_products(self) -> Array:
        """Of [dense, y] under the noise and the blocked effects together."""
        products, shared = self.sums.within, self.sums.shared
        if self.system.width and sparse.issparse(shared):
            products = products + [self._sparse_products(point) for point in range(len(self))]
        elif self.system.width:
            noise = [[np.asarray(entry)[..., None] for entry in row] for row in self._level_noise]
            whitened = np.concatenate(small.solve(noise, list(shared)), axis=1)
            products = products + whitened.mT @ whitened
        return np.asarray(products / self.sigma[:, None, None] ** 2)

    @cached_property
    def _factor(self) -> Array:
        """Of the precision, bordered by y. The corner has 1 added, so that it stays positive."""
        system, products = self.system, self.data_products.copy()
        first, rows = system.first_coefficient, system.prior_rows / self._prior_widths[..., None]
        products[:, first:, first:] += rows.mT @ rows
        products[:, -1, -1] += 1
        for index, place in system.dense_terms.items():
            inverse = np.linalg.inv(self.roots[index])
            at = np.arange(place.start, place.stop).reshape(inverse.shape[1], -1)
            products[:, at[:, None], at] += (inverse.mT @ inverse)[..., None]
        return _cholesky(products)

    @cached_property
    def _prior_widths(self) -> Array:
        prior = self.system.prior
        return prior.coefficients.widths(prior.unit(self.scales.columns) * np.ones(len(self)))

    @cached_property
    def _level_prior(self) -> small.Matrix:
        assert self.system.blocked is not None
        return list(np.moveaxis(self.roots[self.system.blocked], 0, -1)[..., None])

    @cached_property
    def _level_loadings(self) -> small.Matrix:
        """How a level's rows respond to standard normal effects, in units of sigma."""
        return small.product(list(self.sums.own / self.sigma[:, None]), self._level_prior)

    @cached_property
    def _level_noise(self) -> small.Matrix:
        loadings = self._level_loadings
        return small.root_of_one_plus(small.product(loadings, small.transposed(loadings)))

    @cached_property
    def _level_precision(self) -> small.Matrix:
        loadings = self._level_loadings
        return small.root_of_one_plus(small.product(small.transposed(loadings), loadings))

    def _level_signal(self, dense: Array) -> small.Vector:
        combination, shared = np.column_stack([-dense, np.ones(len(dense))]), self.sums.shared
        if sparse.issparse(shared):
            residuals = self._by_column((shared @ combination.T).T)
        else:
            residuals = np.matvec(shared, combination)
        pull = small.times(
            small.transposed(self._level_loadings), list(residuals / self.sigma[:, None])
        )
        return small.solve(self._level_precision, pull)

    def _by_column(self, blocked: Array) -> Array:
        return blocked.reshape(len(blocked), self.system.width, -1).swapaxes(0, 1)

    def _sparse_products(self, point: int) -> Any:
        width, levels = self.system.width, self.system.levels
        noise = [
            [entry[point] if np.ndim(entry) else 0.0 for entry in row] for row in self._level_noise
        ]
        inverse = small.transposed([small.solve(noise, list(unit)) for unit in np.eye(width)])
        parts = [[sparse.diags_array(entry * np.ones(levels)) for entry in row] for row in inverse]
        whitened = sparse.block_array(parts, format="csr") @ self.sums.shared
        return (whitened.T @ whitened).toarray()


def cost(system: System) -> float:
    """Roughly the seconds that one point takes."""
    columns = system.size + 1
    if not system.shaped and sparse.issparse(shared := system.fixed_sums.shared):
        by_level = 1e-8 * (np.diff(shared.indptr) ** 2.0).sum()
    else:
        by_level = system.blocked_size * (columns**2 / 1e10 + columns * system.width / 2e8)
    by_row = len(system.design) * (columns**2 / 1e10 + columns * (2 + system.width) / 1e8)
    return float(2e-6 + columns**3 / 5e10 + columns**2 / 1e8 + by_level + by_row * system.shaped)


def scales_at(system: System, free: Array) -> Draws:
    """With coefficients of 0."""
    prior = system.prior
    return Draws(prior, prior.constrain(prior.with_zero_coefficients(free)))


def points_at_once(system: System) -> int:
    """Few enough that memory does not grow with their number."""
    rows = system.size + system.blocked_size
    rows += len(system.design) * (system.shaped or not system.is_gaussian)
    return max(_VALUES_AT_ONCE // (rows * (system.size + system.width)), 1)


def in_batches(system: System, free: Array) -> Iterator[tuple[slice, Conditional]]:
    for some in blocks(len(free), points_at_once(system)):
        yield some, Conditional(system, free[some])


def _cholesky(matrices: Array) -> Array:
    """nan where a matrix is singular to rounding, which happens only far out in the tails."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        factors = np.full_like(matrices, np.nan)
        for index, matrix in enumerate(matrices):
            with suppress(np.linalg.LinAlgError):
                factors[index] = np.linalg.cholesky(matrix)
        return factors
