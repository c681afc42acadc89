"""A posterior that was found without MCMC, and so can hold a sampler's draws to account."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import PLAIN_ONLY
from veribayes.errors import InputError
from veribayes.posterior.base import Posterior
from veribayes.regression.draws import Draws
from veribayes.regression.priors import Prior
from veribayes.tables.frames import Data

WILDEST_SCORE = 1e6
"""Wilder scores are cut to it, so that their squares and products stay finite."""


class NoReference(InputError):
    """There is no posterior without MCMC, or none that can be trusted. The message says why."""


@dataclass(frozen=True)
class Whitened:
    """Scores of some draws. If the draws are right, each column is standard normal.

    There may be fewer rows than draws, taken evenly from each chain.
    """

    scores: Array
    product_mean: Array | float = 0.0
    """What the product of each pair of the first columns should average. Later pairs average 0."""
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

    def update(self, more_rows: Data) -> "Reference":
        """The posterior after further rows, under the same prior, constants and levels."""
        raise InputError(f"`update` {PLAIN_ONLY} Fit all the rows together.")

    def _doubt_about(self, draws: Draws, reduced: Array) -> str | None:
        """A fault in reducing the rows would reach both sides, so the raw rows are asked too.

        `reduced` is the log likelihood of these draws, by the reduced rows.
        """
        reduction, coefficients = self.regression.reduction, draws.coefficients
        mismatch = np.abs(self.regression.log_likelihood(draws) - reduced).max()
        cancelling = np.abs(coefficients) @ np.linalg.norm(reduction.predictors, axis=0)
        fitted = coefficients @ reduction.predictors.T
        residual = np.linalg.norm(reduction.response - fitted, axis=1)
        rounding = (1e-16 * cancelling + 1e-13 * residual) * residual / draws["sigma"] ** 2
        if mismatch <= 1e-3 + rounding.max():
            return None
        return (
            f"The reduced rows miss the raw rows' log likelihood by {mismatch:.2g}, so rounding "
            "error may have reached both answers. Centre and scale the columns."
        )
