"""What importance sampling draws from: for each mode, a mixture of Student-t's."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.reference.charts import Chart

_MOST_COMPONENTS = 4
_GUARD_SHARE, _GUARD_DOF, _GUARD_WIDTH = 0.06, 3.0, 1.3
_MOST_PATCHES, _PATCH_POINTS = 3, 2048
_ANCHOR_SHARE = 0.4  # for a mode with next to no mass
_SHARED_EVENLY = 0.2  # of the points, so that a light mode is measured too
_EM_ROUNDS = 12


@dataclass(frozen=True)
class Component:
    centre: Array
    root: Array
    """A lower triangular root of the scale matrix."""
    share: float = 1.0
    dof: float = np.inf

    def whiten(self, points: Array) -> Array:
        return np.asarray((points - self.centre) @ self._inverse_root.T)

    def log_density(self, points: Array) -> Array:
        """Times the component's share."""
        size, whitened = len(self.centre), self.whiten(points)
        squares = np.einsum("ij,ij->i", whitened, whitened)
        constant = np.log(self.share) - np.log(np.diag(self.root)).sum()
        if np.isinf(self.dof):
            return np.asarray(constant - (squares + size * np.log(2 * np.pi)) / 2)
        power = (self.dof + size) / 2
        constant += special.gammaln(power) - special.gammaln(self.dof / 2)
        constant -= size * np.log(self.dof * np.pi) / 2
        return np.asarray(constant - power * np.log1p(squares / self.dof))

    def points(self, uniforms: Array) -> Array:
        """The last column of `uniforms` sets the distance."""
        stretch = np.sqrt(self.dof / 2 / special.gammaincinv(self.dof / 2, uniforms[:, -1:]))
        return np.asarray(self.centre + stretch * special.ndtri(uniforms[:, :-1]) @ self.root.T)

    @cached_property
    def _inverse_root(self) -> Array:
        return np.linalg.inv(self.root)


