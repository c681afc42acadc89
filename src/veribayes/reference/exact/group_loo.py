"""Each group's exact density given the other rows."""

from collections.abc import Iterator

import numpy as np

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.folds import Folds
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design
from veribayes.regression.reduction import Reduction


def leave_groups_out(design: Design, solution: Solution, folds: Folds) -> Array:
    """Rows are only ever added to a reduction: taking them out would lose digits."""
    size = len(design.terms)
    folds.require_feasible(len(folds) * (2e-3 + size**3 / 1e9))

    def without_each(some: Array, outside: Reduction) -> Iterator[Reduction]:
        """`outside` holds the rows of all the other folds."""
        if len(some) == 1:
            yield outside
            return
        first, second = np.array_split(some, 2)
        for own, other in ((first, second), (second, first)):
            rows = np.concatenate([folds.rows[fold] for fold in other])
            yield from without_each(own, outside.plus(design.take(rows)))

    scores = np.empty(len(folds))
    for fold, rest in enumerate(without_each(np.arange(len(folds)), Reduction.empty(size))):
        try:
            scores[fold] = solution.log_evidence - Solution(rest, solution.prior).log_evidence
        except InputError as cause:
            raise folds.undefined_without(fold, cause) from None
    return scores
