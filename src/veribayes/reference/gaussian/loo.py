"""Leave-one-out densities: exact given the scales, and then averaged over them."""

from itertools import product

import numpy as np
from scipy.special import logsumexp

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.posterior.loo import LeaveOneOut, smoothed
from veribayes.reference.gaussian.conditional import cost, in_batches
from veribayes.reference.gaussian.nodes import Nodes
from veribayes.reference.gaussian.projection import Projection
from veribayes.reference.importance import Integral
from veribayes.regression.design import blocks
from veribayes.regression.lines import Lines
from veribayes.regression.series import carried

_POINTS = 2048
_SHORT_TABLE = 1500  # in a longer one no single row moves the scales, and the nodes serve
_SECONDS = 3


def leave_one_out(integral: Integral, nodes: Nodes, at_nodes: Projection) -> LeaveOneOut:
    """1 / p(y_i | rest) is the posterior mean of 1 / p(y_i | rest, scales)."""
    system = at_nodes.conditional.system
    count, free = len(system.design), integral.free[:_POINTS]
    seconds = _POINTS * (cost(system) + count * system.size**2 / 5e9)
    if count > _SHORT_TABLE or seconds > _SECONDS or len(free) < 100:
        parts = (_given_scales(at_nodes, rows) for rows in blocks(count, at_nodes.lines_at_once))
        return LeaveOneOut(
            np.hstack([-logsumexp(-part, b=nodes.weights, axis=1) for part in parts])
        )
    projections = (Projection(batch) for _, batch in in_batches(system, free))
    densities = [
        np.vstack([_given_scales(one, rows) for rows in blocks(count, one.lines_at_once)])
        for one in projections
    ]
    return LeaveOneOut(*smoothed(np.hstack(densities), np.log(integral.weights[:_POINTS]), count))


def _given_scales(projection: Projection, rows: slice) -> Array:
    """log p(y_i | rest, scales), as (row, point).

    With `ar1`, a row's noise less what its neighbours' foretell takes the place of its noise.
    """
    regression, scales = projection.conditional.system.regression, projection.conditional.scales
    design, series = regression.design, regression.design.series
    members, precision = [(np.arange(rows.start, rows.stop), np.ones(1))], np.ones(1)
    for neighbours, steps in [series.before, series.after] if series else []:
        carry = carried(scales["rho"], steps[rows, None])
        members.append((neighbours[rows], -carry / (1 - carry**2)))
        precision = precision + carry**2 / (1 - carry**2)
    members[0] = (members[0][0], precision)
    parts, residual, inverse_sds = [], np.zeros(1), []
    for positions, share in members:
        lines, (response, weights) = Lines.fitted(design, positions), regression.observed(positions)
        inverse_sds.append(np.sqrt(scales.precision(lines, weights)) / scales["sigma"])
        parts.append((share * inverse_sds[-1] / np.sqrt(precision), projection.project(lines)))
        residual = residual + parts[-1][0] * (response - parts[-1][1].mean)
    pairs = product(parts, parts)
    unexplained = 1 - sum(a * b * projection.covariance(x, y) for (a, x), (b, y) in pairs)
    if (alone := np.max(unexplained, axis=1) < 1e-10).any():
        raise InputError(
            f"Leave-one-out is undefined without {design.locate(members[0][0][alone])}: nothing "
            "else bears on a coefficient with a flat prior."
        )
    unexplained = np.maximum(unexplained, 1e-14)
    log_scale = np.log(inverse_sds[0] * np.sqrt(precision * unexplained / (2 * np.pi)))
    return np.asarray(log_scale - residual**2 / unexplained / 2)
