"""How the line changes along the predictors that matter most, for a section's opening words."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from veribayes.errors import InputError
from veribayes.posterior.base import Posterior
from veribayes.posterior.questions.grid import categories, text_of
from veribayes.regression.design import Design
from veribayes.regression.effects import Grouping
from veribayes.regression.formula.comparisons import as_number
from veribayes.regression.lines import Lines

_MOST_TRENDS = 2
_CURVE_POINTS, _MOST_LINES = 21, 1000
_MOST_AVERAGED_ROWS = 20_000
_ENDS = ["lower", "median", "upper"]


def trends(posterior: Posterior) -> dict[str, Any]:
    """The clearest trends. Other predictors are `clear` if some interval of theirs excludes 0."""
    design, link = posterior.regression.design, posterior.regression.family.link
    size = len(design.terms)
    rows = posterior.linear(Lines.of_coefficients(np.eye(size))).summary(posterior.interval)
    clarity = (rows["median"].abs() / (rows["upper"] - rows["lower"])).to_numpy()
    clear = ((rows["lower"] > 0) | (rows["upper"] < 0)).to_numpy()
    columns: dict[str, list[int]] = {}
    for at, source in enumerate(design.right.sources):
        for name in sorted(source):
            columns.setdefault(name, []).append(at)
    bent = _bent(design)
    ranked = sorted(columns, key=lambda name: (name not in bent, -clarity[columns[name]].max()))
    found = list(filter(None, (_trend(posterior, name) for name in ranked[:_MOST_TRENDS])))
    rest = [name for name in ranked if name not in [*bent, *(one["of"] for one in found)]]
    return {
        "found": found,
        "predictors": len(columns),
        "clear": [name for name in rest if clear[columns[name]].any()],
        "open": [name for name in rest if not clear[columns[name]].any()],
        "level": {end: link.inverse(rows[end][0]) if link else rows[end][0] for end in _ENDS},
    }


def _bent(design: Design) -> list[str]:
    """The columns of splines, whose coefficients are only their straight parts."""
    return [name for t in design.effects if not isinstance(t, Grouping) for name in t.variables]


def _trend(posterior: Posterior, name: str) -> dict[str, Any] | None:
    """The slope if the line is straight, or else the gap between its lowest and highest place.

    In an interaction, it is given at the two values of the partner where it differs most, and
    `clear` is then about that difference.
    """
    design = posterior.regression.design
    shared = (source for source in design.right.sources if name in source)
    partners = list(dict.fromkeys(one for source in shared for one in sorted(source - {name})))
    values = _values(design, name, np.linspace(0, 1, _CURVE_POINTS))
    places = _values(design, partners[0], [0.25, 0.75]) if partners else [None]
    places = places[: max(_MOST_LINES // len(values), 2)]
    if len(values) < 2:
        return None
    # Whatever interacts with nothing here cancels, so any row can supply it.
    frame = design.table.iloc[np.zeros(len(places) * len(values), int)].reset_index(drop=True)
    frame[name] = values * len(places)
    if partners:
        frame[partners[0]] = [place for place in places for _ in values]
    try:
        lines = Lines.at(design, frame, factors=())
    except InputError:  # the formula is undefined at some of these combinations
        return None
    heights = posterior.linear(lines).quantile(0.5).reshape(len(places), len(values))
    kind, step = "levels", 1.0
    if name not in categories(design) and len(values) > 2:
        x = as_number(frame[name][: len(values)]).to_numpy(float)
        straight = name not in _bent(design) and _is_straight(lines, x)
        kind, step = ("slope", x[-1] - x[0]) if straight else ("curve", 1.0)
    profile = heights.mean(axis=0)
    first, last = sorted([int(profile.argmin()), int(profile.argmax())])
    if kind == "slope" or first == last:
        first, last = 0, len(values) - 1
    gaps = heights[:, last] - heights[:, first]
    chosen = sorted({gaps.argmin(), gaps.argmax()})
    difference = np.zeros(len(values))
    difference[[first, last]] = -1 / step, 1 / step
    where = np.eye(len(places))[chosen]
    where = np.vstack([where, np.diff(where, axis=0)])  # the last row is the interaction
    changes = lines.combined(sparse.csr_array(np.kron(where, difference)))
    sizes = posterior.linear(changes).summary(posterior.interval)
    # The widest of many gaps excludes zero by chance, so it must pass a stricter test to be clear.
    pairs = math.comb(len(values), 2) if kind == "levels" else 1
    tried = pairs * max(math.comb(len(places), 2), 1)
    doubt = 2 * min(sizes["p_positive"].iloc[-1], 1 - sizes["p_positive"].iloc[-1])
    chances = _chances(posterior, name, [values[first], values[last]])
    return chances | {
        "of": name,
        "kind": kind,
        "levels": len(values),
        "between": [_text(design, name, values[at]) for at in (first, last)],
        "range": step,
        "dates": name in design.right.dates,
        "partner": partners[0] if partners else None,
        "at": [_text(design, partner, places[at]) for partner in partners[:1] for at in chosen],
        "held": {other: _text(design, other, frame[other][0]) for other in partners[1:]},
        "sizes": sizes[_ENDS].to_numpy()[:2],
        "clear": doubt * tried < 1 - posterior.interval.probability,
    }


def _chances(posterior: Posterior, name: str, ends: list[Any]) -> dict[str, Any]:
    """A link that gives no ratio says little to a reader, so the means at both ends are added."""
    link = posterior.regression.family.link
    if link is None or link.ratio or len(posterior.regression.design) > _MOST_AVERAGED_ROWS:
        return {}
    return {"chances": posterior.means(of=name, at={name: ends})["median"].tolist()}


def _values(design: Design, name: str, shares: Any) -> list[Any]:
    """A category's levels, or else observed values at these shares of the way through them."""
    if levels := categories(design).get(name):
        return list(levels)
    column = design.table[name]
    seen = np.unique(column.to_numpy()[:: 1 + len(column) // 10_000])
    distinct = pd.Series(np.union1d(seen, pd.Series([column.min(), column.max()]).to_numpy()))
    places = np.unique(np.round(np.multiply(shares, len(distinct) - 1)).astype(int))
    return distinct.iloc[places].tolist()


def _is_straight(lines: Lines, x: Any) -> bool:
    rows = np.column_stack([lines.fixed, lines.offset]).reshape(
        -1, len(x), lines.fixed.shape[1] + 1
    )
    share = ((x - x[0]) / (x[-1] - x[0]))[:, None]
    chord = rows[:, :1] + share * (rows[:, -1:] - rows[:, :1])
    return bool((np.abs(rows - chord) <= 1e-7 * np.ptp(rows, axis=1, keepdims=True)).all())


def _text(design: Design, name: str, value: Any) -> str:
    """A measurement is cut to three digits, but never before its decimal point."""
    if isinstance(value, float) and name not in categories(design):
        value = float(f"{value:.3g}") if abs(value) < 100 else round(value, 1)
    return text_of(value)
