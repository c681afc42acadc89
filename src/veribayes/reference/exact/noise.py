"""The posterior of sigma: known, in closed form, or by quadrature.

Each kind gives `nodes`, `weights` and `dof`, with which the posterior of any linear function of
the coefficients is a finite mixture of normals, or one Student-t.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.priors import Flat, InverseGamma, Jeffreys, Known
from veribayes.errors import InputError
from veribayes.reference.exact.quadrature import IntegratedNoise
from veribayes.reference.exact.spectrum import Spectrum
from veribayes.regression import scale_priors
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction
from veribayes.regression.scale_priors import ScalePrior


@dataclass(frozen=True)
class KnownNoise:
    """Sigma is given."""

    mean: float
    log_evidence: float
    dof = tail_index = math.inf
    sd = 0.0
    method = "known"
    weights = np.ones(1)

    @property
    def nodes(self) -> Array:
        return np.array([self.mean])

    def quantile(self, probability: Array) -> Array:
        return np.full_like(probability, self.mean)


@dataclass(frozen=True)
class ConjugateNoise:
    """Sigma squared is inverse gamma. Arrays of shapes and scales give arrays of moments."""

    shape: Any
    scale: Any
    log_evidence: Any
    method = "conjugate"
    weights = np.ones(1)

    @classmethod
    def after(
        cls, prior: InverseGamma | Jeffreys | Flat, count: Any, squares: Any, log_constant: Any
    ) -> "ConjugateNoise":
        """The posterior under the likelihood exp(log_constant - squares / 2σ²) / σ^count."""
        prior_shape, prior_scale = scale_priors.inverse_gamma_form(prior)
        shape, scale = prior_shape + count / 2, prior_scale + squares / 2
        before = _log_mass(prior_shape, prior_scale) if prior_scale else 0.0
        return cls(shape, scale, log_constant + _log_mass(shape, scale) - before)

    @property
    def nodes(self) -> Array:
        return np.sqrt([self.scale / self.shape])

    @property
    def dof(self) -> Any:
        return 2 * self.shape

    tail_index = dof

    @property
    def mean(self) -> Any:
        with np.errstate(all="ignore"):
            mean = np.sqrt(self.scale) / special.poch(self.shape - 0.5, 0.5)
        return np.where(self.shape > 0.5, mean, np.nan)[()]

    @property
    def sd(self) -> Any:
        x = np.asarray(self.shape - 1, dtype=float)
        with np.errstate(all="ignore"):
            # log of E[σ] / sqrt(E[σ²]). The series keeps the digits that a ratio near 1 loses.
            series = (-1 / 8 + (1 / 192 - 1 / (640 * x * x)) / (x * x)) / x
            log_ratio = np.where(x > 100, series, np.log(special.poch(x, 0.5) / np.sqrt(x)))
            return np.where(x > 0, np.sqrt(-self.scale / x * np.expm1(2 * log_ratio)), np.inf)[()]

    def cdf(self, x: Array) -> Array:
        return np.asarray(special.gammaincc(self.shape, self.scale / x**2))

    def pdf(self, x: Array) -> Array:
        kernel = -(2 * self.shape + 1) * np.log(x) - self.scale / x**2
        return np.asarray(np.exp(kernel - _log_mass(self.shape, self.scale)))

    def quantile(self, probability: Array) -> Array:
        return np.asarray(np.sqrt(self.scale / special.gammainccinv(self.shape, probability)))


def _log_mass(shape: Any, scale: Any) -> Any:
    """log ∫ σ^(-2 shape - 1) exp(-scale / σ²) dσ."""
    return special.gammaln(shape) - shape * np.log(scale) - np.log(2)


type Noise = KnownNoise | ConjugateNoise | IntegratedNoise


def conjugate_sigma(prior: Prior) -> InverseGamma | Jeffreys | Flat | None:
    """Sigma's prior, if the posterior is Normal-Inverse-Gamma."""
    scale_free = prior.scaled_by_sigma or prior.coefficients.flat.all()
    if scale_free and isinstance(prior.sigma, InverseGamma | Jeffreys | Flat):
        return prior.sigma
    return None


def noise_posterior(reduction: Reduction, prior: Prior, spectrum: Spectrum) -> Noise:
    if isinstance(prior.sigma, Known):
        constant, varying = spectrum.log_evidence(np.log([prior.sigma.value]))
        return KnownNoise(prior.sigma.value, constant + varying[0])
    _require_proper(reduction, prior.sigma, spectrum)
    if conjugate := conjugate_sigma(prior):
        shrinkage = np.log(np.hypot(1, spectrum.strength[spectrum.measured])).sum()
        return ConjugateNoise.after(
            conjugate,
            spectrum.noise_count,
            spectrum.scaled_squares,
            spectrum.log_constant - shrinkage,
        )
    return IntegratedNoise(spectrum, prior.sigma)


def _require_proper(reduction: Reduction, prior: ScalePrior, spectrum: Spectrum) -> None:
    if spectrum.noise_count + scale_priors.tail_index(prior) <= 0:
        raise InputError(
            f"The posterior is improper: {reduction.count} rows are too few to bound sigma under "
            "its improper prior. Add rows, or use `half_normal`, `inverse_gamma` or `known`."
        )
    if isinstance(prior, InverseGamma) or not reduction.fits_perfectly:
        return
    # Near sigma = 0 the likelihood grows as sigma^-power, unless a scaled prior is in the way.
    rounding = 1e-14 * np.linalg.norm(reduction.response)
    if spectrum.scaled and np.linalg.norm(spectrum.signal) > rounding:
        return
    power = spectrum.noise_count if spectrum.scaled else spectrum.residual_count
    if power > 0 or isinstance(prior, Jeffreys):
        raise InputError(
            "The posterior is improper: the model fits every row exactly, so nothing keeps sigma "
            "from zero. Give sigma a `known` value or an `inverse_gamma` prior."
        )
