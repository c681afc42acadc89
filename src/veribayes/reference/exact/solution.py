"""The exact posterior as arrays: from a reduction and a prior to moments, marginals and draws."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.mixtures import Mixture
from veribayes.reference.exact.noise import noise_posterior
from veribayes.reference.exact.spectrum import Spectrum
from veribayes.regression.draws import Draws
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction


class Solution:
    """Raises `InputError` if the posterior is improper.

    Methods take `rows`, each a linear function of the coefficients, and `noise`, the multiple of
    sigma that each has added to it: 0 for the line, 1 / sqrt(weight) for a new observation.
    """

    def __init__(
        self, reduction: Reduction, prior: Prior, spectrum: Spectrum | None = None
    ) -> None:
        self.reduction, self.prior = reduction, prior
        self.spectrum = spectrum or Spectrum.of(reduction, prior)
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

    @property
    def mode(self) -> Draws:
        """Near enough: the coefficients' centre, and the median of an estimated sigma."""
        values = np.append(self.centre, self.median_sigma)
        return Draws(self.prior, values[None, : len(self.prior.parameters)])

    def describe(
        self, rows: Array, noises: list[Array | float]
    ) -> Iterator[tuple[Mixture, Array, Array]]:
        """For each `noise`: the distributions, their means and their sds (nan and inf if none)."""
        loadings, centre = rows @ self.spectrum.basis, rows @ self.centre
        used = self.noise.weights > 1e-14
        location = rows @ self.spectrum.offset + self._means[used] @ loadings.T
        squares = loadings**2
        conditional = self._sds[used] ** 2 @ squares.T
        within, between, growing = self._covariance_parts
        bounded = squares @ within + ((loadings @ between) ** 2).sum(axis=1)
        for noise in noises:
            scale = np.sqrt(conditional + (self.noise.nodes[used, None] * noise) ** 2)
            # A row of zeros has no spread, and the solvers divide by it.
            scale = np.maximum(scale, 1e-150)
            growth = squares @ growing + np.square(noise)
            yield (
                Mixture(self.noise.weights[used], location, scale, self.noise.dof),
                np.where((growth > 0) & (self.noise.tail_index <= 1), np.nan, centre),
                np.sqrt(bounded + self._times_noise_variance(growth)),
            )

    def marginals(self, rows: Array) -> Mixture:
        return next(self.describe(rows, [0.0]))[0]

    @property
    def covariance(self) -> Array:
        basis, (within, between, growing) = self.spectrum.basis, self._covariance_parts
        bounded = (basis * within) @ basis.T + (basis @ between) @ (basis @ between).T
        return np.asarray(bounded + self._times_noise_variance((basis * growing) @ basis.T))

    def parameter_moments(self) -> tuple[Array, Array]:
        """Means and sds of the coefficients, then of sigma unless it is known."""
        _, mean, sd = next(self.describe(np.eye(len(self.prior.terms)), [0.0]))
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
    def _covariance_parts(self) -> tuple[Array, Array, Array]:
        """a, B and c, with Cov(θ) = diag(a) + B B' + E[σ²] diag(c)."""
        weights, grows = self.noise.weights, self.spectrum.grows_with_sigma
        between = (self._means - weights @ self._means) * np.sqrt(weights)[:, None]
        growing = (self._sds[0] / self.noise.nodes[0] * grows) ** 2
        return weights @ (self._sds * ~grows) ** 2, np.linalg.qr(between, mode="r").T, growing

    def _times_noise_variance(self, growth: Array) -> Array:
        if self.noise.tail_index > 2:
            return np.asarray(growth * (self.noise.mean**2 + self.noise.sd**2))
        return np.where(growth == 0, 0, np.copysign(np.inf, growth))
