"""Find the modes and the shape of the scales' posterior, with all else integrated out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.config.priors import InverseGamma, Jeffreys, Known
from veribayes.errors import InputError
from veribayes.posterior.guide import Guide
from veribayes.reference.charts import NormalScores
from veribayes.reference.curvature import differences, newton_step, spread_of, stencil
from veribayes.reference.exact.solution import Solution
from veribayes.reference.gaussian.conditional import Conditional
from veribayes.reference.gaussian.shape import shape_of
from veribayes.reference.gaussian.tabulation import tabulate
from veribayes.reference.importance import AIM
from veribayes.reference.proposal import Basin, Component, Proposal
from veribayes.regression import scale_priors
from veribayes.regression.draws import Draws
from veribayes.regression.reduction import Reduction
from veribayes.regression.regression import Regression
from veribayes.regression.system import System

_REACH = 15  # from the mode, in logs. Further out there is no mass, and rounding takes over
_DIFFERENCE = 0.01
_MOST_STEPS = 60
_LEAST_CURVATURE = 0.1
_SETTLED = 0.003  # the square of the next step, in sds
_NEGLIGIBLE = 20  # a log mass, below the heaviest mode's
_COLLAPSE = (
    "The posterior is improper: the effects can fit every row exactly, so nothing keeps sigma from "
    "zero. Give sigma a `known` value or an `inverse_gamma` prior."
)


class ScaleSolver(ABC):
    """For a model with more scales than sigma. `free` holds all but the coefficients."""

    rough_points = 1024
    """For the scales' shape."""
    costly_seconds = 2e-3
    """If a point takes longer, the scales are taken for normal."""

    def __init__(self, regression: Regression, interval: Interval, aim: float = AIM) -> None:
        self._regression, self._interval, self._aim = regression, interval, aim
        self._prior = regression.prior
        self._others = self._prior.other_parameters

    @cached_property
    @abstractmethod
    def system(self) -> System: ...

    @property
    @abstractmethod
    def seconds(self) -> float:
        """Roughly what one point of the scales takes."""

    @abstractmethod
    def batches(self, free: Array, exactly: bool = False) -> Iterator[tuple[slice, Conditional]]:
        """`exactly` is for differences, if the conditionals take iterating."""

    def at(self, point: Array) -> Conditional:
        return next(self.batches(point))[1]

    @cached_property
    def _at_mode(self) -> Conditional:
        return self.at(self._modes[0].overall.centre[None])

    @property
    def mode(self) -> Draws:
        return self._at_mode.draws_at(np.zeros)

    @cached_property
    def linear_solution(self) -> Solution:
        """What the data say of the coefficients at the scales' mode, with the effects as noise."""
        system, at = self.system, self._at_mode
        first, prior = system.first_coefficient, self._prior
        widths = prior.coefficients.widths(prior.unit(at.scales.columns)).reshape(-1, 1)
        rows = system.prior_rows / widths
        root = at.precision_root[0, first:, first:]
        pull = root @ root.T @ at.mean[0, first:] - rows[:, :-1].T @ rows[:, -1]
        precisions, axes = np.linalg.eigh(root @ root.T - rows[:, :-1].T @ rows[:, :-1])
        strengths = np.sqrt(np.maximum(precisions, 1e-12 * max(precisions.max(), 1e-100)))
        predictors = (axes * strengths).T @ np.linalg.inv(system.basis)
        measured = np.column_stack(
            [predictors, pull @ axes / strengths + predictors @ system.origin]
        )
        triangle = np.linalg.qr(np.pad(measured, ((0, 1), (0, 0))), mode="r")
        plain = replace(
            prior.coefficients, root=prior.coefficients.root / widths, unit=None, scaled=False
        )
        return Solution(Reduction(triangle, len(predictors)), prior.with_unit_noise(plain))

    @cached_property
    def guide(self) -> Guide:
        scores, quantiles, correlation = self._shape
        table = tabulate(
            self.batches, NormalScores(scores, quantiles), correlation, self._is_costly
        )
        return Guide(table, scores, quantiles, correlation)

    def log_posterior(self, free: Array, exactly: bool = False) -> Array:
        """Of the scales, on the whole real line."""
        with np.errstate(all="ignore"):
            parts = [batch.log_posterior for _, batch in self.batches(free, exactly)]
        heights = np.concatenate([[], *parts])
        return np.where(np.isfinite(heights), heights, -np.inf)

    def within_reach(self, free: Array) -> Array:
        gaps = np.abs(free - self._modes[0].overall.centre) / self._units
        return np.asarray((gaps < _REACH).all(axis=1))

    def _target(self, free: Array) -> Array:
        heights, near = np.full(len(free), -np.inf), self.within_reach(free)
        heights[near] = self.log_posterior(free[near])
        return heights

    @cached_property
    def _shape(self) -> tuple[Array, Array, Array]:
        """Normal scores, the scales' quantiles at them, and the correlation of their scores."""
        main, scores = self._modes[0].overall, np.linspace(-3, 3, 49)
        if self._others and not self._is_costly:
            return shape_of(self._target, Proposal(self._modes), self.rough_points, self.seconds)
        sds = np.linalg.norm(main.root, axis=1)  # a costly model has many rows, and is near normal
        correlation = main.root @ main.root.T / np.outer(sds, sds)
        return scores, main.centre[:, None] + np.outer(sds, scores), correlation

    @property
    def _is_costly(self) -> bool:
        return self.seconds > self.costly_seconds

    @cached_property
    def _units(self) -> Array:
        """A change in each scale that means about as much as doubling an sd."""
        units = np.ones(len(self._prior.parameters))
        if spread := self._prior.spread:
            units[self._prior.places[spread.name][1]] = 1 / spread.sds
        return units[len(self._prior.terms) :]

    @cached_property
    def _modes(self) -> tuple[Basin, ...]:
        """A normal at each mode, the heaviest first."""
        if not self._others:
            return (Basin(Component(np.zeros(0), np.eye(0))),)
        free, heights, spreads = self._climb(self._starts())
        log_masses = heights + np.linalg.slogdet(spreads)[1] / 2
        if not np.isfinite(log_masses.max()):
            raise InputError("No mode of the posterior was found. Centre and scale the columns.")
        found: list[Basin] = []
        for index in np.argsort(-log_masses):
            gaps = (np.linalg.norm(one.overall.whiten(free[index])) for one in found)
            if min(gaps, default=np.inf) > 1 and log_masses[index] > log_masses.max() - _NEGLIGIBLE:
                normal = Component(free[index], np.linalg.cholesky(spreads[index]))
                found.append(Basin(normal, special.softmax(log_masses)[index]))
        self._refuse_collapse(found[0].overall.centre)
        return tuple(found)

    @cached_property
    def _pooled_noise(self) -> float:
        """The sd that least squares leaves, or else the response's own size."""
        reduction = self._regression.reduction
        left = abs(reduction.response[-1]) * (not reduction.fits_perfectly)
        return float((left or np.linalg.norm(reduction.response) or 1) / np.sqrt(reduction.count))

    def _starts(self) -> Array:
        """Effects about as large as the noise, much smaller, and much larger."""
        design, prior, reduction = self._regression.design, self._prior, self._regression.reduction
        mean_weight = reduction.total_weight / reduction.count
        # With a link, 1 is a large effect.
        noise = self._pooled_noise / np.sqrt(mean_weight) if prior.noise else 1
        sizes = {"ridge": np.ones(1)}
        for term, block in zip(design.effects, prior.covariances, strict=True):
            values = getattr(term, "values", np.ones((1, 1))) @ block.uncentring
            estimated = [scale.known is None for scale in block.scales]
            sizes[block.name] = np.sqrt(np.mean(values**2, axis=0))[estimated]
        starts = np.zeros((3, len(prior.parameters)))
        for own in prior.own_scales:
            typical = np.full(3, scale_priors.typical_value(own.prior) or 1)
            start = self._pooled_noise * np.array([0.8, 1, 0.2]) if own is prior.noise else typical
            starts[:, prior.places[own.name][1]] = np.log(start)[:, None]
        for name in sizes.keys() & prior.places.keys():
            at = prior.places[name][1].start
            sds = np.outer([0.5, 0.05, 3], noise / sizes[name])
            starts[:, at : at + len(sizes[name])] = np.log(sds)
        return starts[: 1 if self._is_costly else 3, len(prior.terms) :]

    def _climb(self, free: Array) -> tuple[Array, Array, Array]:
        """Newton's method from each start. Gives the summits, their heights and covariances."""
        size, units = free.shape[1], self._units
        offsets = _DIFFERENCE * stencil(size) * units
        best, heights, steps = free.copy(), np.full(len(free), -np.inf), np.zeros_like(free)
        spreads, climbing = np.tile(np.eye(size), (len(free), 1, 1)), np.arange(len(free))
        for _ in range(_MOST_STEPS):
            around = (best + steps)[climbing, None] + offsets
            found = self.log_posterior(around.reshape(-1, size), exactly=True)
            found = found.reshape(len(climbing), -1)
            higher = np.isfinite(found).all(axis=1) & (found[:, 0] > heights[climbing])
            moved, slope, curvature = climbing[higher], *differences(found[higher], size)
            best[moved] += steps[moved]
            steps[climbing[~higher]] /= 3
            heights[moved] = found[higher, 0]
            spreads[moved] = spread_of(curvature / _DIFFERENCE**2, _LEAST_CURVATURE)
            steps[moved] = newton_step(slope / _DIFFERENCE, spreads[moved], longest=1.5) * units
            in_units = steps / units
            moves = np.vecdot(in_units, np.linalg.solve(spreads, in_units[..., None])[..., 0])
            if not len(climbing := climbing[moves[climbing] > _SETTLED]):
                break
        return best, heights, spreads * np.outer(units, units)

    def _refuse_collapse(self, mode: Array) -> None:
        if not self._prior.noise or isinstance(sigma := self._prior.sigma, Known | InverseGamma):
            return
        if mode[0] < np.log(1e-7 * self._pooled_noise):
            raise InputError(_COLLAPSE)
        if isinstance(sigma, Jeffreys):  # a likelihood that only levels off is then too much
            near, far = self.log_posterior(mode - np.outer([6, 8], np.eye(len(mode))[0]))
            if far > near - 0.5:
                raise InputError(_COLLAPSE)
