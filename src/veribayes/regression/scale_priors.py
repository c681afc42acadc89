"""The mathematics of each family of priors on a positive number, such as sigma."""

import math

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.base import Section
from veribayes.config.priors import (
    Exponential,
    Flat,
    HalfCauchy,
    HalfNormal,
    HalfStudentT,
    InverseGamma,
    Jeffreys,
    Known,
    SigmaPrior,
)
from veribayes.regression.student import student_log_density


class Gamma(Section):
    """A gamma that is cut off below its `floor`."""

    shape: float
    rate: float
    floor: float

    @property
    def kept(self) -> float:
        """The share of the uncut gamma that lies above the floor."""
        return float(special.gammaincc(self.shape, self.rate * self.floor))


type ScalePrior = SigmaPrior | Gamma


def floor(prior: ScalePrior) -> float:
    return prior.floor if isinstance(prior, Gamma) else 0.0


def log_density(prior: ScalePrior, log_sigma: Array) -> Array:
    """The log prior density of the log of the distance from the floor."""
    match prior:
        case Gamma(shape=shape, rate=rate):
            standard = rate * (prior.floor + np.exp(log_sigma))
            density = (shape - 1) * np.log(standard) - standard + log_sigma
            density += np.log(rate / prior.kept) - special.gammaln(shape)
        case HalfNormal() | HalfCauchy() | HalfStudentT():
            standard = log_sigma - np.log(prior.scale)
            density = np.log(2) + standard + student_log_density(np.exp(standard), _dof(prior))
        case Exponential(rate=rate):
            density = np.log(rate) + log_sigma - rate * np.exp(log_sigma)
        case InverseGamma(shape=shape, scale=scale):
            log_ratio = np.log(scale) - 2 * log_sigma
            density = np.log(2) - special.gammaln(shape) + shape * log_ratio - np.exp(log_ratio)
        case Flat():
            density = log_sigma
        case Jeffreys() | Known():
            density = np.zeros_like(log_sigma)
    return np.asarray(density)


def tail_index(prior: ScalePrior) -> float:
    """The power k in P(sigma > s) ∝ s^-k. Only moments below k exist."""
    match prior:
        case HalfNormal() | HalfCauchy() | HalfStudentT():
            return _dof(prior)
        case InverseGamma() | Jeffreys() | Flat():
            return 2 * inverse_gamma_form(prior)[0]
        case Exponential() | Gamma() | Known():
            return math.inf


def inverse_gamma_form(prior: InverseGamma | Jeffreys | Flat) -> tuple[float, float]:
    """Shape and scale. The two improper priors are limits of the inverse gamma."""
    if isinstance(prior, InverseGamma):
        return prior.shape, prior.scale
    return (0.0 if isinstance(prior, Jeffreys) else -0.5), 0.0


def typical_value(prior: ScalePrior) -> float | None:
    """The prior's own scale, if it has one."""
    match prior:
        case HalfNormal() | HalfCauchy() | HalfStudentT():
            return prior.scale
        case Exponential(rate=rate):
            return 1 / rate
        case InverseGamma(shape=shape, scale=scale):
            return math.sqrt(scale / shape)
        case Gamma(shape=shape, rate=rate):
            return shape / rate
        case Known(value=value):
            return value
        case Flat() | Jeffreys():
            return None


def widened(prior: ScalePrior, factor: float) -> ScalePrior | None:
    """The prior of `factor` times sigma, or None if it has no width."""
    match prior:
        case HalfNormal() | HalfCauchy() | HalfStudentT():
            return prior.model_copy(update={"scale": prior.scale * factor})
        case Exponential(rate=rate):
            return Exponential(rate=rate / factor)
        case InverseGamma(shape=shape, scale=scale):
            return InverseGamma(shape=shape, scale=scale * factor**2)
        case Gamma() | Known() | Flat() | Jeffreys():
            return None


def sample(prior: ScalePrior, random: np.random.Generator, size: int) -> Array:
    match prior:
        case HalfNormal(scale=scale):
            return scale * np.abs(random.standard_normal(size))
        case HalfCauchy() | HalfStudentT():
            return prior.scale * np.abs(random.standard_t(_dof(prior), size))
        case Exponential(rate=rate):
            return random.exponential(1 / rate, size)
        case InverseGamma(shape=shape, scale=scale):
            return np.sqrt(scale / np.maximum(random.gamma(shape, size=size), 1e-200))
        case Gamma(shape=shape, rate=rate):
            above = prior.kept * (1 - random.random(size))
            return np.asarray(special.gammainccinv(shape, above) / rate)
        case Known(value=value):
            return np.full(size, value)
        case Flat() | Jeffreys():
            raise ValueError("an improper prior has no draws")


def _dof(prior: HalfNormal | HalfCauchy | HalfStudentT) -> float:
    if isinstance(prior, HalfStudentT):
        return prior.nu
    return 1.0 if isinstance(prior, HalfCauchy) else math.inf
