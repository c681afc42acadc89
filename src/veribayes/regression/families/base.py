"""What every family answers."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, Protocol

import numpy as np

from veribayes.arrays import Array
from veribayes.config.likelihood import Likelihood
from veribayes.config.priors import Auto, PriorSpec
from veribayes.regression.auto_priors import AutoPriors
from veribayes.regression.design import Design
from veribayes.regression.families.links import Link
from veribayes.regression.parameters import Block, Scale


class Values(Protocol):
    """Parameters by name, with one value for each draw."""

    def __getitem__(self, name: str, /) -> Array: ...


class Family(ABC):
    """`line` is (row, draw). `response` and `weights` are columns that broadcast against it."""

    title: ClassVar[str]
    """Completes "a regression with ..."."""
    distribution: ClassVar[str]
    arguments: tuple[str, ...]
    """The distribution's arguments, as symbols."""
    outcome: ClassVar[Literal["number", "proportion", "count"]] = "number"
    """What kind of thing the response is. A yes or no is a proportion."""
    link: Link | None = None
    """None if the line is itself the response's centre."""
    single_mode: ClassVar[bool] = True
    """Whether the log density is concave in the line, so that one climb finds the posterior."""

    def __init__(self, settings: Likelihood) -> None:
        self.settings = settings

    @abstractmethod
    def blocks(self, prior: PriorSpec, auto: AutoPriors) -> tuple[Block, ...]:
        """The family's own parameters."""

    @abstractmethod
    def log_density(self, response: Array, line: Array, own: Values, weights: Array) -> Array: ...

    @abstractmethod
    def pull(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        """The log density's slope in the line, and a positive curvature for a Newton step."""

    @abstractmethod
    def cdf(self, response: Array, line: Array, own: Values, weights: Array) -> Array: ...

    @abstractmethod
    def variance(self, line: Array, own: Values, weights: Array) -> Array:
        """Of a response about its mean. It is inf if some possible draw leaves it infinite."""

    @abstractmethod
    def simulate(
        self, line: Array, own: Values, weights: Array, random: np.random.Generator
    ) -> Array: ...

    @property
    def tail_index(self) -> float:
        """The least power k in P(response > y) ∝ y^-k that the family's parameters allow."""
        return np.inf

    def joint_log_density(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        """Of all these rows together."""
        return np.asarray(self.log_density(response, line, own, weights).sum(axis=0))

    def log_kernel(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        """The log density without its `log_constant`, for when only the line changes."""
        return self.log_density(response, line, own, weights)

    def log_constant(self, response: Array, own: Values, weights: Array) -> Array:
        return np.zeros_like(response)

    def mean(self, line: Array, weights: Array) -> Array:
        return line

    def rough_line(self, response: Array, weights: Array) -> Array:
        """A line that each row alone would suggest."""
        return response

    def line_unit(self, own: Values, weights: Array) -> Array | float:
        """About the least change in a row's line over which its log density can bend sharply."""
        return 1.0

    def typical_line(self, design: Design) -> float | None:
        """The centre of `auto` priors, if they do not take their scale from the response."""
        return None

    def linearised(self, design: Design) -> Design:
        """With a response that least squares can fit, for a start."""
        return design

    def check(self, design: Design) -> None:  # noqa: B027
        """Raise an `InputError` for a response that this family cannot have."""


class AddedNoise(Family):
    """The response is the line plus noise, whose scale is sigma / sqrt(weight)."""

    def blocks(self, prior: PriorSpec, auto: AutoPriors) -> tuple[Block, ...]:
        chosen = auto.sigma() if isinstance(prior.sigma, Auto) else prior.sigma
        return (Scale("sigma", "σ", "noise", chosen),)

    def line_unit(self, own: Values, weights: Array) -> Array:
        return np.asarray(own["sigma"] / np.sqrt(weights))

    @abstractmethod
    def quantile(self, level: Array, line: Array, own: Values, weights: Array) -> Array: ...
