"""A model as a structure, which is compiled once, and numbers, which are swapped in."""

from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.guide import Directions, Guide
from veribayes.regression.design import stack
from veribayes.regression.draws import Draws
from veribayes.regression.regression import Regression
from veribayes.regression.rows import distinct_rows
from veribayes.sampling.coordinates import Coordinates, Warps, in_directions
from veribayes.sampling.scalars import Scalars

LINEAR_MAPS = {
    *("X", "prior_rows", "basis", "mixing", "spread_columns", "spread_root"),
    *("dense_basis", "hinge_slopes", "of_scalars", "of_hinges"),
}
"""These numbers are stored transposed, so that a long table's products run along its columns."""
_WORTH_A_CHAIN = 0.1  # of the mass, for an engine whose chains stay in the mode where they start
_ENOUGH_LEVELS = 10  # with fewer, a factor's sd has a long tail


@dataclass(frozen=True)
class Structure:
    """All that a compiled density depends on. It holds no number, no shape and no prior."""

    family: str
    link: str | None
    scalars: tuple[str, ...]
    """The names of the family's own parameters."""
    reduced: bool
    """Whether the rows and the prior come as sparse triangles in the guide's directions."""


class Problem:
    """What a sampler is given. A position has the coefficients' coordinates, then the scalars'.

    With no `guide` it is the textbook model: on the raw rows, in the parameters themselves.
    """

    def __init__(self, regression: Regression, guide: Guide | None) -> None:
        self.regression, self.guide = regression, guide
        self.scalars = Scalars.of(regression.prior)
        self.estimated: Array = self.scalars.idle == 0
        self.warps = Warps.guided(guide, self.estimated)
        self.size = self.unknowns + len(self.estimated)

    @cached_property
    def structure(self) -> Structure:
        reduced = self.guide is not None and self.regression.spec.exact
        return Structure(*self.family_and_link, self.own_scalars, reduced)

    @property
    def family_and_link(self) -> tuple[str, str | None]:
        link = self.regression.family.link
        return self.regression.spec.likelihood.family, link.name if link else None

    @property
    def own_scalars(self) -> tuple[str, ...]:
        return tuple(block.name for block in self.regression.prior.own_scales)

    @property
    def stays_skewed(self) -> bool:
        """Whether the posterior stays so far from normal that steps must shorten."""
        if self.guide is None:
            return False
        levels = [len(grouping.keys) for grouping in self.regression.design.groupings]
        few_levels = min(levels, default=np.inf) < _ENOUGH_LEVELS
        return bool(self.guide.further_modes) or self.guide.skewed or few_levels

    @property
    def unknowns(self) -> int:
        return len(self.regression.prior.terms)

    @cached_property
    def numbers(self) -> dict[str, Array]:
        numbers = self.model_numbers() | as_numbers(self.warps) | as_numbers(self.scalars)
        numbers["size"] = self.size
        numbers |= {name: numbers[name].T for name in LINEAR_MAPS & numbers.keys()}
        return {name: np.asarray(value, dtype=float) for name, value in numbers.items()}

    def model_numbers(self) -> dict[str, Any]:
        prior_rows, prior_mean = self.regression.prior.coefficients.as_rows
        numbers = as_numbers(self._coordinates)
        numbers["scaled_by_sigma"] = self.regression.prior.scaled_by_sigma
        if self.structure.reduced:
            return numbers | self._triangles()
        return numbers | self._rows() | {"prior_rows": prior_rows, "prior_mean": prior_mean}

    def _triangles(self) -> dict[str, Any]:
        """For normal noise. The reduction has the rows' sum of squares, but not their number."""
        reduction, prior = self.regression.reduction, self.regression.prior
        middle = self.warps.scalars(np, np.zeros(len(self.estimated)))[0]
        sigma, (rows, mean) = self.scalars.values(np, middle)[0], prior.coefficients.as_rows
        turn = partial(in_directions, self._coordinates, sigma)
        entries, response = turn(reduction.predictors, reduction.response, sigma)
        prior_entries, prior_response = turn(rows, rows @ mean, sigma**prior.scaled_by_sigma)
        numbers = {"entries": entries, "response": response}
        numbers |= {"prior_entries": prior_entries, "prior_response": prior_response}
        return numbers | {"absent_rows": reduction.count - len(response)}

    def raw_rows(self, columns: list[Array], offsets: Array) -> tuple[Array, dict[str, Array]]:
        """For rows that no weighting can reduce: the positions of those kept, and their numbers.

        Rows that are equal in these `columns` too are kept once, with their count. Successes and
        trials are added up instead.
        """
        design = self.regression.design
        weights = np.ones(len(design)) if design.weights is None else design.weights
        numbers = {"response": design.response, "weights": weights, "row_offsets": offsets}
        kept, counts = distinct_rows([*columns, *numbers.values()], len(design))
        numbers = {name: one[kept] for name, one in numbers.items()}
        if self.regression.family.outcome == "proportion":
            return kept, numbers | {one: counts * numbers[one] for one in ("response", "weights")}
        return kept, numbers | {"row_counts": counts}

    def _rows(self) -> dict[str, Any]:
        design = self.regression.design
        if self.regression.family.link:
            offsets = np.zeros(len(design)) if design.offset is None else design.offset
            kept, numbers = self.raw_rows(design.columns, offsets)
            return numbers | {"X": stack(design.columns, kept)}
        rows = design.matrix()
        return {"X": rows[:, :-1], "response": rows[:, -1]}

    def start(self, seed: int) -> Array:
        """Where a chain starts: near a mode, which is chosen by its mass."""
        random, prior = np.random.default_rng(seed), self.regression.prior
        jitter: Array = random.uniform(-1, 1, self.size)
        if self.guide is None:
            jitter[: self.unknowns] += self.plain_start()
            return jitter
        odds = self.guide.masses * (self.guide.masses >= _WORTH_A_CHAIN)
        mode = random.choice(len(odds), p=odds / odds.sum())
        if not mode:
            return jitter
        free, scalars = self.guide.further_modes[mode - 1], np.zeros(len(self.estimated))
        coefficients, scalars[self.estimated] = np.split(free, [len(prior.terms)])
        sigma = prior.noise_scale(prior.constrain(free[None]))
        position = self._coordinates.position_of(coefficients, sigma)
        return np.asarray(np.append(position, self.warps.position_of(scalars)) + jitter / 10)

    def plain_start(self) -> Array:
        return self.regression.prior.coefficients.as_rows[1]

    def draws(self, positions: Array) -> Draws:
        """Parameters from the sampler's positions, which are (chain, draw, position)."""
        prior = self.regression.prior
        unknowns, rest = np.split(positions.reshape(-1, self.size), [self.unknowns], axis=1)
        scalars = self.warps.scalars(np, rest)[0]
        coefficients, effects = self.unknowns_at(unknowns, scalars)
        columns = prior.constrain(np.hstack([coefficients, scalars[:, self.estimated]]))
        return Draws(prior, columns, len(positions), effects=effects)

    def unknowns_at(self, position: Array, scalars: Array) -> tuple[Array, Array | None]:
        """The coefficients, and any effects."""
        own = dict(zip(self.own_scalars, self.scalars.values(np, scalars).T, strict=True))
        sigma = own.get("sigma", np.ones(len(position)))
        return self._coordinates.coefficients(np, position, sigma)[0], None

    @cached_property
    def _coordinates(self) -> Coordinates:
        if self.guide is None:
            return Coordinates.unchanged(self.unknowns)
        assert isinstance(self.guide.directions, Directions)
        return Coordinates.guided(self.guide.directions)


def as_numbers(part: Any) -> dict[str, Any]:
    return {field.name: getattr(part, field.name) for field in fields(part)}
