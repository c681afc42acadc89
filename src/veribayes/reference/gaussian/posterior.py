"""The reference of a model with normal noise, with its coefficients and effects integrated out."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.folds import Folds
from veribayes.posterior.loo import LeaveOneOut
from veribayes.posterior.marginals import Analytic, Empirical, Marginals
from veribayes.posterior.mixtures import Mixture
from veribayes.posterior.tails import Tails
from veribayes.reference.base import WILDEST_SCORE, Reference, Whitened
from veribayes.reference.gaussian.conditional import Conditional, cost, in_batches
from veribayes.reference.gaussian.group_loo import leave_groups_out
from veribayes.reference.gaussian.loo import leave_one_out
from veribayes.reference.gaussian.nodes import Nodes
from veribayes.reference.gaussian.projection import Projection, values_kept
from veribayes.reference.importance import Integral
from veribayes.reference.weighted import whiten_by
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines
from veribayes.regression.priors import Prior
from veribayes.regression.system import System

MOST_NODES, FEW_NODES = 140, 40
_LONG_TABLE = 20_000
_NODE_VALUES = 30_000_000  # of the matrices that the nodes keep
_SECONDS = 10  # that a costly model may spend on factors for draws, by the estimate of `cost`
_FEWEST_FACTORS = 256
_EFFECT_VALUES = 20_000_000


class GaussianPosterior(Reference):
    """A mixture of Gaussians, over the `integral`'s points of the scales.

    `vary` gives the posterior under another prior.
    """

    def __init__(
        self,
        system: System,
        integral: Integral,
        interval: Interval,
        vary: Callable[["GaussianPosterior", Prior], "GaussianPosterior"],
        most_nodes: int = MOST_NODES,
    ) -> None:
        super().__init__(system.regression, interval)
        self.system, self.integral, self.tails = system, integral, Tails(system.regression)
        self._vary, self._size = vary, len(self.prior.terms)
        self._most_nodes = min(most_nodes, _NODE_VALUES // values_kept(system))
        self._exact = is_exact(self.prior)
        self.source = "Exact" if self._exact else "Reference"
        self.against = self.source.lower()

    @property
    def method(self) -> str:
        if not self._exact:
            return "importance sampling"
        return "quadrature" if self.integral.free.size else "closed form"

    @property
    def account(self) -> str:
        start = "The coefficients and effects were integrated out exactly"
        if self._exact:
            return f"{start}{', and σ numerically' * bool(self.integral.free.size)}."
        return (
            f"{start}, and the other parameters by importance sampling with "
            f"{self.integral.drawn:,} points. No mean has a standard error above {self.error:.1g} "
            "posterior sds."
        )

    @cached_property
    def errors(self) -> Array:
        if self._exact:
            return np.zeros(len(self.prior.parameters))
        means, variances = self.projection.moments(Lines.of_coefficients(np.eye(self._size)))
        weights = self.nodes.weights
        centred = means.T - weights @ means.T
        scores = centred / np.sqrt(weights @ (variances.T + centred**2))
        sampling = self.integral.standard_errors(self.nodes.spread_over_points(scores))
        others = self.integral.moment_errors(watched(self.system)(self.integral.free))[0]
        return np.append(np.hypot(sampling, self.nodes.contrast @ scores), others)

    @property
    def log_normaliser(self) -> float:
        return self.integral.log_normaliser

    @cached_property
    def nodes(self) -> Nodes:
        return Nodes.of(self.integral, watched(self.system)(self.integral.free), self._most_nodes)

    @cached_property
    def projection(self) -> Projection:
        return Projection(Conditional(self.system, self.integral.free[self.nodes.positions]))

    @property
    def covariance_matrix(self) -> Array:
        at, first = self.projection.conditional, self.system.first_coefficient
        weights, means = self.nodes.weights, at.mean[:, first:]
        roots, centred = at.covariance_root[:, first:], means - weights @ means
        covariance = np.tensordot(weights, roots @ roots.mT, 1) + (centred.T * weights) @ centred
        return self.tails.of_covariance(self.system.basis @ covariance @ self.system.basis.T)

    def linear(self, lines: Lines) -> Marginals:
        return self._mixture(*self._given_scales(lines), self.tails.of_lines(lines))

    def others(self) -> Marginals | None:
        values, tail_index = others_of(self.prior, self.integral.free), self.tails.parameters
        if not values.size:
            return None
        return Empirical(values.T, self.integral.weights, tail_index[self._size :])

    def predictive(self, lines: Lines, weights: Array) -> tuple[Marginals, Marginals]:
        (means, variances), scales = self._given_scales(lines), self.projection.conditional.scales
        noise = scales["sigma"] ** 2 / scales.precision(lines, weights[:, None])
        tail_index = self.tails.of_lines(lines)
        return (
            self._mixture(means, variances, tail_index),
            self._mixture(means, variances + noise, np.minimum(tail_index, self.tails.noise)),
        )

    @cached_property
    def points(self) -> Draws:
        count = _EFFECT_VALUES // (self.system.size + self.system.blocked_size)
        return self.draws(seed=0, chains=1, draws=int(np.clip(count, 500, 10_000)))

    def draws(self, seed: int | None, chains: int = 4, draws: int = 1000) -> Draws:
        """A costly model gives several draws at each point of the scales."""
        random, count = np.random.default_rng(seed), chains * draws
        repeats = -(-count // self._affordable)
        chosen = random.choice(self.integral.free, -(-count // repeats), p=self.integral.weights)
        batches = (batch for _, batch in in_batches(self.system, chosen))
        parts = [batch.sample(random) for batch in batches for _ in range(repeats)]
        effects = None if parts[0].effects is None else np.vstack([one.effects for one in parts])  # type: ignore[misc]
        joined = Draws(self.prior, np.vstack([one.columns for one in parts]), effects=effects)
        return joined.take(random.permutation(len(joined))[:count], chains)

    def under(self, prior: Prior) -> "GaussianPosterior":
        return self._vary(self, prior)

    def whiten(self, draws: Draws) -> Whitened:
        """A costly model has only every so many draws whitened."""
        draws = draws.thinned(self._affordable)
        free = self.prior.unconstrain(draws.columns)[:, self._size :]
        count, system = free.shape[1], self.system
        scores = np.empty((len(draws), count + system.size + system.blocked_size))
        with np.errstate(all="ignore"):
            for some, batch in in_batches(system, free):
                scores[some, count:] = np.nan_to_num(
                    batch.whiten(draws.take(some)), nan=WILDEST_SCORE
                )
        np.clip(scores, -WILDEST_SCORE, WILDEST_SCORE, out=scores)
        if not count:
            return Whitened(scores)
        of_scales = whiten_by(self.integral, free)
        scores[:, :count] = of_scales.scores
        return replace(of_scales, scores=scores)

    def rounding_doubt(self) -> str | None:
        if self.system.reduced_rows is None:
            return None
        some, (rows, codes) = self.draws(seed=0, chains=1, draws=4), self.system.reduced_rows
        dense, blocked = self.system.from_user(some.coefficients, some.effects)
        width, sigma = self.system.width, some["sigma"]
        own = blocked.reshape(len(some), width, self.system.levels)[..., codes] if width else 0
        of_levels = (own * rows[:, :width].T).sum(axis=-2)
        residuals = rows[:, -1] - dense @ rows[:, width:-1].T - of_levels
        reduced = self.regression.reduction.log_jacobian - (residuals**2).sum(axis=1) / sigma**2 / 2
        reduced -= len(self.system.design) * np.log(sigma * np.sqrt(2 * np.pi))
        return self._doubt_about(some, reduced)

    def _leave_groups_out(self, folds: Folds) -> LeaveOneOut:
        return leave_groups_out(self, folds)

    def _leave_one_out(self) -> LeaveOneOut:
        at = self
        if len(self.system.design) > _LONG_TABLE:  # each row's density is then smooth in the scales
            at = GaussianPosterior(self.system, self.integral, self.interval, self._vary, FEW_NODES)
        return leave_one_out(self.integral, at.nodes, at.projection)

    @property
    def _affordable(self) -> int:
        return max(int(_SECONDS / cost(self.system)), _FEWEST_FACTORS)

    def _given_scales(self, lines: Lines) -> tuple[Array, Array]:
        parts = blocks(len(lines), self.projection.lines_at_once)
        moments = [self.projection.moments(lines.take(some)) for some in parts]
        means, variances = zip(*moments, strict=True)
        return np.vstack(means), np.vstack(variances)

    def _mixture(self, means: Array, variances: Array, tail_index: Array) -> Marginals:
        weights = self.nodes.weights
        mean = means @ weights
        sd = np.sqrt((variances + (means - mean[:, None]) ** 2) @ weights)
        # A line of zeros has no spread, and the solvers divide by it.
        mixture = Mixture(weights, means.T, np.sqrt(np.maximum(variances.T, 1e-300)))
        return Analytic(mixture, *Tails.moments(mean, sd, tail_index))


def is_exact(prior: Prior) -> bool:
    """Whether sigma is the only scale to estimate, so that quadrature serves."""
    return all(parameter.role == "noise" for parameter in prior.other_parameters)


def others_of(prior: Prior, free: Array) -> Array:
    """The parameters after the coefficients, as they are printed."""
    size = len(prior.terms)
    parts = blocks(len(free), max(1_000_000 // size, 1))
    return np.vstack(
        [prior.constrain(prior.with_zero_coefficients(free[p]))[:, size:] for p in parts]
    )


def watched(system: System) -> Callable[[Array], Array]:
    """The scales whose errors count. One with hardly a variance counts by its log."""
    prior = system.prior
    heavy = Tails(system.regression).parameters[len(prior.terms) :] <= 2
    if prior.spread and prior.noise:  # far from its columns, sigma is the exponential of a normal
        is_far = np.abs(prior.spread.centres) > 3 * prior.spread.sds
        heavy[: len(prior.noise.parameters)] |= is_far.any()
    return lambda free: np.where(heavy, free, others_of(prior, free))
