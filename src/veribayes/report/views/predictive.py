"""Simulated responses beside the real ones, residuals, and the parameters' densities."""

from typing import Any

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.posterior.base import Posterior
from veribayes.regression.draws import Draws
from veribayes.regression.families import AddedNoise
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression
from veribayes.regression.series import carried
from veribayes.report.views.effects import shown_rows

REPLICATES = 40
MOST_DENSITIES = 60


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


def residuals(posterior: Posterior, typical: Draws) -> dict[str, Any]:
    """Residuals in units of each row's noise scale. The most extreme are always among them."""
    regression, table = posterior.regression, posterior.residuals()
    design, sigma = regression.design, regression.prior.noise_scale(typical.columns)
    scores = table["standardised"].to_numpy()
    if design.series:  # only what the previous row did not foretell is independent
        previous, steps = design.series.before
        carry = carried(typical["rho"], steps)
        scores = (scores - carry * scores[previous]) / np.sqrt(1 - carry**2)
    extreme = np.argpartition(-np.abs(scores), min(20, len(scores) - 1))[:20]
    shown = np.union1d(shown_rows(design), extreme)
    # Ranks evenly spaced in normal scores keep both tails of a long table.
    reach = special.ndtri(0.5 / len(scores))
    ranks = np.unique((special.ndtr(np.linspace(reach, -reach, 600)) * len(scores)).astype(int))
    levels = (ranks + 0.5) / len(scores)
    expected = special.ndtri(levels)
    if isinstance(regression.family, AddedNoise):
        expected = regression.family.quantile(levels, np.zeros(1), typical, np.ones(1)) / sigma
    return {
        "fitted": table["fitted"].to_numpy()[shown],
        "residual": scores[shown],
        "expected": expected,
        "ordered": np.sort(scores)[ranks],
        "unit": "its sd" if design.spread or design.series else "σ",
    }


def densities(posterior: Posterior) -> dict[str, dict[str, Array]]:
    """Each parameter's density, over the range that holds nearly all of it."""
    labels, size = posterior.prior.labels, len(posterior.prior.terms)
    coefficients = posterior.linear(Lines.of_coefficients(np.eye(size)[:MOST_DENSITIES]))
    parts = [
        (labels[: min(size, MOST_DENSITIES)], coefficients),
        (labels[size:], posterior.others()),
    ]
    found: dict[str, dict[str, Array]] = {}
    for names, part in parts:
        if part is None:
            continue
        far_low, low, high, far_high = map(part.quantile, (2e-4, 0.025, 0.975, 1 - 2e-4))
        margin = 0.4 * (high - low)  # a heavy tail would squeeze the bulk into a spike
        x = np.linspace(np.maximum(far_low, low - margin), np.minimum(far_high, high + margin), 300)
        density = part.pdf(x)
        found |= {name: {"x": x[:, i], "density": density[:, i]} for i, name in enumerate(names)}
    return found
