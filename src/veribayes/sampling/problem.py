"""A model as a structure, which is compiled once, and numbers, which are swapped in."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.guide import Guide
from veribayes.regression.draws import Draws
from veribayes.regression.regression import Regression
from veribayes.sampling.coordinates import Coordinates
from veribayes.sampling.scalars import Scalars


@dataclass(frozen=True)
class Structure:
    """All that a compiled density depends on. It holds no number, no shape and no prior."""

    family: str
    scalars: tuple[str, ...]
    """The names of the family's own parameters."""


@dataclass(frozen=True)
class Problem:
    """What a sampler is given. A position has the coefficients' coordinates, then the scalars'.

    With no `guide` it is the textbook model: on the raw rows, in the parameters themselves.
    """

    regression: Regression
    guide: Guide | None

    @property
    def structure(self) -> Structure:
        names = tuple(block.name for block in self.regression.prior.others)
        return Structure(self.regression.spec.likelihood.family, names)

    @property
    def size(self) -> int:
        return len(self.regression.prior.terms) + len(self._estimated)

    @cached_property
    def coordinates(self) -> Coordinates:
        if self.guide is None:
            return Coordinates.unchanged(len(self.regression.prior.terms), len(self._estimated))
        return Coordinates.guided(self.guide, self._estimated)

    @cached_property
    def numbers(self) -> dict[str, Array]:
        prior, reduction = self.regression.prior, self.regression.reduction
        # With normal noise the triangle has the raw rows' sum of squares, but not their number.
        reduced = self.guide is not None and self.regression.spec.exact
        rows = reduction.triangle if reduced else self.regression.design.matrix()
        prior_rows, prior_mean = prior.coefficients.as_rows
        numbers = {
            "X": rows[:, :-1],
            "response": rows[:, -1],
            "absent_rows": reduction.count - len(rows),
            "prior_rows": prior_rows,
            "prior_mean": prior_mean,
            "scaled_by_sigma": prior.scaled_by_sigma,
        }
        for part in (self.coordinates, self._scalars):
            numbers |= {field.name: getattr(part, field.name) for field in fields(part)}
        return {name: np.asarray(value, dtype=float) for name, value in numbers.items()}

    def start(self, seed: int) -> Array:
        """Where a chain starts: near a mode, which is chosen by its mass."""
        random, prior = np.random.default_rng(seed), self.regression.prior
        jitter = random.uniform(-1, 1, self.size)
        if self.guide is None:
            jitter[: len(prior.terms)] += prior.coefficients.as_rows[1]
            return jitter
        mode = random.choice(len(self.guide.masses), p=self.guide.masses)
        if not mode:
            return jitter
        free, scalars = self.guide.further_modes[mode - 1], np.zeros(len(self._estimated))
        coefficients, scalars[self._estimated] = np.split(free, [len(prior.terms)])
        sigma = prior.noise_scale(prior.constrain(free[None]))
        position = self.coordinates.position_of_coefficients(coefficients, sigma)
        return np.append(position, self.coordinates.position_of_scalars(scalars)) + jitter / 10

    def draws(self, positions: Array) -> Draws:
        """Parameters from the sampler's positions, which are (chain, draw, position)."""
        prior = self.regression.prior
        coefficients, rest = np.split(positions.reshape(-1, self.size), [len(prior.terms)], axis=1)
        scalars = self._scalars.values(np, self.coordinates.scalars(np, rest)[0])
        columns = np.hstack([coefficients, scalars[:, self._estimated]])
        sigma = prior.noise_scale(columns)
        columns[:, : len(prior.terms)] = self.coordinates.coefficients(np, coefficients, sigma)[0]
        return Draws(prior, columns, len(positions))

    @cached_property
    def _scalars(self) -> Scalars:
        return Scalars.of(self.regression.prior)

    @property
    def _estimated(self) -> Array:
        return np.asarray(self._scalars.idle == 0)
