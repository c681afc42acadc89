"""Bayes factors for linear models, under the prior of Zellner and Siow (1980).

Given g, the slopes are Normal(0, g sigma² (X'X)⁻¹) on centred columns. g is InverseGamma(1/2,
n r²/2), the line's height is flat, and sigma has Jeffreys' prior. A model then matters only through
its number of slopes and `unexplained`, which is 1 - R².
"""

import numpy as np
from scipy.special import logsumexp

from veribayes.arrays import Array
from veribayes.config.priors import Auto
from veribayes.regression.design import blocks
from veribayes.regression.reduction import constant_combination
from veribayes.regression.regression import Regression

WIDTH = np.sqrt(2) / 4
"""r, the scale of the Cauchy prior that this gives a standardised slope."""
NOTABLE = 3
"""A Bayes factor nearer to 1 than this is commonly taken to say little."""
AN_INTERCEPT = "an intercept. Take `0 +` or `- 1` out of the formula"
_MODELS_AT_ONCE = 512


def obstacle(regression: Regression) -> str | None:
    """What the prior needs and this model lacks, if anything, in words that follow "needs"."""
    families = regression.prior.coefficients.families
    if not regression.spec.exact:
        return "plain normal noise, without group effects, `s()`, `ridge`, `spread` or `ar1`"
    if set(families) != {"auto"} or not isinstance(regression.spec.prior.sigma, Auto):
        return "`auto` priors, since it puts its own in their place. Leave `prior` out"
    if constant_combination(regression.design, regression.reduction) is None:
        return AN_INTERCEPT
    if regression.reduction.count <= len(families) or regression.reduction.fits_perfectly:
        return "some noise, but the formula fits every row exactly. Use fewer terms"
    return None


def against_intercept(regression: Regression) -> float:
    """The log Bayes factor of a model that has no `obstacle`, against the intercept alone."""
    design, reduction = regression.design, regression.reduction
    ones = reduction.predictors @ constant_combination(design, reduction)
    level = np.linalg.qr(np.column_stack([ones, reduction.response]), mode="r")
    unexplained = (reduction.response[-1:] / level[-1, -1]) ** 2
    return float(log_bayes_factors(len(design), len(design.terms) - 1, unexplained)[0])


def log_bayes_factors(rows: int, slopes: int, unexplained: Array) -> Array:
    """Against the intercept alone, for models with the same number of slopes."""
    if slopes == 0:
        return np.zeros(len(unexplained))
    parts = (unexplained[some] for some in blocks(len(unexplained), _MODELS_AT_ONCE))
    return np.concatenate([logsumexp(over_g(rows, slopes, part)[1], axis=1) for part in parts])


def over_g(rows: int, slopes: int, unexplained: Array) -> tuple[Array, Array]:
    """Values of g, and the log of what each adds to each Bayes factor, as (model, value).

    The integrand is smooth in log g, so even steps there give nine digits. It dies at once below
    the prior's scale, and as g^-(slopes + 1)/2 above both that and the F statistic.
    """
    scale = rows * WIDTH**2 / 2
    step = min(0.35, 0.8 / np.sqrt(slopes + 1))
    highest = np.log(rows / unexplained.min()) + 2 + 46 / (slopes + 1)
    log_g = np.arange(np.log(scale / (2 * slopes + 40)), highest, step)
    g = np.exp(log_g)
    log_prior = np.log(step) + (np.log(scale / np.pi) - log_g) / 2 - scale / g
    shared = log_prior + (rows - 1 - slopes) / 2 * np.log1p(g)
    return g, shared - (rows - 1) / 2 * np.log1p(unexplained[:, None] * g)
