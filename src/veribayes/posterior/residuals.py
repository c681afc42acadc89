"""How far each fitted row lies from the posterior's line."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from veribayes.arrays import Array
from veribayes.posterior.levels import EFFECTS_AT_ONCE
from veribayes.posterior.marginals import Marginals
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.families import Discrete, Family
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression

if TYPE_CHECKING:
    from veribayes.posterior.base import Posterior


def residuals(posterior: "Posterior") -> pd.DataFrame:
    """On the scale of the formula's left side. The line includes the level effects."""
    regression, centre = posterior.regression, _centre(posterior)
    return residuals_at(regression, centre, lines_at(regression, centre))


def lines_at(regression: Regression, point: Draws) -> Array:
    """The line of each fitted row at a single point, as a column."""
    design = regression.design
    return np.vstack([point.line(Lines.fitted(design, rows)) for rows in blocks(len(design))])


def residuals_at(regression: Regression, point: Draws, line: Array) -> pd.DataFrame:
    design, family = regression.design, regression.family
    response, weights = regression.observed()
    if design.spread:
        weights = weights * np.exp(-2 * design.spread.values @ point["spread"].T)
    fitted, extra = family.mean(line, weights), {}
    if isinstance(family, Discrete):
        scale = np.sqrt(np.maximum(family.variance(line, point, weights), 1e-300))
        extra["quantile"] = normal_scores(family, response, line, point, weights)
    else:
        scale = np.asarray(family.line_unit(point, weights))
    residual = response - fitted
    columns = {"fitted": fitted, "residual": residual, "standardised": residual / scale} | extra
    return pd.DataFrame({name: one[:, 0] for name, one in columns.items()}, design.table.index)


def normal_scores(
    family: Family, response: Array, line: Array, point: Draws, weights: Array
) -> Array:
    """Each response's place in its own distribution, as a standard normal's."""
    level = family.cdf(response, line, point, weights)
    if isinstance(family, Discrete):
        # A count covers a step of its CDF, so it gets a random place on it (Dunn and Smyth, 1996).
        low = family.cdf(response - 1, line, point, weights)
        level = low + (level - low) * np.random.default_rng(0).random(line.shape)
    return np.asarray(special.ndtri(np.clip(level, 1e-15, 1 - 1e-15)))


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
    if (lacking := np.isnan(marginals.mean)).any():
        return np.where(lacking, marginals.quantile(0.5), marginals.mean)
    return marginals.mean
