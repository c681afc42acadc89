"""Draws as an ArviZ DataTree, and back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from veribayes.arrays import Array
from veribayes.errors import InputError, listing
from veribayes.regression.design import Design
from veribayes.regression.draws import Draws
from veribayes.regression.effects import effect_labels
from veribayes.regression.priors import Prior

if TYPE_CHECKING:
    import xarray as xr

EFFECTS = "effect"
_AXES = ("chain", "draw")


def variables(prior: Prior) -> dict[str, dict[str | None, int]]:
    """For each variable of a tree, the column of each entry. A scalar's one entry is None."""
    found: dict[str, dict[str | None, int]] = {}
    for column, parameter in enumerate(prior.parameters):
        found.setdefault(parameter.variable, {})[parameter.entry] = column
    return found


def dimension(variable: str) -> str:
    return "term" if variable == "coef" else f"{variable}_term"


def to_dataset(draws: Draws) -> "xr.Dataset":
    import xarray as xr

    columns = draws.by_chain(draws.columns)
    coords: dict[str, Any] = {axis: np.arange(columns.shape[i]) for i, axis in enumerate(_AXES)}
    arrays: dict[str, Any] = {}
    for name, entries in variables(draws.prior).items():
        if None in entries:
            arrays[name] = (_AXES, columns[..., entries[None]].copy())
        else:
            arrays[name] = ((*_AXES, dimension(name)), columns[..., list(entries.values())])
            coords[dimension(name)] = list(entries)
    return xr.Dataset(arrays, coords)


def to_tree(
    draws: Draws, design: Design, statistics: Mapping[str, Array] | None = None
) -> "xr.DataTree":
    """It holds only parameters and level effects, so it does not grow with the rows."""
    import xarray as xr

    posterior = to_dataset(draws)
    if draws.effects is not None:
        posterior.coords[dimension(EFFECTS)] = effect_labels(design.effects)
        posterior[EFFECTS] = ((*_AXES, dimension(EFFECTS)), draws.by_chain(draws.effects))
    statistics = statistics or {"diverging": draws.by_chain(np.zeros(len(draws), dtype=bool))}
    sample_stats = xr.Dataset(
        {name: (_AXES, values) for name, values in statistics.items()},
        {axis: posterior[axis] for axis in _AXES},
    )
    tree = xr.DataTree.from_dict({"posterior": posterior, "sample_stats": sample_stats})
    tree.attrs["formula"] = design.spec.formula
    return tree


def from_tree(tree: Any, prior: Prior, design: Design) -> Draws:
    """Read any sampler's `posterior` group, matching the entries of vectors by label."""
    formula = design.spec.formula
    recorded = getattr(tree, "attrs", {}).get("formula", formula)
    if "".join(recorded.split()) != "".join(formula.split()):
        raise InputError(f"These draws are of {recorded}, but the model is {formula}.")
    posterior, needed = getattr(tree, "posterior", tree), variables(prior)
    names = [*needed, *[EFFECTS] * bool(design.effects)]
    if absent := [name for name in names if name not in getattr(posterior, "data_vars", ())]:
        raise InputError(f"The draws need a `posterior` group with {listing(absent)}.")
    parts = {name: _entries(posterior[name], list(entries)) for name, entries in needed.items()}
    chains, length = next(iter(parts.values())).shape[:2]
    columns = np.empty((chains, length, len(prior.parameters)))
    for name, entries in needed.items():
        columns[..., list(entries.values())] = parts[name]
    effects = None
    if design.effects:
        effects = _entries(posterior[EFFECTS], effect_labels(design.effects))
        effects = effects.reshape(chains * length, -1).astype(float, copy=False)
    return Draws(prior, columns.reshape(chains * length, -1), chains, effects=effects)


def _entries(variable: Any, entries: list[Any]) -> Array:
    """As (chain, draw, entry)."""
    axes = _AXES if entries == [None] else (*_AXES, dimension(variable.name))
    if variable.ndim != len(axes) or not set(_AXES) <= set(variable.dims):
        raise InputError(f"`{variable.name}` must have the dimensions ({', '.join(axes)}).")
    variable = variable.transpose(*_AXES, ...)
    if entries == [None]:
        return np.asarray(variable.to_numpy()[..., None])
    labels = variable[variable.dims[2]].to_numpy().tolist()
    if labels in (entries, list(range(len(entries)))):
        return np.asarray(variable.to_numpy())
    if sorted(map(str, labels)) != sorted(entries):
        raise InputError(
            f"These draws are of {listing(labels)}, but the model has {listing(entries)}."
        )
    places = {str(label): place for place, label in enumerate(labels)}
    return np.asarray(variable.to_numpy()[..., [places[entry] for entry in entries]])
