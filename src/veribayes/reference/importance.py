"""Adaptive importance sampling, which reports its own error and says when it cannot be trusted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.posterior.loo import UNRELIABLE_K
from veribayes.reference.base import NoReference
from veribayes.reference.curvature import LogDensity
from veribayes.reference.proposal import Proposal, effective_count

AIM = 0.005
"""Points are added until each mean and sd has a standard error of this many posterior sds."""
WORST_ERROR = 0.02
"""With a larger error than this, there is no reference."""
MOST_POINTS = 2**18
SCRAMBLES = 16
"""The batches of points, whose errors are independent."""
_FIRST_POINTS, _FIRST_IF_COSTLY = 2048, 512
_GOOD_SHARE, _POOR_SHARE = 0.7, 0.25  # of the points that count, by their effective number
_MOST_ROUNDS, _MOST_ATTEMPTS = 8, 4
_OVERDRAFT = 4  # times the budget, where the result would otherwise be too rough to use
_NEGLIGIBLE = -70  # a log weight, below the largest


@dataclass(frozen=True)
class Integral:
    """Weighted points, in batches whose errors are independent."""

    free: Array
    log_ratios: Array
    """The target's log density less the proposal's."""
    batch: Array
    drawn: int
    """With the points that were dropped for having no weight."""

    @cached_property
    def weights(self) -> Array:
        return np.asarray(special.softmax(self.log_ratios))

    @property
    def log_normaliser(self) -> float:
        return float(special.logsumexp(self.log_ratios) - np.log(self.drawn))

    @property
    def useful_share(self) -> float:
        return effective_count(self.weights) / self.drawn

    @cached_property
    def pareto_k(self) -> float:
        """The shape of the weights' tail, by Hill's estimator, at two depths.

        A generalised Pareto fit takes any few weights that stand out of a level rest for a heavy
        tail, however small they are.
        """
        largest = np.sort(self.log_ratios)[::-1]
        depths = np.minimum([30, int(3 * len(largest) ** 0.5)], len(largest) - 1)
        return float(max(np.mean(largest[: depth + 1] - largest[depth]) for depth in depths))

    def standard_errors(self, values: Array) -> Array:
        """Of the weighted mean of each column."""
        shares = (self.batch == np.arange(SCRAMBLES)[:, None]) * self.weights
        return batch_error(shares @ (values - self.weights @ values))

    def moment_errors(self, values: Array) -> tuple[Array, Array]:
        """The standard errors of each column's mean and sd, in units of that sd."""
        scores = self._standardised(values)
        return self.standard_errors(scores), self.standard_errors(scores**2) / 2

    def blame(self, values: Array) -> Array:
        """What each point adds to those errors: most if it is both heavy and far out."""
        return np.asarray((self.weights * (1 + self._standardised(values) ** 2).max(axis=1)) ** 2)

    def _standardised(self, values: Array) -> Array:
        centred = values - self.weights @ values
        return np.asarray(centred / np.sqrt(np.maximum(self.weights @ centred**2, 1e-300)))

    def reweighted(self, log_factors: Array) -> "Integral":
        """The integral of the target times another function."""
        return replace(self, log_ratios=self.log_ratios + log_factors).pruned()

    def pruned(self) -> "Integral":
        log_ratios = np.nan_to_num(self.log_ratios, nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
        kept = (log_ratios > log_ratios.max() + _NEGLIGIBLE) & np.isfinite(self.free).all(axis=1)
        if not kept.any():
            raise NoReference("Importance sampling found no point with any posterior density.")
        return Integral(self.free[kept], log_ratios[kept], self.batch[kept], self.drawn)


def batch_error(contributions: Array) -> Array:
    """The standard error of a weighted mean, from what each batch adds to its deviation."""
    return np.asarray(np.sqrt((contributions**2).sum(axis=0) * SCRAMBLES / (SCRAMBLES - 1)))


def adapt(target: LogDensity, proposal: Proposal, points: int) -> tuple[Proposal, Integral]:
    """Refit the proposal to its own weighted points while that helps. Gives the best of each."""
    random, rounds = np.random.default_rng(0), list[tuple[Proposal, Integral]]()
    for _ in range(_MOST_ROUNDS):
        pilot = weigh(target, proposal, random.random((points, proposal.size + 2)))
        best = max((earlier.useful_share for _, earlier in rounds), default=0)
        rounds.append((proposal, pilot))
        if pilot.useful_share > _GOOD_SHARE or _POOR_SHARE < pilot.useful_share < 1.05 * best:
            break
        proposal = proposal.refitted(pilot.free, pilot.weights, pilot.weights**3, random)
    # A proposal that never reaches some mass also has even weights, so later rounds are preferred.
    return max(rounds[len(rounds) // 2 :], key=lambda one: one[1].useful_share)


def integrate(
    target: LogDensity,
    proposal: Proposal,
    watched: Callable[[Array], Array],
    budget: int = MOST_POINTS,
    aim: float = AIM,
) -> tuple[Proposal, Integral]:
    """Integrate until the means and sds of `watched(free)` are precise, or the points run out.

    Raises `NoReference` if the result cannot be trusted.
    """
    budget = int(np.clip(budget, max(4 * proposal.size**2, _FIRST_IF_COSTLY), MOST_POINTS))
    first = _FIRST_POINTS if budget >= _FIRST_POINTS else _FIRST_IF_COSTLY
    pilot = int(np.clip(8 * proposal.size**2, first // 2, max(budget // 8, first // 2)))
    proposal, random = adapt(target, proposal, pilot)[0], np.random.default_rng(1)
    overdrawn = min(_OVERDRAFT * budget, MOST_POINTS)
    for attempts_left in reversed(range(_MOST_ATTEMPTS)):
        for integral in _doubling(target, proposal, first, random):
            error = largest_error(integral, watched)
            exhausted = 2 * integral.drawn > (budget if error <= WORST_ERROR else overdrawn)
            done = error <= aim or exhausted
            # More points of a poor proposal gain less than a better one does.
            poor = integral.drawn >= 4 * pilot and _is_poor(integral, error)
            if done or (attempts_left and poor):
                break
        # Only the last attempt counts: an earlier one's smaller error may be luck.
        reason = distrust(integral, watched)
        if done and not reason:
            return proposal, integral
        if 2 * integral.drawn > overdrawn:
            break
        blame, pilot = integral.blame(watched(integral.free)), 2 * pilot
        proposal = proposal.refitted(integral.free, integral.weights, blame, random)
    if reason:
        raise NoReference(reason)
    return proposal, integral


def largest_error(integral: Integral, watched: Callable[[Array], Array]) -> float:
    return float(np.max(integral.moment_errors(watched(integral.free))))


def distrust(integral: Integral, watched: Callable[[Array], Array]) -> str | None:
    """Why an integral cannot serve as a reference, if it cannot."""
    error, failure = largest_error(integral, watched), "Importance sampling cannot be trusted here"
    if not error <= WORST_ERROR or effective_count(integral.weights) < 10 * SCRAMBLES:
        return f"{failure}: after {integral.drawn:,} points, it is not within {WORST_ERROR} sd."
    if integral.pareto_k > UNRELIABLE_K:
        return (
            f"{failure}: a few points have most of the weight (Pareto k {integral.pareto_k:.2f})."
        )
    return None


def _is_poor(integral: Integral, error: float) -> bool:
    """Even weights are not enough: a thin tail that is seldom reached can rule an sd's error."""
    useful_share = min(integral.useful_share, 1 / (integral.drawn * error**2))
    return useful_share < 2 * _POOR_SHARE or integral.pareto_k > UNRELIABLE_K


def _doubling(
    target: LogDensity, proposal: Proposal, first: int, random: np.random.Generator
) -> Iterator[Integral]:
    """Integrals with twice as many points each time, from several scrambled Sobol sequences."""
    from scipy.stats import qmc

    sequences = [qmc.Sobol(proposal.size + 2, rng=random) for _ in range(SCRAMBLES)]
    parts: list[Integral] = []
    drawn = 0
    while True:
        more = max(drawn, first)
        uniforms = np.stack([one.random(more // SCRAMBLES) for one in sequences], axis=1)
        parts.append(weigh(target, proposal, uniforms.reshape(more, -1)))
        drawn += more
        fields = zip(*((part.free, part.log_ratios, part.batch) for part in parts), strict=True)
        free, log_ratios, batch = map(np.concatenate, fields)
        yield Integral(free, log_ratios, batch, drawn).pruned()


def weigh(target: LogDensity, proposal: Proposal, uniforms: Array) -> Integral:
    """Rows of `uniforms` take turns among the batches."""
    with np.errstate(all="ignore"):  # the far tails overflow, and have no weight
        free = proposal.points(np.clip(uniforms, 1e-12, 1 - 1e-12))
        log_ratios = target(free) - np.logaddexp.reduce(proposal.log_densities(free))
    return Integral(free, log_ratios, np.arange(len(free)) % SCRAMBLES, len(free)).pruned()


def smooth_quantiles(integral: Integral) -> tuple[Array, Array, Array]:
    """Normal scores, each dimension's quantiles at them, and the correlation of its points' scores.

    A cubic stands in for the points' own quantiles, whose noise would roughen a sampler's path.
    """
    weights, grid = integral.weights, np.linspace(-3, 3, 49)
    order = np.argsort(integral.free, axis=0)
    levels = np.empty_like(integral.free)
    np.put_along_axis(levels, order, weights[order].cumsum(axis=0) - weights[order] / 2, axis=0)
    scores = special.ndtri(np.clip(levels, 1e-4, 1 - 1e-4))
    quantiles = []
    for values, score in zip(integral.free.T, scores.T, strict=True):
        cubic = np.polynomial.polynomial.polyfit(score, values, 3, w=np.sqrt(weights))
        steps = np.diff(np.polynomial.polynomial.polyval(grid, cubic))
        curve = np.cumsum(np.append(0, np.maximum(steps, np.abs(steps).mean() / 5)))
        quantiles.append(curve - curve[len(grid) // 2] + cubic[0])
    products = (scores.T * weights) @ scores + 1e-3 * np.eye(len(quantiles))
    sd = np.sqrt(np.diag(products))
    return grid, np.array(quantiles), products / np.outer(sd, sd)
