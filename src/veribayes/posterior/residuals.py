"""How far each fitted row lies from the posterior's line."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines

if TYPE_CHECKING:
    from veribayes.posterior.base import Posterior


def residuals(posterior: "Posterior") -> pd.DataFrame:
    """On the scale of the formula's left side."""
    design, centre = posterior.regression.design, _centre(posterior)
    fitted = np.concatenate(
        [centre.line(Lines.fitted(design, rows))[:, 0] for rows in blocks(len(design))]
    )
    residual = design.response - fitted
    weights = 1.0 if design.weights is None else design.weights
    scale = posterior.prior.noise_scale(centre.columns) / np.sqrt(weights)
    columns = {"fitted": fitted, "residual": residual, "standardised": residual / scale}
    return pd.DataFrame(columns, index=design.table.index)


def _centre(posterior: "Posterior") -> Draws:
    """One point: the coefficients' means, where they exist, and otherwise medians."""
    coefficients, *others = posterior.marginals()
    centre = coefficients.mean
    if np.isnan(centre).any():
        centre = np.where(np.isnan(centre), coefficients.quantile(0.5), centre)
    return Draws(posterior.prior, np.hstack([centre, *(o.quantile(0.5) for o in others)])[None])
