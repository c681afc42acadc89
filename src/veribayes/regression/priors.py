"""A prior as the user wrote it, resolved to numbers once for every engine, update and study."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from veribayes.arrays import Array
from veribayes.config.priors import (
    Auto,
    Exponential,
    Flat,
    Jeffreys,
    Known,
    Normal,
    PriorSpec,
    SigmaPrior,
)
from veribayes.errors import InputError, did_you_mean, listing
from veribayes.regression.design import Design
from veribayes.regression.reduction import Reduction, dependent_columns

AUTO_WIDTH = 2.5
_WRITE_ONE = "Write a prior, such as `coefficients: {family: normal, mean: 0, sd: 10}`."


@dataclass(frozen=True)
class Prior:
    """Some coefficients are flat. For the rest, `root @ (coefficients - mean)` is N(0, I).

    With `scaled_by_sigma` it is N(0, sigma² I). `root` is upper triangular.
    """

    terms: list[str]
    families: list[str]
    mean: Array
    root: Array
    sigma: SigmaPrior
    scaled_by_sigma: bool
    from_data: bool
    """Whether any part is `auto`."""

    @cached_property
    def flat(self) -> Array:
        """A mask over the coefficients."""
        return np.array([family == "flat" for family in self.families])

    @property
    def proper(self) -> bool:
        return not (self.flat.any() or isinstance(self.sigma, Flat | Jeffreys))

    @property
    def known_sigma(self) -> float | None:
        return self.sigma.value if isinstance(self.sigma, Known) else None

    @property
    def parameters(self) -> list[str]:
        """The labels of a Gaussian model's parameters."""
        return [f"coef[{term}]" for term in self.terms] + ([] if self.known_sigma else ["sigma"])

    @cached_property
    def covariance_root(self) -> Array:
        """S, with S S' the covariance of the normal coefficients."""
        return np.asarray(solve_triangular(self.root, np.eye(len(self.root))))

    @property
    def log_determinant(self) -> float:
        return float(np.log(np.abs(np.diag(self.root))).sum())

    def marginals(self) -> tuple[Array, Array]:
        """Each coefficient's prior mean and sd: nan and inf if flat."""
        mean, sd = np.full(len(self.terms), np.nan), np.full(len(self.terms), np.inf)
        mean[~self.flat], sd[~self.flat] = self.mean, np.linalg.norm(self.covariance_root, axis=1)
        return mean, sd

    def describe(self) -> dict[str, str]:
        """Each parameter's prior, in words and numbers."""
        unit = " × sigma" if self.scaled_by_sigma else ""
        texts = [
            "Flat" if family == "flat" else f"Normal(mean {mean:.4g}, sd {sd:.4g}{unit})"
            for family, mean, sd in zip(self.families, *self.marginals(), strict=True)
        ]
        settings = self.sigma.model_dump(exclude={"family"})
        numbers = ", ".join(f"{name} {value:.4g}" for name, value in settings.items())
        name = "sigma²" if self.sigma.family == "inverse_gamma" else "sigma"
        sigma = type(self.sigma).__name__ + (f"({numbers})" if numbers else "")
        return dict(zip(self.parameters, texts, strict=False)) | {name: sigma}

    def widened(self, factor: float) -> "Prior":
        """The same prior, with every normal coefficient's sd multiplied by `factor`."""
        return replace(self, root=self.root / factor)


