"""The posterior after each row, by square-root updates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config import limits
from veribayes.errors import InputError
from veribayes.reference.exact.noise import ConjugateNoise, conjugate_sigma
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design, blocks
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import RANK_TOLERANCE, Reduction

SHORT_TABLE = 200
"""Up to this many rows, every step is kept."""


@dataclass(frozen=True)
class Path:
    """One row for each step. Where the posterior is improper, the numbers are nan."""

    n: Array
    mean: Array
    sd: Array
    log_score: Array
    """log p(row n | the rows before it)."""
    proper: Array


def spaced_steps(design: Design) -> Array:
    """Every step of a short table, and log-spaced steps of a long one. Step 0 is the prior."""
    if len(design) <= SHORT_TABLE:
        return np.arange(len(design) + 1)
    first = int(np.clip(1200 // len(design.terms), 4, 20))  # each step costs an SVD
    later = np.geomspace(first, len(design), 3 * first).round()
    return np.unique([*range(first), *later]).astype(int)


def default_path(design: Design, prior: Prior) -> Path:
    """Every step where a closed form makes that cheap, and `spaced_steps` otherwise."""
    cells = len(design) * len(prior.terms)
    affordable = cells <= limits.STORED_VALUES and cells * len(prior.terms) ** 2 <= 1e11
    if len(design) > SHORT_TABLE and affordable and (prior.known_sigma or conjugate_sigma(prior)):
        return every_step(design, prior)
    return path_of(solutions(design, prior, spaced_steps(design)), prior)


def solutions(
    design: Design, prior: Prior, steps: Iterable[int]
) -> Iterator[tuple[int, Solution | None, float]]:
    """Each step with its posterior, or None if that is improper, and its newest row's score."""
    reduction = Reduction.empty(len(prior.terms))
    latest = _if_proper(reduction, prior)
    for step in steps:
        before = None
        for count in range(max(step - 1, reduction.count + 1), step + 1):
            reduction = reduction.plus(design.take(slice(reduction.count, count)))
            before, latest = latest, _if_proper(reduction, prior)
        score = latest.log_evidence - before.log_evidence if latest and before else np.nan
        yield step, latest, score


def path_of(steps: Iterable[tuple[int, Solution | None, float]], prior: Prior) -> Path:
    unknown = np.full((2, len(prior.parameters)), np.nan)
    rows = [
        (step, *(solution.parameter_moments() if solution else unknown), score, bool(solution))
        for step, solution, score in steps
    ]
    return Path(*map(np.array, zip(*rows, strict=True)))


def _if_proper(reduction: Reduction, prior: Prior) -> Solution | None:
    try:
        return Solution(reduction, prior)
    except InputError:
        return None


def every_step(design: Design, prior: Prior) -> Path:
    """For a known sigma or a conjugate prior, one sweep of Givens rotations per row."""
    from veribayes.reference.exact.givens import absorb

    size, count, flats = len(prior.terms), len(design), int(prior.coefficients.flat.sum())
    order = np.argsort(~prior.coefficients.flat, kind="stable")
    unit = prior.known_sigma if prior.known_sigma and not prior.scaled_by_sigma else 1.0
    triangle = np.zeros((size, size + 1))
    triangle[flats:, flats:] = unit * np.column_stack(
        [prior.coefficients.root, prior.coefficients.root @ prior.coefficients.mean]
    )
    triangle *= np.where(np.diag(triangle) < 0, -1, 1)[:, None]
    mean, sd = np.empty((2, count + 1, len(prior.parameters)))
    surprise, shrink = np.zeros((2, count + 1))
    settings = (triangle, order, flats, RANK_TOLERANCE, prior.known_sigma or 1.0)
    absorb(np.zeros((1, size + 1)), *settings, mean, sd, surprise, shrink)  # the prior
    for rows in blocks(count, 16_384):
        outputs = (values[rows.start + 1 :] for values in (mean, sd, surprise, shrink))
        absorb(np.ascontiguousarray(design.matrix(rows)), *settings, *outputs)
    proper = ~np.isnan(sd[:, 0])
    with np.errstate(all="ignore"):
        score = np.log(shrink / np.sqrt(2 * np.pi))
        score[1:] += design.log_jacobian()
        if prior.known_sigma:
            score -= np.log(prior.known_sigma) + (surprise / prior.known_sigma) ** 2 / 2
        else:
            proper &= _integrate_sigma(design, prior, mean, sd, surprise, score)
    mean[~proper] = sd[~proper] = np.nan
    score[np.concatenate([[True], ~(proper[1:] & proper[:-1])])] = np.nan
    return Path(np.arange(count + 1), mean, sd, score, proper)


def _integrate_sigma(
    design: Design, prior: Prior, mean: Array, sd: Array, surprise: Array, score: Array
) -> Array:
    """Turn results for sigma = 1 into conjugate ones, in place. Returns where they are proper."""
    conjugate = conjugate_sigma(prior)
    assert conjugate is not None
    squares = np.cumsum(surprise**2)
    of_response = np.cumsum((design.response * np.exp(design.log_jacobian())) ** 2)
    squares[1:] *= squares[1:] > 1e-28 * of_response  # any less is the rounding of a perfect fit
    noise = ConjugateNoise.after(
        conjugate, np.arange(len(score)) - prior.coefficients.flat.sum(), squares, 0.0
    )
    shape, scale = noise.shape[:-1], noise.scale[:-1]
    # The Student-t density of each surprise. A difference of evidences would lose digits.
    score[1:] += np.log(special.poch(shape, 0.5) / np.sqrt(scale))
    score[1:] -= (shape + 0.5) * np.log1p(surprise[1:] ** 2 / (2 * scale))
    mean[:, -1], sd[:, -1] = noise.mean, noise.sd
    mean[np.isnan(mean[:, -1])] = np.nan
    root_mean_square = np.where(noise.shape > 1, np.sqrt(noise.scale / (noise.shape - 1)), np.inf)
    sd[:, :-1] *= root_mean_square[:, None]
    return np.asarray((noise.shape > 0) & (noise.scale > 0))
