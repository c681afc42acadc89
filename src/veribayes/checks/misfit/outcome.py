"""A response that needs another family."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.checks.misfit.advice import LEVEL, Cause, likelihood_with, rounded, without_sigma
from veribayes.checks.misfit.scores import Scores, axes_of
from veribayes.config.likelihood import Likelihood
from veribayes.regression.families import family_of
from veribayes.regression.regression import Regression

_FEWEST_ROWS = 6  # fewer may hold two values by chance
_FEWEST_OF_EACH = 8  # of two values other than 0 and 1. A rating that is mostly 3 may show only two
_CLEAR_GAIN = 4  # in log likelihood, of a count model over the one that was fitted
_FAR_FROM_ZERO = 4  # in sds. There, counts are as good as normal
_MEASUREMENT = 10  # whole numbers that all lie above it are as likely measured as counted
_LEAST_EXCESS = 1.3  # of the variance, over what the family allows


def two_values(regression: Regression) -> str | None:
    design, response = regression.design, regression.design.response
    if regression.family.link or len(design) < _FEWEST_ROWS or len(np.unique(response[:50])) > 2:
        return None
    (values, sizes), left = np.unique(response, return_counts=True), design.left.formula.response
    is_binary = values.tolist() == [0, 1]
    is_coded = len(values) == 2 and sizes.min() >= _FEWEST_OF_EACH and left and left.is_column
    if not (is_binary or is_coded):
        return None
    keys = {"family": "bernoulli"} | ({} if is_binary else {"success": f"{values[1]:.15g}"})
    return (
        f"'{design.response_name}' takes only the values {values[0]:g} and {values[1]:g}, so it is "
        "a yes/no outcome. A line predicts chances below 0 and above 1, and its intervals assume a "
        f"noise that such data cannot have. Use {likelihood_with(design.spec, **keys)}."
        f"{without_sigma(design.spec)}"
    )


def counts(scores: Scores) -> Iterator[Cause]:
    """Whole numbers that a negative binomial predicts clearly better."""
    design, kept = scores.design, scores.kept
    response = scores.response[kept]
    if scores.regression.family.link or design.weights is not None or (response % 1).any():
        return
    if response.mean() > _FAR_FROM_ZERO * response.std():
        return
    if design.response.min() < 0 or (design.response % 1).any():
        return
    own = scores.regression.pointwise_log_likelihood(scores.point, scores.rows[kept]).sum()
    # Without the far rows, the noise may be much smaller than was fitted.
    axes = axes_of(np.hstack([np.ones_like(scores.line), scores.refitted, scores.line])[kept])
    variance = np.mean((response - axes @ (axes.T @ response)) ** 2)
    refitted = -len(response) / 2 * np.log(2 * np.pi * np.e * max(variance, 1e-300))
    if (gain := _best_count_model(response, axes) - max(own, refitted)) > _CLEAR_GAIN:
        # Far from 0, whole numbers are as likely a measurement, so other causes go first.
        least = design.response.min()
        or_logs = " If they are measurements, take their logarithm instead." * bool(least > 0)
        yield Cause(
            gain / 3 if least > _MEASUREMENT else gain,
            f"'{design.response_name}' looks like counts: whole numbers, none negative, that are "
            "skewed or vary more where they are larger. This model allows negative values, and "
            "its intervals are too wide for small counts and too narrow for large ones. Use "
            f"{likelihood_with(design.spec, family='negative_binomial')}, or `poisson` if their "
            f"variance equals their mean.{without_sigma(design.spec)}{or_logs}",
        )


def _best_count_model(response: Array, axes: Array) -> float:
    """Roughly the largest log likelihood of a negative binomial on these columns."""
    family, one = family_of(Likelihood(family="negative_binomial")), np.ones((1, 1))
    observed, dispersions = response[:, None], np.geomspace(0.02, 10, 40)
    line, own = axes @ (axes.T @ family.rough_line(observed, one)), {"dispersion": np.ones(1)}
    for _ in range(2):
        for _ in range(5):
            slope, curvature = family.pull(observed, line, own, one)
            step = axes @ np.linalg.lstsq(axes.T @ (curvature * axes), axes.T @ slope)[0]
            line += step / max(1, np.abs(step).max() / 3)
        heights = family.joint_log_density(observed, line, {"dispersion": dispersions}, one)
        own = {"dispersion": dispersions[[heights.argmax()]]}
    return float(heights.max())


def overdispersion(scores: Scores, others: list[Cause]) -> list[Cause]:
    """More variance than a family without a scale allows, unless another cause explains it."""
    regression, spec = scores.regression, scores.design.spec
    # A single yes or no can vary no more than its mean allows.
    if regression.prior.own_scales or scores.design.success is not None:
        return []
    family, line, weights = regression.family, scores.line, scores.weights
    misses = scores.response[:, None] - family.mean(line, weights)
    variances = family.variance(line, scores.point, weights).clip(1e-300)
    ratio = (misses**2 / variances).sum() / scores.dof
    # A lone count may carry the whole excess, and adds little to the squares of the scores.
    of_farthest = 2 * len(misses) * special.ndtr(-np.abs(scores.raw).max())
    chance = 2 * min(special.chdtrc(scores.dof, scores.squares), of_farthest)
    if ratio < _LEAST_EXCESS or chance > LEVEL:
        return []
    if any(cause.gain > scores.gain((scores.squares - scores.dof) / 8) for cause in others):
        return []
    remedy = f"Use {likelihood_with(spec, family='negative_binomial')}."
    if family.outcome == "proportion":
        remedy = (
            "Add `(1 | id)` to the formula, where `id` is a column that tells the rows' clusters "
            "apart, or else numbers the rows."
        )
    warning = (
        f"The counts are overdispersed: they vary {rounded(ratio, 3)} times as much as `family: "
        f"{spec.likelihood.family}` allows, so intervals are about {rounded(ratio**0.5)} times "
        f"too narrow. {remedy}"
    )
    return [Cause(np.inf, warning)]
