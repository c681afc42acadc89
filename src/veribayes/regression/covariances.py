"""How widely effects vary: the sds of a term's columns, and the correlations between them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.regression import scale_priors
from veribayes.regression.parameters import Parameter, Scale, Statement


@dataclass(frozen=True)
class Correlation:
    """One correlation, whose prior is a symmetric beta on (-1, 1), or which is known."""

    shape: float = 1.0
    known: float | None = None

    def log_density(self, free: Array) -> Array:
        """Of its inverse hyperbolic tangent."""
        both = np.logaddexp(0, 2 * free) + np.logaddexp(0, -2 * free)
        return np.asarray(np.log(2) - special.betaln(self.shape, self.shape) - self.shape * both)

    def sample(self, random: np.random.Generator, size: int) -> Array:
        return np.clip(2 * random.beta(self.shape, self.shape, size) - 1, -1 + 1e-12, 1 - 1e-12)


@dataclass(frozen=True)
class Covariance:
    """The block of one grouping factor or spline. Its value is a root of the effects' covariance.

    The free parameters are the logs of the sds, and then the partial correlations, from which an
    LKJ prior builds the matrix. They are those of the columns once they are centred.
    """

    term: str
    columns: list[str]
    scales: tuple[Scale, ...]
    partials: tuple[Correlation, ...]
    """For each of `pairs`."""
    uncentring: Array
    """Takes effects of the centred columns to those of the user's."""
    eta: float
    levels: int
    symbol = "τ"

    @property
    def name(self) -> str:
        return f"groups ({self.term})"

    key = name

    @property
    def subject(self) -> str:
        return f"the prior of the sd{'s' * (len(self.scales) > 1)} of {self.term}"

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.scales)), 2))

    @cached_property
    def parameters(self) -> list[Parameter]:
        found = [parameter for scale in self.scales for parameter in scale.parameters]
        for (first, second), partial in zip(self.pairs, self.partials, strict=True):
            if partial.known is None:
                entry = f"{self.columns[first]}, {self.columns[second]} | {self.term}"
                name = f"cor({entry})"
                found.append(Parameter("cor", entry, "correlation", "correlation", name, name))
        return found

    @property
    def proper(self) -> bool:
        return True

    @property
    def distribution(self) -> str:
        return " or ".join(dict.fromkeys(scale.distribution for scale in self.scales))

    @property
    def centred(self) -> bool:
        return bool(np.triu(self.uncentring, 1).any())

    def centred_root(self, free: Array) -> Array:
        """As (draw, column, column), and lower triangular."""
        sds, partials = self._filled(np.exp(free), np.tanh(free))
        size = len(self.scales)
        root, left = np.zeros((len(free), size, size)), np.ones((len(free), size))
        for (first, second), partial in zip(self.pairs, partials.T, strict=True):
            root[:, second, first] = partial * np.sqrt(left[:, second])
            left[:, second] *= 1 - partial**2
        root[:, range(size), range(size)] = np.sqrt(left)
        return np.asarray(root * sds[..., None])

    def constrain(self, free: Array) -> Array:
        root = self.uncentring @ self.centred_root(free)
        sds = np.linalg.norm(root, axis=2)
        correlations = [
            (root[:, a] * root[:, b]).sum(1) / sds[:, a] / sds[:, b] for a, b in self.pairs
        ]
        return np.column_stack([sds, *correlations])[:, self.estimated]

    def unconstrain(self, columns: Array) -> Array:
        root = np.linalg.solve(self.uncentring, self.value(columns))
        root = np.linalg.qr(root.mT, mode="r").mT
        root *= np.sign(np.diagonal(root, axis1=1, axis2=2))[:, None]
        rest = [np.linalg.norm(root[:, b, a + 1 :], axis=1) for a, b in self.pairs]
        partials = [
            np.arcsinh(root[:, b, a] / r) for (a, b), r in zip(self.pairs, rest, strict=True)
        ]
        return np.column_stack([np.log(np.linalg.norm(root, axis=2)), *partials])[:, self.estimated]

    def value(self, columns: Array) -> Array:
        sds, correlations = self._filled(columns, columns)
        matrix = np.tile(np.eye(len(self.scales)), (len(columns), 1, 1))
        for (first, second), correlation in zip(self.pairs, correlations.T, strict=True):
            matrix[:, first, second] = matrix[:, second, first] = correlation
        variances, axes = np.linalg.eigh(matrix)
        return np.asarray(sds[..., None] * axes * np.sqrt(np.maximum(variances, 1e-17))[:, None])

    def log_density(self, free: Array) -> Array:
        estimated = [
            prior for prior, used in zip(self._priors, self.estimated, strict=True) if used
        ]
        parts = (one.log_density(free[:, [i]]).ravel() for i, one in enumerate(estimated))
        return np.asarray(sum(parts, np.zeros(len(free))))

    def sample(self, random: np.random.Generator, size: int) -> Array:
        free = [np.log(scale_priors.sample(scale.prior, random, size)) for scale in self.scales]
        free += [np.arctanh(partial.sample(random, size)) for partial in self.partials]
        return self.constrain(np.column_stack(free)[:, self.estimated])

    def widened(self, factor: float) -> Self | None:
        wider = [scale.widened(factor) for scale in self.scales]
        scales = tuple(new or old for new, old in zip(wider, self.scales, strict=True))
        return replace(self, scales=scales) if any(wider) else None

    def statements(self) -> list[Statement]:
        note = ", with the columns centred" if self.centred else ""
        found = [one for scale in self.scales for one in scale.statements()]
        found += [
            Statement(one.label, one.name, f"LKJ(eta {self.eta:g})")
            for one in self.parameters
            if one.role == "correlation"
        ]
        if known := next((one.known for one in self.partials if one.known), None):
            entry = f"{', '.join(self.columns)} | {self.term}"
            found.append(
                Statement(f"cor[{entry}]", f"cor({entry})", f"Known(value {known:.4g})", known)
            )
        return [replace(one, prior=one.prior + note) for one in found]

    @cached_property
    def estimated(self) -> Array:
        return np.array([one.known is None for one in self._priors])

    @property
    def _priors(self) -> list[Scale | Correlation]:
        return [*self.scales, *self.partials]

    def _filled(self, sds: Array, correlations: Array) -> tuple[Array, Array]:
        """Each in full, from the estimated ones' own columns of these arrays and what is known."""
        known = [one.known or 0.0 for one in self._priors]
        full, count = np.tile(known, (len(sds), 1)), self.estimated[: len(self.scales)].sum()
        full[:, self.estimated] = np.hstack([sds[:, :count], correlations[:, count:]])
        return full[:, : len(self.scales)], full[:, len(self.scales) :]


@dataclass(frozen=True)
class Autocorrelation:
    """Rho, the correlation of the noise in rows one step apart. Its prior is uniform."""

    name = key = "rho"
    symbol = "ρ"
    subject = "rho's prior"
    distribution = "Uniform"
    proper = True
    prior = Correlation()

    @property
    def parameters(self) -> list[Parameter]:
        return [Parameter(self.name, None, "correlation", "correlation", self.symbol, self.symbol)]

    def constrain(self, free: Array) -> Array:
        return np.tanh(free)

    def unconstrain(self, columns: Array) -> Array:
        return np.arctanh(columns)

    def value(self, columns: Array) -> Array:
        return columns[:, 0]

    def log_density(self, free: Array) -> Array:
        return self.prior.log_density(free[:, 0])

    def sample(self, random: np.random.Generator, size: int) -> Array:
        return self.prior.sample(random, size)[:, None]

    def widened(self, factor: float) -> None:
        return None

    def statements(self) -> list[Statement]:
        return [Statement(self.name, self.symbol, "Uniform(−1, 1)")]
