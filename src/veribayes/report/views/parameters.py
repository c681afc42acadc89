"""What the figure of the parameters needs beside their summary."""

from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.base import Posterior
from veribayes.posterior.questions.effect_sizes import steps_of
from veribayes.regression.lines import Lines

MOST_DENSITIES = 60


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


def units(posterior: Posterior) -> dict[str, dict[str, Any]]:
    """For each slope: the numbers that it is `per` unit of, and the product of their sds."""
    design, labels = posterior.regression.design, posterior.prior.labels
    factors = {at: term for term, ats in design.right.coding.positions.items() for at in ats}
    return {
        labels[at]: {
            "per": factors[at].name if sds else None,
            "sd": np.prod(list(sds.values())),
        }
        for at, sds in steps_of(design).items()
        if at < MOST_DENSITIES
    }
