"""Simulated responses beside the real ones."""

from typing import Any

import numpy as np
from scipy import special
from scipy.optimize import isotonic_regression

from veribayes.arrays import Array
from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression
from veribayes.report.views.rows import (
    MOST_POOLED,
    evenly,
    needs_pooling,
    pools_of,
    shown_rows,
    trials_of,
)

REPLICATES, FOR_A_BAND = 40, 200
_BAND = [0.025, 0.975]
_MOST_BARS, _MOST_CHANCES, _MOST_QUANTILES = 30, 100, 100
_MOST_CELLS = 2_000_000  # rows times draws
_TAIL = 0.005  # so large a share of the counts may share the first bar, or the last


def prior_check(regression: Regression, random: np.random.Generator) -> dict[str, Any]:
    """Of a yes or no, only the overall share has a distribution worth drawing."""
    if (outcome := regression.family.outcome) != "proportion":
        draws = regression.draw_from_prior(random, REPLICATES)
        view = simulated_quantiles(regression, draws, random)
        return view | {"kind": "counts"} if outcome == "count" else view
    shown = shown_rows(regression.design)
    simulated = regression.simulate(regression.draw_from_prior(random, FOR_A_BAND), random, shown)
    trials = trials_of(regression)
    return {
        "kind": "shares",
        "observed": regression.design.response.sum() / trials.sum(),
        "simulated": simulated.sum(axis=0) / trials[shown].sum(),
    }


def posterior_check(
    regression: Regression, draws: Draws, random: np.random.Generator
) -> dict[str, Any]:
    """The check that suits the outcome."""
    checks = {"number": simulated_quantiles, "proportion": _calibration, "count": _rootogram}
    return checks[regression.family.outcome](regression, draws, random)


def simulated_quantiles(
    regression: Regression, draws: Draws, random: np.random.Generator
) -> dict[str, Any]:
    """The distribution of the response in the data, and in data simulated from some draws."""
    shown = shown_rows(regression.design)
    some = draws.take(np.linspace(0, len(draws) - 1, REPLICATES).astype(int))
    kept = evenly(len(shown), _MOST_QUANTILES)
    return {
        "kind": "distributions",
        "rows": len(shown),
        "level": (kept + 1) / len(shown),
        "observed": np.sort(regression.design.response[shown])[kept],
        "simulated": np.sort(regression.simulate(some, random, shown).T)[:, kept],
    }


def _calibration(
    regression: Regression, draws: Draws, random: np.random.Generator
) -> dict[str, Any]:
    """The share of successes as a rising function of the fitted chance.

    It is an isotonic regression, as in Dimitriadis, Gneiting and Jordan (2021). Its band is that
    of the same curve for outcomes simulated at those chances.
    """
    design, family = regression.design, regression.family
    shown = shown_rows(design, MOST_POOLED)
    some = draws.take(evenly(len(draws), _MOST_CELLS // len(shown)))
    lines, trials = some.line(Lines.fitted(design, shown)), trials_of(regression)[shown]
    left_out, weights = bool(design.groupings) and needs_pooling(regression), None
    if left_out:  # a level's effect follows its few outcomes, which would steepen the curve
        weights = special.softmax(-regression.pointwise_log_likelihood(some, shown), axis=1)
    chances = np.average(family.mean(lines, np.ones(1)), axis=1, weights=weights)
    pools = pools_of(chances.round(12), _MOST_CHANCES)
    sizes = np.bincount(pools, trials)
    fitted = np.bincount(pools, chances * trials) / sizes

    def curve(successes: Array) -> Array:
        return np.asarray(isotonic_regression(successes / sizes, weights=sizes).x)

    simulated = random.binomial(sizes.astype(int), fitted.clip(0, 1), (FOR_A_BAND, len(sizes)))
    return {
        "kind": "calibration",
        "rows": len(shown),
        "left_out": left_out,
        "fitted": fitted,
        "observed": curve(np.bincount(pools, design.response[shown])),
        "band": np.quantile(list(map(curve, simulated)), _BAND, axis=0),
    }


def _rootogram(regression: Regression, draws: Draws, random: np.random.Generator) -> dict[str, Any]:
    """How many rows have each count. A bar starts at its edge, and the outer two are open."""
    shown = shown_rows(regression.design, MOST_POOLED)
    observed = regression.design.response[shown]
    simulated = regression.simulate(draws.take(evenly(len(draws), FOR_A_BAND)), random, shown).T
    both = [np.quantile(one, [_TAIL, 1 - _TAIL]).round() for one in (observed, simulated[::10])]
    low, high = np.min(both), np.max(both)
    width = np.ceil((high - low + 1) / _MOST_BARS)
    edges = np.arange(low, high + width + 1, width)

    def heights(counts: Array) -> Array:
        return np.histogram(counts.clip(low, high), edges)[0]

    replicated = np.array(list(map(heights, simulated)))
    return {
        "kind": "rootogram",
        "rows": len(shown),
        "edges": edges,
        "observed": heights(observed),
        "expected": replicated.mean(axis=0),
        "band": np.quantile(replicated, _BAND, axis=0),
    }
