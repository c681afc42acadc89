"""What a model estimates: its parameters, in blocks that share a prior."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Protocol, Self

import numpy as np
from scipy.linalg import solve_triangular

from veribayes.arrays import Array
from veribayes.config.priors import Flat, InverseGamma, Jeffreys, Known
from veribayes.regression import scale_priors
from veribayes.regression.scale_priors import ScalePrior

type Role = Literal[
    "intercept", "slope", "noise", "shape", "dispersion", "sd", "correlation", "spread"
]
type Support = Literal["real", "positive", "correlation"]

RANGES = {"real": (-np.inf, np.inf), "positive": (0, np.inf), "correlation": (-1, 1)}


@dataclass(frozen=True)
class Parameter:
    """One number that is estimated."""

    variable: str
    """Its name in a tree of draws, such as `coef`."""
    entry: str | None
    """Its place in that variable, if that is a vector."""
    role: Role
    support: Support
    name: str
    """What a reader sees in a list of parameters."""
    title: str
    """What a reader sees where it stands alone, and could be taken for a column."""

    @property
    def label(self) -> str:
        return self.variable if self.entry is None else f"{self.variable}[{self.entry}]"


@dataclass(frozen=True)
class Statement:
    """One line of a list of priors."""

    label: str
    name: str
    prior: str
    fixed: float | None = None
    """The value, if it is known."""


class Block(Protocol):
    """Parameters that share a prior. Arrays have a row for each draw.

    `columns` hold the parameters as they are printed, and `free` the same on the whole real line.
    """

    @property
    def name(self) -> str: ...
    @property
    def symbol(self) -> str: ...
    @property
    def key(self) -> str:
        """Its prior's key in the config."""

    @property
    def subject(self) -> str:
        """Its prior, in words."""

    @property
    def parameters(self) -> list[Parameter]: ...
    @property
    def proper(self) -> bool: ...
    @property
    def distribution(self) -> str:
        """The prior's family, in a word."""

    def constrain(self, free: Array) -> Array: ...
    def unconstrain(self, columns: Array) -> Array: ...
    def value(self, columns: Array) -> Array:
        """What the model uses, with anything that is known filled in."""

    def log_density(self, free: Array) -> Array: ...
    def sample(self, random: np.random.Generator, size: int) -> Array: ...
    def widened(self, factor: float) -> Self | None:
        """The prior made `factor` times as wide, or None if it has no width."""

    def statements(self) -> list[Statement]: ...


@dataclass(frozen=True)
class Coefficients:
    """Some are flat. For the rest, `root @ (coefficients - mean)` is N(0, I).

    `root` is upper triangular. In its `scaled` rows, the sd is not 1 but the block `unit`'s value.
    """

    terms: list[str]
    families: list[str]
    mean: Array
    root: Array
    has_intercept: bool
    unit: str | None = None
    scaled: Array | bool = False
    name = "coef"
    symbol = "β"
    key = "coefficients"
    subject = "the coefficients' prior"

    @cached_property
    def parameters(self) -> list[Parameter]:
        found = []
        for index, term in enumerate(self.terms):
            name = readable(term)
            if self.has_intercept and index == 0:
                found.append(Parameter(self.name, term, "intercept", "real", name, name))
            else:
                found.append(Parameter(self.name, term, "slope", "real", name, f"β of {name}"))
        return found

    @cached_property
    def flat(self) -> Array:
        """A mask over the coefficients."""
        return np.array([family == "flat" for family in self.families], dtype=bool)

    @property
    def proper(self) -> bool:
        return not self.flat.any()

    @property
    def distribution(self) -> str:
        return " or ".join(sorted({"Flat" if flat else "Normal" for flat in self.flat}))

    @cached_property
    def covariance_root(self) -> Array:
        """S, with S S' the covariance of the normal coefficients."""
        return np.asarray(solve_triangular(self.root, np.eye(len(self.root))))

    @property
    def log_determinant(self) -> float:
        return float(np.log(np.abs(np.diag(self.root))).sum())

    @cached_property
    def as_rows(self) -> tuple[Array, Array]:
        """The prior as observations: `rows @ (coefficients - centre)` is standard normal."""
        embed = np.eye(len(self.terms))[~self.flat]
        return self.root @ embed, self.mean @ embed

    def marginals(self) -> tuple[Array, Array]:
        """Each coefficient's prior mean and sd: nan and inf if flat."""
        mean, sd = np.full(len(self.terms), np.nan), np.full(len(self.terms), np.inf)
        mean[~self.flat], sd[~self.flat] = self.mean, np.linalg.norm(self.covariance_root, axis=1)
        return mean, sd

    def constrain(self, free: Array) -> Array:
        return free

    unconstrain = value = constrain

    def widths(self, unit: Array | float) -> Array:
        """The sd in each row of `root`, for each value of the unit."""
        return np.where(self.scaled, np.asarray(unit)[..., None], np.ones(len(self.root)))

    def log_density(self, free: Array, unit: Array | float = 1.0) -> Array:
        widths = self.widths(unit)
        scores = (free[:, ~self.flat] - self.mean) @ self.root.T / widths
        each = scores**2 / 2 + np.log(widths * np.sqrt(2 * np.pi))
        return np.asarray(self.log_determinant - each.sum(axis=1))

    def sample(self, random: np.random.Generator, size: int, unit: Array | float = 1.0) -> Array:
        scores = random.standard_normal((size, len(self.terms))) * self.widths(unit)
        return np.asarray(self.mean + scores @ self.covariance_root.T)

    def widened(self, factor: float) -> Self | None:
        # A ridge's width is estimated, and its own prior is varied instead.
        fixed = ~np.broadcast_to(self.scaled & (self.unit == "ridge"), len(self.root))
        wider = replace(self, root=self.root / np.where(fixed, factor, 1)[:, None])
        return wider if fixed.any() else None

    def statements(self) -> list[Statement]:
        texts = []
        for family, mean, sd in zip(self.families, *self.marginals(), strict=True):
            unit = " × σ" if self.unit == "sigma" else " × sd(ridge)" if family == "ridge" else ""
            texts.append(
                "Flat" if family == "flat" else f"Normal(mean {mean:.4g}, sd {sd:.4g}{unit})"
            )
        if self.unit == "ridge" and self.has_intercept and self.families[0] == "auto":
            height, sd = self.root[0] @ self.mean / self.root[0, 0], 1 / self.root[0, 0]
            texts[0] = f"Normal(mean {height:.4g}, sd {sd:.4g}) at the predictors' means"
        pairs = zip(self.parameters, texts, strict=True)
        return [Statement(one.label, one.name, text) for one, text in pairs]


