"""log p(a group's rows | the other rows, scales), with all coefficients and effects integrated out.

With Q the noise's precision and C the posterior covariance of the lines, the rows have the
precision Q - Q C Q. The group's own block of that is its precision given the other rows, and takes
no pass over them.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.folds import Folds
from veribayes.reference.exact.spectrum import require_identified
from veribayes.reference.gaussian.conditional import Conditional, cost, in_batches
from veribayes.reference.gaussian.projection import Projection, values_kept
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression
from veribayes.regression.series import carried
from veribayes.regression.system import System

_VALUES_AT_ONCE = 10_000_000
_SECONDS_PER_GROUP = 2e-3  # whatever its size
_ONLY_ROUNDING = 1e-9  # of a row's precision is left, if nothing else bears on a flat coefficient


class GroupDensities:
    """A large group is scored as the marginal likelihood of all rows over that of the others."""

    def __init__(self, system: System, folds: Folds) -> None:
        self._system, self._folds = system, folds
        self._lines = np.bincount(folds.codes).astype(float)
        if not system.shaped:
            self._lines = np.minimum(self._lines, self._columns_in_use())

    def seconds(self, chosen: Array, points: int) -> float:
        """Roughly what `at` takes."""
        return float(np.minimum(*self._costs(points))[chosen].sum() + points * cost(self._system))

    def at(self, free: Array, chosen: Array) -> Array:
        """As (chosen fold, point)."""
        system, found = self._system, np.zeros((len(chosen), len(free)))
        is_small = np.less(*self._costs(len(free)))[chosen]
        if len(small := np.flatnonzero(is_small)):
            widest = int(self._lines[chosen[small]].max()) * (3 if system.design.series else 1)
            held = values_kept(system) + widest * (widest + system.size)
            for some in blocks(len(free), max(_VALUES_AT_ONCE // held, 1)):
                given = _GivenScales(Conditional(system, free[some]))
                for index in small:
                    rows = self._folds.rows[chosen[index]]
                    found[index, some] = given.log_density(_Group.of(system.regression, rows))
        # Cancelling leaves nan where the other rows say next to nothing, so those are asked anew.
        if len(large := np.flatnonzero(~is_small | np.isnan(found).any(axis=1))):
            whole = _log_marginal(system, free)
            for index in large:
                found[index] = whole - _log_marginal(self._without(chosen[index]), free)
        return found

    def _without(self, fold: int) -> System:
        regression = self._system.regression
        rest = regression.on(regression.design.take(self._folds.codes != fold))
        try:
            require_identified(rest.reduction, rest.prior)
            return System(rest)
        except InputError as cause:
            raise self._folds.undefined_without(fold, cause) from None

    def _costs(self, points: int) -> tuple[Array, float]:
        """In seconds: for each group by its own block, and for any group by the other rows."""
        system, lines = self._system, self._lines
        each = 1e-6 + lines * system.size**2 / 5e9 + lines**2 * (system.size + 100) / 2e9
        reducing = 0.02 + len(system.design) * (system.width + len(system.basis)) / 5e6
        by_own_block = _SECONDS_PER_GROUP + points * (each + lines**3 / 1e10)
        return by_own_block, reducing + points * cost(system)

    def _columns_in_use(self) -> Array:
        """How many coefficients and effects bear on each group, and one for the response."""
        design, folds = self._system.design, self._folds
        count = np.full(len(folds), self._system.size - self._system.dummies + 1)
        for term in design.groupings:
            levels, width = term.shape
            pairs = np.unique(folds.codes * levels + term.codes)
            count += width * np.bincount(pairs // levels)
        return count


@dataclass(frozen=True)
class _Group:
    """The group's own lines come first. With `ar1`, their neighbours in time follow."""

    lines: Lines
    response: Array
    weights: Array
    own: int
    vanished: int = 0
    """Rows that a QR turned into zeros."""
    log_jacobian: float = 0.0
    links: tuple[tuple[Array, Array], ...] = ()
    """For each own line, the position of the line before or after it, and the steps between."""

    @classmethod
    def of(cls, regression: Regression, rows: Array) -> "_Group":
        design, series = regression.design, regression.design.series
        sides = [series.before, series.after] if series else []
        around = np.setdiff1d([neighbours[rows] for neighbours, _ in sides], rows).astype(int)
        members = np.append(rows, around)
        order = np.argsort(members)
        links = tuple(
            (order[np.searchsorted(members, neighbours[rows], sorter=order)], steps[rows])
            for neighbours, steps in sides
        )
        group = cls(Lines.fitted(design, members), *regression.observed(members), len(rows))
        return replace(group, links=links) if series or design.spread else group._reduced()

    def _reduced(self) -> "_Group":
        """No more lines than columns, with the same likelihood."""
        lines, size = self.lines, self.lines.fixed.shape[1]
        effects = sparse.csr_array((self.own, 0)) if lines.effects is None else lines.effects
        used, columns = np.unique(effects.indices, return_inverse=True)
        if self.own <= (count := size + len(used) + 1):
            return self
        loadings = sparse.csr_array((effects.data, columns, effects.indptr), (self.own, len(used)))
        rows = np.hstack([lines.fixed, loadings.toarray(), self.response - lines.offset[:, None]])
        weights = np.broadcast_to(self.weights, self.response.shape)
        fixed, kept, response = np.hsplit(np.linalg.qr(rows * weights**0.5, "r"), [size, -1])
        entries = kept.ravel(), np.tile(used, count), np.arange(count + 1) * len(used)
        effects = sparse.csr_array(entries, (count, effects.shape[1])) if len(used) else None
        lines, log_jacobian = Lines(fixed, np.zeros(count), effects), np.log(weights).sum() / 2
        return _Group(lines, response, np.ones((1, 1)), count, self.own - count, log_jacobian)

    def noise_precision(self, scales: Draws) -> Array:
        """The own rows of Q, as (point, own line, line)."""
        own = np.arange(self.own)
        precision = np.tile(np.eye(self.own, len(self.lines)), (len(scales), 1, 1))
        for neighbours, steps in self.links:
            carry = carried(scales["rho"][:, None], steps)
            precision[:, own, own] += carry**2 / (1 - carry**2)
            precision[:, own, neighbours] -= carry / (1 - carry**2)
        roots = np.sqrt(scales.precision(self.lines, self.weights)) / scales["sigma"]
        roots = np.broadcast_to(roots, (len(self.lines), len(scales))).T
        return np.asarray(precision * roots[:, : self.own, None] * roots[:, None])


