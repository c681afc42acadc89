"""What normal noise lacks: carrying over in time, or an sd that differs between rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from veribayes.arrays import Array
from veribayes.checks.misfit.advice import LEVEL, Cause, in_formula, likelihood_with, rounded
from veribayes.checks.misfit.scores import ENOUGH_LEVELS, Scores, axes_of
from veribayes.config.likelihood import Autoregression
from veribayes.errors import InputError, listing
from veribayes.regression.rows import take_columns
from veribayes.regression.series import Series

_LEAST_RHO = 0.2  # below it, no interval is too narrow by more than a fifth
_LEAST_RATIO = 1.5  # of the sds of the noisiest and the quietest rows
_MOST_LEVELS = 12  # of a category that `spread` may follow
_MOST_TERMS = 3
_RATING = 7  # a response with no more values than this has a variance that follows from its mean


def carry_over(scores: Scores) -> Iterator[Cause]:
    design, spec = scores.design, scores.design.spec
    if not spec.likelihood.is_normal or design.series:
        return
    by = next((one for one in design.groupings if len(one.factors) == 1), None)
    series = np.zeros(len(scores.rows), int) if by is None else by.codes[scores.rows]
    orders, residuals = _orders_in_time(scores, series), _within_sorted_categories(scores)
    for time, order in orders.items():
        within = np.diff(series[order]) == 0
        earlier, later = residuals[order[:-1][within]], residuals[order[1:][within]]
        products = earlier * later
        if not products.any():
            continue
        rho = products.sum() / np.sqrt((earlier @ earlier) * (later @ later))
        # Measured by the products' own size, so that unequal variances cannot fake it.
        chance = special.ndtr(-products.sum() / np.linalg.norm(products)) * len(orders)
        keys = {"time": time, "by": by and by.factors[0]}
        keys = {key: name for key, name in keys.items() if name}
        if chance < LEVEL and rho > _LEAST_RHO and _is_series(scores, keys):
            rho = min(rho, 1 - 1e-9)
            narrowness = np.sqrt(min((1 + rho) / (1 - rho), len(products)))
            ordered = f"'{time}'" if time else "the rows"
            yield Cause(
                -len(products) / 2 * np.log1p(-(rho**2)),
                f"The noise is autocorrelated: in the order of {ordered}, each residual has a "
                f"correlation of {rho:.2f} with the one before. The rows say less than independent "
                f"ones would, so intervals can be {narrowness:.2g} times too narrow. Use "
                f"{likelihood_with(spec, ar1=keys)}.",
            )


def _within_sorted_categories(scores: Scores) -> Array:
    """To leave a category out is a choice, but rows that are sorted by it look like a series."""
    residuals = scores.values
    for values in scores.unused.values():
        codes, levels = pd.factorize(values)
        if len(levels) < ENOUGH_LEVELS and np.count_nonzero(np.diff(codes)) < len(codes) / 5:
            residuals = residuals - (np.bincount(codes, residuals) / np.bincount(codes))[codes]
    return np.asarray(residuals * scores.kept)


def _orders_in_time(scores: Scores, series: Array) -> dict[str | None, Array]:
    """By each column that runs in even steps within a series, and then by the rows' own order."""
    orders: dict[str | None, Array] = {}
    for name, values in (scores.used | scores.unused).items():
        if values.dtype.kind not in "iufM" or name.startswith("lag("):
            continue
        times = (values.astype("int64") if values.dtype.kind == "M" else values).to_numpy(float)
        if _has_even_steps(np.diff(np.unique(times))):
            order = np.lexsort((times, series))
            if np.diff(times[order])[np.diff(series[order]) == 0].all():
                orders[name] = order
    orders[None] = np.argsort(series, kind="stable")
    # A table that is sorted by its response shows a trend in any column that only counts rows.
    steps = np.diff(scores.response)
    if min((steps > 0).sum(), (steps < 0).sum()) < len(steps) / 20:
        dated = [name for name, values in scores.unused.items() if values.dtype.kind == "M"]
        return {name: one for name, one in orders.items() if name in (*scores.used, *dated)}
    return orders


def _has_even_steps(gaps: Array) -> bool:
    return len(gaps) > 1 and bool(np.median(gaps) < 1.5 * gaps.min())


def _is_series(scores: Scores, keys: dict[str, Any]) -> bool:
    """Whether `ar1` would take these columns."""
    frame, kept = scores.design.source or (scores.design.table, np.ones(len(scores.design), bool))
    by = keys.get("by")
    try:
        table = take_columns(frame, list(keys.values()), [by] if by else [])
        Series.learn(Autoregression(**keys), table[kept], kept, table[by] if by else None)
    except InputError:
        return False
    return not table[kept].isna().any(axis=None)