@dataclass(frozen=True)
class Basin:
    """One mode: its overall shape, and the normals that refine it."""

    overall: Component
    mass: float = 1.0
    chart: Chart = field(default_factory=Chart)
    parts: tuple[Component, ...] = ()
    patches: tuple[Component, ...] = ()
    """Where earlier proposals were too thin, and so where most of their error arose."""
    anchor: Component | None = None
    """The first shape. Refitting can draw a light mode's away, into a heavier mode's tails."""

    @cached_property
    def components(self) -> list[Component]:
        """The parts with heavier tails, and wide ones that guard against what they miss."""
        guards = [
            Component(guard.centre, _GUARD_WIDTH * guard.root, _GUARD_SHARE, _GUARD_DOF)
            for guard in (self.overall, *self.patches)
        ]
        dof = 8 + 3.0 * len(self.overall.centre)  # in many dimensions, a low one wastes points
        if self.anchor and self.mass < 0.9:
            guards.append(replace(self.anchor, share=_ANCHOR_SHARE * (1 - self.mass), dof=dof))
        rest = 1 - sum(guard.share for guard in guards)
        parts = self.parts or [replace(self.overall, share=1.0)]
        return [*(replace(part, share=part.share * rest, dof=dof) for part in parts), *guards]

    def log_density(self, free: Array) -> Array:
        charted, log_jacobian = self.chart.from_free(free)
        densities = [component.log_density(charted) for component in self.components]
        return np.asarray(np.logaddexp.reduce(densities) + log_jacobian)

    def refitted(
        self, free: Array, weights: Array, blame: Array, random: np.random.Generator
    ) -> "Basin":
        """Fitted to the points that fall to this mode, whose `weights` sum to its mass."""
        mass, size = float(weights.sum()), free.shape[1]
        if not mass > 1e-50:
            return replace(self, mass=0.0)
        # Light points are thinned at random, and the survivors take on their weight.
        least = mass / (4096 + 16 * size**2)
        used = weights > least * random.random(len(weights))
        if used.sum() < 2 * size + 2:
            return replace(self, mass=mass)
        weights = _tempered(np.maximum(weights[used], least), least=10 * size)
        points = self.chart.from_free(free[used])[0]
        overall = _fitted(points, weights, self.overall)
        count = int(min(effective_count(weights) // (4 * size**2 + 40), _MOST_COMPONENTS))
        parts = _mixture(points, weights, overall, count, random) if count > 1 else ()
        worst = np.argsort(-blame)[: min(_PATCH_POINTS, np.count_nonzero(blame))]
        thin = _tempered(blame[worst] / blame.max(), least=3 * size)
        patch = _fitted(self.chart.from_free(free[worst])[0], thin, overall)
        patches = (patch, *self.patches)[:_MOST_PATCHES]
        return Basin(overall, mass, self.chart, parts, patches, self.anchor or self.overall)


@dataclass(frozen=True)
class Proposal:
    basins: tuple[Basin, ...]

    @property
    def size(self) -> int:
        return len(self.basins[0].overall.centre)

    @cached_property
    def shares(self) -> Array:
        masses = np.array([basin.mass for basin in self.basins])
        return np.asarray(
            (1 - _SHARED_EVENLY) * masses / masses.sum() + _SHARED_EVENLY / len(masses)
        )

    def points(self, uniforms: Array) -> Array:
        """From two more uniforms than dimensions. The first chooses the component."""
        pairs = [(basin, part) for basin in self.basins for part in basin.components]
        shares = np.repeat(self.shares, [len(basin.components) for basin in self.basins])
        stops = np.cumsum(shares * [part.share for _, part in pairs])
        chosen, free = np.searchsorted(stops[:-1], uniforms[:, 0]), np.empty_like(uniforms[:, 2:])
        for index, (basin, part) in enumerate(pairs):
            free[chosen == index] = basin.chart.to_free(part.points(uniforms[chosen == index, 1:]))
        return free

    def log_densities(self, free: Array) -> Array:
        """As (mode, point), each times the mode's share of the points."""
        return np.asarray(
            [one.log_density(free) for one in self.basins] + np.log(self.shares)[:, None]
        )

    def membership(self, free: Array) -> Array:
        """As (mode, point): how far each point belongs to each mode."""
        masses = np.array([max(basin.mass, 1e-300) for basin in self.basins])
        with np.errstate(all="ignore"):
            odds = self.log_densities(free) + np.log(masses / self.shares)[:, None]
        return np.asarray(special.softmax(np.nan_to_num(odds, nan=-1e300), axis=0))

    def refitted(
        self, free: Array, weights: Array, blame: Array, random: np.random.Generator
    ) -> "Proposal":
        """`blame` says how much each point adds to the error."""
        pairs = zip(self.basins, self.membership(free), strict=True)
        return Proposal(
            tuple(
                basin.refitted(free, weights * part, blame * part, random) for basin, part in pairs
            )
        )


def effective_count(weights: Array) -> float:
    """How many equally weighted points these are worth."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _tempered(weights: Array, least: int) -> Array:
    """Evened out until enough points count, so that a poor proposal moves in steps."""
    for _ in range(20):
        if effective_count(weights) >= min(least, len(weights) / 2):
            break
        weights = weights**0.7
    return np.asarray(weights / weights.sum())


def _fitted(points: Array, weights: Array, before: Component) -> Component:
    """The weighted moments, shrunk towards those `before` as far as noise explains the change."""
    share, size = float(weights.sum()), points.shape[1]
    count, weights = effective_count(weights), weights / share
    whitened = before.whiten(points)
    shift = weights @ whitened
    centred = whitened - shift
    change = (centred.T * weights) @ centred - np.eye(size)
    diagonal = np.diag(np.diag(change))
    noise = size * (size - 1) / count
    kept = max(1 - noise / max(((change - diagonal) ** 2).sum(), 1e-300), 0)
    trust = count / (count + size + 2)
    covariance = np.eye(size) + trust * (diagonal + kept * (change - diagonal))
    root = before.root @ np.linalg.cholesky(covariance)
    return Component(before.centre + before.root @ shift, root, share)


def _mixture(
    points: Array, weights: Array, overall: Component, count: int, random: np.random.Generator
) -> tuple[Component, ...]:
    """Normals fitted by weighted EM."""
    seeds = points[random.choice(len(points), count, replace=False, p=weights)]
    parts = [Component((seed + overall.centre) / 2, overall.root, 1 / count) for seed in seeds]
    for _ in range(_EM_ROUNDS):
        shares = special.softmax([part.log_density(points) for part in parts], axis=0) * weights
        parts = [_fitted(points, share, overall) for share in shares if share.sum() > 1e-4]
    total = sum(part.share for part in parts)
    return tuple(replace(part, share=part.share / total) for part in parts)
