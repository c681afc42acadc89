"""What every family answers."""

from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

import numpy as np

from veribayes.arrays import Array
from veribayes.config.likelihood import Likelihood
from veribayes.config.priors import Auto, PriorSpec
from veribayes.regression.auto_priors import AutoPriors
from veribayes.regression.parameters import Block, Scale


class Values(Protocol):
    """Parameters by name, with one value for each draw."""

    def __getitem__(self, name: str, /) -> Array: ...


class Family(ABC):
    """`line` is (row, draw). `response` and `weights` are columns that broadcast against it."""

    title: ClassVar[str]
    """Completes "a regression with ..."."""
    distribution: ClassVar[str]
    arguments: ClassVar[tuple[str, ...]]
    """The distribution's arguments, as symbols."""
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
    def quantile(self, level: Array, line: Array, own: Values, weights: Array) -> Array: ...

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


def noise_scale(prior: PriorSpec, auto: AutoPriors) -> Scale:
    """Sigma, for the families that add noise to the line."""
    chosen = auto.sigma() if isinstance(prior.sigma, Auto) else prior.sigma
    return Scale("sigma", "σ", "noise", chosen)
