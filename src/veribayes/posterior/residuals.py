"""How far each fitted row lies from the posterior's line."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.posterior.levels import EFFECTS_AT_ONCE
from veribayes.posterior.marginals import Marginals
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines

if TYPE_CHECKING:
    from veribayes.posterior.base import Posterior


def residuals(posterior: "Posterior") -> pd.DataFrame:
    """On the scale of the formula's left side. The line includes the level effects."""
    regression, centre, parts = posterior.regression, _centre(posterior), []
    design, sigma = regression.design, posterior.prior.noise_scale(centre.columns)
    for rows in blocks(len(design)):
        lines = Lines.fitted(design, rows)
        line, precision = centre.line(lines), centre.precision(lines, regression.observed(rows)[1])
        parts.append(np.hstack(np.broadcast_arrays(line, sigma / np.sqrt(precision))))
    fitted, scale = np.vstack(parts).T
    residual = design.response - fitted
    columns = {"fitted": fitted, "residual": residual, "standardised": residual / scale}
    return pd.DataFrame(columns, index=design.table.index)


def _centre(posterior: "Posterior") -> Draws:
    """One point: the means of the coefficients and effects, and the medians of the rest."""
    design, prior = posterior.regression.design, posterior.prior
    coefficients, *others = posterior.marginals()
    columns = np.hstack([_middle(coefficients), *(other.quantile(0.5) for other in others)])[None]
    if prior.spread and prior.noise and prior.noise.parameters:
        # Sigma is the noise where the columns are 0, which may be far from every row.
        points = posterior.points
        tilts = [
            prior.value("spread", one) @ prior.spread.centres for one in (points.columns, columns)
        ]
        at_centres = np.median(np.log(points["sigma"]) + tilts[0])
        columns[:, prior.places["sigma"][1]] = np.exp(at_centres - tilts[1])
    effects = [
        _middle(posterior.linear(Lines.of_effects(design, np.arange(some.start, some.stop))))
        for some in blocks(design.effect_count, EFFECTS_AT_ONCE)
    ]
    return Draws(prior, columns, effects=np.concatenate(effects)[None] if effects else None)


def _middle(marginals: Marginals) -> Array:
    """The means, or the medians where there are none."""
    lacking = np.isnan(marginals.mean)
    return (
        np.where(lacking, marginals.quantile(0.5), marginals.mean)
        if lacking.any()
        else marginals.mean
    )
