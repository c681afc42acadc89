"""Coordinates in which, given sigma, the coefficients are independent normals."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack, solve_triangular

from veribayes.arrays import Array
from veribayes.errors import InputError, in_quotes
from veribayes.posterior.guide import Directions
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction, dependent_columns


@dataclass(frozen=True)
class Spectrum(Directions):
    """The data's other `residual_count` dimensions are pure noise."""

    inverse_basis: Array
    residual_squares: float
    residual_count: int
    log_constant: float

    @classmethod
    def of(cls, reduction: Reduction, prior: Prior) -> "Spectrum":
        """Eliminate the flat columns, whiten the rest by the prior, and take one SVD."""
        size, flats = len(prior.terms), int(prior.coefficients.flat.sum())
        require_identified(reduction, prior)
        order = np.argsort(~prior.coefficients.flat, kind="stable")
        triangle = np.linalg.qr(reduction.triangle[:, [*order, size]], mode="r")
        flat, normal = slice(flats), slice(flats, size)
        top, corner, bottom = triangle[flat, flat], triangle[flat, normal], triangle[normal, normal]
        surprise = triangle[:size, -1] - triangle[:size, normal] @ prior.coefficients.mean

        whitened = solve_triangular(prior.coefficients.root, bottom.T, trans="T").T
        left, strength, right = _svd(whitened)
        signal = left.T @ surprise[normal]
        seen = max(reduction.rank - flats, 0)
        residual_count = reduction.count - flats - seen
        residual_squares = triangle[-1, -1] ** 2 + (signal[seen:] ** 2).sum()
        strength[seen:] = signal[seen:] = 0

        basis, inverse = np.zeros((2, size, size))
        basis[normal, normal] = solve_triangular(prior.coefficients.root, right)
        basis[flat] = solve_triangular(
            top, np.hstack([np.eye(flats), -corner @ basis[normal, normal]])
        )
        inverse[flat] = triangle[flat, :size]
        inverse[normal, normal] = right.T @ prior.coefficients.root
        offset = np.concatenate([solve_triangular(top, surprise[flat]), prior.coefficients.mean])
        restore = np.argsort(order)
        return cls(
            offset[restore],
            basis[restore],
            inverse_basis=inverse[:, restore],
            strength=np.concatenate([np.ones(flats), strength]),
            signal=np.concatenate([np.zeros(flats), signal]),
            flat=np.arange(size) < flats,
            scaled=prior.scaled_by_sigma,
            residual_squares=float(residual_squares) if residual_count else 0.0,
            residual_count=residual_count,
            log_constant=reduction.log_jacobian
            - (reduction.count - flats) * np.log(2 * np.pi) / 2
            - np.log(np.abs(np.diag(top))).sum(),
        )

    def following(self, old: Prior, new: Prior) -> "Spectrum | None":
        """This spectrum under another prior, if that differs only in its width or in sigma's."""
        before, after = old.coefficients, new.coefficients
        same = all(np.array_equal(getattr(before, k), getattr(after, k)) for k in ("flat", "mean"))
        if not same or old.scaled_by_sigma != new.scaled_by_sigma:
            return None
        factor = before.root[0, 0] / after.root[0, 0] if len(before.root) else 1.0
        if not np.allclose(after.root * factor, before.root, rtol=1e-14, atol=0):
            return None
        stretch = np.where(self.flat, 1, factor)
        basis, inverse = self.basis * stretch, self.inverse_basis / stretch[:, None]
        return replace(self, strength=self.strength * stretch, basis=basis, inverse_basis=inverse)

    @property
    def measured(self) -> Array:
        """The directions with a normal prior that the data speak about."""
        return np.asarray(~self.flat & (self.strength > 0))

    @property
    def grows_with_sigma(self) -> Array:
        """The directions whose conditional sd is a constant times sigma."""
        return self.flat | self.scaled

    @property
    def noise_count(self) -> int:
        """The number of rows left to inform sigma, once flat coefficients have had theirs."""
        return self.residual_count + int(self.measured.sum())

    @property
    def scaled_squares(self) -> float:
        """The sum of squares in sigma's posterior, when every prior is scaled or flat."""
        return self.residual_squares + float((self.signal**2 / (1 + self.strength**2)).sum())

    def conditional(self, sigma: Array) -> tuple[Array, Array]:
        """The mean and sd of θ, with one row for each sigma."""
        sigma = sigma[..., None]
        prior_strength = ~self.flat * (np.ones_like(sigma) if self.scaled else sigma)
        total = np.hypot(self.strength, prior_strength)
        return self.strength / total * (self.signal / total), sigma / total

    def signal_sd(self, sigma: Array) -> Array:
        """The prior predictive sd of each signal, with one row for each sigma."""
        sigma = sigma[..., None]
        return np.asarray(np.hypot(sigma, self.strength * (sigma if self.scaled else 1)))

    def log_evidence(self, log_sigma: Array) -> tuple[float, Array]:
        """log p(y | sigma), as a constant plus a part that stays small near its peak.

        Their sum would carry a rounding error proportional to the number of rows.
        """
        sd = self.signal_sd(np.exp(log_sigma))[..., self.measured]
        varying = -(np.log(sd) + (self.signal[self.measured] / sd) ** 2 / 2).sum(axis=-1)
        count = self.residual_count
        if not self.residual_squares:
            return self.log_constant, varying - count * log_sigma
        peak = np.log(self.residual_squares / count) / 2
        away = log_sigma - peak
        varying -= count * (away + np.expm1(-2 * away) / 2)
        return self.log_constant - count * (peak + 0.5), varying


def _svd(matrix: Array) -> tuple[Array, Array, Array]:
    """U, s and V. Jacobi's method keeps small singular values when columns differ in scale."""
    norms = np.linalg.norm(matrix, axis=0)
    if not norms.any():
        return np.eye(len(matrix)), norms, np.eye(len(matrix))
    if norms.max() < 1e3 * norms.min():
        left, values, right = np.linalg.svd(matrix)
        return left, values, right.T
    values, left, right, work, _, _ = lapack.dgejsv(matrix, joba=2, jobu=1, jobr=0, jobp=0)
    return left, values * (work[0] / work[1]), right


def require_identified(reduction: Reduction, prior: Prior) -> None:
    if prior.coefficients.proper:
        return
    names = np.array(prior.terms)[prior.coefficients.flat]
    if reduction.count < len(names):
        cause = f"{len(names)} coefficients have flat priors, but there are {reduction.count} rows"
    elif involved := dependent_columns(reduction.predictors[:, prior.coefficients.flat]):
        cause = f"the data cannot separate {in_quotes(names[involved])}"
        cause += ", which are exactly collinear or zero and have flat priors"
    else:
        return
    raise InputError(f"The posterior is improper: {cause}. Give them `normal` priors.")
