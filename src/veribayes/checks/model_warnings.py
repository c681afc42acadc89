"""What agreement cannot show: a prior that fights the data, a model of the wrong kind, odd rows."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.checks.misfit import Scores, misfit
from veribayes.checks.misfit.advice import LEVEL
from veribayes.checks.odd_rows import odd_rows, outliers
from veribayes.config.priors import Auto
from veribayes.errors import counted, listing
from veribayes.posterior.residuals import lines_at, residuals_at
from veribayes.reference.exact.solution import Solution
from veribayes.reference.separation import separating_columns
from veribayes.regression.design import Design
from veribayes.regression.draws import Draws
from veribayes.regression.effects import effect_notes
from veribayes.regression.reduction import Reduction, dependent_columns, null_space
from veribayes.regression.regression import Regression

_NEARLY_SINGULAR = 0.07  # a singular value of standardised columns; a correlation of 0.995
_GROSS = 8  # sds. A model with scales has no exact test for outliers, so only these are named
_ROWS_FOR_GROSS = 20  # fewer say too little of the noise to call a row gross
_PRIOR_BOUND = 30  # times the residuals' sd. With two rows to spare, sigma seldom reaches it


def warnings_about(regression: Regression, linear: Solution, mode: Draws) -> list[str]:
    """`linear` is the posterior, or a Gaussian linear one that is close to it."""
    design, prior, exact = regression.design, regression.prior, regression.spec.exact
    # One row for each level can measure their sd only if the noise has no scale to trade it with.
    has_free_noise = any(scale.parameters for scale in prior.own_scales)
    of_prior = _separation(regression) or _coefficient_conflict(linear)
    of_kind = misfit(Scores(regression, mode))
    if exact and not (of_prior or of_kind):  # a misfit swells the residuals, whatever sigma is
        of_prior = _sigma_conflict(linear) or _unbounded_sigma(regression, linear)
    return [
        *design.notes,
        *effect_notes(design.effects, has_free_noise or design.success is not None),
        *of_prior,
        # A ridge is the remedy for collinear columns.
        *(
            []
            if prior.coefficients.unit == "ridge"
            else _collinearity(design, regression.reduction)
        ),
        *of_kind,
        *(odd_rows(design, linear, LEVEL, bool(of_kind)) if exact else []),
        *([] if exact or of_kind else _gross_outliers(regression, mode)),
    ]


def _gross_outliers(regression: Regression, mode: Draws) -> list[str]:
    design = regression.design
    if not regression.spec.likelihood.is_normal:
        return []
    table = residuals_at(regression, mode, lines_at(regression, mode))
    squares = table["standardised"].to_numpy() ** 2
    # An outlier widens sigma by its share of the squares.
    distances = np.sqrt(squares / np.maximum(1 - squares / max(squares.sum(), 1e-300), 1e-12))
    gross = np.flatnonzero((distances > _GROSS) & (len(design) >= _ROWS_FOR_GROSS))
    return outliers(design, gross, distances[gross])


def _separation(regression: Regression) -> list[str]:
    names = separating_columns(regression, np.ones(len(regression.prior.terms), dtype=bool))
    if not names:
        return []
    return [
        f"There is separation: {listing(map(repr, names))} can predict some rows perfectly, so the "
        "data set no limit to the effect. Its sign is sound, but its size and the far end of its "
        "interval come from the prior. Write a prior that you believe under `prior.terms`, or "
        "merge rare levels."
    ]


def _unbounded_sigma(regression: Regression, solution: Solution) -> list[str]:
    """A prior that the user wrote is meant to count. `auto` is meant to be vague."""
    squares, dof = solution.spectrum.residual_squares, solution.spectrum.residual_count
    is_auto = isinstance(regression.spec.prior.sigma, Auto)
    if not is_auto or not 0 <= len(regression.design) - len(regression.prior.terms) <= 2:
        return []
    if dof and solution.noise.quantile(np.array([0.9]))[0] < _PRIOR_BOUND * np.sqrt(squares / dof):
        return []
    return [
        f"Too few rows are left to bound sigma: {len(regression.design)} for "
        f"{counted(len(regression.prior.terms), 'coefficient')}. So the `auto` prior, and not the "
        "data, sets the width of every interval. Add rows, or say what you know of the noise, as "
        "in `prior: {sigma: {family: half_normal, scale: 1}}`."
    ]


def _coefficient_conflict(solution: Solution) -> list[str]:
    """Are the data far out in the prior predictive distribution?"""
    spectrum, prior = solution.spectrum, solution.prior
    measured, dof = spectrum.measured, spectrum.residual_count
    if not measured.any():
        return []
    # A conflict inflates the posterior of sigma until it hides, so the residuals give sigma.
    sigma = solution.median_sigma
    if spectrum.residual_squares and not solution.reduction.fits_perfectly:
        least_squares = np.sqrt(spectrum.residual_squares / dof)
        if prior.known_sigma:
            sigma = max(sigma, least_squares)
        else:  # from few rows, that may be far too small
            sigma = min(sigma, np.sqrt(spectrum.residual_squares / special.chdtri(dof, 0.95)))
    sd = spectrum.signal_sd(np.array(sigma))[measured]
    surprise = spectrum.signal[measured] / sd
    # The score test for moving each coefficient's prior mean.
    pull = spectrum.inverse_basis[measured][:, ~prior.coefficients.flat].T * (
        spectrum.strength[measured] / sd
    )
    scores = np.abs(pull @ surprise) / np.maximum(np.linalg.norm(pull, axis=1), 1e-300)
    limit = -special.ndtri(LEVEL / 4 / len(scores))
    if scores.max() < limit and special.chdtrc(len(surprise), surprise @ surprise) > LEVEL / 2:
        return []
    names = np.array(prior.terms)[~prior.coefficients.flat][scores >= min(limit, scores.max())]
    return [
        f"The prior on {listing(f"'{name}'" for name in names)} conflicts with the data, which lie "
        f"{scores.max():.1f} sd from what it expects. The estimates are pulled away from the data. "
        "Widen or move the prior, centre the predictors, or use `auto`."
    ]


def _sigma_conflict(solution: Solution) -> list[str]:
    spectrum = solution.spectrum
    squares, dof = spectrum.residual_squares, spectrum.residual_count
    if not squares or solution.reduction.fits_perfectly:
        return []
    above = special.chdtrc(dof, squares / solution.median_sigma**2)
    if LEVEL / 2 < above < 1 - LEVEL / 2:
        return []
    return [
        f"The prior conflicts with the data about sigma: it holds sigma at "
        f"{solution.median_sigma:.3g}, but the residuals say {np.sqrt(squares / dof):.3g}. "
        f"Intervals are too {'narrow' if above < 0.5 else 'wide'}. Widen the prior, or use `auto`."
    ]


def _collinearity(design: Design, reduction: Reduction) -> list[str]:
    def named(indices: list[int] | Array) -> str:
        return listing(f"'{design.terms[index]}'" for index in indices)

    if len(design) < len(design.terms):
        return [
            f"There are more design columns ({len(design.terms)}) than rows ({len(design)}), so "
            "they are collinear and only the prior separates them."
        ]
    if reduction.rank < len(design.terms):
        return [
            f"The columns {named(dependent_columns(reduction.predictors))} are exactly collinear "
            "or zero, so only the prior separates their effects."
        ]
    # Powers, bases and interactions are correlated with their variables by construction, so each
    # numeric variable's first column stands for it, measured from its mean in each category.
    levels, first = set(design.right.levels), dict[str, int]()
    groups = [index for index, source in enumerate(design.right.sources) if source <= levels]
    for index, source in enumerate(design.right.sources):
        if len(source) == 1 and not source <= levels:
            first.setdefault(min(source), index)
    numeric = np.array(list(first.values()), dtype=int)
    triangle = np.linalg.qr(reduction.predictors[:, [*groups, *numeric]], mode="r")
    combinations = np.abs(null_space(triangle[len(groups) :, len(groups) :], _NEARLY_SINGULAR))
    involved = numeric[(combinations > 0.15).any(axis=0)]
    if not involved.size:
        return []
    return [
        f"The columns {named(involved)} are nearly collinear. Their separate effects are "
        "poorly determined, though predictions may be sound. Drop one, or combine them."
    ]
