"""What a sampler is given for a model with effects, a ridge, or noise with a shape."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.guide import Table
from veribayes.regression.design import blocks
from veribayes.regression.system import System
from veribayes.sampling.latent import Dense, blocked_effects, prior_roots
from veribayes.sampling.problem import Problem, Structure, as_numbers


@dataclass(frozen=True)
class LatentStructure(Structure):
    widths: tuple[int, ...]
    """The columns of each term of effects."""
    blocked: int | None
    ridge: bool
    spread: bool
    ar1: bool
    gathered: bool
    """Whether some factors' effects are looked up by level, and not multiplied by dummies."""
    centred: bool
    """Whether the coordinates are the textbook's own."""


class LatentProblem(Problem):
    """A position has the dense unknowns' coordinates, the blocked effects', then the scalars'."""

    @cached_property
    def structure(self) -> LatentStructure:
        design, prior = self.regression.design, self.regression.prior
        return LatentStructure(
            *self.family_and_link,
            self.own_scalars,
            reduced=False,
            widths=tuple(term.shape[1] for term in design.effects),
            blocked=self._system.blocked,
            ridge=prior.coefficients.unit == "ridge",
            spread=bool(design.spread),
            ar1=bool(design.series),
            gathered=self._system.keeps_dummies_sparse and self._reduced is None,
            centred=self._table is None,
        )

    @property
    def unknowns(self) -> int:
        return self._system.size + self._system.blocked_size

    def model_numbers(self) -> dict[str, Any]:
        system, prior, table = self._system, self.regression.prior, self._table
        numbers = self._rows() | {
            "stops": [0, *(place.stop for place in system.dense_terms.values()), system.size],
            "prior_rows": system.prior_rows[:, :-1],
            "prior_response": system.prior_rows[:, -1],
            "scaled": prior.coefficients.scaled * np.ones(len(system.prior_rows)),
        }
        if table:
            numbers |= as_numbers(self._dense)
        if table and system.width:
            numbers |= {"coupling": _entries(table.coupling), "pull": table.signal}
            pairs = np.ndindex(system.width, system.width)
            numbers |= {f"products_{a}_{b}": table.products[a, b] for a, b in pairs}
        return numbers | self._noise_numbers()

    def _rows(self) -> dict[str, Any]:
        system, design = self._system, self.regression.design
        if self._reduced:
            (rows, codes), dummies = self._reduced, None
        else:
            (rows, dummies), codes = system.rows(), system.codes
        numbers: dict[str, Any] = {"response": rows[:, -1], "absent_rows": len(design) - len(rows)}
        if not system.is_gaussian:
            loadings = (part.T for term in design.effects for part in term.loadings())
            columns = [*design.columns, *chain.from_iterable(loadings)]
            kept, numbers = self.raw_rows(columns, -rows[:, -1])
            rows, codes = rows[kept], codes[kept]
            dummies = None if dummies is None else dummies[kept]
        numbers["X"], positions = rows[:, system.width : -1], np.arange(len(rows))
        for column in range(system.width):
            numbers[f"loadings_{column}"] = np.column_stack([positions, codes, rows[:, column]])
        return numbers if dummies is None else numbers | {"dummies": _entries(dummies.tocoo())}

    def plain_start(self) -> Array:
        centre = self.regression.prior.coefficients.as_rows[1]
        first, last = self._system.first_coefficient, self._system.size
        return np.pad(centre, (first, self.unknowns - last))

    def unknowns_at(self, position: Array, scalars: Array) -> tuple[Array, Array | None]:
        parts = [
            self._unknowns_at(position[some], scalars[some]) for some in blocks(len(position), 256)
        ]
        effects = None if parts[0][1] is None else np.vstack([part[1] for part in parts])  # type: ignore[misc]
        return np.vstack([part[0] for part in parts]), effects

    def _unknowns_at(self, position: Array, scalars: Array) -> tuple[Array, Array | None]:
        system, table, structure = self._system, self._table, self.structure
        dense, blocked = np.split(position, [system.size], axis=1)
        if table:
            dense, _, noise = self._dense.unknowns(np, dense, scalars)
        if table and system.blocked is not None:
            values = self.scalars.values(np, scalars)
            roots = prior_roots(
                lambda at: values[:, [at]], len(structure.scalars), structure.widths
            )
            pull = table.signal - (table.coupling @ dense.T).T
            scores, pulls = (np.split(part, system.width, axis=1) for part in (blocked, pull))
            root, products = roots[system.blocked], list(table.products)
            effects, _ = blocked_effects(np, scores, root, products, pulls, noise[:, None])
            blocked = np.hstack(effects)
        return system.to_user(dense, blocked)

    def _noise_numbers(self) -> dict[str, Any]:
        design, prior, numbers = self.regression.design, self.regression.prior, dict[str, Any]()
        if design.spread and prior.spread:
            # A known sigma is the noise at zero, and an estimated one that at the columns' means.
            centres = prior.spread.centres * (not prior.known_sigma)
            numbers["spread_columns"] = design.spread.values - centres
            numbers["sigma_shear"] = centres * (not prior.sigma_at_means)
            numbers |= {"spread_root": prior.spread.root, "spread_mean": prior.spread.mean}
        if design.series:
            previous, steps = design.series.before
            numbers |= {
                "previous": previous,
                "has_previous": steps > 0,
                "steps": np.maximum(steps, 1),
            }
        return numbers

    @property
    def _table(self) -> Table | None:
        assert self.guide is None or isinstance(self.guide.directions, Table)
        return self.guide and self.guide.directions  # type: ignore[return-value]

    @cached_property
    def _system(self) -> System:
        return self._table.system if self._table else System(self.regression, whiten=False)

    @cached_property
    def _dense(self) -> Dense:
        assert self._table is not None
        return Dense.guided(self._table, self.estimated)

    @property
    def _reduced(self) -> tuple[Array, Array] | None:
        return self._system.reduced_rows if self._table else None


def _entries(matrix: Any) -> Array:
    return np.column_stack([matrix.row, matrix.col, matrix.data])
