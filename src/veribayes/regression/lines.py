"""Linear functions of a model's coefficients and effects: rows, means, contrasts and slopes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from veribayes.arrays import Array
from veribayes.regression.design import Design, stack
from veribayes.regression.effects import UNSEEN, EffectTerm, Grouping, places_of


@dataclass(frozen=True)
class Lines:
    """Each is `fixed @ coefficients + effects @ level effects + offset`."""

    fixed: Array
    offset: Array
    effects: Any = None
    """A sparse matrix, or None where no effect counts."""
    unseen: Mapping[str, Array] = field(default_factory=dict)
    """By grouping factor, what multiplies the effects of a level that is new to the model."""
    spread: Array | None = None
    """For rows, the columns of the noise's `spread`."""

    @classmethod
    def of_coefficients(cls, fixed: Array) -> "Lines":
        return cls(fixed, np.zeros(len(fixed)))

    @classmethod
    def of_effects(cls, design: Design, positions: Array) -> "Lines":
        effects = sparse.eye_array(places_of(design.effects)[-1].stop, format="csr")[positions]
        return cls(np.zeros((len(positions), len(design.terms))), np.zeros(len(positions)), effects)

    @classmethod
    def fitted(cls, design: Design, rows: Any = slice(None)) -> "Lines":
        """The line at some of the design's own rows."""
        fixed = stack(design.columns, rows)
        offset = np.zeros(len(fixed)) if design.offset is None else design.offset[rows]
        unseen = {
            term.name: term.values[rows] * new[:, None]
            for term in design.effects
            if isinstance(term, Grouping) and (new := term.codes[rows] == UNSEEN).any()
        }
        spread = design.spread.values[rows] if design.spread else None
        return cls(fixed, offset, effect_matrix(design.effects, rows), unseen, spread)

    @classmethod
    def at(
        cls, design: Design, table: pd.DataFrame, factors: Collection[str] | None = None
    ) -> "Lines":
        """The line at other rows, with the effects of the grouping `factors`, as in `Design.at`."""
        return cls.fitted(design.at(table, factors))

    def __len__(self) -> int:
        return len(self.fixed)

    def take(self, rows: Any) -> "Lines":
        return Lines(
            self.fixed[rows],
            self.offset[rows],
            None if self.effects is None else self.effects[rows],
            {name: values[rows] for name, values in self.unseen.items()},
            None if self.spread is None else self.spread[rows],
        )

    def combined(self, shares: Any) -> "Lines":
        """One line for each row of the matrix `shares`: an average or a difference of these."""
        assert not self.unseen, "rows may share a new level or not, so their sum is not defined"
        effects = None if self.effects is None else sparse.csr_array(shares) @ self.effects
        return Lines(shares @ self.fixed, shares @ self.offset, effects)

    @staticmethod
    def joined(parts: "list[Lines]") -> "Lines":
        effects = [part.effects for part in parts]
        return Lines(
            np.vstack([part.fixed for part in parts]),
            np.concatenate([part.offset for part in parts]),
            None if effects[0] is None else sparse.vstack(effects, format="csr"),
        )


def effect_matrix(terms: Sequence[EffectTerm], rows: Any = slice(None)) -> Any:
    """Sparse, with a column for each effect of these terms. None if there are no terms."""
    if not terms:
        return None
    places, loadings = places_of(terms), [term.loadings(rows) for term in terms]
    positions = np.hstack(
        [at + place.start for (at, _), place in zip(loadings, places, strict=True)]
    )
    values = np.hstack([values for _, values in loadings])
    starts = np.arange(len(values) + 1) * values.shape[1]
    shape = (len(values), places[-1].stop)
    return sparse.csr_array((values.ravel(), positions.ravel(), starts), shape)
