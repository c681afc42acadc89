"""The rows that a figure draws beside a cut through the model."""

from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.regression.draws import Draws
from veribayes.regression.families.links import Link
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression
from veribayes.report.views.cuts import Cut
from veribayes.report.views.rows import needs_pooling, pools_of, trials_of

_MOST_POOLS = 12


def points(regression: Regression, cut: Cut, typical: Draws) -> dict[str, Any]:
    """Partial residuals: each row moved to the held values, and to the noise's spread there.

    Where that moves no row, they are the data themselves, and are not `adjusted`.
    """
    if link := regression.family.link:
        return _through(link, regression, cut, typical)
    rows, unit = regression.design.take(cut.positions), np.ones((1, 1))
    own = Lines.fitted(rows)
    stretch = np.sqrt(typical.precision(own, unit) / typical.precision(cut.moved, unit))
    residuals = rows.response[:, None] - typical.line(own)
    y = (typical.line(cut.moved) + residuals * stretch)[:, 0]
    return {"n": cut.positions + 1, "x": cut.rows_x, "y": y, "adjusted": _differ(y, rows.response)}


def _through(link: Link, regression: Regression, cut: Cut, typical: Draws) -> dict[str, Any]:
    """Counts, or shares of successes. Each keeps its distance from the line on the link's scale."""
    rows, trials = regression.design.take(cut.positions), trials_of(regression)[cut.positions]
    pooled, pools = needs_pooling(regression), np.arange(len(rows))
    if pooled:
        most = int(np.clip(np.sqrt(len(rows) / 2), 2, _MOST_POOLS))
        pools = pools_of(cut.rows_x, len(cut.axis["levels"]) + 1 if cut.axis["levels"] else most)

    def averaged(values: Array) -> Array:
        return np.bincount(pools, values * trials) / np.bincount(pools, trials)

    seen = averaged(rows.response / trials)
    own, moved = (
        averaged(link.inverse(typical.line(lines)[:, 0]))
        for lines in (Lines.fitted(rows), cut.moved)
    )
    with np.errstate(divide="ignore", invalid="ignore"):  # a share of 0 or 1 stays where it is
        y = link.inverse(link.of(seen) + np.nan_to_num(link.of(moved) - link.of(own)))
    return {"x": averaged(cut.rows_x), "y": y, "adjusted": _differ(y, seen), "pooled": pooled}


def _differ(drawn: Array, data: Array) -> bool:
    return not np.allclose(drawn, data, rtol=0, atol=1e-9 * np.abs(data).max(initial=0))