@dataclass(frozen=True, kw_only=True)
class SpreadSlopes(Coefficients):
    """The slopes of the log of the noise's sd."""

    centres: Array
    sds: Array
    """With `centres`, the moments of their columns."""
    name = key = "spread"
    symbol = "γ"
    subject = "the prior of the noise's spread"

    @cached_property
    def parameters(self) -> list[Parameter]:
        names = [f"spread({readable(term)})" for term in self.terms]
        pairs = zip(self.terms, names, strict=True)
        return [Parameter(self.name, term, "spread", "real", name, name) for term, name in pairs]


@dataclass(frozen=True)
class Scale:
    """One positive number, such as sigma. If it is known, the block has no parameter."""

    name: str
    symbol: str
    role: Role
    prior: ScalePrior
    entry: str | None = None
    """Its place among the sds, if it is one of them."""

    @cached_property
    def parameter(self) -> Parameter:
        variable, name = (
            (self.name, self.symbol) if self.entry is None else ("sd", f"sd({self.entry})")
        )
        return Parameter(variable, self.entry, self.role, "positive", name, name)

    @property
    def parameters(self) -> list[Parameter]:
        return [] if self.known else [self.parameter]

    @property
    def key(self) -> str:
        return self.name

    @property
    def subject(self) -> str:
        return f"{self.parameter.label}'s prior"

    @property
    def known(self) -> float | None:
        return self.prior.value if isinstance(self.prior, Known) else None

    @property
    def floor(self) -> float:
        return scale_priors.floor(self.prior)

    @property
    def proper(self) -> bool:
        return not isinstance(self.prior, Flat | Jeffreys)

    @property
    def distribution(self) -> str:
        if self.known:
            return f"{self.known:.4g}"
        return "√" * isinstance(self.prior, InverseGamma) + type(self.prior).__name__

    def constrain(self, free: Array) -> Array:
        return np.asarray(self.floor + np.exp(free))

    def unconstrain(self, columns: Array) -> Array:
        # Another sampler's draws may lie under the floor.
        return np.asarray(np.log(np.maximum(columns - self.floor, 1e-300)))

    def value(self, columns: Array) -> Array:
        return np.full(len(columns), self.known) if self.known else columns[:, 0]

    def log_density(self, free: Array) -> Array:
        return np.asarray(scale_priors.log_density(self.prior, free).sum(axis=1))

    def sample(self, random: np.random.Generator, size: int) -> Array:
        return scale_priors.sample(self.prior, random, size)[:, None][:, : len(self.parameters)]

    def widened(self, factor: float) -> Self | None:
        wider = scale_priors.widened(self.prior, factor)
        return replace(self, prior=wider) if wider else None

    def statements(self) -> list[Statement]:
        settings = self.prior.model_dump(exclude={"family"})
        numbers = ", ".join(f"{name} {value:.4g}" for name, value in settings.items())
        text = type(self.prior).__name__ + (f"({numbers})" if numbers else "")
        power = "²" if isinstance(self.prior, InverseGamma) else ""
        return [
            Statement(self.parameter.label + power, self.parameter.name + power, text, self.known)
        ]


def readable(column: str) -> str:
    """A design column's name without the options inside a C()."""
    return re.sub(r"\bC\((`[^`]+`|\w+),.*?\)(?=\[[^\]]*\](:|$))", r"\1", column)
