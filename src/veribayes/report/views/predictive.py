"""Simulated responses beside the real ones."""

from typing import Any

import numpy as np

from veribayes.regression.draws import Draws
from veribayes.regression.regression import Regression
from veribayes.report.views.rows import shown_rows

REPLICATES = 40


def simulated_quantiles(
    regression: Regression, draws: Draws, random: np.random.Generator
) -> dict[str, Any]:
    """The distribution of the response in the data, and in data simulated from some draws."""
    shown = shown_rows(regression.design)
    some = draws.take(np.linspace(0, len(draws) - 1, REPLICATES).astype(int))
    kept = np.unique(np.linspace(0, len(shown) - 1, 100).round().astype(int))
    return {
        "level": (kept + 1) / len(shown),
        "observed": np.sort(regression.design.response[shown])[kept],
        "simulated": np.sort(regression.simulate(some, random, shown).T)[:, kept],
    }
