"""Any number of rows, reduced to one small triangle with the same Gaussian likelihood."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.regression.design import Design, blocks

# On unit-norm columns, exact dependence leaves 1e-16 and NIST's Filip problem 2e-10.
RANK_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Reduction:
    """R from a QR of the weighted [X y]. X'X is never formed: it would square the condition."""

    triangle: Array
    count: int = 0
    log_jacobian: float = 0.0
    total_weight: float = 0.0

    @classmethod
    def empty(cls, columns: int) -> "Reduction":
        return cls(np.zeros((columns + 1, columns + 1)))

    @classmethod
    def of(cls, design: Design) -> "Reduction":
        return cls.empty(len(design.columns)).plus(design)

    def plus(self, design: Design) -> "Reduction":
        """The reduction of the earlier rows and these."""
        triangle = self.triangle
        panel = min(len(triangle), 4 if len(triangle) < 64 else 32)
        for rows in blocks(len(design)):
            triangle = lapack.dtpqrt(0, panel, triangle, design.matrix(rows), overwrite_b=True)[0]
        if not np.abs(triangle).max() < 1e120:
            raise InputError("The data hold numbers too large to square. Use larger units.")
        weight = len(design) if design.weights is None else design.weights.sum()
        return Reduction(
            triangle,
            self.count + len(design),
            self.log_jacobian + design.log_jacobian().sum(),
            self.total_weight + weight,
        )

    @property
    def predictors(self) -> Array:
        return self.triangle[:, :-1]

    @property
    def response(self) -> Array:
        return self.triangle[:, -1]

    @cached_property
    def rank(self) -> int:
        return min(self.count, self.predictors.shape[1] - len(null_space(self.predictors)))

    @cached_property
    def fits_perfectly(self) -> bool:
        """Whether the least-squares residual is no more than rounding error."""
        if abs(self.response[-1]) > 1e-3 * np.linalg.norm(self.response):
            return False  # more than even the worst conditioning leaves
        unit = unit_columns(self.predictors)
        solution = np.linalg.lstsq(unit, self.response, rcond=RANK_TOLERANCE)[0]
        residual = np.linalg.norm(self.response - unit @ solution)
        rounding = 4e-15 * (1 + self.count / 1e4) ** 0.5
        return bool(residual <= rounding * (np.linalg.norm(self.response) + abs(solution).sum()))

    def log_likelihood(self, coefficients: Array, sigma: Array) -> Array:
        """The Gaussian log likelihood of all rows, at each of some draws."""
        residuals = (self.response - coefficients @ self.predictors.T) / sigma[:, None]
        constant = self.log_jacobian - self.count * (np.log(sigma) + np.log(2 * np.pi) / 2)
        return np.asarray(constant - (residuals**2).sum(axis=1) / 2)


def constant_combination(design: Design, reduction: Reduction) -> Array | None:
    """Coefficients that make the line 1 in every row, if there are any.

    An intercept has them, and so have the cells of `0 + a:b`.
    """
    if design.right.has_intercept:
        return np.eye(1, len(design.terms)).ravel()
    level = Reduction.of(replace(design, response=np.ones(len(design)), offset=None))
    unit = unit_columns(level.predictors)
    solution = np.linalg.lstsq(unit, level.response, rcond=RANK_TOLERANCE)[0]
    # With no more rows than columns, any design can make a constant.
    exact = np.linalg.norm(level.response - unit @ solution) < 1e-11 * level.total_weight**0.5
    if not exact or level.rank == level.count:
        return None
    return np.asarray(solution / np.maximum(np.linalg.norm(level.predictors, axis=0), 1e-300))


def unit_columns(matrix: Array) -> Array:
    norms = np.linalg.norm(matrix, axis=0)
    return np.asarray(matrix / np.where(norms > 0, norms, 1))


def null_space(matrix: Array, tolerance: float = RANK_TOLERANCE) -> Array:
    """Combinations of a tall matrix's unit-norm columns that nearly vanish, one per row."""
    unit = unit_columns(matrix)
    if (np.linalg.svdvals(unit) > tolerance).all():
        return unit[:0]
    _, values, combinations = np.linalg.svd(unit, full_matrices=False)
    return np.asarray(combinations[values <= tolerance])


def dependent_columns(matrix: Array) -> list[int]:
    """The columns that take part in an exact linear dependence."""
    return list(map(int, np.flatnonzero(np.linalg.norm(null_space(matrix), axis=0) > 1e-6)))
