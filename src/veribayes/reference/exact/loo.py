"""Exact leave-one-out densities, without refitting where an identity serves."""

from collections.abc import Iterator

import numpy as np

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.reference.exact.noise import ConjugateNoise
from veribayes.reference.exact.quadrature import IntegratedNoise
from veribayes.reference.exact.solution import Solution
from veribayes.reference.exact.spectrum import Spectrum
from veribayes.regression.design import Design, blocks
from veribayes.regression.reduction import Reduction

_WORST_ERROR = 1e-9  # relative, of a density that is not refitted


def leave_one_out(design: Design, solution: Solution) -> Array:
    """log p(y_i | the other rows), for each row.

    1 / p(y_i | rest) is the posterior mean over sigma of 1 / p(y_i | rest, sigma). Rows that would
    move sigma off its nodes, or whose leverage rounds to 1, are refitted instead.
    """
    spectrum, noise = solution.spectrum, solution.noise
    if isinstance(noise, ConjugateNoise):
        noise = IntegratedNoise(spectrum, solution.prior.sigma)
    sigma, integrated = noise.nodes, isinstance(noise, IntegratedNoise)
    log_weights = np.log(np.maximum(noise.weights, 1e-300)) + np.log(sigma * np.sqrt(2 * np.pi))
    pointwise, to_refit = np.empty(len(design)), np.empty(len(design), dtype=bool)
    parts = residuals_and_variances if spectrum.residual_count else _when_saturated
    rounding, least_variance = (1e-16, 1e-9) if spectrum.residual_count else (0, 1e-200)
    for rows, residual, variance in parts(design, spectrum, sigma):
        exponent = log_weights[:, None] + residual**2 / (2 * variance)
        peak = exponent.max(axis=0)
        terms = np.exp(exponent - peak) / np.sqrt(variance)
        total = terms.sum(axis=0)
        pointwise[rows] = -peak - np.log(total)
        magnified = terms * (1 + residual**2 / variance) / np.maximum(variance, 1e-12)
        error = rounding * magnified.sum(axis=0)
        if integrated:
            error += terms[0] + terms[-1]  # these vanish if the nodes reach far enough
        to_refit[rows] = (error > _WORST_ERROR * total) | (variance.max(axis=0) < least_variance)
        if integrated and spectrum.residual_count:
            # Without such a row, sigma could have a mode that it now lacks.
            to_refit[rows] |= (residual[0] * sigma[0]) ** 2 > spectrum.residual_squares / 4
    pointwise += design.log_jacobian()
    if to_refit.any():
        pointwise[to_refit] = _by_refitting(design, solution, np.flatnonzero(to_refit))
    return pointwise


def residuals_and_variances(
    design: Design, spectrum: Spectrum, sigma: Array
) -> Iterator[tuple[slice, Array, Array]]:
    """Blocks of rows, with their residuals in units of sigma and the variances of those.

    Both are (sigma, row). A residual's variance is 1 less its row's leverage.
    """
    mean, sd = spectrum.conditional(sigma)
    coefficients = spectrum.offset + mean @ spectrum.basis.T
    errors = np.column_stack([-coefficients, np.ones_like(sigma)]) / sigma[:, None]
    direction_variances = (sd / sigma[:, None]) ** 2
    # Small blocks keep NumPy's BLAS on one thread, which SciPy's threads would otherwise fight.
    for rows in blocks(len(design), 1024):
        matrix = design.matrix(rows).T
        loadings = spectrum.basis.T @ matrix[:-1]
        leverage = direction_variances @ np.square(loadings, out=loadings)
        yield rows, errors @ matrix, np.maximum(1 - leverage, 1e-12)


def _when_saturated(
    design: Design, spectrum: Spectrum, sigma: Array
) -> Iterator[tuple[slice, Array, Array]]:
    """The same when least squares fits every row, and a subtraction would leave only rounding."""
    measured = spectrum.measured
    shrinkage = (sigma[:, None] / spectrum.signal_sd(sigma)[:, measured]) ** 2
    axes = (design.matrix()[:, :-1] @ spectrum.basis[:, measured] / spectrum.strength[measured]).T
    axes *= np.linalg.norm(axes, axis=0) > 1e-8  # a row that flat coefficients use up
    residual = (shrinkage * spectrum.signal[measured] / sigma[:, None]) @ axes
    yield slice(None), residual, np.maximum(shrinkage @ axes**2, 1e-250)


def _by_refitting(design: Design, solution: Solution, positions: Array) -> list[float]:
    ordinary = np.ones(len(design), dtype=bool)
    ordinary[positions] = False
    base = Reduction.empty(len(design.terms))
    for rows in blocks(len(design), 100_000):
        base = base.plus(design.take(rows).take(ordinary[rows]))
    densities = []
    for position in positions:
        others = design.take(positions[positions != position])
        try:
            rest = Solution(base.plus(others), solution.prior)
        except InputError as error:
            raise InputError(
                f"Leave-one-out is undefined without {design.locate([position])}. {error}"
            ) from None
        densities.append(solution.log_evidence - rest.log_evidence)
    return densities
