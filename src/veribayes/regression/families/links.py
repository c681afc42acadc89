"""How a line, which can be any number, gives a chance or a rate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from veribayes.arrays import Array

type Function = Callable[[Array], Array]

_LARGEST_LOG = 300  # of a rate, so that even its square is finite


@dataclass(frozen=True)
class Link:
    name: str
    of: Function
    inverse: Function
    slope: Function
    """Of the inverse."""
    ratio: str | None
    """What the exponential of a difference between two lines is called, if it means anything."""


@dataclass(frozen=True)
class ChanceLink(Link):
    """Its inverse is the CDF of a symmetric distribution, whose variance is `variance`."""

    log_inverse: Function
    log_product: Function
    """The sum of `log_inverse` over the rows."""
    log_pull: Callable[[Array], tuple[Array, Array]]
    """The slope of `log_inverse`, and minus its second derivative."""
    variance: float


def log_expit(line: Array) -> Array:
    """SciPy's own takes several times as long."""
    rest = np.exp(-np.abs(line))
    return np.asarray(np.minimum(line, 0) - np.log1p(rest, out=rest))


def _log_product_of_expits(line: Array) -> Array:
    """One logarithm serves many rows. No factor is above 2, so their product cannot overflow."""
    rest, total = np.abs(line), np.minimum(line, 0).sum(axis=0)
    np.exp(np.negative(rest, out=rest), out=rest)
    rest += 1
    for start in range(0, len(rest), 1000):
        total -= np.log(rest[start : start + 1000].prod(axis=0))
    return np.asarray(total)


def _logit_pull(line: Array) -> tuple[Array, Array]:
    odds = np.exp(np.clip(line, -_LARGEST_LOG, _LARGEST_LOG))
    failure = 1 / (1 + odds)
    return failure, odds * failure**2


def _normal_density(line: Array) -> Array:
    return np.asarray(np.exp(-(line**2) / 2) / np.sqrt(2 * np.pi))


def _probit_pull(line: Array) -> tuple[Array, Array]:
    hazard = np.sqrt(2 / np.pi) / special.erfcx(-line / np.sqrt(2))
    return hazard, np.clip(hazard * (hazard + line), 0, 1)


def _rate(line: Array) -> Array:
    return np.asarray(np.exp(np.minimum(line, _LARGEST_LOG)))


LOG = Link("log", np.log, _rate, _rate, "rate ratio")
LOGIT = ChanceLink(
    "logit",
    special.logit,
    special.expit,
    lambda line: _logit_pull(line)[1],
    "odds ratio",
    log_expit,
    _log_product_of_expits,
    _logit_pull,
    variance=np.pi**2 / 3,
)
PROBIT = ChanceLink(
    "probit",
    special.ndtri,
    special.ndtr,
    _normal_density,
    None,
    special.log_ndtr,
    lambda line: special.log_ndtr(line).sum(axis=0),
    _probit_pull,
    variance=1.0,
)
