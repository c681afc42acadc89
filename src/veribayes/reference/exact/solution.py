"""The exact posterior as arrays: from a reduction and a prior to moments, marginals and draws."""

from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.marginals import Mixture
from veribayes.reference.exact.noise import noise_posterior
from veribayes.reference.exact.spectrum import Spectrum
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction


class Solution:
    """Raises `InputError` if the posterior is improper.

    Methods take `rows`, each a linear function of the coefficients, and `noise`, the multiple of
    sigma that each has added to it: 0 for the line, 1 / sqrt(weight) for a new observation.
    """

    def __init__(self, reduction: Reduction, prior: Prior) -> None:
        self.reduction, self.prior = reduction, prior
        self.spectrum = Spectrum.of(reduction, prior)
        self.noise = noise_posterior(reduction, prior, self.spectrum)
        self._means, self._sds = self.spectrum.conditional(self.noise.nodes)

    @property
    def log_evidence(self) -> float:
        """log p(y). An improper prior counts as having density 1, so only differences hold."""
        return float(self.noise.log_evidence)

    @cached_property
    def median_sigma(self) -> float:
        return float(self.noise.quantile(np.array([0.5]))[0])

    @cached_property
    def centre(self) -> Array:
        """The coefficients' mean, or their centre of symmetry where heavy tails leave none."""
        return self.spectrum.offset + self.spectrum.basis @ (self.noise.weights @ self._means)

    def marginals(self, rows: Array, noise: Array | float = 0.0) -> Mixture:
        loadings = rows @ self.spectrum.basis
        used = self.noise.weights > 1e-14
        location = rows @ self.spectrum.offset + self._means[used] @ loadings.T
        variance = self._sds[used] ** 2 @ loadings.T**2
        scale = np.sqrt(variance + (self.noise.nodes[used, None] * noise) ** 2)
        # A row of zeros has no spread, and the solvers divide by it.
        return Mixture(
            self.noise.weights[used], location, np.maximum(scale, 1e-150), self.noise.dof
        )

    def moments(self, rows: Array, noise: Array | float = 0.0) -> tuple[Array, Array]:
        """Means and sds: nan and inf where they do not exist."""
        loadings = rows @ self.spectrum.basis
        mean = rows @ self.centre
        bounded, growing = self._covariance_roots
        growth = ((loadings @ growing) ** 2).sum(axis=1) + np.square(noise)
        variance = ((loadings @ bounded) ** 2).sum(axis=1) + self._times_noise_variance(growth)
        return np.where((growth > 0) & (self.noise.tail_index <= 1), np.nan, mean), variance**0.5

    @property
    def covariance(self) -> Array:
        bounded, growing = (self.spectrum.basis @ root for root in self._covariance_roots)
        return np.asarray(bounded @ bounded.T + self._times_noise_variance(growing @ growing.T))

    def parameter_moments(self) -> tuple[Array, Array]:
        """Means and sds of the coefficients, then of sigma unless it is known."""
        mean, sd = self.moments(np.eye(len(self.prior.terms)))
        if self.prior.known_sigma:
            return mean, sd
        return np.append(mean, self.noise.mean), np.append(sd, self.noise.sd)

    def sample(self, random: np.random.Generator, size: int) -> tuple[Array, Array]:
        """Independent draws of the coefficients and sigma."""
        sigma = self.noise.quantile(random.uniform(1e-12, 1 - 1e-12, size))
        mean, sd = self.spectrum.conditional(sigma)
        directions = mean + sd * random.standard_normal(mean.shape)
        return self.spectrum.offset + directions @ self.spectrum.basis.T, sigma

    def whiten(self, coefficients: Array, sigma: Array) -> Array:
        """Scores that are independent standard normals, if these are draws from the posterior."""
        mean, sd = self.spectrum.conditional(sigma)
        directions = (coefficients - self.spectrum.offset) @ self.spectrum.inverse_basis.T
        return np.asarray((directions - mean) / sd)

    @cached_property
    def _covariance_roots(self) -> tuple[Array, Array]:
        """A and B, with Cov(θ) = A A' + E[σ²] B B'."""
        weights, grows = self.noise.weights, self.spectrum.grows_with_sigma
        within = np.diag(np.sqrt(weights @ (self._sds * ~grows) ** 2))[:, ~grows]
        between = (self._means - weights @ self._means).T * np.sqrt(weights)
        growing = np.diag(self._sds[0] / self.noise.nodes[0])[:, grows]
        return np.hstack([within, np.linalg.qr(between.T, mode="r").T]), growing

    def _times_noise_variance(self, growth: Array) -> Array:
        if self.noise.tail_index > 2:
            return np.asarray(growth * (self.noise.mean**2 + self.noise.sd**2))
        return np.where(growth == 0, 0, np.copysign(np.inf, growth))