def resolve_prior(spec: PriorSpec, design: Design, reduction: Reduction) -> Prior:
    chosen = _by_column(spec, design)
    auto = np.array([isinstance(prior, Auto) for prior in chosen])
    proper = np.array([not isinstance(prior, Flat) for prior in chosen])
    if spec.scaled_by_sigma and (auto.any() or isinstance(spec.sigma, Auto)):
        raise InputError(
            "`scaled_by_sigma` needs written priors, not `auto`, for sigma and every coefficient."
        )
    mean = np.array([prior.mean if isinstance(prior, Normal) else 0.0 for prior in chosen])
    root = np.diag([1 / prior.width if isinstance(prior, Normal) else 0.0 for prior in chosen])
    if auto.any():
        auto_mean, auto_root = _auto_coefficients(design, reduction)
        mean[auto] = auto_mean[auto]
        # Eliminating the other columns first leaves the precision of this block's marginal.
        others = (~auto).sum()
        marginal = np.linalg.qr(auto_root[:, np.argsort(auto, kind="stable")], mode="r")
        root[np.ix_(auto, auto)] = marginal[others:, others:]
    sigma = spec.sigma
    if isinstance(sigma, Auto):
        mean_weight = reduction.total_weight / reduction.count
        sigma = Exponential(rate=1 / (_response_sd(design, reduction) * np.sqrt(mean_weight)))
    return Prior(
        design.terms,
        [prior.family for prior in chosen],
        mean[proper],
        root[np.ix_(proper, proper)],
        sigma,
        spec.scaled_by_sigma,
        from_data=bool(auto.any()) or isinstance(spec.sigma, Auto),
    )


def _by_column(spec: PriorSpec, design: Design) -> list[Auto | Normal | Flat]:
    own = {name: [index] for index, name in enumerate(design.terms)}
    targets = design.right.terms | own
    loosely = {_spelling(name): name for name in targets}
    named = {}
    for key, prior in spec.terms.items():
        name = key if key in targets else loosely.get(_spelling(key))
        if name is None:
            raise InputError(
                f"prior.terms.{key}: the model has no such term or design column. "
                f"{did_you_mean(key, set(targets) - {'1'})}"
            )
        named[name] = prior
    chosen = [spec.coefficients] * len(own)
    for name in sorted(named, key=own.__contains__):  # a column's own prior comes last, and wins
        for index in targets[name]:
            chosen[index] = named[name]
    return chosen


def _spelling(term: str) -> str:
    return ":".join(sorted(re.sub(r"[\s`'\"]", "", term).split(":")))


def _moment_root(design: Design, reduction: Reduction) -> Array:
    """A root of the weighted second moments of [X y].

    With an intercept, the first row holds the means and the rest is a root of the covariance.
    """
    count = reduction.count
    if count < 2:
        raise InputError(f"`auto` priors take their scale from two or more rows. {_WRITE_ONE}")
    root = reduction.triangle / np.sqrt(reduction.total_weight * (count - 1) / count)
    if design.right.has_intercept:
        return np.asarray(block_diag(1 / root[0, 0], np.eye(len(root) - 1)) @ root)
    return np.asarray(root)


def _response_sd(design: Design, reduction: Reduction) -> float:
    centred = design.right.has_intercept
    spread = np.linalg.norm(_moment_root(design, reduction)[int(centred) :, -1])
    if (np.ptp(design.response) if centred else spread) == 0:
        raise InputError(
            f"'{design.response_name}' is the same in every row, so `auto` priors can take no "
            "scale from it. Write priors for the coefficients and for sigma."
        )
    return float(spread)


def _auto_coefficients(design: Design, reduction: Reduction) -> tuple[Array, Array]:
    width = AUTO_WIDTH * _response_sd(design, reduction)
    if reduction.rank < len(design.terms):
        raise InputError(f"{_why_singular(design, reduction)} `auto` cannot cope. {_WRITE_ONE}")
    moments = _moment_root(design, reduction)
    mean = np.zeros(len(design.terms))
    if design.right.has_intercept:
        mean[0] = moments[0, -1]
    return mean, moments[:-1, :-1] / width


def _why_singular(design: Design, reduction: Reduction) -> str:
    if reduction.count < len(design.terms):
        return f"There are {len(design.terms)} design columns but only {reduction.count} rows."
    involved = dependent_columns(reduction.predictors)
    for index in involved:
        if design.right.sources[index] and np.ptp(design.columns[index].astype(float)) == 0:
            return f"The column '{design.terms[index]}' is the same in every row."
    names = listing(f"'{design.terms[index]}'" for index in involved)
    return f"The columns {names} are exactly collinear."
