"""A prior as the user wrote it, resolved to numbers once for every engine, update and study."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.config.priors import Auto, Flat, Normal, PriorSpec
from veribayes.errors import InputError, did_you_mean
from veribayes.regression.auto_priors import AutoPriors
from veribayes.regression.design import Design
from veribayes.regression.families import Family
from veribayes.regression.parameters import RANGES, Block, Coefficients, Parameter, Scale, Statement
from veribayes.regression.reduction import Reduction
from veribayes.regression.scale_priors import ScalePrior


@dataclass(frozen=True)
class Prior:
    """Every parameter of a model, in blocks. Arrays have a column for each of `parameters`."""

    coefficients: Coefficients
    others: tuple[Block, ...]
    scaled_by_sigma: bool
    """Whether sigma multiplies each coefficient's prior sd."""
    from_data: bool
    """Whether any part is `auto`."""

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.coefficients, *self.others)

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [parameter for block in self.blocks for parameter in block.parameters]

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

    def constrain(self, free: Array) -> Array:
        return np.hstack([block.constrain(part) for block, part in self._split(free)])

    def unconstrain(self, columns: Array) -> Array:
        return np.hstack([block.unconstrain(part) for block, part in self._split(columns)])

    def log_density(self, free: Array) -> Array:
        (_, coefficients), *others = self._split(free)
        unit = self.noise_scale(self.constrain(free)) if self.scaled_by_sigma else 1.0
        total = self.coefficients.log_density(coefficients, unit)
        return np.asarray(total + sum(block.log_density(part) for block, part in others))

    def sample(self, random: np.random.Generator, size: int) -> Array:
        columns = np.zeros((size, len(self.parameters)))
        for block in self.others:
            columns[:, self.places[block.name][1]] = block.sample(random, size)
        unit = self.noise_scale(columns) if self.scaled_by_sigma else 1.0
        columns[:, : len(self.terms)] = self.coefficients.sample(random, size, unit)
        return columns

    def impossible(self, columns: Array) -> list[str]:
        """The labels of the parameters that have a value which is not finite, or out of range."""
        low, high = np.array([RANGES[parameter.support] for parameter in self.parameters]).T
        possible = ((low < columns) & (columns < high)).all(axis=0)
        return [label for label, fine in zip(self.labels, possible, strict=True) if not fine]

    def statements(self) -> list[Statement]:
        return [statement for block in self.blocks for statement in block.statements()]

    def replacing(self, block: Block) -> "Prior":
        """This prior, with `block` in place of the one of the same name."""
        if isinstance(block, Coefficients) and block.name == self.coefficients.name:
            return replace(self, coefficients=block)
        others = (block if other.name == block.name else other for other in self.others)
        return replace(self, others=tuple(others))

    def _split(self, values: Array) -> Iterator[tuple[Block, Array]]:
        return ((block, values[:, place]) for block, place in self.places.values())


def resolve_prior(spec: PriorSpec, design: Design, reduction: Reduction, family: Family) -> Prior:
    chosen, automatic = _by_column(spec, design), AutoPriors(design, reduction)
    auto = np.array([isinstance(prior, Auto) for prior in chosen])
    proper = np.array([not isinstance(prior, Flat) for prior in chosen])
    from_data = bool(auto.any()) or isinstance(spec.sigma, Auto)
    if spec.scaled_by_sigma and from_data:
        raise InputError(
            "`scaled_by_sigma` needs written priors, not `auto`, for sigma and every coefficient."
        )
    mean = np.array([prior.mean if isinstance(prior, Normal) else 0.0 for prior in chosen])
    root = np.diag([1 / prior.width if isinstance(prior, Normal) else 0.0 for prior in chosen])
    if auto.any():
        auto_mean, auto_root = automatic.coefficients()
        mean[auto] = auto_mean[auto]
        # Eliminating the other columns first leaves the precision of this block's marginal.
        others = (~auto).sum()
        marginal = np.linalg.qr(auto_root[:, np.argsort(auto, kind="stable")], mode="r")
        root[np.ix_(auto, auto)] = marginal[others:, others:]
    coefficients = Coefficients(
        design.terms,
        [prior.family for prior in chosen],
        mean[proper],
        root[np.ix_(proper, proper)],
        design.right.has_intercept,
        unit=" × σ" if spec.scaled_by_sigma else "",
    )
    return Prior(coefficients, family.blocks(spec, automatic), spec.scaled_by_sigma, from_data)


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
