"""What the posterior looks like after each of some rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.posterior.mixtures import interval_of
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design
from veribayes.regression.draws import Draws
from veribayes.regression.priors import Prior
from veribayes.report.views.effects import along, line_ends, shown_rows

LINES = 12
MOST_PATHS = 8
_PIXELS = 151
_SETTLED = 5  # heat maps zoom in until this step, and again only to keep up


def step_views(
    design: Design, prior: Prior, steps: Sequence[tuple[int, Solution | None]], interval: Interval
) -> dict[str, Any]:
    final = steps[-1][1]
    assert final is not None
    size = len(design.terms)
    numeric = [name for name in design.right.variables if name not in design.right.levels]
    name = next(iter(numeric or design.right.variables), None)
    centre = Draws(prior, final.centre[None])  # a line needs only the coefficients
    shown = np.union1d(shown_rows(design), [n - 1 for n, _ in steps if n]).astype(int)
    axis = along(design, name, centre, shown) or along(design, None, centre, shown)
    assert axis is not None
    del axis["frame"]
    grid = axis.pop("lines")
    ends = line_ends(axis, grid)
    rows, offset, axis["line_x"] = grid.fixed[ends], grid.offset[ends], axis["x"][ends]
    proper = [(n, solution) for n, solution in steps if solution]
    settled = next((solution for n, solution in proper if n >= _SETTLED), final)
    chosen = _chosen([n for n, _ in proper], 5 if size == 2 else 6)
    views = []
    for n, solution in steps:
        view: dict[str, Any] = {"n": n}
        if solution:
            paths = solution.marginals(np.eye(size)[:MOST_PATHS])
            # The same random numbers at each step let the lines move smoothly.
            lines = solution.sample(np.random.default_rng(0), LINES)[0] @ rows.T + offset
            view |= {
                "estimate": solution.centre[:MOST_PATHS],
                "interval": interval_of(paths, interval),
            }
            view |= {"curve": rows @ solution.centre + offset, "lines": lines}
            if size == 2:
                window = _window([solution, settled, final])
                view |= {"window": window, "root": _root(solution, solution.median_sigma)}
                if n in chosen:
                    view |= _heat_maps(design, n, solution, window, final.median_sigma)
        views.append(view)
    return {"axis": axis, "steps": views, "chosen": chosen, "terms": design.terms[:MOST_PATHS]}


def _chosen(steps: list[int], count: int) -> list[int]:
    """The first three steps, then log-spaced ones up to the last."""
    later = np.geomspace(max(steps[:3]) or 1, steps[-1], count - 2)
    return sorted({*steps[:3], *(min(steps, key=lambda n: abs(n - aim)) for aim in later)})


def _root(solution: Solution, sigma: float) -> Array:
    """A root of the coefficients' covariance, given sigma."""
    return solution.spectrum.basis * solution.spectrum.conditional(np.array(sigma))[1]


def _window(solutions: list[Solution]) -> Array:
    """The low and high corner of a box around these posteriors, in which the first can be seen."""
    centres = np.array([solution.centre for solution in solutions])
    reach = 3 * np.linalg.norm([_root(one, one.median_sigma) for one in solutions], axis=2)
    box = np.array([(centres - reach).min(axis=0), (centres + reach).max(axis=0)])
    return np.asarray(np.clip(box, centres[0] - 8 * reach[0], centres[0] + 8 * reach[0]))


def _heat_maps(
    design: Design, n: int, solution: Solution, window: Array, sigma: float
) -> dict[str, Array]:
    """The posterior and the newest row's likelihood, each in hundredths of its peak."""
    grid = np.stack(np.meshgrid(*np.linspace(window[0], window[1], _PIXELS).T), axis=-1)
    noise, density = solution.noise, np.zeros(grid.shape[:2])
    for weight, node in zip(noise.weights, noise.nodes, strict=True):
        if weight > 1e-5:
            squares = (solution.whiten(grid, np.array(node)) ** 2).sum(axis=-1)
            gaussian = np.isinf(noise.dof)
            kernel = (
                np.exp(-squares / 2)
                if gaussian
                else (1 + squares / noise.dof) ** (-1 - noise.dof / 2)
            )
            density += weight * kernel / solution.spectrum.conditional(np.array(node))[1].prod()
    maps = {"posterior": density / max(density.max(), 1e-300)}
    if n:
        row = design.matrix(slice(n - 1, n))[0]
        maps["likelihood"] = np.exp(-(((row[-1] - grid @ row[:-1]) / sigma) ** 2) / 2)
    return {name: np.round(100 * values).astype(int) for name, values in maps.items()}