def spread(scores: Scores) -> Iterator[Cause]:
    """By the ranks of the residuals' sizes, which heavy tails do not mislead."""
    spec, kept = scores.design.spec, scores.kept
    is_rating = scores.step and len(np.unique(scores.response)) <= _RATING
    if not spec.likelihood.is_normal or is_rating:
        return
    residuals = np.where(kept, scores.values, scores.raw)
    residuals /= np.sqrt(1 - scores.leverage.clip(max=0.9))
    ranks = np.abs(residuals).argsort().argsort()
    chosen, axes = _choose_terms(scores, special.ndtri(0.5 + (ranks + 0.5) / (2 * len(ranks))))
    if not chosen:
        return
    log_sds, gain = _fitted_spread(residuals[kept], axes_of(axes[kept]))
    if (ratio := np.exp(np.ptp(np.quantile(log_sds, [0.02, 0.98])))) > _LEAST_RATIO:
        written = " + ".join(filter(None, [spec.likelihood.spread, *(one.text for one in chosen)]))
        yield Cause(
            gain - (axes.shape[1] - 1) / 2 * np.log(scores.count),
            f"The noise has unequal variance: its sd changes {rounded(ratio, 3)}-fold with "
            f"{listing(f"'{one.column}'" for one in chosen)}. Intervals are then too narrow where "
            "the noise is large, and too wide where it is small. Use "
            f"{likelihood_with(spec, spread=written)}.",
        )


class _Term(NamedTuple):
    column: str
    text: str
    values: Array
    price: float = 0
    """What it must explain beyond the plain column, as a chi-square, to be worth its spelling."""


def _choose_terms(scores: Scores, sizes: Array) -> tuple[list[_Term], Array]:
    """One at a time, while they explain the sizes. Also gives the axes that they span."""
    terms, chosen = list(_spread_terms(scores, sizes)), list[_Term]()
    # A column's terms are much alike, so they count as one test.
    level = LEVEL / (len({term.column for term in terms} | set(scores.numbers)) or 1)
    axes = np.full((len(sizes), 1), len(sizes) ** -0.5)
    for _ in range(_MOST_TERMS):
        sizes, found = sizes - axes @ (axes.T @ sizes), []
        for term in terms:
            more = axes_of(term.values, beyond=axes)
            sign = np.sum((sizes @ more) ** 2) / sizes.var()
            if more.size and special.chdtrc(more.shape[1], sign) < level:
                found.append((sign - term.price, term, more))
        if not found:
            break
        _, best, more = max(found, key=lambda one: one[0])
        chosen, axes = [*chosen, best], np.hstack([axes, more])
        terms = [term for term in terms if term.column != best.column]
    return chosen, axes


def _spread_terms(scores: Scores, sizes: Array) -> Iterator[_Term]:
    design = scores.design
    followed = design.spread.encoder.variables if design.spread else []
    for name in scores.likeliest(sizes, (1, 2), but=followed):
        x, word, whole = scores.numbers[name][:, None], in_formula(name), design.table[name]
        yield _Term(name, word, x)
        yield _Term(name, f"poly({word}, 2)", np.hstack([x, x**2]), price=10)
        if whole.dtype.kind in "iuf" and whole.min() > 0:
            logs = np.log(scores.used[name].to_numpy(float))
            yield _Term(name, f"log({word})", logs[:, None], price=5)
    for name, values in (scores.used | scores.unused).items():
        if name in scores.numbers or name in followed or values.dtype.kind == "M":
            continue
        codes, levels = pd.factorize(values)
        if 1 < len(levels) <= _MOST_LEVELS and np.bincount(codes).min() >= 3:
            word = f"C({in_formula(name)})" if values.dtype.kind in "iuf" else in_formula(name)
            yield _Term(name, word, np.eye(len(levels))[codes, 1:], price=2 * (len(levels) - 2))


def _fitted_spread(residuals: Array, axes: Array) -> tuple[Array, float]:
    """Each row's log sd, by Fisher scoring, and what those gain over one sd for all."""
    squares = residuals**2 / np.mean(residuals**2)
    log_sds = np.zeros(len(squares))
    for _ in range(30):
        step = axes @ (axes.T @ (squares * np.exp(-2 * log_sds) - 1)) / 2
        log_sds += step / max(1, 2 * np.abs(step).max())
    return log_sds, float(np.sum((1 - squares * np.exp(-2 * log_sds)) / 2 - log_sds))
