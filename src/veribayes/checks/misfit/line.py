"""What the line lacks: a curve, an effect for each level of a column, or a slope for each."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.checks.misfit.advice import LEVEL, Cause, formula_with, in_formula, rounded
from veribayes.checks.misfit.scores import ENOUGH_LEVELS, Scores, axes_of
from veribayes.regression.design import Design
from veribayes.regression.effects import Smooth
from veribayes.tables import columns

# Three tests add so many cosines to a parabola. Few give more power, and many fit more shapes.
_WAVES = (0, 3, 15)
_STEPS = 20  # of a staircase, for a first look at a long table
_LEAST_SHARE = 0.02  # of the residual variance. A long table would show a curve that matters less
_MOST_SLOPES = 10
_HEAD_START = 4  # in log likelihood: a column that explains nearly as much is the likelier cause
_LEAST_EXCESS = 0.3  # of the variance of a level's mean, over that of independent rows


def curves(scores: Scores) -> Iterator[Cause]:
    design = scores.design
    smooth = {name for one in design.effects if isinstance(one, Smooth) for name in one.variables}
    for name in scores.likeliest(scores.values, (2, 3), but=smooth):
        x = scores.numbers[name]
        _, codes, counts = np.unique(x, return_inverse=True, return_counts=True)
        angles = np.pi * (counts.cumsum() - counts / 2) / len(x)
        waves = np.arange(1, 1 + min(_WAVES[-1], len(counts) - 3, scores.dof // 4))
        steps = (angles * _STEPS / np.pi).astype(int)[codes]
        by_steps = np.bincount(steps, scores.values) ** 2 / np.bincount(steps).clip(1)
        if by_steps.sum() < _LEAST_SHARE / 2 * scores.squares and len(x) > _STEPS / _LEAST_SHARE:
            waves = waves[:0]  # they are slow, and would explain about as little
        shapes = scores.whiten(
            np.column_stack([x**0, x, x**2, np.cos(np.outer(angles, waves))[codes]])
        )
        # A model without an intercept, or any term in x alone, would gain those, but for no curve.
        first = 1 if _terms_in(design, name) else 2
        straight = np.hstack([scores.axes, axes_of(shapes[:, :first], beyond=scores.axes)])
        explained = np.cumsum((scores.values @ axes_of(shapes[:, first:], beyond=straight)) ** 2)
        for size in sorted({min(1 + count, len(explained)) for count in _WAVES} - {0}):
            part = explained[size - 1]
            chance = scores.chance(part, size) * len(_WAVES) * len(scores.numbers)
            if chance < LEVEL and part > _LEAST_SHARE * scores.squares:
                yield Cause(
                    scores.gain(part) - size / 2 * np.log(scores.count),
                    f"The relation with '{name}' is curved in a way that the model misses: a curve "
                    f"explains {explained[-1] / scores.squares:.0%} of the residual variance. A "
                    "slope then holds only on average, and predictions and their intervals are "
                    f"off. {_smooth_advice(scores, name)}",
                )


def _terms_in(design: Design, name: str) -> dict[str, list[int]]:
    """The design columns of each term that is made from this column alone."""
    terms, sources = design.right.terms, design.right.sources
    return {term: own for term, own in terms.items() if own and sources[own[0]] == {name}}


def _smooth_advice(scores: Scores, name: str) -> str:
    """s(x) brings a straight line with it, which a term such as scale(x) may already hold."""
    word, x = in_formula(name), scores.numbers[name]
    line, inside = axes_of(np.column_stack([x**0, x])), word
    for term, indices in _terms_in(scores.design, name).items():
        if len(indices) > 1:
            return f"In the formula, write `s({word})` in place of `{term}`."
        if term != name and not axes_of(scores.fixed[:, indices], beyond=line).size:
            inside = term
    return f"Use {formula_with(scores.design.spec, f's({inside})')}."


def groups(scores: Scores) -> Iterator[Cause]:
    """Columns that the model does not use, and whose levels share their residuals."""
    design, loading = scores.design, scores.whiten(np.ones((len(scores.rows), 1)))[:, 0]
    tests = len(scores.unused)
    for name, values in scores.unused.items():
        codes, levels = pd.factorize(values)
        is_number = values.dtype.kind in "iuf"
        if not ENOUGH_LEVELS <= len(levels) < scores.dof or (is_number and (values % 1).any()):
            continue
        if not (shared := _shared(scores, scores.values, codes, loading, tests)):
            continue
        if is_number:  # a trend in it would make it a predictor, such as an age
            beyond_trend = _without_trend(scores, values, min(3, len(levels) // 3))
            if not _shared(scores, beyond_trend, codes, loading, tests):
                continue
        excess = shared.excess
        if len(scores.rows) < len(design):  # its levels may have more rows than the sample shows
            excess *= len(design) / len(codes) * len(levels) / _count_levels(design, name)
        if excess > _LEAST_EXCESS:
            yield Cause(
                shared.gain * (3 if _stops_between_levels(scores.values, codes) else 1)
                + _HEAD_START,
                f"Rows with the same '{name}' are alike, but the model takes them for independent. "
                "Intervals for anything that differs between its levels are then about "
                f"{rounded(np.sqrt((1 + excess) * shared.left))} times too narrow. Use "
                f"{formula_with(design.spec, f'(1 | {in_formula(name)})')}.",
            )


def _without_trend(scores: Scores, values: "pd.Series[float]", degree: int) -> Array:
    above = (values - values.min()).to_numpy(float)  # long IDs differ only in their last digits
    trend = axes_of(scores.whiten(np.vander(above / above.max(), degree + 1)))
    return np.asarray(scores.values - trend @ (trend.T @ scores.values))


def _count_levels(design: Design, name: str) -> int:
    frame, kept = design.source or (design.table, slice(None))
    return int(columns.column(frame, name)[kept].nunique())


def _stops_between_levels(residuals: Array, codes: Array) -> bool:
    """Whether neighbours are alike only within a level. Then it is no single time series."""
    jumps, crosses = np.diff(residuals) ** 2, np.diff(codes) != 0
    return bool(0 < crosses.mean() < 0.6 and jumps[crosses].mean() > 2 * jumps[~crosses].mean())


def slopes(scores: Scores) -> Iterator[Cause]:
    """Predictors whose slope differs between the levels of a factor that has only intercepts."""
    tried = [one for one in scores.design.groupings if not (one.variables or scores.design.series)]
    for grouping, name in product(tried, list(scores.numbers)[:_MOST_SLOPES]):
        codes, x = grouping.codes[scores.rows], scores.numbers[name]
        within = x - (np.bincount(codes, x) / np.bincount(codes).clip(1))[codes]
        if within.std() < 1e-6:
            continue
        loading, tests = scores.whiten(within[:, None])[:, 0], len(tried) * len(scores.numbers)
        shared = _shared(scores, scores.values, codes, loading, tests)
        if shared and shared.excess > _LEAST_EXCESS:
            factor = ":".join(map(in_formula, grouping.factors))
            yield Cause(
                shared.gain,
                f"The slope of '{name}' differs between the levels of '{grouping.name}', but the "
                "model gives them all the same. Its interval is then too narrow, by a factor of "
                f"{rounded(np.sqrt((1 + shared.excess) * shared.left))} or more. In the formula, "
                f"write `({in_formula(name)} | {factor})` in place of `(1 | {factor})`.",
            )


class _Shared(NamedTuple):
    gain: float
    excess: float
    """The variance of the effects, over that of the noise in a level's mean."""
    left: float
    """The share of the residual variance that stays noise."""


def _shared(
    scores: Scores, residuals: Array, codes: Array, loading: Array, tests: int
) -> _Shared | None:
    """The best fit of an effect for each level, times `loading`, if the levels clearly differ."""
    sums, weights = np.bincount(codes, loading * residuals), np.bincount(codes, loading**2)
    measured = weights > 1e-12 * weights.max()
    sums, weights = sums[measured], weights[measured]
    if not len(sums) or scores.chance((sums**2 / weights).sum(), len(sums)) * tests > LEVEL:
        return None
    excess = np.geomspace(0.01, 1e4, 60)
    variances = excess[:, None] / weights.mean()
    explained = (variances * sums**2 / (1 + variances * weights)).sum(axis=1)
    gains = scores.gain(explained) - np.log1p(variances * weights).sum(axis=1) / 2
    best = gains.argmax()
    return _Shared(gains[best], excess[best], 1 - explained[best] / scores.squares)
