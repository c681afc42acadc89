"""Parameters drawn from a proper prior, and data drawn from parameters."""

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import NU_PRIOR, Likelihood
from veribayes.posterior.draws import Draws
from veribayes.reference.exact import sigma_prior
from veribayes.regression.priors import Prior


def draw_from_prior(
    prior: Prior, likelihood: Likelihood, random: np.random.Generator, size: int
) -> Draws:
    sigma = sigma_prior.sample(prior.sigma, random, size)
    spread = random.standard_normal((size, len(prior.terms))) @ prior.covariance_root.T
    coefficients = prior.mean + spread * (sigma[:, None] if prior.scaled_by_sigma else 1)
    nu = np.full(size, likelihood.nu or np.inf)
    if likelihood.estimates_nu:
        nu = random.gamma(NU_PRIOR["shape"], 1 / NU_PRIOR["rate"], size)
    return Draws(1, coefficients, sigma, nu)


def replicate_response(
    draws: Draws, predictors: Array, weights: Array | None, random: np.random.Generator
) -> Array:
    """A simulated response for each draw, as (draw, row)."""
    shape = (len(draws.sigma), len(predictors))
    gaussian = np.isinf(draws.nu).all()
    noise = (
        random.standard_normal(shape) if gaussian else random.standard_t(draws.nu[:, None], shape)
    )
    scale = draws.sigma[:, None] / np.sqrt(1 if weights is None else weights)
    return np.asarray(draws.coefficients @ predictors.T + scale * noise)
