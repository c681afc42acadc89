"""One-dimensional distributions, many at a time: their quantiles and intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.regression.student import student_log_density

_CLOSE_ENOUGH = 1e-6  # in normal scores; the Newton step that follows squares it


class Distribution(Protocol):
    """A batch of distributions. Arguments broadcast against the batch, on the last axis."""

    def cdf(self, x: Array) -> Array: ...
    def pdf(self, x: Array) -> Array: ...
    def quantile(self, probability: Array) -> Array: ...


@dataclass(frozen=True)
class Mixture:
    """Mixtures of normals or Student-ts. `location` and `scale` are (component, batch)."""

    weights: Array
    location: Array
    scale: Array
    dof: float = np.inf

    def cdf(self, x: Array) -> Array:
        return self._cdf_at(self._scores(x))

    def pdf(self, x: Array) -> Array:
        return self._pdf_at(self._scores(x))

    def _scores(self, x: Array) -> Array:
        return np.asarray((x[..., None, :] - self.location) / self.scale)

    def _cdf_at(self, z: Array) -> Array:
        below = special.ndtr(z) if np.isinf(self.dof) else special.stdtr(self.dof, z)
        return np.asarray(self.weights @ below)

    def _pdf_at(self, z: Array) -> Array:
        return np.asarray(self.weights @ (np.exp(student_log_density(z, self.dof)) / self.scale))

    def quantile(self, probability: Array) -> Array:
        heaviest = self.weights.argmax()
        centre, scale = self.location[heaviest], self.scale[heaviest]
        standard = special.stdtrit(self.dof, probability)
        if len(self.weights) == 1:
            return np.asarray(centre + scale * standard)
        unit = Mixture(self.weights, (self.location - centre) / scale, self.scale / scale, self.dof)
        spread = np.sqrt(self.weights @ np.minimum(unit.scale**2 + unit.location**2, 100))

        def cdf_and_pdf(x: Array) -> tuple[Array, Array]:  # asinh tames heavy tails
            z = unit._scores(np.sinh(x))
            return unit._cdf_at(z), unit._pdf_at(z) * np.cosh(x)

        start = np.arcsinh(self.weights @ unit.location + spread * standard)
        return np.asarray(centre + scale * np.sinh(invert(cdf_and_pdf, probability, start, 100)))


def invert(
    cdf_and_pdf: Callable[[Array], tuple[Array, Array]],
    probability: Array,
    start: Array,
    reach: Any,
) -> Array:
    """Solve cdf(x) = probability within `reach` of `start`, by Newton's method in a bracket."""
    x, low, high = start, start - reach, start + reach
    target = special.ndtri(probability)
    for _ in range(200):
        cdf, pdf = cdf_and_pdf(x)
        low, high = np.where(cdf < probability, x, low), np.where(cdf > probability, x, high)
        with np.errstate(all="ignore"):  # on the probit scale a cdf is nearly a line
            score = special.ndtri(cdf)
            miss = np.abs(score - target)
            newton = x - (score - target) * np.exp(student_log_density(score, np.inf)) / pdf
        inside = (low <= newton) & (newton <= high)
        x = np.where(inside, newton, np.where(miss < _CLOSE_ENOUGH, x, (low + high) / 2))
        if ((miss < _CLOSE_ENOUGH) | (high - low < 1e-13 * reach)).all():
            break
    return x


def interval_of(distribution: Distribution, interval: Interval) -> tuple[Array, Array]:
    """The ends of the credible interval. An HDI is the shortest single interval."""
    outside = 1 - interval.probability

    def ends(below: Array) -> tuple[Array, Array]:
        return distribution.quantile(below), distribution.quantile(below + interval.probability)

    symmetric = isinstance(distribution, Mixture) and _symmetric(distribution)
    if interval.kind == "equal_tailed" or symmetric:
        return ends(np.array([outside / 2]))
    # A scan finds the right basin when there are two modes; there the two densities are equal.
    step = outside / 8
    scan = (np.arange(8) + 0.5) * step
    widths = [np.subtract(*ends(np.array([below]))[::-1]) for below in scan]
    best = scan[np.argmin(widths, axis=0)]
    low = np.maximum(best - step, 1e-9 * outside)
    high = np.minimum(best + step, outside * (1 - 1e-9))

    def imbalance(below: Array) -> Array:
        lower, upper = ends(below)
        return np.asarray(np.log(distribution.pdf(lower) / distribution.pdf(upper)))

    for _ in range(6):
        middle = (low + high) / 2
        rising = imbalance(middle) > 0
        low, high = np.where(rising, low, middle), np.where(rising, middle, high)
    at_low, at_high = imbalance(low), imbalance(high)
    for _ in range(4):  # false position finishes what bisection would take 30 steps over
        crossing = (at_low < 0) & (at_high > 0)
        share = np.where(crossing, -at_low / np.where(crossing, at_high - at_low, 1), at_low < 0)
        best = low + share * (high - low)
        at_best = imbalance(best)
        low, at_low = np.where(at_best < 0, [best, at_best], [low, at_low])
        high, at_high = np.where(at_best < 0, [high, at_high], [best, at_best])
    return ends(best)


def _symmetric(mixture: Mixture) -> bool:
    return bool((np.ptp(mixture.location, axis=0) <= 1e-9 * mixture.scale.min(axis=0)).all())
