"""Weak priors that take their scale from the data, whatever its units, origins and coding."""

from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.config.priors import Exponential
from veribayes.errors import InputError, in_quotes
from veribayes.regression.design import Design
from veribayes.regression.reduction import Reduction, constant_combination, dependent_columns

AUTO_WIDTH = 2.5
_WRITE_ONE = "Write a prior, such as `coefficients: {family: normal, mean: 0, sd: 10}`."


class AutoPriors:
    """Nothing is worked out, or refused, until an `auto` prior asks for it.

    With a link, `typical_line` stands for the response's mean, and 1 for its sd.
    """

    def __init__(self, design: Design, reduction: Reduction, typical_line: float | None) -> None:
        self._design, self._reduction, self._typical_line = design, reduction, typical_line
        self.used = False
        """Whether any prior has taken its scale from the data."""

    def coefficients(self) -> tuple[Array, Array]:
        """Their mean, and a root of their precision."""
        width = AUTO_WIDTH * self.response_sd
        if self._reduction.rank < len(self._design.terms):
            cause = _why_singular(self._design, self._reduction)
            raise InputError(f"{cause} An `auto` prior needs independent columns. {_WRITE_ONE}")
        means, spread = self._moments
        if self._constant is None:
            return np.zeros(len(means) - 1), spread[:, :-1] / width
        mean = self._response_mean * self._constant + 0.0  # so that no mean prints as -0
        return mean, np.vstack([means, spread])[:, :-1] / width

    def sigma(self) -> Exponential:
        sd = self.response_sd
        mean_weight = self._reduction.total_weight / self._reduction.count
        return Exponential(rate=1 / (sd * np.sqrt(mean_weight)))

    def sd(self, column_size: float = 1.0) -> Exponential:
        """For the sd of effects whose column has this root mean square."""
        return Exponential(rate=column_size / self.response_sd)

    def height(self, slopes: Array) -> tuple[float, Array]:
        """The intercept's mean and row of the root that put `auto` on the line at the means."""
        means, width = self._moments[0][:-1], AUTO_WIDTH * self.response_sd
        return self._response_mean - means[1:] @ slopes[1:], means / width

    def column_sds(self, chosen: Array) -> Array:
        """Of the columns that a mask keeps."""
        means, spread = self._moments
        sds = np.linalg.norm(spread[:, :-1], axis=0)
        if (constant := chosen & (sds <= 1e-12 * np.abs(means[:-1]))).any():
            name = self._design.terms[constant.argmax()]
            raise InputError(
                f"'{name}' is the same in every row, so `ridge` cannot standardise it."
            )
        return np.asarray(sds[chosen])

    @cached_property
    def response_sd(self) -> float:
        self.used, response = True, self._design.response_less_offset
        if self._typical_line is not None:
            return 1.0
        sd = np.linalg.norm(self._moments[1][:, -1])
        if (sd if self._constant is None else np.ptp(response)) == 0:
            raise InputError(
                f"'{self._design.response_name}' is the same in every row, so `auto` priors can "
                "take no scale from it. Write priors for the coefficients and for sigma."
            )
        return float(sd)

    @property
    def _response_mean(self) -> float:
        return self._moments[0][-1] if self._typical_line is None else self._typical_line

    @cached_property
    def _constant(self) -> Array | None:
        return constant_combination(self._design, self._reduction)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        """The weighted means of [X y], and a root of their covariance.

        If no combination of the columns is constant, the moments are taken about zero.
        """
        triangle, has_trials = self._reduction.triangle, self._design.spec.likelihood.trials
        # Each trial counts as a row, so that it makes no difference how they are tabulated.
        count = self._reduction.total_weight if has_trials else self._reduction.count
        if count < 2:
            raise InputError(f"`auto` priors take their scale from two or more rows. {_WRITE_ONE}")
        root = triangle / np.sqrt(self._reduction.total_weight * (count - 1) / count)
        if self._design.right.has_intercept:  # the rows under the first are already centred
            return root[0] * (1 / root[0, 0]), root[1:]
        means = np.zeros(len(root))
        if self._constant is not None:
            ones = root[:, :-1] @ self._constant
            means = ones @ root / (ones @ ones)
            root = root - np.outer(ones, means)
        return means, root


def _why_singular(design: Design, reduction: Reduction) -> str:
    if reduction.count < len(design.terms):
        return f"There are {len(design.terms)} design columns but only {reduction.count} rows."
    involved = dependent_columns(reduction.predictors)
    for index in involved:
        if design.right.sources[index] and np.ptp(design.columns[index].astype(float)) == 0:
            return f"The column '{design.terms[index]}' is the same in every row."
    names = in_quotes(design.terms[index] for index in involved)
    return f"The columns {names} are exactly collinear."
