"""Climb to the modes of a posterior, from many starts at once."""

from dataclasses import dataclass, replace

import numpy as np

from veribayes.arrays import Array
from veribayes.reference.curvature import differences, newton_step, spread_of, stencil
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines
from veribayes.regression.reduction import Reduction
from veribayes.regression.regression import Regression

_MOST_STEPS = 150
_SETTLED = 1e-3  # twice the log density that a further step would gain
_DIFFERENCE = 3e-3
_LEAST_CURVATURE = 0.05


class Collapse(Exception):
    """A climb has run to sigma = 0, where the posterior has infinite mass."""


@dataclass(frozen=True)
class Mode:
    free: Array
    """The coefficients, and then the other parameters on the whole real line."""
    spread: Array
    """The covariance of those others."""
    measured: float
    """How many coefficients the data settle, and so how fast their volume grows with sigma."""
    log_mass: float


class Climber:
    """Newton steps for the coefficients take turns with steps for the other parameters.

    Those others climb their marginal density, since the joint one can peak at a sigma of zero.
    `noise` is a rough scale of the noise.
    """

    def __init__(self, regression: Regression, noise: float) -> None:
        self.regression, self.prior, self.noise = regression, regression.prior, noise
        self.size = len(self.prior.terms)
        prior_rows = self.prior.coefficients.as_rows[0] / noise**self.prior.scaled_by_sigma
        both = np.vstack([regression.reduction.predictors / noise, prior_rows])
        self.basis = np.linalg.inv(np.linalg.qr(both, mode="r"))
        """Steps are solved in these coordinates, where no condition number is squared."""

    def log_posterior(self, free: Array) -> Array:
        draws = Draws(self.prior, self.prior.constrain(free))
        return self.regression.log_likelihood(draws) + self.prior.log_density(free)

    def log_marginal(self, free: Array, measured: Array | float) -> Array:
        """Roughly, the others' density near a mode, with the coefficients integrated out."""
        sigma = self.prior.noise_scale(self.prior.constrain(free))
        return np.asarray(self.log_posterior(free) + measured * np.log(sigma))

    def climb(self, starts: Array) -> list[Mode]:
        """The distinct modes that these starts lead to, the heaviest first."""
        free, found = starts.copy(), list[Mode]()
        for steps_left in reversed(range(_MOST_STEPS)):
            with np.errstate(all="ignore"):
                precision, measured, rise = self._move_coefficients(free)
                height, spread, further_rise = self._move_others(free, measured)
            self._refuse_collapse(free)
            volume = np.linalg.slogdet(spread)[1] - np.linalg.slogdet(precision)[1]
            log_mass = height + volume / 2
            known = np.reshape([mode.free for mode in found], (-1, free.shape[1]))
            fresh = np.isfinite(log_mass) & self._distinct(free, known, precision, spread)
            settled = (rise + further_rise < _SETTLED) | (steps_left == 0)
            fields = zip(free, spread, measured, log_mass, fresh & settled, strict=True)
            found += [Mode(*mode) for *mode, arrived in fields if arrived]
            if not len(free := free[fresh & ~settled]):
                break
        return sorted(found, key=lambda mode: -mode.log_mass)

    def pull(self, free: Array, rows: slice = slice(None)) -> tuple[Array, Array, Array]:
        """For some rows: the line, the log density's slope in it, and its curvature."""
        draws = Draws(self.prior, self.prior.constrain(free))
        line = draws.line(Lines.fitted(self.regression.design, rows))
        response, weights = self.regression.observed(rows)
        return line, *self.regression.family.pull(response, line, draws, weights)

    def normal_rows(self, mode: Mode) -> Reduction:
        """Rows with normal noise that pull on the coefficients as the real ones do at this mode."""
        design, free = self.regression.design, mode.free[None]
        parts = [self.pull(free, rows) for rows in blocks(len(design), 65_536)]
        line, slope, curvature = (np.vstack(part)[:, 0] for part in zip(*parts, strict=True))
        curvature = np.maximum(curvature, 1e-200)
        weights = curvature * self.prior.noise_scale(self.prior.constrain(free)) ** 2
        return Reduction.of(replace(design, response=line + slope / curvature, weights=weights))

    def _move_coefficients(self, free: Array) -> tuple[Array, Array, Array]:
        """One step, in place. Gives the precision, how much is measured, and twice the rise."""
        prior_rows, centre = self.prior.coefficients.as_rows
        sigma = self.prior.noise_scale(self.prior.constrain(free))
        strength = sigma[:, None] ** (-2.0 * self.prior.scaled_by_sigma)
        turned = prior_rows @ self.basis
        of_prior = strength[..., None] * (turned.T @ turned)
        slope = strength * ((centre - free[:, : self.size]) @ prior_rows.T @ turned)
        precision = of_prior.copy()
        for rows in blocks(len(self.regression.design)):
            _, pulls, curvature = self.pull(free, rows)
            matrix = Lines.fitted(self.regression.design, rows).fixed @ self.basis
            slope += pulls.T @ matrix
            precision += (matrix.T * curvature.T[:, None, :]) @ matrix
        # A level that a sample of the rows lacks would otherwise leave this singular.
        traces = np.trace(precision, axis1=1, axis2=2)
        precision += 1e-13 * traces[:, None, None] * np.eye(self.size)
        covariance = np.linalg.inv(np.nan_to_num(precision))
        step = np.matvec(covariance, slope)
        self._ascend(free, step @ self.basis.T)
        unmeasured = (covariance * of_prior).sum(axis=(1, 2)) * (not self.prior.scaled_by_sigma)
        return precision, self.size - unmeasured, (step * slope).sum(axis=1)

    def _ascend(self, free: Array, step: Array) -> None:
        """Take as much of each step as does not lead downhill."""
        before, pending = self.log_posterior(free), np.arange(len(free))
        for _ in range(30):
            moved = free[pending]
            moved[:, : self.size] += step[pending]
            higher = self.log_posterior(moved) > before[pending] - 0.01
            free[pending[higher]] = moved[higher]
            if not len(pending := pending[~higher]):
                return
            step = step / 2

    def _move_others(self, free: Array, measured: Array) -> tuple[Array, Array, Array]:
        """One step, in place. Gives the height before it, their covariance, and twice the rise."""
        count = free.shape[1] - self.size
        offsets = np.pad(_DIFFERENCE * stencil(count), ((0, 0), (self.size, 0)))
        around = (free[:, None] + offsets).reshape(-1, free.shape[1])
        heights = self.log_marginal(around, measured.repeat(len(offsets))).reshape(len(free), -1)
        sigma = self.prior.noise_scale(self.prior.constrain(free))
        height = heights[:, 0] - measured * np.log(sigma)
        slope, curvature = differences(heights, count)
        spread = spread_of(curvature / _DIFFERENCE**2, _LEAST_CURVATURE)
        step = newton_step(slope / _DIFFERENCE, spread, longest=0.7)
        free[:, self.size :] += step
        return height, spread, (step * slope).sum(axis=1) / _DIFFERENCE

    def _distinct(self, free: Array, known: Array, precision: Array, spread: Array) -> Array:
        """Whether each climb is over half an sd from the known modes and the earlier climbs."""
        gaps = np.vstack([known, free]) - free[:, None]
        coefficients = np.linalg.solve(self.basis, gaps[..., : self.size].mT).mT
        others = gaps[..., self.size :]
        squares = (coefficients @ precision * coefficients).sum(axis=2)
        squares += (others @ np.linalg.inv(spread) * others).sum(axis=2)
        earlier = np.tri(len(free), len(known) + len(free), len(known) - 1, dtype=bool)
        return np.asarray(~(earlier & (squares < 0.25)).any(axis=1))

    def _refuse_collapse(self, free: Array) -> None:
        if self.prior.noise and not self.prior.known_sigma:
            reduction = self.regression.reduction
            sizes = np.linalg.norm(reduction.predictors, axis=0) / np.sqrt(reduction.count)
            rounding = 2e-14 * (np.abs(free[:, : self.size]) @ sizes + 1e-6 * self.noise)
            if (self.prior.noise_scale(self.prior.constrain(free)) < rounding).any():
                raise Collapse
