"""Simulated responses beside the real ones, residuals, and exact densities."""

from typing import Any

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.posterior.draws import Draws
from veribayes.posterior.marginals import Distribution
from veribayes.reference.exact.noise import KnownNoise
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design, stack
from veribayes.report.views.effects import shown_rows
from veribayes.studies.prior_predictive import replicate_response

REPLICATES = 40
MOST_DENSITIES = 60


def simulated_quantiles(
    design: Design, draws: Draws, random: np.random.Generator
) -> dict[str, Any]:
    """The distribution of the response in the data, and in data simulated from some draws."""
    shown = design.take(shown_rows(design))
    some = draws.take(np.linspace(0, len(draws.sigma) - 1, REPLICATES).astype(int))
    simulated = replicate_response(some, stack(shown.columns), shown.weights, random)
    kept = np.unique(np.linspace(0, len(shown) - 1, 100).round().astype(int))
    return {
        "level": (kept + 1) / len(shown),
        "observed": np.sort(shown.response)[kept],
        "simulated": np.sort(simulated)[:, kept],
    }


def residuals(design: Design, coefficients: Array, sigma: float, nu: float) -> dict[str, Any]:
    """Residuals in units of each row's noise scale. The most extreme are always among them."""
    scores = design.residuals(coefficients) / sigma
    extreme = np.argpartition(-np.abs(scores), min(20, len(scores) - 1))[:20]
    shown = np.union1d(shown_rows(design), extreme)
    # Ranks evenly spaced in normal scores keep both tails of a long table.
    reach = special.ndtri(0.5 / len(scores))
    ranks = np.unique((special.ndtr(np.linspace(reach, -reach, 600)) * len(scores)).astype(int))
    return {
        "fitted": stack(design.columns, shown) @ coefficients,
        "residual": scores[shown],
        "expected": special.stdtrit(nu, (ranks + 0.5) / len(scores)),
        "ordered": np.sort(scores)[ranks],
    }


def densities(solution: Solution) -> dict[str, dict[str, Array]]:
    """Each parameter's exact density, over the range that holds nearly all of it."""
    names = solution.prior.parameters
    rows = np.eye(len(solution.prior.terms))[:MOST_DENSITIES]
    parts: list[tuple[list[str], Distribution]] = [(names[: len(rows)], solution.marginals(rows))]
    if not isinstance(solution.noise, KnownNoise):
        parts.append((["sigma"], solution.noise))
    found: dict[str, dict[str, Array]] = {}
    for labels, distribution in parts:
        far_low, low, high, far_high = (
            distribution.quantile(np.array([level])) for level in (2e-4, 0.025, 0.975, 1 - 2e-4)
        )
        margin = 0.4 * (high - low)  # a heavy tail would squeeze the bulk into a spike
        x = np.linspace(np.maximum(far_low, low - margin), np.minimum(far_high, high + margin), 300)
        density = distribution.pdf(x)
        found |= {name: {"x": x[:, i], "density": density[:, i]} for i, name in enumerate(labels)}
    return found
