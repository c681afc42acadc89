"""What users ask of a posterior, written once for every kind."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import Call, Interval, Sampler
from veribayes.config.questions import Question
from veribayes.display import Displayed
from veribayes.errors import listing
from veribayes.posterior import questions
from veribayes.posterior.explained import r2_of, variance_shares
from veribayes.posterior.extrapolation import Cloud
from veribayes.posterior.folds import Folds
from veribayes.posterior.levels import level_effects
from veribayes.posterior.loo import LeaveOneOut
from veribayes.posterior.marginals import Empirical, Marginals
from veribayes.posterior.predictions import predict
from veribayes.posterior.questions.display import Answer
from veribayes.posterior.residuals import residuals
from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression
from veribayes.regression.trees import to_tree
from veribayes.tables.frames import Data, as_frame

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

type Columns = str | Sequence[str]

_POINTS_FOR_VARIANCES = 2048  # where each takes a pass over the rows


class Posterior(Displayed):
    """A model's posterior: exact, by importance sampling, or from a sampler's draws."""

    source: str
    """One of "Exact", "Reference" and "MCMC"."""

    def __init__(self, regression: Regression, interval: Interval) -> None:
        self.regression, self.prior, self.interval = regression, regression.prior, interval

    # What each kind of posterior provides.

    @property
    @abstractmethod
    def method(self) -> str:
        """One of "closed form", "quadrature", "importance sampling" and "draws"."""

    @property
    @abstractmethod
    def account(self) -> str:
        """How it was computed, as a sentence for a methods section."""

    @property
    @abstractmethod
    def error(self) -> float:
        """The largest standard error of a mean, in posterior sds. 0 where exact."""

    @property
    def log_evidence(self) -> float | None:
        """log p(y). None under an improper prior, and from draws."""
        return None

    @property
    @abstractmethod
    def covariance_matrix(self) -> Array: ...

    @abstractmethod
    def linear(self, lines: Lines) -> Marginals:
        """The posterior of linear functions of the coefficients."""

    @abstractmethod
    def others(self) -> Marginals | None:
        """The posterior of the parameters that follow the coefficients, if there are any."""

    @abstractmethod
    def predictive(self, lines: Lines, weights: Array) -> tuple[Marginals, Marginals]:
        """For rows with these lines and weights: the expected response, and a new one."""

    @abstractmethod
    def draws(self, seed: int | None, chains: int = 4, draws: int = 1000) -> Draws:
        """Independent draws, as plain arrays."""

    @abstractmethod
    def _leave_one_out(self) -> LeaveOneOut:
        """On the scale of the formula's left side."""

    @abstractmethod
    def _leave_groups_out(self, folds: Folds) -> LeaveOneOut:
        """Likewise, with one joint density for each fold."""

    @cached_property
    def points(self) -> Draws:
        """Draws that stand for the posterior, for whatever is not linear. They may have weights."""
        return self.draws(seed=0, chains=1, draws=10_000)

    # What follows from that.

    def some_points(self, most: int) -> Draws:
        """The first weighted points are evenly spread by themselves. Draws are thinned."""
        if (weights := self.points.weights) is None:
            return self.points.thinned(most)
        return replace(self.points.take(slice(most)), weights=weights[:most] / weights[:most].sum())

    def summary(self, probability: float | None = None, kind: str | None = None) -> pd.DataFrame:
        """Mean, sd, interval and median by parameter, and the probability of being positive."""
        interval = self.interval_with(probability, kind)
        table = pd.concat([part.summary(interval) for part in self.marginals()])
        return table.set_axis(pd.Index(self.prior.labels, name="parameter"))

    def marginals(self) -> list[Marginals]:
        """Every parameter's posterior, in batches that follow the prior's order."""
        coefficients = self.linear(Lines.of_coefficients(np.eye(len(self.prior.terms))))
        return [part for part in (coefficients, self.others()) if part is not None]

    def moments(self) -> tuple[Array, Array]:
        """Every parameter's mean and sd."""
        mean, sd = np.hstack([(part.mean, part.sd) for part in self.marginals()])
        return mean, sd

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance of the coefficients, terms by terms."""
        terms = self.prior.terms
        return pd.DataFrame(self.covariance_matrix, index=terms, columns=terms)

    @cached_property
    def r2(self) -> float:
        """The posterior mean of Bayesian R²."""
        return float(self._r2.mean[0])

    def r2_summary(self, probability: float | None = None, kind: str | None = None) -> pd.Series:
        """The mean, sd, interval and median of Bayesian R²."""
        summary = self._r2.summary(self.interval_with(probability, kind))
        return summary.drop(columns="p_positive").iloc[0].rename("r2")

    @cached_property
    def _r2(self) -> Marginals:
        points = (
            self.some_points(_POINTS_FOR_VARIANCES) if self.regression.family.link else self.points
        )
        return Empirical(r2_of(self.regression, points)[None], points.weights)

    def variance_shares(
        self, probability: float | None = None, kind: str | None = None
    ) -> pd.DataFrame:
        """The share of each grouping factor, each spline, the `fixed terms` and the `noise`."""
        return variance_shares(self.regression, self.points, self.interval_with(probability, kind))

    def loo(self, by: Columns | None = None) -> LeaveOneOut:
        """Leave-one-out cross-validation. A log or a root of the response is undone.

        With `by`, each level of that column is left out whole, and predicted as a new one.
        """
        design = self.regression.design
        if by is None:
            return self._leave_one_out().on_own_scale(design)
        folds = Folds.of(design, by)
        return self._leave_groups_out(folds).on_own_scale(design, folds)

    def predict(
        self,
        new: Data | None = None,
        probability: float | None = None,
        kind: str | None = None,
        *,
        groups: bool = True,
    ) -> pd.DataFrame:
        """The line (`mean`, `median`, `mean_*`) and a new value (`sd`, `lower`, `upper`).

        There is a row for each new row, or by default for each row that was fitted. With
        `groups=False` no level has an effect, which gives the population's line.
        """
        rows = None if new is None else as_frame(new)
        return predict(self, rows, self.interval_with(probability, kind), groups)

    def groups(self, probability: float | None = None, kind: str | None = None) -> pd.DataFrame:
        """Each level's effect: how far it lies from the population's line."""
        return level_effects(self, self.interval_with(probability, kind))

    def means(
        self,
        of: Columns = (),
        by: Columns = (),
        *,
        at: Mapping[str, Any] | None = None,
        over: str = "rows",
        rope: Sequence[float] | None = None,
        scale: str = "response",
        probability: float | None = None,
        kind: str | None = None,
    ) -> Answer:
        """The expected response at each combination of the columns in `of`, `by` and `at`.

        `at` gives a column's values. `over="rows"` sets the named columns in every fitted row and
        averages; `over="levels"` weights other categories equally, with numbers at their means.
        `rope=(low, high)` adds the probability of that range.
        """
        return self._ask(
            probability, kind, means=of, by=by, at=at, over=over, rope=rope, scale=scale
        )

    def contrasts(
        self,
        of: Columns,
        by: Columns = (),
        *,
        at: Mapping[str, Any] | None = None,
        over: str = "rows",
        rope: Sequence[float] | None = None,
        scale: str = "response",
        probability: float | None = None,
        kind: str | None = None,
    ) -> Answer:
        """The difference between each pair of `means`: the later level minus the earlier.

        `scale="sigma"` divides by the noise's scale, which gives an effect size like Cohen's d.
        `scale="link"` gives the difference of the lines, with its odds or rate ratio.
        """
        return self._ask(
            probability, kind, contrasts=of, by=by, at=at, over=over, rope=rope, scale=scale
        )

    def slopes(
        self,
        of: str,
        by: Columns = (),
        *,
        at: Mapping[str, Any] | None = None,
        over: str = "rows",
        rope: Sequence[float] | None = None,
        scale: str = "response",
        probability: float | None = None,
        kind: str | None = None,
    ) -> Answer:
        """The change in the response for one unit of a column, averaged as `means` are."""
        return self._ask(
            probability, kind, slopes=of, by=by, at=at, over=over, rope=rope, scale=scale
        )

    def hypothesis(
        self,
        claim: str,
        *,
        rope: Sequence[float] | None = None,
        probability: float | None = None,
        kind: str | None = None,
    ) -> Answer:
        """For a claim like "age - 2 * dose > 0.5": its left side, and its `probability`."""
        return self._ask(probability, kind, hypothesis=claim, rope=rope)

    def standardised(self, probability: float | None = None, kind: str | None = None) -> Answer:
        """The coefficients in sds of the response, for one sd of each number in their term.

        A category is not rescaled, so its coefficient is a difference between levels.
        """
        return questions.standardised(self, self.interval_with(probability, kind))

    def ratios(self, probability: float | None = None, kind: str | None = None) -> Answer:
        """The odds or rate ratio of each coefficient but the intercept: its median and interval."""
        return questions.ratios(self, self.interval_with(probability, kind))

    def residuals(self) -> pd.DataFrame:
        """For each fitted row: `fitted`, `residual`, and `standardised`, in its noise's scale.

        Whole numbers also get `quantile`, which is standard normal if the model is right.
        """
        return residuals(self)

    def plot(self, name: str) -> "Figure":
        """One of the report's figures, by its name in the config, such as "fit"."""
        from veribayes.report.plotting import plot

        return plot(self, name)

    def sample(self, seed: int | None = None, chains: int = 4, draws: int = 1000) -> "xr.DataTree":
        """Independent draws, shaped like those of `Model.fit`."""
        Call.parse({"seed": seed or 0})
        Sampler.parse({"chains": chains, "draws": draws}).check_size(
            len(self.prior.parameters) + self.regression.design.effect_count
        )
        return to_tree(self.draws(seed, chains, draws), self.regression.design)

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud(self.regression.design)

    def interval_with(self, probability: float | None, kind: str | None) -> Interval:
        """The model's interval, with whatever a call asks for instead."""
        given = {"probability": probability, "kind": kind}
        chosen = {key: value for key, value in given.items() if value is not None}
        return Interval.parse(self.interval.model_dump() | chosen)

    def _ask(self, probability: float | None, kind: str | None, **keys: Any) -> Answer:
        question = Question.parse({key: value for key, value in keys.items() if value is not None})
        return questions.answer(self, question, self.interval_with(probability, kind))

    def _shown(self) -> list[str | pd.DataFrame]:
        design = self.regression.design
        heading = (
            f"{self.source} posterior of {design.spec.formula}, {len(design):,} rows, "
            f"{self.interval.in_words} intervals"
        )
        levels = [f"{name} = {level}" for name, level in design.right.reference_levels.items()]
        reference = [f"Reference levels: {listing(levels)}."] if levels else []
        return [heading, self.summary(), *reference, *design.conventions, self.account]
