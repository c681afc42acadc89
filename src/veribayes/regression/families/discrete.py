"""What the families of whole numbers share. Their line gives the mean through a link."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from veribayes.arrays import Array
from veribayes.config.priors import PriorSpec
from veribayes.errors import InputError
from veribayes.regression.auto_priors import AutoPriors
from veribayes.regression.design import Design
from veribayes.regression.families.base import Family, Values
from veribayes.regression.families.links import Link
from veribayes.regression.parameters import Block

_LARGEST = 2.0**53  # past it, a float cannot tell whole numbers apart
_LONGEST_STEP = 50  # of a row's Newton step, where its log density is all but straight


class Discrete(Family):
    """A row's `weights` are its trials, or else 1."""

    link: Link
    if_fractional: ClassVar[str]
    """What to do about a response that is no whole number."""

    def blocks(self, prior: PriorSpec, auto: AutoPriors) -> tuple[Block, ...]:
        return ()

    @abstractmethod
    def log_kernel(self, response: Array, line: Array, own: Values, weights: Array) -> Array: ...

    @abstractmethod
    def derivatives(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        """The log density's slope in the line, and minus its second derivative."""

    @abstractmethod
    def largest(self, weights: Array) -> Array:
        """The largest response that a row can have."""

    @abstractmethod
    def line_variance(self, line: Array, own: Values) -> Array:
        """That of one trial's noise on the line's scale, after Nakagawa and Schielzeth (2013)."""

    def log_density(self, response: Array, line: Array, own: Values, weights: Array) -> Array:
        density = self.log_kernel(response, line, own, weights)
        density += self.log_constant(response, own, weights)
        return density

    def pull(
        self, response: Array, line: Array, own: Values, weights: Array
    ) -> tuple[Array, Array]:
        slope, curvature = self.derivatives(response, line, own, weights)
        return slope, np.maximum(curvature, np.abs(slope) / _LONGEST_STEP + 1e-100)

    def mean(self, line: Array, weights: Array) -> Array:
        return np.asarray(weights * self.link.inverse(line))

    def open_side(self, response: Array, weights: Array) -> Array:
        """1 where a row is ever likelier as its line rises, -1 as it falls, and otherwise 0."""
        return np.asarray(1 * (response == self.largest(weights)) - (response == 0))

    def linearised(self, design: Design) -> Design:
        weights = np.ones(1) if design.weights is None else design.weights
        return replace(design, response=self.rough_line(design.response, weights))

    def check(self, design: Design) -> None:
        response = design.response
        self._refuse(design, response < 0, "cannot be negative")
        self._refuse(design, response % 1 != 0, "must be a whole number", self.if_fractional)
        self._refuse(design, response > _LARGEST, f"must be under {_LARGEST:.0e}")

    def _refuse(self, design: Design, faulty: Array, rule: str, advice: str = "") -> None:
        if faulty.any():
            raise InputError(
                f"With `family: {self.settings.family}`, '{design.response_name}' {rule}, but is "
                f"{design.response[faulty][0]:.15g} at {design.locate(faulty)}. {advice}".strip()
            )
