"""The model as a textbook writes it, in PyMC's own distributions, for users to read and extend."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from veribayes.config import priors
from veribayes.regression.design import stack
from veribayes.regression.parameters import Coefficients, Scale
from veribayes.regression.regression import Regression
from veribayes.regression.scale_priors import Gamma, ScalePrior
from veribayes.sampling.likelihoods import observe


def textbook_model(regression: Regression) -> pm.Model:
    design, prior = regression.design, regression.prior
    with pm.Model(coords={"term": prior.terms}, model=None) as model:
        scales = (block for block in prior.others if isinstance(block, Scale))
        own = {block.name: _scale(block.name, block.prior) for block in scales}
        coef = _coefficients(prior.coefficients, own["sigma"] if prior.scaled_by_sigma else 1.0)
        line = pm.Deterministic("mu", pm.Data("X", stack(design.columns)) @ coef)
        weights = np.ones(len(design)) if design.weights is None else design.weights
        family, response = regression.spec.likelihood.family, pm.Data("response", design.response)
        observe(family, line, own, pm.Data("weights", weights), response)
    return model


def _coefficients(prior: Coefficients, unit: Any) -> Any:
    if prior.flat.any():
        coef, (rows, centre) = pm.Flat("coef", dims="term"), prior.as_rows
        if len(rows):
            scores = pm.logp(pm.Normal.dist(0, unit), rows @ (coef - centre))
            pm.Potential("coef_prior", scores.sum() + prior.log_determinant)
        return coef
    if not np.triu(prior.root, 1).any():
        return pm.Normal("coef", prior.mean, unit * prior.marginals()[1], dims="term")
    lower = np.linalg.qr(prior.covariance_root.T, mode="r").T
    return pm.MvNormal("coef", prior.mean, chol=lower * np.sign(np.diag(lower)), dims="term")


def _scale(name: str, prior: ScalePrior) -> Any:
    match prior:
        case priors.Known(value=value):
            return pm.Data(f"{name}_value", value)
        case priors.HalfNormal(scale=scale):
            return pm.HalfNormal(name, scale)
        case priors.HalfCauchy(scale=scale):
            return pm.HalfCauchy(name, scale)
        case priors.HalfStudentT(nu=nu, scale=scale):
            return pm.HalfStudentT(name, nu, scale)
        case priors.Exponential(rate=rate):
            return pm.Exponential(name, rate)
        case priors.InverseGamma(shape=shape, scale=scale):
            log = pm.distributions.transforms.log
            return pm.CustomDist(
                name, shape, scale, dist=_root_inverse_gamma, default_transform=log
            )
        case Gamma(shape=shape, rate=rate, floor=floor):
            return pm.Truncated(name, pm.Gamma.dist(shape, rate), lower=floor)
        case priors.Flat():
            return pm.HalfFlat(name)
        case priors.Jeffreys():
            value = pm.HalfFlat(name)
            pm.Potential("jeffreys", -pt.log(value))
            return value


def _root_inverse_gamma(shape: Any, scale: Any, size: Any) -> Any:
    """A scale whose square is inverse gamma. PyMC derives the density."""
    return pt.sqrt(pm.InverseGamma.dist(alpha=shape, beta=scale, size=size))
