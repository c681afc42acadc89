"""The predictive distribution of a whole number: a mixture over the posterior's points."""

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.marginals import Empirical, Marginals, midpoints
from veribayes.regression.draws import Draws
from veribayes.regression.families import Discrete

_COMPONENTS = 200  # at even quantiles of each row's line
_HDI_STARTS = 9


class Counts(Marginals):
    """`line` is (row, draw), and `expected` is the posterior of the rows' means."""

    def __init__(
        self, family: Discrete, line: Array, draws: Draws, weights: Array, expected: Empirical
    ) -> None:
        noise = family.variance(line, draws, weights) @ draws.shares
        self.mean, self.sd = expected.mean, np.sqrt(expected.sd**2 + noise)
        order, levels = np.argsort(line, axis=1), midpoints(_COMPONENTS)
        chosen = np.array(
            [row[np.searchsorted(draws.shares[row].cumsum(), levels)] for row in order]
        )
        self._family, self._weights = family, weights
        self._line = np.take_along_axis(line, chosen, axis=1)
        self._own = {block.name: draws[block.name][chosen] for block in draws.prior.own_scales}

    def cdf(self, x: Array) -> Array:
        below = self._family.cdf(np.floor(x)[..., None], self._line, self._own, self._weights)
        return np.asarray(below.mean(axis=-1))

    def pdf(self, x: Array) -> Array:
        return self.cdf(x) - self.cdf(x - 1)

    def quantile(self, probability: float) -> Array:
        """The least count whose CDF reaches it, by bisection inside Cantelli's bounds."""
        family, odds = self._family, probability / (1 - probability)
        means = family.mean(self._line, self._weights)
        sds = np.sqrt(family.variance(self._line, self._own, self._weights))
        low = np.maximum(np.floor((means - sds / odds**0.5).min(axis=1)), 0)
        high = np.ceil(
            np.minimum(means + sds * odds**0.5, family.largest(self._weights)).max(axis=1)
        )
        while (apart := high - low > 1e-15 * high).any():
            # Halving on a log scale suits a range of many orders of magnitude.
            middle = np.where(
                high > 8 * low + 8, np.sqrt(low + 1) * np.sqrt(high), (low + high) / 2
            )
            reached = self.cdf(middle := np.floor(middle)) >= probability
            low, high = np.where(apart & ~reached, middle + 1, low), np.where(reached, middle, high)
        return np.asarray(high)

    def interval(self, interval: Interval) -> tuple[Array, Array]:
        """Both ends are inside, so it holds at least the probability asked for."""
        outside = 1 - interval.probability
        shares = np.linspace(1e-6, 1 - 1e-6, _HDI_STARTS) if interval.kind == "hdi" else [0.5]
        lower = np.array([self.quantile(outside * share) for share in shares])
        upper = np.array(
            [self.quantile(outside * share + interval.probability) for share in shares]
        )
        shortest = (upper - lower).argmin(axis=0), np.arange(len(self.mean))
        return lower[shortest], upper[shortest]


def expected_values(values: Array, draws: Draws, tail_index: Array) -> Empirical:
    """Of a response that cannot be negative, so that a mean which does not exist is infinite."""
    expected = Empirical(values, draws.weights, tail_index)
    expected.mean = np.where(tail_index > 1, expected.mean, np.inf)
    return expected
