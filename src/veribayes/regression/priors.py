"""Every parameter of a model, with its prior in numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.config.priors import Known
from veribayes.regression.covariances import Covariance
from veribayes.regression.parameters import (
    RANGES,
    Block,
    Coefficients,
    Parameter,
    Scale,
    SpreadSlopes,
    Statement,
)
from veribayes.regression.scale_priors import ScalePrior


@dataclass(frozen=True)
class Prior:
    """Every parameter of a model, in blocks. Arrays have a column for each of `parameters`."""

    coefficients: Coefficients
    others: tuple[Block, ...]
    from_data: bool
    """Whether any part is `auto`."""
    sigma_at_means: bool = False
    """With `spread`: whether sigma's prior is that of the noise at those columns' means."""

    @property
    def scaled_by_sigma(self) -> bool:
        return self.coefficients.unit == "sigma"

    @cached_property
    def covariances(self) -> list[Covariance]:
        """One for each of the design's `effects`."""
        return [block for block in self.others if isinstance(block, Covariance)]

    @cached_property
    def spread(self) -> SpreadSlopes | None:
        return next((block for block in self.others if isinstance(block, SpreadSlopes)), None)

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.coefficients, *self.others)

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [parameter for block in self.blocks for parameter in block.parameters]

    @property
    def other_parameters(self) -> list[Parameter]:
        """Those after the coefficients."""
        return self.parameters[len(self.terms) :]

    @property
    def labels(self) -> list[str]:
        return [parameter.label for parameter in self.parameters]

    @property
    def terms(self) -> list[str]:
        return self.coefficients.terms

    @property
    def proper(self) -> bool:
        return all(block.proper for block in self.blocks)

    @cached_property
    def noise(self) -> Scale | None:
        """The noise's scale, if the family has one."""
        scales = (block for block in self.others if isinstance(block, Scale))
        return next((block for block in scales if block.role == "noise"), None)

    @property
    def sigma(self) -> ScalePrior:
        assert self.noise is not None
        return self.noise.prior

    @property
    def known_sigma(self) -> float | None:
        return self.noise.known if self.noise else None

    @cached_property
    def own_scales(self) -> list[Scale]:
        """The family's own parameters."""
        return [one for one in self.others if isinstance(one, Scale) and one.entry is None]

    @cached_property
    def places(self) -> dict[str, tuple[Block, slice]]:
        """Each block by name, with its columns."""
        stops = np.cumsum([len(block.parameters) for block in self.blocks])
        return {
            block.name: (block, slice(stop - len(block.parameters), stop))
            for block, stop in zip(self.blocks, stops, strict=True)
        }

    def value(self, name: str, columns: Array) -> Array:
        block, place = self.places[name]
        return block.value(columns[:, place])

    def noise_scale(self, columns: Array) -> Array:
        """Sigma in each row of `columns`, or 1 for a family without it."""
        return self.value(self.noise.name, columns) if self.noise else np.ones(len(columns))

    def unit(self, columns: Array) -> Array | float:
        """What scales the coefficients' prior, if anything does."""
        return self.value(self.coefficients.unit, columns) if self.coefficients.unit else 1.0

    def with_zero_coefficients(self, others: Array) -> Array:
        """A column for every parameter, from those of the `other_parameters`."""
        return np.pad(others, ((0, 0), (len(self.terms), 0)))

    def constrain(self, free: Array) -> Array:
        free = self._with_log_sigma(free, of_spread=True)
        return np.hstack([block.constrain(part) for block, part in self._split(free)])

    def unconstrain(self, columns: Array) -> Array:
        free = np.hstack([block.unconstrain(part) for block, part in self._split(columns)])
        return self._with_log_sigma(free, of_spread=True, sign=-1)

    def log_density(self, free: Array) -> Array:
        unit = self.unit(self.constrain(free)) if self.coefficients.unit else 1.0
        coefficients = self.coefficients.log_density(free[:, : len(self.terms)], unit)
        return coefficients + self.log_density_of_others(free)

    def log_density_of_others(self, free: Array) -> Array:
        """Of all but the coefficients."""
        _, *others = self._split(self._with_log_sigma(free, of_spread=not self.sigma_at_means))
        return np.asarray(sum((block.log_density(part) for block, part in others), 0.0))

    def sample(self, random: np.random.Generator, size: int) -> Array:
        columns = np.zeros((size, len(self.parameters)))
        for block in self.others:
            columns[:, self.places[block.name][1]] = block.sample(random, size)
        if self.spread and self.noise and self.sigma_at_means:
            tilt = self.value(self.spread.name, columns) @ self.spread.centres
            columns[:, self.places[self.noise.name][1]] *= np.exp(-tilt)[:, None]
        columns[:, : len(self.terms)] = self.coefficients.sample(random, size, self.unit(columns))
        return columns

    def impossible(self, columns: Array) -> list[str]:
        """The labels of the parameters that have a value which is not finite, or out of range."""
        low, high = np.array([RANGES[parameter.support] for parameter in self.parameters]).T
        possible = ((low < columns) & (columns < high)).all(axis=0)
        return [label for label, fine in zip(self.labels, possible, strict=True) if not fine]

    def statements(self) -> list[Statement]:
        return [statement for block in self.blocks for statement in self.statements_of(block)]

    def statements_of(self, block: Block) -> list[Statement]:
        moved = block is self.noise and self.spread and self.sigma_at_means
        note = " at the means of the spread's columns" if moved else ""
        return [replace(one, prior=one.prior + note) for one in block.statements()]

    def with_unit_noise(self, coefficients: Coefficients) -> "Prior":
        """For normal rows whose weights carry all that is known of the noise."""
        return Prior(coefficients, (Scale("sigma", "σ", "noise", Known(value=1)),), self.from_data)

    def replacing(self, block: Block) -> "Prior":
        """This prior, with `block` in place of the one of the same name."""
        if isinstance(block, Coefficients) and block.name == self.coefficients.name:
            return replace(self, coefficients=block)
        others = (block if other.name == block.name else other for other in self.others)
        return replace(self, others=tuple(others))

    def _with_log_sigma(self, free: Array, of_spread: bool, sign: int = 1) -> Array:
        """The free sigma is what the data pin down, so that it leans on no other parameter.

        That is the noise at the `spread` columns' means, and with `ar1` the fresh noise of a step.
        """
        if not self.noise or not (self.spread or "rho" in self.places):
            return free
        moved, sigma = free.copy(), self.places[self.noise.name][1]
        if self.spread and of_spread:
            slopes = free[:, self.places[self.spread.name][1]]
            moved[:, sigma] -= sign * slopes @ self.spread.centres[:, None]
        if "rho" in self.places:
            rho = free[:, self.places["rho"][1]]
            moved[:, sigma] += sign * (np.logaddexp(rho, -rho) - np.log(2))  # -log(1 - rho²) / 2
        return moved

    def _split(self, values: Array) -> Iterator[tuple[Block, Array]]:
        return ((block, values[:, place]) for block, place in self.places.values())
