"""Choose how a model's posterior is found without MCMC."""

from functools import cached_property
from typing import Protocol

from veribayes.config.analyses import Interval
from veribayes.errors import InputError
from veribayes.posterior.guide import Guide
from veribayes.posterior.sampled import SampledPosterior
from veribayes.reference.base import Reference
from veribayes.reference.exact.posterior import ExactPosterior
from veribayes.reference.exact.solution import Solution
from veribayes.reference.gaussian.group_loo import GaussianDraws
from veribayes.reference.gaussian.solver import GaussianSolver
from veribayes.reference.laplace.left_out import LevelDraws
from veribayes.reference.laplace.solver import LaplaceSolver
from veribayes.reference.rowwise import RowwiseSolver
from veribayes.regression.draws import Draws
from veribayes.regression.regression import Regression

_LEAST_TAIL_INDEX = 0.2  # below it, sigma's quantiles overflow


class Solver(Protocol):
    """Each part is worked out on first use, and raises `InputError` for an improper posterior."""

    @property
    def linear_solution(self) -> Solution:
        """The posterior of a Gaussian linear model: this one, or one that is close to it."""

    @property
    def mode(self) -> Draws:
        """One point near the posterior's peak, with any effects."""

    @property
    def guide(self) -> Guide: ...

    @property
    def reference(self) -> Reference:
        """Raises `NoReference` if there is none that can be trusted."""


def solver_for(regression: Regression, interval: Interval) -> Solver:
    if regression.spec.exact:
        return ExactSolver(regression, interval)
    if regression.spec.has_scales:
        is_normal = regression.spec.likelihood.is_normal
        return (GaussianSolver if is_normal else LaplaceSolver)(regression, interval)
    return RowwiseSolver(regression, interval)


def posterior_of(regression: Regression, draws: Draws, interval: Interval) -> SampledPosterior:
    """A sampler's draws, with what it takes to integrate effects out for leave-one-out."""
    if not regression.spec.has_scales:
        return SampledPosterior(regression, draws, interval)
    is_normal = regression.spec.likelihood.is_normal
    return (GaussianDraws if is_normal else LevelDraws)(regression, draws, interval)


class ExactSolver:
    def __init__(self, regression: Regression, interval: Interval) -> None:
        self._regression, self._interval = regression, interval

    @cached_property
    def linear_solution(self) -> Solution:
        return Solution(self._regression.reduction, self._regression.prior)

    @property
    def mode(self) -> Draws:
        return self.linear_solution.mode

    @property
    def guide(self) -> Guide:
        return self.reference.guide

    @cached_property
    def reference(self) -> ExactPosterior:
        if self.linear_solution.noise.tail_index < _LEAST_TAIL_INDEX:
            raise InputError(
                "The posterior is all but improper: too few rows are left to bound sigma under so "
                "vague a prior. Add rows, or use `half_normal` or `known`."
            )
        return ExactPosterior(self._regression, self.linear_solution, self._interval)
