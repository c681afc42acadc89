"""One regression: its model, its sampler and what to make of it."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, TypeAdapter, field_validator, model_validator

from veribayes.config import limits
from veribayes.config.base import Count, Name, Section
from veribayes.config.likelihood import Likelihood
from veribayes.config.priors import PriorSpec
from veribayes.config.questions import Columns, Question
from veribayes.config.tokens import varying_terms
from veribayes.errors import InputError

PLAIN_ONLY = "needs a normal likelihood, without group effects, `s()`, `ridge`, `spread` or `ar1`."
FigureName = Literal[
    "fit", "posterior", "groups", "model", "predictive", "trace", "sensitivity", "steps", "paths"
]


class Interval(Section):
    """The credible intervals of every table and figure."""

    probability: Annotated[float, Field(gt=0, lt=1)] = 0.95
    """The mass inside."""
    kind: Literal["equal_tailed", "hdi"] = "equal_tailed"
    """Equal mass on each side, or the shortest (highest-density) interval."""

    @property
    def in_words(self) -> str:
        kind = "highest-density" if self.kind == "hdi" else "equal-tailed"
        return f"{self.probability * 100:g}% {kind}"

    @property
    def heading(self) -> str:
        return f"{self.probability * 100:g}% {'HDI' if self.kind == 'hdi' else 'interval'}"


class Sampler(Section):
    """How NUTS runs."""

    engine: Literal["nutpie", "pymc", "numpyro"] = "nutpie"
    """The NUTS implementation. `numpyro` is an optional extra."""
    chains: Annotated[int, Field(ge=1, le=256)] = 4
    """Number of chains."""
    tune: Annotated[int, Field(ge=10, le=1_000_000)] = 1000
    """Warm-up steps per chain."""
    draws: Annotated[int, Field(ge=10)] = 1000
    """Draws kept per chain."""
    thin: Count = 1
    """Steps taken per kept draw."""
    target_accept: Annotated[float, Field(gt=0, lt=1)] = 0.8
    """Raise it if there are divergences: the sampler then takes smaller steps. `fast` uses its cube
    root if the posterior has several modes or is skewed, as with fewer than 10 groups."""
    parameterization: Literal["fast", "plain"] = "fast"
    """`fast` samples in coordinates that suit the posterior. `plain` samples the textbook model."""

    @property
    def steps(self) -> int:
        return self.chains * (self.tune + self.draws * self.thin)

    def check_size(self, parameters: int) -> None:
        steps, values = self.steps, self.steps * parameters
        if values > limits.STORED_VALUES:
            raise InputError(
                f"chains × steps × parameters is {values:,}, past the limit of "
                f"{limits.STORED_VALUES:,}. Lower `draws`, `thin`, `tune` or `chains`."
            )
        if steps > limits.STORED_STEPS:
            raise InputError(
                f"chains × steps is {steps:,}, past the limit of {limits.STORED_STEPS:,}. "
                "Lower `draws`, `thin`, `tune` or `chains`."
            )

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        self.check_size(parameters=1)
        return self


class Sequential(Section):
    """Learning row by row. `true` stands for the defaults."""

    steps: (
        Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1, max_length=200)] | None
    ) = None
    """Numbers of rows seen, where 0 is the prior. Default: all, or log-spaced past 200 rows."""
    gif: bool = False
    """Also write the steps as an animation, `figures/<name>/steps.gif`."""


class Call(Section):
    """Arguments of the Python API that are not config keys."""

    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    cores: Count | None = None
    steps: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] = [0]


class ModelSpec(Section):
    """The keys of an analysis that define its posterior."""

    formula: str
    """The model, such as `log(height) ~ age + site`."""
    where: str | None = None
    """Keep the rows where this holds, such as `species == "setosa"`."""
    rows: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] | None = None
    """Keep these rows, in this order: positions from 0, counted after `where`."""
    missing: Literal["error", "drop"] = "error"
    """What to do with a row that lacks a value the model uses."""
    weights: str | None = None
    """A column of precision weights: a row's noise scale is sigma / sqrt(weight)."""
    likelihood: Likelihood = Likelihood()
    """The family of the response, and the shape of its noise."""
    prior: PriorSpec = PriorSpec()
    """The priors. Default: wide ones, scaled to the data."""

    @field_validator("rows", mode="before")
    @classmethod
    def _rows_are_no_mask(cls, rows: Any) -> Any:
        # NumPy's truth values are no bools, but they too would pass for positions 0 and 1.
        if not isinstance(rows, Iterable) or isinstance(rows, str | Mapping):
            return rows
        rows = list(rows)
        if any(type(row).__name__ == "bool" for row in rows):
            raise ValueError(
                "this takes positions, not true and false. To choose rows by a condition, use "
                "`where`, as in where='age > 18'."
            )
        return rows

    @property
    def exact(self) -> bool:
        """Whether this is a plain linear model, whose posterior is known exactly."""
        return self.likelihood.is_normal and not self.has_scales

    @property
    def has_scales(self) -> bool:
        """Whether it has group effects, `s()`, `ridge`, `spread` or `ar1`."""
        priors = (self.prior.coefficients, *self.prior.terms.values())
        ridge = any(prior.family == "ridge" for prior in priors)
        shaped = self.likelihood.spread is not None or self.likelihood.ar1 is not None
        return ridge or shaped or self.has_effects

    @property
    def has_effects(self) -> bool:
        """Whether it has group effects or `s()`."""
        return bool(varying_terms(self.formula))

    @property
    def has_groups(self) -> bool:
        return "group" in varying_terms(self.formula)

    @property
    def weight_column(self) -> str | None:
        """What weighs the rows: precision weights, or a binomial's trials."""
        return self.weights or self.likelihood.trials

    @model_validator(mode="after")
    def _keys_suit_the_family(self) -> Self:
        family, prior = self.likelihood.family, self.prior
        if self.likelihood.has_link and (prior.sigma.family != "auto" or prior.scaled_by_sigma):
            raise ValueError(
                f"`family: {family}` has no sigma, so `prior.sigma` and `scaled_by_sigma` do not "
                "apply."
            )
        if self.likelihood.has_link and self.weights:
            raise ValueError(
                f"`weights` scale sigma, which `family: {family}` does not have. Use `trials` with "
                "`binomial`, or an exposure as in + offset(log(hours)) with counts."
            )
        if prior.dispersion.family != "auto" and family != "negative_binomial":
            raise ValueError("`prior.dispersion` belongs to `family: negative_binomial`.")
        return self