class _GivenScales:
    def __init__(self, conditional: Conditional) -> None:
        self._conditional, self._projection = conditional, Projection(conditional)

    def log_density(self, group: _Group) -> Array:
        """At each point. nan if rounding error has taken over."""
        scales = self._conditional.scales
        (mean, covariance), noise = self._moments(group.lines), group.noise_precision(scales)
        precision = noise[..., : group.own] - noise @ covariance @ noise.mT
        try:
            root = np.linalg.cholesky(precision)
        except np.linalg.LinAlgError:
            return np.full(len(scales), np.nan)
        pivots = np.diagonal(root, axis1=1, axis2=2)
        pull = np.matvec(noise, (group.response - mean).T)
        squares = (np.linalg.solve(root, pull[..., None]) ** 2).sum(axis=(1, 2))
        total = np.log(pivots).sum(axis=1) - squares / 2 - group.vanished * np.log(scales["sigma"])
        total += group.log_jacobian - (group.own + group.vanished) * np.log(2 * np.pi) / 2
        left = pivots**2 / np.diagonal(noise, axis1=1, axis2=2)
        return np.where(left.min(axis=1) > _ONLY_ROUNDING, total, np.nan)

    def _moments(self, lines: Lines) -> tuple[Array, Array]:
        """The lines' means as (line, point), and their covariance as (point, line, line)."""
        projected = self._projection.project(lines)
        covariance = projected.weighted.swapaxes(0, 1) @ projected.loadings.transpose(1, 2, 0)
        if projected.blocked:
            used = np.unique(np.concatenate([part.indices for part in projected.blocked]))
            loadings = np.array([part[:, used].toarray() for part in projected.blocked])
            spread = np.einsum("abpl,ail->pibl", self._level_covariance[..., used], loadings)
            flat = loadings.swapaxes(0, 1).reshape(len(lines), -1)
            covariance += spread.reshape(*covariance.shape[:2], -1) @ flat.T
        return projected.mean, covariance

    @cached_property
    def _level_covariance(self) -> Array:
        return self._conditional.level_responses()[0]


def _log_marginal(system: System, free: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.concatenate([batch.log_marginal for _, batch in in_batches(system, free)])
