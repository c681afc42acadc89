"""Steer by Laplace's approximation, and integrate a model with a link and at most one factor."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.linalg import block_diag

from veribayes.arrays import Array
from veribayes.posterior.guide import Table
from veribayes.posterior.marginals import midpoints
from veribayes.reference.base import NoReference
from veribayes.reference.charts import Chart, NormalScores
from veribayes.reference.gaussian.conditional import Conditional, cost
from veribayes.reference.gaussian.scales import ScaleSolver
from veribayes.reference.importance import WORST_ERROR, Integral, integrate
from veribayes.reference.laplace.approximation import approximations, line_of
from veribayes.reference.laplace.levels import MOST_COLUMNS, Levels
from veribayes.reference.laplace.posterior import IntegratedPosterior, draws_at
from veribayes.reference.proposal import Basin, Component, Proposal
from veribayes.reference.search import MOST_SEARCHED_COLUMNS
from veribayes.reference.separation import require_proper
from veribayes.reference.weighted import watched
from veribayes.regression.regression import Regression
from veribayes.regression.system import System

_SECONDS = 10  # of a reference's budget, by the estimate of the cost
_MOST_SECONDS = 600  # for the fewest points that can give a reference
_CLIMBING, _ROUGHLY = 1e-8, 1e-2  # differences of a log density need it to be far more exact
_FINENESSES = (1, 2, 4)
_PROBES, _FINE_ENOUGH = 32, 0.003


class LaplaceSolver(ScaleSolver):
    rough_points, costly_seconds = 256, 8e-3
    _start: Array | None = None

    @cached_property
    def system(self) -> System:
        require_proper(self._regression)
        return System(self._regression)

    @property
    def seconds(self) -> float:
        """A point takes about four passes, each of which reweighs the rows."""
        system = self.system
        columns = system.width + system.size - system.dummies * system.keeps_dummies_sparse
        by_row = len(system.design) * (3 + columns * (1 + system.width)) / 1e8
        return 4 * (cost(system) + by_row + 3e-3 * system.keeps_dummies_sparse)

    def batches(self, free: Array, exactly: bool = False) -> Iterator[tuple[slice, Conditional]]:
        if self._start is None:
            self._start = self._regression.family.rough_line(*self._regression.observed())
            self._start = line_of(self.at(self._starts()[:1]))
        return approximations(self.system, free, self._start, _CLIMBING if exactly else _ROUGHLY)

    @cached_property
    def reference(self) -> IntegratedPosterior:
        self._require_reference()
        table, (scores, quantiles, correlation) = self.guide.directions, self._shape
        assert isinstance(table, Table)
        root = block_diag(np.eye(self.system.size), np.linalg.cholesky(correlation))
        chart = _GivenScales(table, NormalScores(scores, quantiles))
        proposal = Proposal((Basin(Component(np.zeros(len(root)), root), chart=chart),))
        for fineness in _FINENESSES:
            levels = self._levels(fineness)
            seconds = levels.seconds if levels else 2e-8 * len(self._regression.design)
            target, budget = partial(self._log_target, levels), int(_SECONDS / seconds)
            proposal, integral = integrate(
                target, proposal, watched(self._regression), budget, self._aim
            )
            if (error := self._quadrature_error(integral, fineness)) <= _FINE_ENOUGH:
                break
        if not error <= WORST_ERROR:
            raise NoReference(
                f"The level effects cannot be integrated out to within {WORST_ERROR} sd."
            )
        return IntegratedPosterior(
            self._regression, proposal, integral, self._interval, self._again, levels, error
        )

    def _again(self, regression: Regression, aim: float) -> IntegratedPosterior:
        return LaplaceSolver(regression, self._interval, aim).reference

    def _levels(self, fineness: float) -> Levels | None:
        blocked = self.system.blocked
        return None if blocked is None else Levels(self._regression, blocked, fineness)

    def _log_target(self, levels: Levels | None, free: Array) -> Array:
        """Of the parameters and the splines' effects."""
        prior, heights = self._prior, np.full(len(free), -np.inf)
        near = self.within_reach(free[:, len(prior.terms) : len(prior.parameters)])
        if not near.any():
            return heights
        draws, found = draws_at(prior, free[near]), prior.log_density(free[near])
        for index, place in self.system.dense_terms.items():
            sd = np.abs(draws[prior.covariances[index].name][:, 0])
            scores = np.asarray(draws.effects)[:, place] / sd
            found -= (scores**2 / 2 + np.log(sd * np.sqrt(2 * np.pi))).sum(axis=1)
        if levels is None:
            found += self._regression.log_likelihood(draws)
        for positions, integrals in levels.log_integrals(draws) if levels else ():
            found[positions] += integrals.sum(axis=0)
        heights[near] = found
        return heights

    def _quadrature_error(self, integral: Integral, fineness: float) -> float:
        """No mean can move by more sds than the sd of what a finer rule adds to the log density."""
        if self.system.blocked is None:
            return 0.0
        shares = midpoints(_PROBES)
        free = integral.free[np.searchsorted(integral.weights.cumsum(), shares)]
        coarse, fine = (self._log_target(self._levels(one * fineness), free) for one in (1, 1.7))
        return float(np.std(fine - coarse))

    def _require_reference(self) -> None:
        design, family = self._regression.design, self._regression.family
        start = f"With {family.title}, a reference"
        if family.link is None:
            raise NoReference(f"{start} needs a model without group effects, `s()` or `ridge`.")
        if len(design.groupings) > 1 or self.system.width > MOST_COLUMNS:
            raise NoReference(
                f"{start} needs at most one grouping factor, with one or two effects a level."
            )
        if self.system.size > MOST_SEARCHED_COLUMNS:
            raise NoReference(
                f"{start} needs at most {MOST_SEARCHED_COLUMNS} design columns, with those of "
                f"splines, and this model has {self.system.size:,}."
            )
        if (levels := self._levels(1)) and 1000 * levels.seconds > _MOST_SECONDS:
            raise NoReference(f"{start} for so many rows in groups would take too long.")


@dataclass(frozen=True)
class _GivenScales(Chart):
    """The dense unknowns in sds from their mean given the scales, and then the scales' scores."""

    table: Table
    scales: NormalScores

    def to_free(self, charted: Array) -> Array:
        system, table = self.table.system, self.table
        scales = self.scales.to_free(charted[:, system.size :])
        shift, log_sd = table.shifts_and_log_sds(scales)
        dense = table.centre + np.exp(log_sd) * (shift + charted[:, : system.size]) @ table.basis.T
        effects, own = np.split(dense, [system.first_coefficient], axis=1)
        return np.hstack([system.origin + own @ system.basis.T, scales, effects])

    def from_free(self, free: Array) -> tuple[Array, Array | float]:
        system, table = self.table.system, self.table
        stops = len(system.basis), len(system.prior.parameters)
        coefficients, scales, effects = np.split(free, stops, axis=1)
        own = np.linalg.solve(system.basis, (coefficients - system.origin).T).T
        steps = np.linalg.solve(table.basis, (np.hstack([effects, own]) - table.centre).T).T
        shift, log_sd = table.shifts_and_log_sds(scales)
        scores, log_jacobian = self.scales.from_free(scales)
        volume = np.linalg.slogdet(system.basis)[1] + np.linalg.slogdet(table.basis)[1]
        charted = np.hstack([steps * np.exp(-log_sd) - shift, scores])
        return charted, log_jacobian - volume - log_sd.sum(axis=1)
