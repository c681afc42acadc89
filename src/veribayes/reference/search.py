"""Find every mode that matters. Heavy-tailed noise has one for each line that many rows follow."""

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.priors import InverseGamma, Jeffreys, Known
from veribayes.errors import InputError
from veribayes.reference.climbing import Climber, Collapse, Mode
from veribayes.reference.exact.solution import Solution
from veribayes.reference.separation import require_proper
from veribayes.regression import scale_priors
from veribayes.regression.design import blocks
from veribayes.regression.parameters import Scale
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction
from veribayes.regression.regression import Regression

MOST_SEARCHED_COLUMNS = 60
"""With more, a line through random rows is too unlikely to miss every outlier."""
_SEARCHED_ROWS = 1500
_RANDOM_LINES, _BEST_LINES = 300, 4
_PAIRS, _PAIR_ROUNDS = 4, 25
_MOST_MODES = 8
_NEGLIGIBLE = 25  # a log mass, below the heaviest mode's
_HEAVY_TAILS = 0.5  # where a shape starts, on the whole real line, for a line that has outliers
_IMPROPER = (
    "The posterior is improper: so many rows lie exactly on one line that heavy-tailed noise lets "
    "sigma fall to zero. Use a normal likelihood, a larger `nu`, or an `inverse_gamma` sigma."
)


def find_modes(regression: Regression) -> tuple[Climber, list[Mode]]:
    """The modes, the heaviest first. Raises `InputError` if the posterior is improper."""
    if regression.family.link:
        require_proper(regression)
    normal = normal_solution(regression.reduction, regression.prior)
    climber = Climber(regression, normal.median_sigma)
    starts = _starts(regression, normal.centre[None], np.array([normal.median_sigma]), heavy=False)
    try:
        if not regression.family.single_mode:
            starts = np.vstack([starts, _search(regression, normal)])
        modes = climber.climb(starts)
    except Collapse:
        raise InputError(_IMPROPER) from None
    if not modes:
        raise InputError("No mode of the posterior was found. Centre and scale the columns.")
    least = modes[0].log_mass - _NEGLIGIBLE
    return climber, [mode for mode in modes[:_MOST_MODES] if mode.log_mass > least]


def normal_solution(rows: Reduction, prior: Prior) -> Solution:
    """The posterior if these rows had normal noise, whose sd is 1 for a family without a sigma."""
    return Solution(rows, prior if prior.noise else prior.with_unit_noise(prior.coefficients))


def _search(regression: Regression, normal: Solution) -> Array:
    """Modes of a sample of the rows, from lines that fit part of them closely."""
    random, sample, count = np.random.default_rng(0), regression, len(regression.design)
    most = max(_SEARCHED_ROWS, 10 * len(regression.prior.terms))
    if count > most:
        sample = regression.on(regression.design.take(random.choice(count, most, replace=False)))
    climber = Climber(sample, normal.median_sigma)
    fits = _RoughFits(climber, normal.centre)
    candidates = np.vstack([normal.centre, sample.prior.coefficients.as_rows[1], *fits.trimmed()])
    if len(regression.prior.terms) <= MOST_SEARCHED_COLUMNS:
        tried = np.vstack([fits.through_random_rows(random), *fits.pairs()])
        candidates = np.vstack([candidates, fits.best_of(tried)])
    _require_noise(regression, candidates, float(np.median(fits.noise(candidates))))
    found = _climb_sample(climber, _starts(sample, candidates, fits.noise(candidates)))
    if not len(found):
        return found
    # The rows that one mode takes for outliers may follow a line of their own.
    precision = climber.pull(found[:2])[2] / sample.observed()[1]
    rivals = np.array([fits.weighted((1 - one / one.max()) ** 4) for one in precision.T])
    more = _climb_sample(climber, _starts(sample, rivals, fits.noise(rivals)))
    return np.vstack([found, more])


def _climb_sample(climber: Climber, starts: Array) -> Array:
    try:
        modes = climber.climb(starts)
    except Collapse:  # all the rows must decide that
        return starts
    return np.reshape([mode.free for mode in modes[:_MOST_MODES]], (-1, starts.shape[1]))


def _starts(regression: Regression, lines: Array, sigma: Array, heavy: bool = True) -> Array:
    columns = [lines]
    for block in regression.prior.others:
        if isinstance(block, Scale) and block.parameters:
            typical = block.unconstrain(np.array(scale_priors.typical_value(block.prior) or 1))
            start = np.log(sigma) if block.role == "noise" else _HEAVY_TAILS if heavy else typical
            columns.append(np.broadcast_to(start, len(lines))[:, None])
    return np.hstack(columns)


