"""Residuals against the fitted values, against their expected order, and in time."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from veribayes.arrays import Array
from veribayes.posterior.base import Posterior
from veribayes.regression.design import Design
from veribayes.regression.draws import Draws
from veribayes.regression.families import AddedNoise
from veribayes.regression.series import carried
from veribayes.report.views.cuts import places
from veribayes.report.views.rows import evenly, shown_rows, trials_of

EXTREME_ROWS = 20
_WINDOWS = 15  # a running mean spans this share of the rows: smooth, yet it follows a drift


def residuals(posterior: Posterior, typical: Draws) -> dict[str, Any]:
    """In units of each row's noise scale, or for whole numbers as normal quantiles.

    The most extreme are always among them.
    """
    regression, table = posterior.regression, posterior.residuals()
    design, family = regression.design, regression.family
    scores = table["quantile" if "quantile" in table else "standardised"].to_numpy()
    if design.series:  # only what the previous row did not foretell is independent
        previous, steps = design.series.before
        carry = carried(typical["rho"], steps)
        scores = (scores - carry * scores[previous]) / np.sqrt(1 - carry**2)
    extreme = np.argpartition(-np.abs(scores), min(EXTREME_ROWS, len(scores) - 1))[:EXTREME_ROWS]
    shown = np.union1d(shown_rows(design), extreme)
    # Ranks evenly spaced in normal scores keep both tails of a long table.
    reach = special.ndtri(0.5 / len(scores))
    ranks = np.unique((special.ndtr(np.linspace(reach, -reach, 600)) * len(scores)).astype(int))
    levels = (ranks + 0.5) / len(scores)
    expected, unit = special.ndtri(levels), None
    if isinstance(family, AddedNoise):
        sigma = regression.prior.noise_scale(typical.columns)
        expected = family.quantile(levels, np.zeros(1), typical, np.ones(1)) / sigma
        unit = "its sd" if design.spread or design.series or design.spec.weights else "σ"
    return {
        "fitted": (table["fitted"].to_numpy() / trials_of(regression))[shown],
        "residual": scores[shown],
        "expected": expected,
        "ordered": np.sort(scores)[ranks],
        "unit": unit,
        "order": _in_order(design, scores, shown),
    }


def _in_order(design: Design, scores: Array, shown: Array) -> dict[str, Any]:
    """By the time of `ar1`, else by a predictor that holds dates, else by row."""
    ar1 = design.spec.likelihood.ar1
    time = ar1.time if ar1 else min(design.right.dates, default=None)
    x = places(design.table[time], []) if time else np.arange(len(design)) + 1.0
    order, width = np.argsort(x, kind="stable"), max(len(x) // _WINDOWS, 5) | 1
    running = pd.Series(scores[order]).rolling(width, center=True).mean().to_numpy()
    kept = evenly(len(x), 400)
    return {
        "name": time or "Row",
        "in_time": bool(time),
        "levels": [],
        "dates": bool(time) and design.table[time].dtype.kind == "M",
        "x": x[shown],
        "running": {"x": x[order][kept], "mean": running[kept], "rows": width},
    }
