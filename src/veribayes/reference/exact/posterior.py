"""The exact posterior as users meet it, with labels."""

import html
import warnings
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import Call, Interval, Sampler
from veribayes.errors import ModelWarning
from veribayes.posterior.draws import Draws, LeaveOneOut
from veribayes.posterior.marginals import Distribution, interval_of
from veribayes.posterior.predictions import predict
from veribayes.reference.exact.loo import leave_one_out
from veribayes.reference.exact.noise import KnownNoise
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design, concatenate
from veribayes.tables.frames import Data, as_frame

if TYPE_CHECKING:
    import xarray as xr


class ExactPosterior:
    """The posterior of a Gaussian linear model, known without sampling."""

    def __init__(self, solution: Solution, batches: tuple[Design, ...], interval: Interval) -> None:
        self.solution, self.interval, self._batches = solution, interval, batches

    @cached_property
    def design(self) -> Design:
        """Every row seen so far."""
        return concatenate(self._batches)

    def summary(self, probability: float | None = None, kind: str | None = None) -> pd.DataFrame:
        """Mean, sd, interval and median by parameter, and the probability of being positive."""
        return summarise(self.solution, self._interval(probability, kind))

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance of the coefficients, terms by terms."""
        terms = self.solution.prior.terms
        return pd.DataFrame(self.solution.covariance, index=terms, columns=terms)

    @property
    def log_evidence(self) -> float | None:
        """log p(y), or None under an improper prior."""
        return self.solution.log_evidence if self.solution.prior.proper else None

    @cached_property
    def r2(self) -> float:
        """The posterior mean of Bayesian R², from 10,000 independent draws."""
        return self.draws(seed=0, chains=1, draws=10_000).r2(self.design, self.solution.reduction)

    def loo(self) -> LeaveOneOut:
        """Exact leave-one-out cross-validation."""
        return LeaveOneOut(leave_one_out(self.design, self.solution))

    def predict(
        self, new: Data, probability: float | None = None, kind: str | None = None
    ) -> pd.DataFrame:
        """For each new row, the line (`mean`, `mean_*`) and a new y (`sd`, `lower`, `upper`)."""
        interval = self._interval(probability, kind)

        def describe(rows: Array, noise: Array) -> tuple[Array, ...]:
            line, observation = (self.solution.marginals(rows, added) for added in (0.0, noise))
            return (
                *self.solution.moments(rows),
                *interval_of(line, interval),
                self.solution.moments(rows, noise)[1],
                *interval_of(observation, interval),
            )

        def median(rows: Array, noise: Array) -> Array:
            return self.solution.marginals(rows, noise).quantile(np.array([0.5]))

        return predict(self.design, as_frame(new), describe, median)

    def update(self, more_rows: Data) -> "ExactPosterior":
        """The posterior after further rows, under the same prior, constants and levels."""
        batch = self._batches[0].encode(as_frame(more_rows))
        for note in batch.notes:
            warnings.warn(note, ModelWarning, stacklevel=2)
        solution = Solution(self.solution.reduction.plus(batch), self.solution.prior)
        return ExactPosterior(solution, (*self._batches, batch), self.interval)

    def sample(self, seed: int | None = None, chains: int = 4, draws: int = 1000) -> "xr.DataTree":
        """Independent draws, shaped like those of `Model.fit`."""
        Call.parse({"seed": seed or 0})
        Sampler.parse({"chains": chains, "draws": draws}).check_size(len(self.solution.prior.terms))
        return self.draws(seed, chains, draws).to_tree(self.solution.prior, self.design.spec)

    def draws(self, seed: int | None, chains: int = 4, draws: int = 1000) -> Draws:
        """Independent draws, as plain arrays."""
        coefficients, sigma = self.solution.sample(np.random.default_rng(seed), chains * draws)
        return Draws(chains, coefficients, sigma, np.full_like(sigma, np.inf))

    def _interval(self, probability: float | None, kind: str | None) -> Interval:
        given = {"probability": probability, "kind": kind}
        chosen = {key: value for key, value in given.items() if value is not None}
        return Interval.parse(self.interval.model_dump() | chosen)

    def _heading(self) -> str:
        kind = self.interval.kind.replace("_", "-")
        return (
            f"Exact posterior of {self._batches[0].spec.formula}, "
            f"{self.solution.reduction.count:,} rows, {self.interval.probability * 100:g}% {kind}"
        )

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self.summary().to_string(max_rows=30)}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._heading())}</p>{self.summary().to_html(max_rows=30)}"


def summarise(solution: Solution, interval: Interval) -> pd.DataFrame:
    size = len(solution.prior.terms)
    coefficients = solution.marginals(np.eye(size))
    parts: list[Distribution] = [coefficients]
    positive = np.clip(1 - coefficients.cdf(np.zeros(size)), 0, 1)
    if not isinstance(solution.noise, KnownNoise):
        parts.append(solution.noise)
        positive = np.append(positive, 1.0)
    mean, sd = solution.parameter_moments()
    lower, upper = np.hstack([interval_of(part, interval) for part in parts])
    median = np.hstack([part.quantile(np.array([0.5])) for part in parts])
    return pd.DataFrame(
        {"mean": mean, "sd": sd, "lower": lower, "median": median, "upper": upper}
        | {"p_positive": positive},
        index=pd.Index(solution.prior.parameters, name="parameter"),
    )
