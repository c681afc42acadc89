"""Some levels' own lines, beside the population's."""

from typing import Any

import numpy as np

from veribayes.posterior.base import Posterior
from veribayes.regression.design import Design
from veribayes.regression.effects import Grouping, places_of
from veribayes.regression.lines import Lines
from veribayes.report.views.cuts import cut_along, typical_row
from veribayes.report.views.points import points
from veribayes.report.views.rows import MOST_POINTS, draws_at_hand, evenly

MOST_FACTORS = 3
_PANELS, _IN_A_ROW, _ROWS_IN_A_PANEL = 24, 6, 200


def group_lines(posterior: Posterior) -> list[dict[str, Any]]:
    """For each factor. If its levels are many, they are taken evenly from the lowest effect up."""
    design, found = posterior.regression.design, []
    terms = design.groupings[:MOST_FACTORS]
    typical = draws_at_hand(posterior).typical()
    assert typical.effects is not None
    link = posterior.regression.family.link
    response = link.inverse if link else np.asarray
    most = _PANELS // len(terms) // _IN_A_ROW * _IN_A_ROW
    for term, place in zip(terms, places_of(terms), strict=True):
        heights = typical.effects[0, place].reshape(term.shape) @ term.values.mean(axis=0)
        name, levels, panels = _predictor(design, term), term.levels, []
        for code in np.argsort(heights)[evenly(len(heights), most)]:
            rows = np.flatnonzero(term.codes == code)
            rows = rows[evenly(len(rows), _ROWS_IN_A_PANEL)]
            held = typical_row(design.table.iloc[rows])
            if cut := cut_along(design, name, held, rows, factors=term.factors):
                pooled = Lines.at(design, cut.grid.table, factors=())
                own = posterior.linear(cut.lines)
                ends = [response(end) for end in own.interval(posterior.interval)]
                panels.append(
                    cut.axis
                    | {"level": levels[code], "x": cut.x}
                    | {"pooled": response(typical.line(pooled)[:, 0])}
                    | {"median": response(own.quantile(0.5)), "interval": ends}
                    | {"points": points(posterior.regression, cut, typical)}
                )
        found.append({"group": term.name, "levels": len(levels), "along": name, "panels": panels})
    return found


def _predictor(design: Design, term: Grouping) -> str | None:
    """One that varies within levels: a slope of the factor's own, or else numbers come first."""
    rows = np.argsort(term.codes, kind="stable")[:MOST_POINTS]
    sample, codes = design.table.iloc[rows], term.codes[rows]
    fixed = sorted(design.right.variables, key=design.right.levels.__contains__)
    varying = (
        name
        for name in [*term.variables, *fixed]
        if sample[name].groupby(codes).nunique().max() > 1
    )
    return next(varying, None)
