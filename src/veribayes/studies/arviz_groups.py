"""The groups that ArviZ's own tools need beside the draws."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config import limits
from veribayes.errors import InputError
from veribayes.posterior.loo import own_scale
from veribayes.regression.design import Design, blocks
from veribayes.regression.draws import Draws
from veribayes.regression.parameters import Block, Coefficients
from veribayes.regression.regression import Regression
from veribayes.regression.trees import to_tree

if TYPE_CHECKING:
    import xarray as xr

_AXES = ("chain", "draw")
_CELLS_AT_ONCE = 500_000
_SERIES_CELLS_AT_ONCE = 5_000_000
_STEP = 1e-5  # where a central difference is most accurate, to about ten digits


def with_arviz_groups(
    tree: "xr.DataTree", regression: Regression, draws: Draws, seed: int
) -> "xr.DataTree":
    """A copy of `tree`, which holds `draws`. An improper prior gives no `prior` group."""
    import xarray as xr

    design = regression.design
    if (size := len(design) * len(draws)) > limits.ARVIZ_VALUES:
        raise InputError(
            f"rows × draws is {size:,}, past the limit of {limits.ARVIZ_VALUES:,} for `to_arviz`. "
            "Pass fewer draws, as in draws.isel(draw=slice(None, None, 10)). `loo()` and "
            "`plot('predictive')` of a posterior have no such limit."
        )
    # A stream of its own, since the draws may have come from the same seed.
    random = np.random.default_rng(seed).spawn(1)[0]
    log_likelihood, simulated = (np.empty((len(draws), len(design))) for _ in range(2))
    for rows in blocks(len(design), max(_CELLS_AT_ONCE // len(draws), 1)):
        log_likelihood[:, rows] = regression.pointwise_log_likelihood(draws, rows).T
        if design.series is None:
            simulated[:, rows] = regression.simulate(draws, random, rows).T
    if design.series:  # its noise carries over, so each draw needs all the rows together
        for some in blocks(len(draws), max(_SERIES_CELLS_AT_ONCE // len(design), 1)):
            simulated[some] = regression.simulate(draws.take(some), random).T
    log_likelihood += own_scale(design)[1]

    extended = (
        tree.copy(deep=True) if "posterior" in tree else xr.DataTree.from_dict({"posterior": tree})
    )
    samples = {axis: extended["posterior"][axis].to_numpy() for axis in _AXES}
    name, rows_by_label = _variable(design), {"row": _row_labels(design)}

    def pointwise(values: Array) -> xr.Dataset:
        variable = ((*_AXES, "row"), draws.by_chain(values))
        return xr.Dataset({name: variable}, samples | rows_by_label)

    densities = {key: (_AXES, draws.by_chain(one)) for key, one in _log_prior(draws).items()}
    groups: dict[str, Any] = {
        "log_likelihood": pointwise(log_likelihood),
        "posterior_predictive": pointwise(simulated),
        "observed_data": xr.Dataset({name: ("row", design.response.copy())}, rows_by_label),
        "log_prior": xr.Dataset(densities, samples),
    }
    if regression.prior.proper:
        before = regression.draw_from_prior(random, len(draws))
        in_chains = to_tree(before.take(slice(None), draws.chains), design)
        groups["prior"] = in_chains["posterior"].to_dataset()
    extended.update({key: xr.DataTree(group) for key, group in groups.items()})
    return extended


def _variable(design: Design) -> str:
    """The response's name, if a tree can hold it: `a/b` would be a path there."""
    name = design.response_name
    return name if name.isidentifier() and name not in (*_AXES, "row") else "y"


def _row_labels(design: Design) -> Array:
    index = design.table.index
    usable = index.is_unique and not isinstance(index, pd.MultiIndex)
    return index.to_numpy(copy=True) if usable else np.arange(len(index))


def _log_prior(draws: Draws) -> dict[str, Array]:
    """By block, the log prior density of the parameters as they are printed."""
    prior = draws.prior
    # The coefficients' prior may depend on other blocks, so its share is what they leave.
    whole = prior.unconstrain(draws.columns)
    left, others = prior.log_density(whole), {}
    for block in (block for block in prior.others if block.parameters):
        place = prior.places[block.name][1]
        free = block.unconstrain(draws.columns[:, place])
        # With `spread`, sigma's prior may be that of the noise at those columns' means.
        density = block.log_density(whole[:, place] if prior.sigma_at_means else free)
        others[block.name], left = density - _log_jacobian(block, free), left - density
    return {prior.coefficients.name: left, **others}


def _log_jacobian(block: Block, free: Array) -> Array | float:
    """Of the block's `constrain`, by differences, so that no block has to derive its own."""
    if isinstance(block, Coefficients):
        return 0.0
    steps = _STEP * np.eye(free.shape[1])
    slopes = [block.constrain(free + step) - block.constrain(free - step) for step in steps]
    return np.asarray(np.linalg.slogdet(np.stack(slopes, axis=1) / (2 * _STEP)).logabsdet)
