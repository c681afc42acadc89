"""Directions of the coefficients in which the likelihood never falls."""

import numpy as np
import scipy  # which loads `optimize` on first use

from veribayes.arrays import Array
from veribayes.errors import InputError, listing
from veribayes.posterior.tails import Tails
from veribayes.reference.exact.spectrum import require_identified
from veribayes.regression.design import blocks, stack
from veribayes.regression.families import Discrete
from veribayes.regression.reduction import RANK_TOLERANCE
from veribayes.regression.regression import Regression

_ROWS_AT_ONCE = 200  # that join the linear programme
_NOTHING = 1e-6  # of a line, in its root mean square


def separating_columns(regression: Regression, among: Array) -> list[str]:
    """Those of a mask that together predict some rows perfectly, and no row worse.

    A linear programme finds such a direction. It starts with a few rows as its constraints, and
    takes on those that its answer violates.
    """
    design, family = regression.design, regression.family
    if not isinstance(family, Discrete) or not among.any():
        return []
    sides = family.open_side(*regression.observed())[:, 0]
    triangle = regression.reduction.predictors[:, among] / regression.reduction.total_weight**0.5
    sizes = np.maximum(np.linalg.norm(triangle, axis=0), 1e-300)
    _, strengths, axes = np.linalg.svd(triangle / sizes, full_matrices=False)
    used = strengths > RANK_TOLERANCE
    if not (sides.any() and used.any()):
        return []
    whitening = axes[used].T / strengths[used] / sizes[:, None]
    columns = [column for column, kept in zip(design.columns, among, strict=True) if kept]
    slope = np.array([sides @ column for column in columns]) @ whitening / len(design)
    chosen = np.arange(0, len(design), 1 + len(design) // _ROWS_AT_ONCE)
    while True:
        direction = whitening @ _steepest(slope, stack(columns, chosen) @ whitening, sides[chosen])
        line = np.concatenate([stack(columns, rows) @ direction for rows in blocks(len(design))])
        harm = np.where(sides == 0, np.abs(line), -sides * line)
        if np.abs(line).max() < 100 * _NOTHING:
            return []
        harm[chosen] = 0
        if harm.max() < _NOTHING:
            shares = np.abs(direction) * sizes
            names = np.array(design.terms)[among][shares > 1e-4 * shares.max()].tolist()
            return [name for name in names if name != "Intercept"] or names
        worst = np.argsort(-harm)[: min((harm >= _NOTHING).sum(), _ROWS_AT_ONCE)]
        chosen = np.append(chosen, worst)


def _steepest(slope: Array, rows: Array, sides: Array) -> Array:
    """The steepest direction up `slope` that moves each row only to its open side."""
    pinned, open_rows = rows[sides == 0], (-sides[:, None] * rows)[sides != 0]
    found = scipy.optimize.linprog(
        -slope / max(np.abs(slope).max(), 1e-300),
        A_ub=open_rows,
        b_ub=np.zeros(len(open_rows)),
        A_eq=pinned,
        b_eq=np.zeros(len(pinned)),
        bounds=(-1, 1),
    )
    return np.asarray(found.x if found.success and found.fun < -_NOTHING else 0 * slope)


def require_proper(regression: Regression) -> None:
    """Raise an `InputError` if flat priors leave a model with a link without a posterior."""
    prior = regression.prior
    require_identified(regression.reduction, prior)
    if names := separating_columns(regression, prior.coefficients.flat):
        raise InputError(
            f"The posterior is improper: there is separation, since {listing(map(repr, names))} "
            "can predict some rows perfectly, and a flat prior lets the coefficients grow without "
            "end. Give them `auto` or `normal` priors."
        )
    for block in prior.own_scales:
        if block.role == "dispersion" and block.prior.family == "jeffreys":  # type: ignore[union-attr]
            raise InputError(
                "The posterior is improper: no counts rule out a dispersion of 0, where `jeffreys` "
                "has infinite mass. Use `auto` or `half_normal`."
            )
    tail_indices = Tails(regression).parameters[len(prior.terms) :]
    for parameter, index in zip(prior.other_parameters, tail_indices, strict=True):
        if index <= 0:
            raise InputError(
                f"The posterior is improper: the data are too few to bound {parameter.label} "
                "under so vague a prior. Use `auto` or `half_normal`."
            )
