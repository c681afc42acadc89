"""A model with effects as one least-squares problem, in coordinates that suit the arithmetic.

The largest grouping factor is `blocked`: its levels share no row, so each is dealt with alone.
All other unknowns are `dense`: the other factors' effects, the splines', and the coefficients.
"""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from veribayes.arrays import Array
from veribayes.config import limits
from veribayes.errors import InputError
from veribayes.regression.design import blocks
from veribayes.regression.effects import Grouping, places_of, size_of
from veribayes.regression.lines import effect_matrix
from veribayes.regression.priors import Prior
from veribayes.regression.regression import Regression
from veribayes.regression.series import carried

_SMALL = 200_000  # entries of a matrix that is not worth keeping sparse


@dataclass(frozen=True)
class Sums:
    """The rows, after a QR within each level of the blocked factor. Columns are [dense, y].

    The axis `point` has one entry unless the noise's shape reweighs the rows.
    """

    own: Array
    """R, as (row, column, point, level)."""
    shared: Any
    """What the same rows hold in the other columns, as (row, point, level, column).

    If that is large and mostly zero, it is a sparse matrix of (row and level, column).
    """
    within: Array
    """The cross products of all that is left, as (point, column, column)."""
    log_jacobian: Array


class System:
    """With `whiten` false, the coefficients keep their own units."""

    def __init__(self, regression: Regression, whiten: bool = True) -> None:
        self.regression, self.design, self.prior = regression, regression.design, regression.prior
        terms = self.design.effects
        self.shaped = bool(self.design.spread or self.design.series)
        self.is_gaussian = regression.spec.likelihood.is_normal
        """If not, the rows have no weights and a response of 0 until they are `reweighed`."""
        apart = [index for index, term in enumerate(terms) if self._keeps_levels_apart(term)]
        self.blocked = max(apart, key=lambda index: size_of(terms[index]), default=None)
        self.levels, self.width = (0, 0) if self.blocked is None else terms[self.blocked].shape
        rest = [index for index in range(len(terms)) if index != self.blocked]
        self.dense_terms = dict(zip(rest, places_of([terms[i] for i in rest]), strict=True))
        """Each one's place among the dense unknowns, column by column."""
        self.dummies = sum(size_of(terms[i]) for i in rest if isinstance(terms[i], Grouping))
        self.first_coefficient = sum(size_of(terms[index]) for index in rest)
        self.size = self.first_coefficient + len(self.prior.terms)
        self._check_size()
        size = len(self.prior.terms)
        unchanged: tuple[Array, Array] = np.zeros(size), np.eye(size)
        self.origin, self.basis = self._whitening() if whiten else unchanged
        """The coefficients are `origin + basis @` their dense unknowns."""

    @property
    def blocked_size(self) -> int:
        """The number of blocked unknowns, as `size` is that of the dense ones."""
        return self.levels * self.width

    def under(self, prior: Prior) -> "System":
        """For a prior of the same form, in the same coordinates, so that the sums carry over."""
        other = copy(self)
        other.prior, other.regression = prior, replace(self.regression, prior=prior)
        return other

    @cached_property
    def to_effects(self) -> Any:
        """Sparse, from the dense unknowns and then the blocked ones to the user's effects."""
        terms, places = self.design.effects, places_of(self.design.effects)
        starts = {index: place.start for index, place in self.dense_terms.items()}
        total = sparse.csr_array((sum(map(size_of, terms)), self.size + self.blocked_size))
        for index, block in enumerate(self.prior.covariances):
            shape = block.levels, *block.uncentring.shape
            level, user, centred = np.indices(shape).reshape(3, -1)
            rows = places[index].start + level * len(block.scales) + user
            columns = starts.get(index, self.size) + centred * block.levels + level
            total += sparse.csr_array(
                (block.uncentring[user, centred], (rows, columns)), total.shape
            )
        return total

    def to_user(self, dense: Array, blocked: Array) -> tuple[Array, Array | None]:
        """Coefficients and effects. Each argument has a row for each draw."""
        coefficients = self.origin + dense[:, self.first_coefficient :] @ self.basis.T
        effects = (self.to_effects @ np.hstack([dense, blocked]).T).T
        return coefficients, effects if self.design.effects else None

    def from_user(self, coefficients: Array, effects: Array | None) -> tuple[Array, Array]:
        parts, count = {}, len(coefficients)
        places = [] if effects is None else places_of(self.design.effects)
        for index, place in enumerate(places):
            block = self.prior.covariances[index]
            by_level = np.asarray(effects)[:, place].reshape(count, block.levels, -1)
            parts[index] = (np.linalg.inv(block.uncentring) @ by_level.mT).reshape(count, -1)
        blocked = np.zeros((count, 0)) if self.blocked is None else parts.pop(self.blocked)
        own = np.linalg.solve(self.basis, (coefficients - self.origin).T).T
        return np.hstack([*parts.values(), own]), blocked

    @property
    def prior_rows(self) -> Array:
        """The coefficients' prior as observations of them: [their columns, y]."""
        rows, centre = self.prior.coefficients.as_rows
        return np.column_stack([rows @ self.basis, rows @ (centre - self.origin)])

    @cached_property
    def keeps_dummies_sparse(self) -> bool:
        return not self.shaped and len(self.design) * self.dummies > _SMALL

    @property
    def codes(self) -> Array:
        """Each row's level of the blocked factor."""
        term = None if self.blocked is None else self.design.effects[self.blocked]
        return term.codes if isinstance(term, Grouping) else np.zeros(len(self.design), dtype=int)

    def rows(self) -> tuple[Array, Any]:
        """The weighted rows of [blocked columns, dense columns, y], and any dummies kept apart."""
        design, apart = self.design, self.dummies * self.keeps_dummies_sparse
        if not self.is_gaussian:
            design = replace(design, response=np.zeros(len(design)), weights=None)
        rows, dummies = np.empty((len(design), self.width + self.size - apart + 1)), []
        turn = np.block([[self.basis, -self.origin[:, None]], [np.zeros(len(self.basis)), 1]])
        for some in blocks(len(design), 65_536):
            rows[some, -len(turn) :] = design.matrix(some) @ turn
            if design.effects:
                weights = 1 if design.weights is None else np.sqrt(design.weights[some, None])
                loadings = sparse.csr_array(effect_matrix(design.effects, some) * weights)
                loadings = loadings @ self.to_effects
                dummies.append(loadings[:, :apart])
                others = loadings[:, apart : self.first_coefficient]
                rows[some, self.width : -len(turn)] = others.toarray()
                for column in range(self.width):
                    start = self.size + column * self.levels
                    rows[some, column] = loadings[:, start : start + self.levels].sum(axis=1)
        return rows, sparse.vstack(dummies, format="csr") if apart else None

    @cached_property
    def fixed_sums(self) -> Sums:
        """For noise whose shape is known."""
        rows, dummies = self.rows()
        return self._sums(
            rows[:, None], dummies, np.array([self.regression.reduction.log_jacobian])
        )

    def reweighed(self, weights: Array, response: Array) -> Sums:
        """Of normal rows with these weights and responses, as (row, point), and a sigma of 1.

        If `keeps_dummies_sparse`, there must be one point.
        """
        (rows, dummies), roots = self._kept_rows, np.sqrt(weights)
        weighted = rows[:, None] * roots[..., None]
        weighted[..., -1] += response * roots
        dummies = None if dummies is None else sparse.csr_array(dummies * roots)
        return self._sums(weighted, dummies, np.zeros(1))

    def line(self, dense: Array, blocked: Array) -> Array:
        """Of a model that is not Gaussian, as (row, point), from each point's unknowns."""
        rows, dummies = self._kept_rows
        others = rows[:, self.width : -1]
        line = others @ dense[:, self.size - others.shape[1] :].T - rows[:, -1:]
        if dummies is not None:
            line += dummies @ dense[:, : self.dummies].T
        for column in range(self.width):
            line += rows[:, [column]] * blocked.T[column * self.levels + self.codes]
        return np.asarray(line)

    def _sums(self, rows: Array, dummies: Any, log_jacobian: Array) -> Sums:
        sums, axes = self._reduce(rows, log_jacobian)
        if dummies is None:
            return sums
        positions = self.codes[:, None] + self.levels * np.arange(self.width)
        starts, shape = np.arange(len(rows) + 1) * self.width, (len(rows), self.blocked_size)
        turned = sparse.csr_array((axes.ravel(), positions.ravel(), starts), shape).T @ dummies
        mixed = dummies.T @ rows[:, 0, self.width :]
        corner = (dummies.T @ dummies - turned.T @ turned).toarray()
        within = np.block([[corner, mixed], [mixed.T, sums.within[0]]])
        shared = sparse.hstack([turned, sums.shared.reshape(shape[1], -1)], format="csr")
        if np.prod(shared.shape) <= _SMALL:
            shared = shared.toarray().reshape(self.width, 1, self.levels, -1)
        return Sums(sums.own, shared, within[None], log_jacobian)

    def sums(self, spread: Array | None, rho: Array | None) -> Sums:
        """At some points of the noise's shape. Sigma is the noise at the spread's `centres`."""
        if not self.shaped:
            return self.fixed_sums
        rows, log_scale = self._kept_rows[0][:, None], np.zeros((len(self.design), 1))
        if self.design.spread and self.prior.spread and spread is not None:
            log_scale = (self.design.spread.values - self.prior.spread.centres) @ spread.T
            rows = rows * np.exp(-log_scale)[..., None]
        if self.design.series and rho is not None:
            previous, steps = self.design.series.before
            carry = carried(rho, steps[:, None])[..., None]
            rows = (rows - carry * rows[previous]) / np.sqrt(1 - carry**2)
            log_scale = log_scale + np.log1p(-(carry[..., 0] ** 2)) / 2
        return self._reduce(rows, self.regression.reduction.log_jacobian - log_scale.sum(axis=0))[0]

    @cached_property
    def reduced_rows(self) -> tuple[Array, Array] | None:
        """Fewer rows with the same sum of squares as `rows`, and their levels. None if no fewer."""
        if self.shaped or not self.is_gaussian or sparse.issparse((sums := self.fixed_sums).shared):
            return None
        count = self.blocked_size
        own = sums.own[:, :, 0].transpose(0, 2, 1).reshape(count, self.width)
        squares = np.diag(sums.within[0])
        sizes = np.sqrt(np.maximum(squares, 1e-12 * squares[:-1].max() + 1e-100))
        sizes[-1] = np.sqrt(max(squares[-1], 1e-100))
        variances, axes = np.linalg.eigh(sums.within[0] / np.outer(sizes, sizes))
        rest = (axes * np.sqrt(np.maximum(variances, 0))).T * sizes
        padding = np.zeros((len(rest), self.width))
        rows = np.block([[own, sums.shared.reshape(count, self.size + 1)], [padding, rest]])
        codes = np.append(np.tile(np.arange(self.levels), self.width), np.zeros(len(rest), int))
        return (rows, codes) if len(rows) < len(self.design) else None

    @cached_property
    def _kept_rows(self) -> tuple[Array, Any]:
        return self.rows()

    @cached_property
    def _level_sums(self) -> Any:
        count = len(self.design)
        shape = max(self.levels, 1), count  # the last levels may have no rows
        return sparse.csr_array((np.ones(count), (self.codes, np.arange(count))), shape)

    def _reduce(self, rows: Array, log_jacobian: Array) -> tuple[Sums, Array]:
        """Gram-Schmidt in each level, in place, on (row, point, column). Also gives its axes."""

        def by_level(values: Array) -> Array:
            sums = self._level_sums @ values.reshape(len(values), -1)
            return np.asarray(sums.reshape(-1, *values.shape[1:]))

        width, codes = self.width, self.codes
        top = np.zeros((width, self.levels, *rows.shape[1:]))
        axes = np.empty_like(rows[..., :width])
        sizes = by_level(rows[..., :width] ** 2) if width else rows
        for column in range(width):
            squares = by_level(rows[..., column] ** 2)
            squares[squares <= 1e-20 * sizes[..., column]] = np.inf  # the level has no such axis
            axes[..., column] = rows[..., column] / np.sqrt(squares)[codes]
            top[column, ..., column:] = by_level(axes[..., [column]] * rows[..., column:])
            rows[..., column:] -= axes[..., [column]] * top[column, ..., column:][codes]
        rest = np.moveaxis(rows[..., width:], 0, 1)
        own, shared = top[..., :width].transpose(0, 3, 2, 1), top[..., width:].transpose(0, 2, 1, 3)
        return Sums(own.copy(), shared.copy(), rest.mT @ rest, log_jacobian), axes

    def _whitening(self) -> tuple[Array, Array]:
        coefficients, reduction = self.prior.coefficients, self.regression.reduction
        rows, centre = coefficients.as_rows
        if coefficients.unit == "ridge":  # a tiny sd stays accurate only on the prior's own axes
            free = np.diag(np.linalg.norm(reduction.predictors, axis=0))[coefficients.flat]
            return centre, np.linalg.inv(np.vstack([rows, free]))
        noise = max(abs(reduction.response[-1]), 1e-6 * np.linalg.norm(reduction.response), 1e-100)
        weighted = reduction.triangle * np.sqrt(reduction.count) / noise
        triangle = np.linalg.qr(np.vstack([weighted, np.column_stack([rows, rows @ centre])]), "r")
        basis = np.linalg.inv(triangle[:-1, :-1])
        return basis @ triangle[:-1, -1], basis

    def _keeps_levels_apart(self, term: object) -> bool:
        """Noise that carries over from one level to another ties them together."""
        series = self.design.series
        return isinstance(term, Grouping) and (
            series is None or bool((term.codes[series.before[0]] == term.codes).all())
        )

    def _check_size(self) -> None:
        if self.first_coefficient > limits.OTHER_EFFECTS:
            raise InputError(
                f"`ar1` ties {self.first_coefficient:,} level effects together, past the limit of "
                f"{limits.OTHER_EFFECTS:,}. If each level is its own series, name it in `by`."
            )
        if self.shaped and len(self.design) * self.size > limits.SHAPED_CELLS:
            raise InputError(
                f"With `spread` or `ar1`, {len(self.design):,} rows × {self.size:,} columns is "
                f"past the limit of {limits.SHAPED_CELLS:,}."
            )
