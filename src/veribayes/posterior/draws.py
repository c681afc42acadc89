"""Draws from any sampler, and what can be computed from draws alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from veribayes.arrays import Array
from veribayes.config.analyses import Interval, ModelSpec
from veribayes.errors import InputError, listing
from veribayes.posterior.predictions import predict
from veribayes.regression.design import Design, blocks
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction
from veribayes.regression.student import student_log_density

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class LeaveOneOut:
    """How well each row is predicted from the others."""

    pointwise: Array
    """log p(y_i | the other rows), in row order."""
    pareto_k: Array | None = None
    """The reliability of each value, if it came from importance sampling. Above 0.7 is poor."""

    @property
    def elpd(self) -> float:
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        count = len(self.pointwise)
        if count < 2 or np.isinf(self.elpd):
            return np.inf
        return float(np.sqrt(count * self.pointwise.var(ddof=1)))

    def __repr__(self) -> str:
        return f"LeaveOneOut(elpd={self.elpd:.6g}, se={self.se:.3g}, rows={len(self.pointwise)})"


@dataclass(frozen=True)
class Draws:
    """Chains laid end to end. Sigma and nu are filled in if fixed: a normal has infinite nu."""

    chains: int
    coefficients: Array
    sigma: Array
    nu: Array

    @classmethod
    def from_tree(cls, tree: Any, prior: Prior, spec: ModelSpec) -> "Draws":
        """Read the `posterior` group of a DataTree, matching terms by label."""
        posterior = getattr(tree, "posterior", tree)
        needed = ["coef", *_scalars(prior, spec)]
        if absent := [name for name in needed if name not in getattr(posterior, "data_vars", ())]:
            raise InputError(f"The draws need a `posterior` group with {listing(absent)}.")
        coef = posterior["coef"]
        if coef.ndim != 3 or not {"chain", "draw"} < set(coef.dims):
            raise InputError("`coef` must have the dimensions (chain, draw, term).")
        coef = coef.transpose("chain", "draw", ...)
        labels = coef[coef.dims[2]].to_numpy().tolist()
        if labels == list(range(len(prior.terms))):
            labels = prior.terms
        if sorted(map(str, labels)) != sorted(prior.terms):
            raise InputError(
                f"These draws are of {listing(labels)}, but the model has {listing(prior.terms)}."
            )
        values = coef.to_numpy().astype(float)[..., [labels.index(term) for term in prior.terms]]
        size = coef.shape[0] * coef.shape[1]

        def scalar(name: str, fixed: float | None) -> Array:
            if name not in needed:
                return np.full(size, fixed or np.inf)
            return np.ravel(posterior[name].transpose("chain", "draw")).astype(float)

        sigma, nu = scalar("sigma", prior.known_sigma), scalar("nu", spec.likelihood.nu)
        return cls(coef.shape[0], values.reshape(size, -1), sigma, nu)

    def to_tree(
        self, prior: Prior, spec: ModelSpec, statistics: Mapping[str, Array] | None = None
    ) -> "xr.DataTree":
        """An ArviZ DataTree. It holds only parameters, so it does not grow with the rows."""
        import xarray as xr

        axes, coef = ("chain", "draw"), self.by_chain(self.coefficients)
        coords = {axis: np.arange(size) for axis, size in zip(axes, coef.shape, strict=False)}
        scalars = {
            name: (axes, self.by_chain(getattr(self, name))) for name in _scalars(prior, spec)
        }
        statistics = statistics or {"diverging": np.zeros(coef.shape[:2], dtype=bool)}
        return xr.DataTree.from_dict(
            {
                "posterior": xr.Dataset(
                    {"coef": ((*axes, "term"), coef), **scalars}, coords | {"term": prior.terms}
                ),
                "sample_stats": xr.Dataset({k: (axes, v) for k, v in statistics.items()}, coords),
            }
        )

    def by_chain(self, values: Array) -> Array:
        return values.reshape(self.chains, -1, *values.shape[1:])

    def parameters(self, prior: Prior, spec: ModelSpec) -> pd.DataFrame:
        """One labelled column for each parameter that is estimated."""
        names = _scalars(prior, spec)
        values = np.column_stack([self.coefficients, *(getattr(self, name) for name in names)])
        return pd.DataFrame(values, columns=[*prior.parameters[: len(prior.terms)], *names])

    def take(self, positions: Any) -> "Draws":
        return Draws(1, self.coefficients[positions], self.sigma[positions], self.nu[positions])

    def pointwise_log_likelihood(self, design: Design, rows: slice) -> Array:
        """The log density of some raw rows, as (row, draw)."""
        matrix = design.matrix(rows)
        residual = (matrix[:, -1:] - matrix[:, :-1] @ self.coefficients.T) / self.sigma
        density = student_log_density(residual, self.nu) - np.log(self.sigma)
        return np.asarray(density + design.log_jacobian(rows)[:, None])

    def log_likelihood(self, design: Design) -> Array:
        """The log density of all raw rows, at each draw."""
        parts = (self.pointwise_log_likelihood(design, rows) for rows in blocks(len(design)))
        return np.asarray(sum(part.sum(axis=0) for part in parts))

    def r2(self, design: Design, reduction: Reduction) -> float:
        """The mean over draws of var(fit) / (var(fit) + var(noise)), after Gelman et al. (2019).

        Student-t noise may have no variance, so that of the residuals stands in for it.
        """
        weights = np.ones(len(design)) if design.weights is None else design.weights
        means = np.array([weights @ values for values in [*design.columns, design.response]])
        means /= reduction.total_weight

        def variance(combinations: Array) -> Array:
            if design.right.has_intercept:  # the rows under the first are already centred
                squares = ((combinations @ reduction.triangle[1:].T) ** 2).sum(axis=1)
            else:
                squares = ((combinations @ reduction.triangle.T) ** 2).sum(axis=1)
                squares -= reduction.total_weight * (combinations @ means) ** 2
            return np.asarray(np.maximum(squares, 0) / max(len(design) - 1, 1))

        fit = variance(np.pad(self.coefficients, ((0, 0), (0, 1))))
        if design.spec.likelihood.gaussian:
            return float(np.mean(fit / (fit + self.sigma**2)))
        residual = variance(np.pad(self.coefficients, ((0, 0), (0, 1)), constant_values=-1))
        return float(np.mean(fit / (fit + residual)))

    def predict(self, design: Design, new: pd.DataFrame, interval: Interval) -> pd.DataFrame:
        # Every row gets the same evenly spread noise, so its answer does not depend on the others.
        count = len(self.sigma)
        levels = (np.random.default_rng(0).permutation(count) + 0.5) / count
        errors = self.sigma * special.stdtrit(self.nu, levels)
        # An estimated nu has mass below 2, where the noise has no finite variance.
        nu = 0 if design.spec.likelihood.estimates_nu else self.nu[0]
        noise_variance = np.mean(self.sigma**2) / (1 - 2 / nu) if nu > 2 else np.inf
        centre = self.coefficients.mean(axis=0)
        root = np.linalg.qr((self.coefficients - centre) / np.sqrt(count - 1), mode="r")

        def describe(rows: Array, noise: Array) -> tuple[Array, ...]:
            line = rows @ self.coefficients.T
            observation = line + noise[:, None] * errors
            sd = np.linalg.norm(rows @ root.T, axis=1)
            return (
                rows @ centre,
                sd,
                *sample_interval(line, interval),
                np.sqrt(sd**2 + noise**2 * noise_variance),
                *sample_interval(observation, interval),
            )

        def median(rows: Array, noise: Array) -> Array:
            return np.asarray(
                np.median(rows @ self.coefficients.T + noise[:, None] * errors, axis=1)
            )

        return predict(design, new, describe, median)


def sample_interval(values: Array, interval: Interval) -> tuple[Array, Array]:
    """The credible interval of each row of draws."""
    ordered = np.sort(values, axis=1)
    count = ordered.shape[1]
    if interval.kind == "hdi":
        span = min(int(interval.probability * count), count - 1)
        start = (ordered[:, span:] - ordered[:, : count - span]).argmin(axis=1)
        return ordered[np.arange(len(start)), start], ordered[np.arange(len(start)), start + span]
    # Sorting once and interpolating is several times faster than np.quantile.
    below, share = divmod((count - 1) * (1 - interval.probability) / 2, 1)
    lower, upper = (
        (1 - share) * side[:, int(below)] + share * side[:, int(below) + 1]
        for side in (ordered, ordered[:, ::-1])
    )
    return lower, upper


def _scalars(prior: Prior, spec: ModelSpec) -> list[str]:
    return ["sigma"] * (not prior.known_sigma) + ["nu"] * spec.likelihood.estimates_nu
