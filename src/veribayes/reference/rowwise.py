"""The reference of a model whose rows are independent given its parameters, in any family."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special
from scipy.linalg import block_diag

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.guide import Directions, Guide
from veribayes.reference.base import NoReference
from veribayes.reference.charts import GivenSigma, NormalScores
from veribayes.reference.climbing import Climber, Mode
from veribayes.reference.curvature import differences, newton_step, spread_of, stencil
from veribayes.reference.exact.solution import Solution
from veribayes.reference.exact.spectrum import Spectrum
from veribayes.reference.importance import AIM, adapt, integrate, smooth_quantiles, weigh
from veribayes.reference.proposal import Basin, Component, Proposal, effective_count
from veribayes.reference.search import MOST_SEARCHED_COLUMNS, find_modes, normal_solution
from veribayes.reference.weighted import WeightedPosterior, watched
from veribayes.regression.draws import Draws
from veribayes.regression.reduction import Reduction
from veribayes.regression.regression import Regression

_BUDGET = 2.5e8  # rows × points
_WORTH_SAMPLING = 1e-4  # of the posterior's mass
_GUIDE_POINTS = 512
_PROBES, _NEARLY_NORMAL = 96, 0.7  # points from a normal at the mode, and the share that must count


class RowwiseSolver:
    def __init__(self, regression: Regression, interval: Interval, aim: float = AIM) -> None:
        self._regression, self._interval, self._aim = regression, interval, aim
        self._prior, self._size = regression.prior, len(regression.prior.terms)

    @cached_property
    def linear_solution(self) -> Solution:
        return normal_solution(self._main_rows, self._prior)

    @property
    def mode(self) -> Draws:
        return Draws(self._prior, self._prior.constrain(self._found[1][0].free[None]))

    @cached_property
    def guide(self) -> Guide:
        """With a link, a posterior that is far from normal is steered by its moments instead."""
        guide, (climber, modes) = self._guide_at_modes, self._found
        if not self._regression.family.link or self._size > MOST_SEARCHED_COLUMNS:
            return guide
        size, target = len(modes[0].free), climber.log_posterior
        root = block_diag(np.eye(self._size), np.linalg.cholesky(guide.correlation))
        normal = Proposal((Basin(Component(np.zeros(size), root), chart=self._chart(modes[0])),))
        probe = weigh(target, normal, np.random.default_rng(0).random((_PROBES, size + 2)))
        if probe.useful_share > _NEARLY_NORMAL or len(self._regression.design) > _BUDGET / 1e4:
            return guide
        points = adapt(target, normal, max(2 * _GUIDE_POINTS, 4 * size**2))[1]
        coefficients, weights = points.free[:, : self._size], points.weights
        centred = (coefficients - weights @ coefficients) * np.sqrt(weights)[:, None]
        if effective_count(weights) < 5 * size:
            return replace(guide, skewed=True)
        ones, root = np.ones(self._size), np.linalg.qr(centred, mode="r").T
        directions = Directions(weights @ coefficients, root, ones, 0 * ones, ones > 0, False)
        return replace(guide, directions=directions, skewed=True)

    @cached_property
    def _guide_at_modes(self) -> Guide:
        main, *rest = self._found[1]
        masses = special.softmax([mode.log_mass for mode in (main, *rest)])
        masses = masses[masses >= _WORTH_SAMPLING]
        further = [mode.free for mode in rest[: len(masses) - 1]]
        shape = self._shape_of_others(main)
        return Guide(self.linear_solution.spectrum, *shape, further, masses / masses.sum())

    @cached_property
    def reference(self) -> WeightedPosterior:
        climber, modes = self._found
        if self._size > MOST_SEARCHED_COLUMNS:
            raise NoReference(
                f"With {self._regression.family.title}, a reference needs at most "
                f"{MOST_SEARCHED_COLUMNS} design columns, and this model has {self._size:,}."
            )
        masses = special.softmax([mode.log_mass for mode in modes])
        proposal, integral = integrate(
            climber.log_posterior,
            Proposal(tuple(map(self._basin, modes, masses))),
            watched(self._regression),
            int(_BUDGET / len(self._regression.design)),
            self._aim,
        )
        return WeightedPosterior(self._regression, proposal, integral, self._interval, self._again)

    def _again(self, regression: Regression, aim: float) -> WeightedPosterior:
        return RowwiseSolver(regression, self._interval, aim).reference

    @cached_property
    def _found(self) -> tuple[Climber, list[Mode]]:
        return find_modes(self._regression)

    @cached_property
    def _main_rows(self) -> Reduction:
        climber, modes = self._found
        return climber.normal_rows(modes[0])

    def _shape_of_others(self, mode: Mode) -> tuple[Array, Array, Array]:
        """The `smooth_quantiles` of the parameters after the coefficients, within one mode."""
        coefficients, others = np.split(mode.free, [self._size])
        if not len(others):
            return np.zeros(0), np.zeros((0, 0)), np.eye(0)

        def log_marginal(free: Array) -> Array:
            held = np.hstack([np.tile(coefficients, (len(free), 1)), free])
            return self._found[0].log_marginal(held, mode.measured)

        laplace = Proposal((Basin(Component(others, np.linalg.cholesky(mode.spread))),))
        return smooth_quantiles(adapt(log_marginal, laplace, _GUIDE_POINTS)[1])

    def _chart(self, mode: Mode) -> GivenSigma:
        climber, modes = self._found
        if mode is modes[0]:
            rows, guide = self._main_rows, self._guide_at_modes
            shape = guide.scores, guide.quantiles
        else:
            rows, shape = climber.normal_rows(mode), self._shape_of_others(mode)[:2]
        return GivenSigma(self._prior, Spectrum.of(rows, self._prior), NormalScores(*shape))

    def _basin(self, mode: Mode, mass: float) -> Basin:
        """A normal at the mode, from the curvature across about one sd."""
        climber, chart = self._found[0], self._chart(mode)
        centre = chart.from_free(mode.free[None])[0][0]
        axes = np.eye(len(centre)) / 2
        with np.errstate(all="ignore"):
            free = chart.to_free(centre + stencil(len(centre)) @ axes.T)
            heights = climber.log_posterior(free) - chart.from_free(free)[1]
            slope, curvature = differences(heights, len(centre))
        spread = spread_of(curvature, least=0.03)
        shift = axes @ newton_step(slope, spread, longest=1)
        return Basin(Component(centre + shift, axes @ np.linalg.cholesky(spread)), mass, chart)
