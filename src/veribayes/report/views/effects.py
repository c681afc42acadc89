"""The fit along each predictor. Predictors that interact share a panel, with a curve for each."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.posterior.base import Posterior
from veribayes.posterior.predictions import predict_rows
from veribayes.posterior.questions.grid import text_of
from veribayes.regression.design import Design
from veribayes.regression.draws import Draws
from veribayes.regression.families.links import Link
from veribayes.regression.formula.comparisons import as_number
from veribayes.report.views.cuts import Cut, cut_along, levels_of, places, typical_row
from veribayes.report.views.points import points
from veribayes.report.views.rows import MOST_POINTS, MOST_POOLED, evenly, needs_pooling, shown_rows

MOST_PANELS, MOST_CURVES = 24, 24
_FEW_VALUES = 4  # a number with no more gets a curve for each, like a category
_QUANTILES = [0.1, 0.5, 0.9]
_SAMPLED_LINES = 200
_OF_THE_MEAN = ["mean", "mean_lower", "mean_upper"]


class _Split(NamedTuple):
    """A partner in an interaction: the values at which it is drawn, and each row's nearest."""

    name: str
    values: list[Any]
    codes: Array


class _Panel(NamedTuple):
    name: str | None
    by: _Split | None
    """What tells its curves apart."""
    facet: list[tuple[_Split, int]]
    """The further partners, each with the position of its value in this panel."""


def effects(posterior: Posterior, draws: Draws) -> dict[str, Any]:
    design, typical = posterior.regression.design, draws.typical()
    most = MOST_POOLED if needs_pooling(posterior.regression) else MOST_POINTS
    shown, predictors = shown_rows(design, most), predictors_of(design)
    held = typical_row(design.table.iloc[shown])
    planned = _panels(design, shown)
    made = (_panel(posterior, draws, typical, one, held, shown) for one in planned)
    panels = list(islice(filter(None, made), MOST_PANELS))
    of_offsets = design.offsets.variables if design.offsets else []
    others = [*predictors, *of_offsets, *filter(None, [design.spec.weights])]
    return {
        "panels": panels,
        "cut_short": next(planned, None) is not None,
        "predictors": predictors,
        "held": {name: _short(held[name][0]) for name in others},
        "rows_shown": len(shown),
    }


def predictors_of(design: Design) -> list[str]:
    """The columns along which the population's line changes, or the noise around it."""
    of_noise = design.spread.encoder.variables if design.spread else []
    return list(dict.fromkeys([*design.right.variables, *of_noise]))


def _panels(design: Design, shown: Array) -> Iterator[_Panel]:
    """Each continuous number gets an axis. Without one, a number or the longest category does."""
    if not predictors_of(design):
        yield _Panel(None, None, [])
    for names in _interacting(design):
        counts = {name: design.table[name].iloc[shown].nunique() for name in names}
        numbers = [name for name in names if not levels_of(design, name)]
        names.sort(key=lambda name: (name not in numbers, -counts[name]))
        continuous = [name for name in numbers if counts[name] > _FEW_VALUES]
        for name in continuous or names[:1]:
            partners = [_split(design, other, shown) for other in names if other != name]
            partners.sort(key=lambda one: one.name in continuous)
            by = partners[0] if partners else None
            choices = [[(one, at) for at in range(len(one.values))] for one in partners[1:]]
            yield from (_Panel(name, by, list(facet)) for facet in product(*choices))


def _interacting(design: Design) -> Iterator[list[str]]:
    """The largest sets of predictors that share a term, in the formula's order."""
    order = {name: index for index, name in enumerate(predictors_of(design))}
    sets = {frozenset(source) for source in design.right.sources if len(source) > 1}
    sets |= {frozenset([name]) for name in order.keys() - set().union(*sets)}
    for indices in sorted(sorted(map(order.__getitem__, one)) for one in sets):
        names = [name for name, index in order.items() if index in indices]
        if not any(other > set(names) for other in sets):
            yield names


def _split(design: Design, name: str, shown: Array) -> _Split:
    column = design.table[name]
    if levels := levels_of(design, name):
        return _Split(name, levels, places(column, levels))
    ordered = column.iloc[shown].sort_values()
    if ordered.nunique() > _FEW_VALUES:
        ordered = ordered.iloc[(np.array(_QUANTILES) * (len(ordered) - 1)).round().astype(int)]
    values = ordered.drop_duplicates()
    borders = as_number(values).rolling(2).mean()[1:]
    return _Split(name, list(values), np.searchsorted(borders, as_number(column)))


def _panel(
    posterior: Posterior,
    draws: Draws,
    typical: Draws,
    panel: _Panel,
    held: pd.DataFrame,
    shown: Array,
) -> dict[str, Any] | None:
    design, (name, by, facet), curves = posterior.regression.design, panel, []
    for index in range(min(len(by.values), MOST_CURVES) if by else 1):
        chosen = [*facet, (by, index)] if by else []
        inside = np.ones(len(design), dtype=bool)
        for split, at in chosen:
            inside &= split.codes == at
        if not inside.any():
            continue
        here = held.assign(**{split.name: [split.values[at]] for split, at in chosen})
        positions = shown[inside[shown]] if inside[shown].any() else np.flatnonzero(inside)[:1]
        if cut := cut_along(design, name, here, positions, inside if chosen else slice(None)):
            axis, curve = cut.axis, _bands(posterior, cut) | {"x": cut.x, "index": index}
            curves.append(curve | {"points": points(posterior.regression, cut, typical)})
            if len(predictors_of(design)) == 1 and not axis["levels"]:
                axis = axis | {"sampled": _sampled(cut, draws, posterior.regression.family.link)}
    if not curves:
        return None
    return axis | {
        "curves": curves,
        "by": by and _legend(design, by),
        "facet": {split.name: _short(split.values[at]) for split, at in facet},
    }


def _bands(posterior: Posterior, cut: Cut) -> dict[str, Any]:
    """A chance is that of one trial, whose outcome no band could describe."""
    table = predict_rows(posterior, cut.grid, posterior.interval)
    if posterior.regression.family.outcome != "proportion":
        return {key: table[key] for key in [*_OF_THE_MEAN, "lower", "upper"]}
    trials = 1 if cut.grid.weights is None else cut.grid.weights
    return {key: table[key] / trials for key in _OF_THE_MEAN}


def _legend(design: Design, split: _Split) -> dict[str, Any]:
    category = bool(levels_of(design, split.name))
    return {
        "name": split.name,
        "values": list(map(text_of if category else _short, split.values[:MOST_CURVES])),
        "all_values": len(split.values),
        "nearest": not category and not design.table[split.name].isin(split.values).all(),
    }


def _sampled(cut: Cut, draws: Draws, link: Link | None) -> dict[str, Any]:
    """Some draws' `lines`. Without a spline or a link, `rows` and `offset` give any other's."""
    some = draws.take(evenly(len(draws), _SAMPLED_LINES))
    if link:
        return {"x": cut.x, "lines": link.inverse(some.line(cut.lines)).T}
    lines = cut.lines.take(cut.corners)
    view = {"x": cut.x[cut.corners], "lines": some.line(lines).T}
    return view if cut.has_effects else view | {"rows": lines.fixed, "offset": lines.offset}


def _short(value: object) -> str:
    """Three digits, or all of a whole part such as a year's."""
    if not isinstance(value, float):
        return text_of(value)
    return f"{value:.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