_FOR_ONE_FIT = ("questions", "average", "predict", "sequential", "sensitivity", "figures")


def _on_or_off(raw: Any) -> str:
    return "<off>" if raw is False else "<on>"


class Analysis(ModelSpec):
    """One regression. Only `data` and `formula` are required."""

    data: str
    """The dataset to fit."""
    description: str = ""
    """The author's own words, shown in the report."""
    sampler: Annotated[
        Annotated[Sampler, Tag("<on>")] | Annotated[Literal[False], Tag("<off>")],
        Discriminator(_on_or_off),
    ] = Sampler()
    """How NUTS runs. `false` gives the posterior without MCMC alone."""
    sequential: Annotated[
        Annotated[Sequential, Tag("<on>")] | Annotated[Literal[False], Tag("<off>")],
        Discriminator(_on_or_off),
    ] = False
    """Also compute the posterior after each row."""
    sensitivity: bool = True
    """Widen and narrow the prior, and report what moves."""
    predict: str | None = None
    """A dataset of new rows to predict."""
    predict_groups: bool = True
    """`false` predicts the population's line, without level effects."""
    figures: list[FigureName] | None = None
    """Draw only these figures. Default: all that apply."""
    questions: dict[Name, Question] = {}
    """Means, contrasts, slopes and hypotheses, by name. Changing them refits nothing."""
    average: bool = False
    """Also weigh every subset of the terms, to see which of them matter."""
    by: Columns = []
    """Fit the model separately at each value of this column, or combination of these."""
    responses: Columns = []
    """Fit the model to each of these columns. The formula then starts with `~`."""
    shards: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Jobs that share the fits of `by` and `responses`. Default: 4, or 2 without a sampler."""

    @property
    def has_members(self) -> bool:
        """Whether this entry stands for many fits."""
        return bool(self.by or self.responses)

    @property
    def may_need_draws(self) -> bool:
        """Whether the draws stand in if no reference can be trusted."""
        return bool(self.sampler) and not self.exact

    @field_validator("sequential", mode="before", json_schema_input_type=Sequential | bool)
    @classmethod
    def _true_stands_for_the_defaults(cls, raw: Any) -> Any:
        if isinstance(raw, int | str):  # such as `yes`, as for any other switch
            return {} if TypeAdapter(bool).validate_python(raw) else False
        return raw

    @classmethod
    def takes_true(cls, key: str) -> bool:
        return key == "sequential" or super().takes_true(key)

    @model_validator(mode="before")
    @classmethod
    def _members_keep_their_prior(cls, raw: Any) -> Any:
        many = isinstance(raw, Mapping) and (raw.get("by") or raw.get("responses"))
        return {"sensitivity": False, **raw} if many else raw

    @model_validator(mode="after")
    def _fits_its_members(self) -> Self:
        if self.shards and not self.has_members:
            raise ValueError("`shards` needs `by` or `responses`.")
        for key in _FOR_ONE_FIT if self.has_members else ():
            if getattr(self, key):
                raise ValueError(
                    f"`{key}` is for a single fit, so it cannot go with "
                    f"`{'by' if self.by else 'responses'}`. Remove it, or give the fit that you "
                    "want it for an entry of its own."
                )
        if self.responses and not self.formula.lstrip().startswith("~"):
            raise ValueError("With `responses`, leave out the formula's left side: ~ arm + age.")
        return self

    @model_validator(mode="after")
    def _supported(self) -> Self:
        if self.sequential and not self.exact:
            raise ValueError(f"`sequential` {PLAIN_ONLY}")
        if not self.predict_groups and not (self.predict and self.has_groups):
            raise ValueError("`predict_groups` needs `predict`, and a term such as (1 | site).")
        return self
