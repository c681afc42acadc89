"""What the posterior looks like after each of some rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from veribayes.arrays import Array
from veribayes.config.analyses import Sequential
from veribayes.errors import InputError
from veribayes.posterior.mixtures import interval_of
from veribayes.reference.exact.posterior import ExactPosterior
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design
from veribayes.regression.draws import Draws
from veribayes.report.views.cuts import cut_along, typical_row
from veribayes.report.views.points import points
from veribayes.report.views.rows import evenly, shown_rows

LINES = 12
MOST_PATHS = 8
_MOST_PICTURES, _MOST_FRAMES = 12, 25
_PIXELS = 151
_SETTLED = 5  # heat maps zoom in until this step, and again only to keep up


def step_views(
    posterior: ExactPosterior, steps: Sequence[tuple[int, Solution | None]], settings: Sequential
) -> dict[str, Any]:
    """`steps` are for the slider. The figure's `pictures` and the GIF's `frames` add to some."""
    design, size = posterior.regression.design, len(posterior.prior.terms)
    proper = {n: solution for n, solution in steps if solution}
    if not proper:
        raise InputError(
            "sequential.steps: the posterior is still improper at each of these steps, so there "
            f"is nothing to show. Add a later one, such as {len(design)}."
        )
    final = posterior.solution
    settled = next((solution for n, solution in proper.items() if n >= _SETTLED), final)
    axis, rows, offset = _axis(posterior, [n for n, _ in steps])
    views: dict[int, dict[str, Any]] = {n: {"n": n} for n, _ in steps}
    for n, solution in proper.items():
        # The same random numbers at each step let the lines move smoothly.
        lines = solution.sample(np.random.default_rng(0), LINES)[0] @ rows.T + offset
        paths = solution.marginals(np.eye(size)[:MOST_PATHS])
        views[n] |= {
            "estimate": solution.centre[:MOST_PATHS],
            "interval": interval_of(paths, posterior.interval),
            "curve": rows @ solution.centre + offset,
            "lines": lines,
        }
        if size == 2:
            views[n] |= {"window": _window([solution, settled, final]), "root": _root(solution)}

    def pictures(chosen: list[int]) -> list[dict[str, Any]]:
        found = [dict(views[n]) for n in chosen]
        for view, before, n in zip(found, [None, *chosen], chosen, strict=False):
            if size == 1:
                view["update"] = _update(proper, before, n)
            elif size == 2:
                view |= _heat_maps(design, n, proper[n], view["window"], final.median_sigma)
        return found

    every = list(proper)
    if settings.steps:
        chosen, frames = [every[at] for at in evenly(len(every), _MOST_PICTURES)], every
    else:
        chosen, frames = _spaced(every, 5 if size <= 2 else 6), _spaced(every, _MOST_FRAMES)
    if size == 1:
        views |= {view["n"]: view for view in pictures(every)}
    return {
        "axis": axis,
        "steps": list(views.values()),
        "pictures": pictures(chosen),
        "frames": pictures(frames) if settings.gif else [],
        "all_chosen": bool(settings.steps),
        "terms": design.terms[:MOST_PATHS],
    }


def _axis(posterior: ExactPosterior, steps: list[int]) -> tuple[dict[str, Any], Array, Array]:
    """The predictor that lines are drawn along, and the design rows and offsets that give them."""
    design = posterior.regression.design
    numeric = [name for name in design.right.variables if name not in design.right.levels]
    name = next(iter(numeric or design.right.variables), None)
    shown = np.union1d(shown_rows(design), [n - 1 for n in steps if n]).astype(int)
    held = typical_row(design.table.iloc[shown])
    cut = cut_along(design, name, held, shown) or cut_along(design, None, held, shown)
    assert cut is not None
    centre = Draws(posterior.prior, posterior.solution.centre[None])  # a line needs no sigma
    lines = cut.lines.take(cut.corners)
    drawn = {"line_x": cut.x[cut.corners], "points": points(posterior.regression, cut, centre)}
    return cut.axis | drawn, lines.fixed, lines.offset


def _spaced(steps: list[int], count: int) -> list[int]:
    """The first three steps, then log-spaced ones up to the last."""
    later = np.geomspace(max(steps[:3]) or 1, steps[-1], count - 2)
    return sorted({*steps[:3], *(min(steps, key=lambda n: abs(n - aim)) for aim in later)})


def _root(solution: Solution) -> Array:
    """A root of the coefficients' covariance, given the median sigma."""
    sds = solution.spectrum.conditional(np.array(solution.median_sigma))[1]
    return np.asarray(solution.spectrum.basis * sds)


def _window(solutions: list[Solution]) -> Array:
    """The low and high corner of a box around these posteriors, in which the first can be seen."""
    centres = np.array([solution.centre for solution in solutions])
    reach = 3 * np.linalg.norm([_root(one) for one in solutions], axis=2)
    box = np.array([(centres - reach).min(axis=0), (centres + reach).max(axis=0)])
    return np.asarray(np.clip(box, centres[0] - 8 * reach[0], centres[0] + 8 * reach[0]))


def _update(solutions: dict[int, Solution], before: int | None, n: int) -> dict[str, Any]:
    """For one coefficient: how the rows after step `before` led to step `n`. Each peak is 1.

    Their likelihood is the ratio of the two posteriors, which integrates an unknown sigma out.
    """
    pair = [solutions[step] for step in (n, before) if step is not None]
    low, high = _window(pair)
    grid = np.linspace(low, high, _PIXELS)
    posterior, *earlier = (_log_density(solution, grid, least_weight=0) for solution in pair)
    curves = {"posterior": posterior}
    for prior in earlier:
        curves |= {"prior": prior, "likelihood": posterior - prior}
    heights = {name: np.exp(curve - curve.max()).round(4) for name, curve in curves.items()}
    return {"x": grid[:, 0], "since": before, **heights}


def _heat_maps(
    design: Design, n: int, solution: Solution, window: Array, sigma: float
) -> dict[str, Array]:
    """The posterior and the newest row's likelihood, each in hundredths of its peak."""
    grid = np.stack(np.meshgrid(*np.linspace(window[0], window[1], _PIXELS).T), axis=-1)
    density = _log_density(solution, grid, least_weight=1e-5)
    maps = {"posterior": density - density.max()}
    if n:
        row = design.matrix(slice(n - 1, n))[0]
        maps["likelihood"] = -(((row[-1] - grid @ row[:-1]) / sigma) ** 2) / 2
    return {name: np.round(100 * np.exp(values)).astype(int) for name, values in maps.items()}


def _log_density(solution: Solution, grid: Array, least_weight: float) -> Array:
    """Of the coefficients, up to a constant. Values of sigma with less weight are left out."""
    noise, size, parts = solution.noise, grid.shape[-1], []
    for weight, node in zip(noise.weights, map(np.array, noise.nodes), strict=True):
        if weight > least_weight:
            squares = (solution.whiten(grid, node) ** 2).sum(axis=-1)
            if np.isfinite(noise.dof):
                squares = (noise.dof + size) * np.log1p(squares / noise.dof)
            sds = solution.spectrum.conditional(node)[1]
            parts.append(np.log(weight) - np.log(sds).sum() - squares / 2)
    return np.asarray(special.logsumexp(parts, axis=0))
