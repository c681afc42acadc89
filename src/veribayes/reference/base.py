"""A posterior that was found without MCMC, and so can hold a sampler's draws to account."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.base import Posterior
from veribayes.regression.draws import Draws
from veribayes.regression.priors import Prior


class NoReference(InputError):
    """There is no posterior without MCMC, or none that can be trusted. The message says why."""


@dataclass(frozen=True)
class Whitened:
    """Scores of some draws. If the draws are right, each column is standard normal."""

    scores: Array
    product_mean: Array | float = 0.0
    """What the product of each pair of columns should average."""
    product_sd: Array | float = 1.0
    effective_points: float = np.inf
    """So many independent draws would be as precise as the reference is."""


@dataclass(frozen=True)
class ModeVisits:
    """How a sampler's draws fall among a posterior's modes."""

    mass: Array
    share_of_draws: Array
    centres: Array
    """(mode, parameter)."""


class Reference(Posterior):
    against: str
    """What a check calls it: "exact" or "reference"."""

    @property
    def errors(self) -> Array:
        """The standard error of each parameter's mean, in its posterior sds."""
        return np.zeros(len(self.prior.parameters))

    @property
    def error(self) -> float:
        return float(self.errors.max())

    @property
    def log_evidence(self) -> float | None:
        return self.log_normaliser if self.prior.proper else None

    @property
    @abstractmethod
    def log_normaliser(self) -> float:
        """The log evidence, with an improper prior counted as having density 1."""

    @abstractmethod
    def under(self, prior: Prior) -> "Reference":
        """The same model under another prior, precise enough to show what that changes."""

    @abstractmethod
    def whiten(self, draws: Draws) -> Whitened: ...

    def visits(self, draws: Draws) -> ModeVisits | None:
        """None unless the posterior has separate modes."""
        return None

    def within(self, modes: Array) -> "Reference":
        """The posterior given that it lies in the modes of `visits` that this mask keeps."""
        return self

    def rounding_doubt(self) -> str | None:
        """A sentence, if rounding error may have reached both this posterior and a sampler."""
        return None