class _RoughFits:
    """Cheap fits to part of the rows. What those rows leave open stays as in `centre`."""

    def __init__(self, climber: Climber, centre: Array) -> None:
        self._rows, self._centre = climber.regression.design.matrix(), centre
        self._basis, self._noise = climber.basis / climber.noise, climber.noise
        self._axes = self._rows[:, :-1] @ self._basis
        self._misses = self._residuals(centre[None])[0]

    def weighted(self, weights: Array) -> Array:
        gram = (self._axes.T * weights) @ self._axes + 1e-9 * np.eye(len(self._centre))
        step = np.linalg.solve(gram, self._axes.T @ (weights * self._misses))
        return np.asarray(self._centre + self._basis @ step)

    def trimmed(self) -> list[Array]:
        """Without the rows that are remote, by leverage or in any one column, refitted twice."""
        columns = np.abs(self._rows - np.median(self._rows, axis=0))
        scale = np.quantile(columns, 0.6, axis=0)
        remoteness = ((columns / np.where(scale > 0, scale, np.inf)) ** 2).sum(axis=1)
        found = []
        for distance in ((self._axes**2).sum(axis=1), remoteness):
            for share in (0.6, 0.85):
                line = self.weighted(distance <= np.quantile(distance, share))
                for _ in range(2):
                    misses = np.abs(self._residuals(line[None])[0])
                    line = self.weighted(misses <= np.quantile(misses, share))
                found.append(line)
        return found

    def through_random_rows(self, random: np.random.Generator) -> Array:
        size = min(self._axes.shape)
        chosen = random.random((_RANDOM_LINES, len(self._rows))).argpartition(size - 1)[:, :size]
        axes = self._axes[chosen]
        gram = axes @ axes.mT + 1e-14 * np.eye(size)
        steps = np.vecmat(np.linalg.solve(gram, self._misses[chosen, None])[..., 0], axes)
        return np.asarray(self._centre + steps @ self._basis.T)

    def pairs(self) -> list[Array]:
        """Two lines that share the rows, fitted by EM. In many dimensions, random rows mix them.

        Two lines differ in a direction along which the residuals grow, so each pair starts there.
        """
        axes = np.linalg.qr(self._axes).Q
        squares = np.minimum(self._misses**2, np.quantile(self._misses**2, 0.95))
        directions = np.linalg.eigh((axes.T * squares) @ axes).eigenvectors[:, -_PAIRS:]
        found = []
        for along in (axes @ directions).T:
            share = 1.0 * (along * self._misses > 0)
            for _ in range(_PAIR_ROUNDS):
                pair = np.array([self.weighted(share), self.weighted(1 - share)])
                first, second = self._residuals(pair) ** 2
                variance = np.mean(share * first + (1 - share) * second) + 1e-18 * self._noise**2
                share = special.expit((second - first) / (2 * variance))
            found.append(pair)
        return found

    def best_of(self, lines: Array) -> Array:
        """Those that pass closest to a third of the rows, and those that pass closest to half."""
        misses = np.sort(np.abs(self._residuals(lines)), axis=1)
        best = [misses[:, self._rank(share)].argsort()[:_BEST_LINES] for share in (1 / 3, 1 / 2)]
        return np.asarray(lines[np.unique(best)])

    def noise(self, lines: Array) -> Array:
        misses = np.sort(np.abs(self._residuals(lines)), axis=1)
        return np.asarray(np.maximum(misses[:, self._rank(0.4)], 1e-9 * self._noise))

    def _rank(self, share: float) -> int:
        """Any line can pass through as many rows as it has columns, so those do not count."""
        rows, size = self._axes.shape
        return int(min(size + share * (rows - size), rows - 1))

    def _residuals(self, lines: Array) -> Array:
        return np.asarray(self._rows[:, -1] - lines @ self._rows[:, :-1].T)


def _require_noise(regression: Regression, lines: Array, noise: float) -> None:
    """With k of n rows on one line, the mass near sigma = 0 is ∫ σ^(p - k + ν(n - k)) dσ."""
    design, sigma = regression.design, regression.prior.sigma
    if isinstance(sigma, Known | InverseGamma):
        return
    on_line = np.zeros(len(lines))
    for rows in blocks(len(design)):
        matrix = design.matrix(rows)
        misses = np.abs(matrix[:, -1:] - matrix[:, :-1] @ lines.T)
        rounding = 1e-9 * noise + 1e-14 * np.abs(matrix[:, :-1]) @ np.abs(lines.T)
        on_line += (misses <= rounding).sum(axis=0)
    ties = np.unique_counts(design.response_less_offset).counts.max() * design.right.has_intercept
    exact = max(on_line.max(), ties)
    power = regression.reduction.rank - exact + regression.family.tail_index * (len(design) - exact)
    if power - isinstance(sigma, Jeffreys) <= -1:
        raise InputError(_IMPROPER)
