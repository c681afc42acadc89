"""The density of some rows given the others, with their levels' effects integrated out.

Weights that depended on a level's own effects would be far too uneven once its rows are gone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.folds import Folds
from veribayes.posterior.loo import LeaveOneOut, smoothed
from veribayes.posterior.sampled import SampledPosterior
from veribayes.reference.laplace.levels import MOST_COLUMNS, Levels
from veribayes.regression.design import Design, blocks
from veribayes.regression.draws import Draws
from veribayes.regression.effects import Grouping, size_of
from veribayes.regression.regression import Regression

_DOUBTFUL_K = 0.5
_POINTS, _SECONDS = 2048, 10  # for the rows with a larger Pareto k, by the estimate of the cost
_SETS_AT_ONCE = 256


class LevelDraws(SampledPosterior):
    """Points of a model with group effects that is not normal."""

    def _leave_one_out(self) -> LeaveOneOut:
        loo, design = super()._leave_one_out(), self.regression.design
        if (index := _integrated(design)) is None or loo.pareto_k is None:
            return loo
        draws, codes = self.some_points(_POINTS), design.effects[index].codes  # type: ignore[union-attr]
        rows = np.argsort(-loo.pareto_k)[: (loo.pareto_k > _DOUBTFUL_K).sum()]
        each = 2 * len(draws) * Levels(self.regression, index).seconds / len(design)
        rows = rows[np.bincount(codes)[codes[rows]].cumsum() * each < _SECONDS]
        densities = _densities(self.regression, index, draws, rows[:, None])
        log_shares = np.log(draws.shares)
        for row, density in zip(rows, densities, strict=True):
            (loo.pointwise[row],), (loo.pareto_k[row],) = smoothed(density[None], log_shares)
        return loo

    def _group_densities(self, draws: Draws, folds: Folds) -> Iterator[Array]:
        design = self.regression.design
        if not design.groupings:
            return super()._group_densities(draws, folds)
        if (index := _integrated(design, folds.name)) is None:
            raise InputError(
                f"With {self.regression.family.title}, `loo(by=...)` needs at most {MOST_COLUMNS} "
                "effects for each level."
            )
        codes = design.effects[index].codes  # type: ignore[union-attr]
        touched = np.unique(codes * len(folds) + folds.codes) // len(folds)
        passes = 2 * np.bincount(codes)[touched].sum() / len(design)
        folds.require_feasible(passes * len(draws) * Levels(self.regression, index).seconds)
        return _densities(self.regression, index, draws, folds.rows)


def _integrated(design: Design, name: str = "") -> int | None:
    """The term to integrate out: the one of this name, or else the largest."""
    terms = {at: one for at, one in enumerate(design.effects) if isinstance(one, Grouping)}
    index = max(terms, key=lambda at: (terms[at].name == name, size_of(terms[at])), default=None)
    return index if index is not None and terms[index].shape[1] <= MOST_COLUMNS else None


def _densities(
    regression: Regression, index: int, draws: Draws, sets: Sequence[Array] | Array
) -> Iterator[Array]:
    """For each set of rows, at each draw: its levels' integrals with it, less those without it."""
    whole = Levels(regression, index)
    members = np.split(whole.adding.indices, whole.adding.indptr[1:-1])
    draws = replace(whole.without_own(draws), weights=None)
    for some in blocks(len(sets), _SETS_AT_ONCE):
        entries = []
        for owner, own in enumerate(sets[some]):
            for level in np.unique(whole.codes[own]):
                for sign, rows in ((1, members[level]), (-1, np.setdiff1d(members[level], own))):
                    if len(rows):
                        entries.append((rows, owner, sign))
        parts, owners, signs = zip(*entries, strict=True)
        codes = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        combining = sparse.csr_array((signs, (owners, np.arange(len(parts)))))
        found = np.empty((combining.shape[0], len(draws)))
        levels = Levels(regression, index, rows=np.concatenate(parts), codes=codes)
        for positions, integrals in levels.log_integrals(draws):
            found[:, positions] = combining @ integrals
        yield from found
