"""The posterior of several quantities, each taken alone: from a formula, or from points."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.mixtures import Distribution, interval_of
from veribayes.posterior.tails import Tails

SUMMARY = ["mean", "sd", "lower", "median", "upper", "p_positive"]
_VALUES_AT_ONCE = 20_000
_KERNELS, _KERNEL_REACH = 500, 45


class Marginals(ABC):
    """A batch of quantities. `x` has the batch on its last axis."""

    mean: Array
    """nan where it does not exist."""
    sd: Array
    """inf where it does not exist."""
    _resolution = 1e-12
    """The smallest tail probability that the CDF can tell."""

    @abstractmethod
    def cdf(self, x: Array) -> Array: ...
    @abstractmethod
    def pdf(self, x: Array) -> Array: ...
    @abstractmethod
    def quantile(self, probability: float) -> Array: ...
    @abstractmethod
    def interval(self, interval: Interval) -> tuple[Array, Array]: ...

    def in_bulk(self, probabilities: Array) -> None:  # noqa: B027
        """Say that this is one of very many batches, and which quantiles will be asked of it."""

    def probability_above(self, value: float) -> Array:
        return np.asarray(np.clip(1 - self.cdf(np.full(len(self.mean), value)), 0, 1))

    def normal_scores(self, x: Array) -> Array:
        """Each row of `x` through the CDF and the normal quantile, so heavy tails do no harm."""
        rows = max(_VALUES_AT_ONCE // x.shape[1], 1)
        levels = np.vstack([self.cdf(x[start : start + rows]) for start in range(0, len(x), rows)])
        return np.asarray(special.ndtri(np.clip(levels, self._resolution, 1 - self._resolution)))

    def summary(self, interval: Interval) -> pd.DataFrame:
        lower, upper = self.interval(interval)
        values = (self.mean, self.sd, lower, self.quantile(0.5), upper, self.probability_above(0))
        return pd.DataFrame(dict(zip(SUMMARY, values, strict=True)))


@dataclass
class Analytic(Marginals):
    distribution: Distribution
    mean: Array
    sd: Array
    positive: bool = False
    """Whether the distribution is defined only above zero."""

    def cdf(self, x: Array) -> Array:
        return self.distribution.cdf(x)

    def pdf(self, x: Array) -> Array:
        return self.distribution.pdf(x)

    def quantile(self, probability: float) -> Array:
        return self.distribution.quantile(np.array([probability]))

    def interval(self, interval: Interval) -> tuple[Array, Array]:
        return interval_of(self.distribution, interval)

    def probability_above(self, value: float) -> Array:
        certain = self.positive and value <= 0
        return np.ones(len(self.mean)) if certain else super().probability_above(value)


class Empirical(Marginals):
    """From `values`, which are (quantity, point), and the points' `weights` if they differ.

    Points give a number for any moment, so `tail_index` says which moments exist: those below it.
    """

    def __init__(
        self,
        values: Array,
        weights: Array | None = None,
        tail_index: Array | float = np.inf,
        moments: tuple[Array, Array] | None = None,
    ) -> None:
        self.values, self.weights, self._resolution = values, weights, 0.1 / values.shape[1]
        self.mean, self.sd = Tails.moments(*moments or moments_of(values, weights), tail_index)
        self._known: dict[float, Array] = {}

    def in_bulk(self, probabilities: Array) -> None:
        from veribayes.posterior.order_statistics import neighbours  # slow to load

        if self.weights is None:
            below, share = self._ranks(probabilities)
            lower, upper = neighbours(self.values, below, self.mean, self.sd)
            quantiles = (1 - share) * lower + share * upper
            self._known = dict(zip(probabilities, quantiles.T, strict=True))

    def cdf(self, x: Array) -> Array:
        ordered, levels = self._ordered
        below = [
            np.interp(x[..., index], values, levels[index], left=0, right=1)
            for index, values in enumerate(ordered)
        ]
        return np.stack(below, axis=-1)

    def pdf(self, x: Array) -> Array:
        """A kernel estimate whose kernels are narrow where the points are dense."""
        knots = self._quantiles(midpoints(_KERNELS))
        padded = np.pad(knots, ((0, 0), (_KERNEL_REACH,) * 2), constant_values=(-np.inf, np.inf))
        widths = np.minimum(padded[:, -_KERNELS:] - knots, knots - padded[:, :_KERNELS])
        gaps = np.abs(np.gradient(knots, axis=1))
        widths = np.maximum(
            np.minimum(widths, 3 * gaps + np.median(widths, axis=1)[:, None]), 1e-300
        )
        kernels = np.exp(-(((x[..., None] - knots) / widths) ** 2) / 2) / widths
        return np.asarray(kernels.mean(axis=-1) / np.sqrt(2 * np.pi))

    def quantile(self, probability: float) -> Array:
        return self._quantiles(np.array([probability]))[:, 0]

    def interval(self, interval: Interval) -> tuple[Array, Array]:
        outside = 1 - interval.probability
        below = np.linspace(0, outside, 201) if interval.kind == "hdi" else np.array([outside / 2])
        lower, upper = self._quantiles(below), self._quantiles(below + interval.probability)
        shortest = np.arange(len(lower)), (upper - lower).argmin(axis=1)
        return lower[shortest], upper[shortest]

    def probability_above(self, value: float) -> Array:
        return np.asarray(np.average(self.values > value, axis=1, weights=self.weights))

    @cached_property
    def _ordered(self) -> tuple[Array, Array]:
        """The values in order, and the share of the points below the middle of each."""
        if self.weights is None:
            count = self.values.shape[1]
            levels = np.broadcast_to(midpoints(count), self.values.shape)
            return np.sort(self.values, axis=1), levels
        order = np.argsort(self.values, axis=1)
        shares = self.weights[order]
        return np.take_along_axis(self.values, order, axis=1), shares.cumsum(axis=1) - shares / 2

    def _quantiles(self, probabilities: Array) -> Array:
        if all(probability in self._known for probability in probabilities):
            return np.column_stack([self._known[probability] for probability in probabilities])
        ordered, levels = self._ordered
        if self.weights is not None:
            pairs = zip(levels, ordered, strict=True)
            return np.array([np.interp(probabilities, *pair) for pair in pairs])
        # Sorting once and interpolating is several times faster than np.quantile.
        below, share = self._ranks(probabilities)
        return np.asarray((1 - share) * ordered[:, below] + share * ordered[:, below + 1])

    def _ranks(self, probabilities: Array) -> tuple[Array, Array]:
        """The rank below each quantile, and how far towards the next rank it lies."""
        last = self.values.shape[1] - 1
        below = np.minimum((last * probabilities).astype(int), last - 1)
        return below, last * probabilities - below


def midpoints(count: int) -> Array:
    """Of so many equal parts of the unit interval."""
    return (np.arange(count) + 0.5) / count


def moments_of(values: Array, weights: Array | None) -> tuple[Array, Array]:
    """The mean and sd of each row."""
    if weights is None:
        return values.mean(axis=1), values.std(axis=1, ddof=1)
    mean = values @ weights
    return mean, np.sqrt((values - mean[:, None]) ** 2 @ weights)
