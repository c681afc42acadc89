"""The priors of scales and shapes as numbers in one formula, so that none needs compiling.

With t the scalar on the whole real line, and u = t - centre, the log density is

    power u - decay exp(speed u) - tail softplus(bend u + lead) - idle u² / 2

A known scalar keeps a coordinate, which is idle: standard normal, and used by nothing.
"""

from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np

from veribayes.config import priors
from veribayes.regression.covariances import Autocorrelation, Correlation, Covariance
from veribayes.regression.parameters import Block, Scale
from veribayes.regression.priors import Prior
from veribayes.regression.scale_priors import Gamma, ScalePrior


@dataclass(frozen=True)
class Scalars:
    """Each field is a number, an array with one for each scalar, or a PyTensor variable."""

    centre: Any = 0.0
    power: Any = 1.0
    decay: Any = 0.0
    speed: Any = 0.0
    tail: Any = 0.0
    bend: Any = 2.0
    lead: Any = 0.0
    idle: Any = 0.0
    floor: Any = 0.0
    positive: Any = 1.0
    bounded: Any = 0.0
    """With the two before: the value is `floor + positive exp(t) + bounded tanh(t)`."""

    @classmethod
    def of(cls, prior: Prior) -> "Scalars":
        rows = [astuple(one) for block in prior.others for one in _of_block(block)]
        return cls(*np.reshape(rows, (-1, len(fields(cls)))).astype(float).T)

    def values(self, xp: Any, free: Any) -> Any:
        return (
            self.floor + self.positive * xp.exp(self.positive * free) + self.bounded * xp.tanh(free)
        )

    def log_density(self, xp: Any, free: Any) -> Any:
        """Up to a constant."""
        away = free - self.centre
        light = self.decay * xp.exp(self.speed * away) + self.idle * away**2 / 2
        heavy = self.tail * xp.logaddexp(0.0, self.bend * away + self.lead)
        return (self.power * away - light - heavy).sum(axis=-1)


def _of_block(block: Block) -> list[Scalars]:
    match block:
        case Scale():
            return [_scale(block.prior)]
        case Covariance():
            return [
                *(_scale(one.prior) for one in block.scales),
                *map(_correlation, block.partials),
            ]
        case Autocorrelation():
            return [_correlation(block.prior)]
    return [Scalars(power=0, positive=0)] * len(block.parameters)  # their prior is a joint normal


def _known(value: float) -> Scalars:
    return Scalars(power=0, idle=1, floor=value, positive=0)


def _correlation(prior: Correlation) -> Scalars:
    if prior.known is not None:
        return _known(prior.known)
    return Scalars(power=2 * prior.shape, tail=2 * prior.shape, positive=0, bounded=1)


def _scale(prior: ScalePrior) -> Scalars:
    match prior:
        case priors.Known(value=value):
            return _known(value)
        case priors.HalfNormal(scale=scale):
            return Scalars(np.log(scale), decay=0.5, speed=2)
        case priors.HalfCauchy(scale=scale):
            return Scalars(np.log(scale), tail=1)
        case priors.HalfStudentT(nu=nu, scale=scale):
            return Scalars(np.log(scale), tail=(nu + 1) / 2, lead=-np.log(nu))
        case priors.Exponential(rate=rate):
            return Scalars(-np.log(rate), decay=1, speed=1)
        case priors.InverseGamma(shape=shape, scale=scale):
            return Scalars(np.log(scale) / 2, power=-2 * shape, decay=1, speed=-2)
        case Gamma(shape=shape, rate=rate, floor=floor):
            lead = -np.log(rate * floor)
            return Scalars(
                -np.log(rate), decay=1, speed=1, tail=1 - shape, bend=1, lead=lead, floor=floor
            )
        case priors.Flat():
            return Scalars()
        case priors.Jeffreys():
            return Scalars(power=0)
