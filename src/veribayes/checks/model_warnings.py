"""What agreement cannot show: a prior that fights the data, collinearity, and odd rows."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.data.design import Design
from veribayes.data.reduction import Reduction, dependent_columns, null_space
from veribayes.errors import listing
from veribayes.exact.loo import residuals_and_leverages
from veribayes.exact.solution import Solution

LEVEL = 1e-3
"""The chance that each test warns about a healthy fit."""
_NEARLY_SINGULAR = 0.07  # a singular value of standardised columns; a correlation of 0.995


def gaussian_warnings(design: Design, solution: Solution) -> list[str]:
    return [
        *(coefficient_conflict(solution) or _sigma_conflict(solution)),
        *collinearity(design, solution.reduction),
        *odd_rows(design, solution),
    ]


def coefficient_conflict(solution: Solution) -> list[str]:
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
    pull = spectrum.inverse_basis[measured][:, ~prior.flat].T * (spectrum.gain[measured] / sd)
    scores = np.abs(pull @ surprise) / np.maximum(np.linalg.norm(pull, axis=1), 1e-300)
    limit = -special.ndtri(LEVEL / 4 / len(scores))
    if scores.max() < limit and special.chdtrc(len(surprise), surprise @ surprise) > LEVEL / 2:
        return []
    names = np.array(prior.terms)[~prior.flat][scores >= min(limit, scores.max())]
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


def collinearity(design: Design, reduction: Reduction) -> list[str]:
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
    first, involved = int(design.right.has_intercept), set()
    for combination in np.abs(null_space(reduction.predictors[first:, first:], _NEARLY_SINGULAR)):
        indices = first + np.flatnonzero(combination > 0.2 * combination.max())
        sources = [design.right.sources[index] for index in indices]
        # Powers, bases and interactions of a variable are correlated with it by construction.
        if set.union(*sources) not in sources:
            involved |= set(indices.tolist())
    if not involved:
        return []
    return [
        f"The columns {named(sorted(involved))} are nearly collinear. Their separate effects are "
        "poorly determined, though predictions may be sound. Drop one, or combine them."
    ]


def odd_rows(design: Design, solution: Solution) -> list[str]:
    spectrum, sigma = solution.spectrum, np.array([solution.median_sigma])
    residual, leverage = np.empty((2, len(design)))
    for rows, *block in residuals_and_leverages(design, spectrum, sigma):
        (residual[rows],), (leverage[rows],) = block
    slack = np.maximum(1 - leverage, 1e-12)
    squares = residual**2 / slack
    dof = len(design) - leverage.sum() - 1
    if solution.prior.known_sigma:
        limit = special.ndtri(LEVEL / 2 / len(design))
    elif dof >= 1:
        # Judge each row by the noise of the others, or an outlier would hide behind itself.
        penalty = (spectrum.conditional(sigma)[0] ** 2).sum() / (sigma[0] ** 2) ** spectrum.scaled
        squares *= dof / np.maximum(np.square(residual).sum() + penalty - squares, 1e-12)
        limit = special.stdtrit(dof, LEVEL / 2 / len(design))
    else:
        return []
    outlying = squares > limit**2
    shift = squares * leverage / slack  # how far the row moves the posterior, in sds squared
    # A category's only row determines its coefficient by construction.
    influential = (shift > 25 + len(design.terms)) & (slack > 1e-3) & (dof >= 8)
    influential |= (slack <= 1e-3) & (dof >= 8) & (not design.right.levels)
    found = []
    if outlying.any():
        found.append(
            f"Outlier at {design.locate(np.flatnonzero(outlying))}: up to "
            f"{np.sqrt(squares.max()):.1f} sd from what the other rows predict. Check the data, or "
            "use `likelihood: {family: student_t}`."
        )
    if (influential & ~outlying).any():
        found.append(
            f"Influential data at {design.locate(np.flatnonzero(influential & ~outlying))}: far "
            "from the other rows' predictors, and the estimates rest on it. Check those values."
        )
    return found
