"""The table of predictions for new rows, whichever posterior fills it."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.errors import InputError, ModelWarning
from veribayes.regression.design import Design, blocks, stack, weights_of
from veribayes.regression.response import response_transform
from veribayes.regression.rows import find_gaps, take_columns
from veribayes.tables import columns, origin

COLUMNS = ["mean", "mean_sd", "mean_lower", "mean_upper", "sd", "lower", "upper"]


def predict(
    design: Design,
    new: pd.DataFrame,
    describe: Callable[[Array, Array], tuple[Array, ...]],
    median: Callable[[Array, Array], Array],
) -> pd.DataFrame:
    """One row for each new row, in order.

    `describe` maps design rows and their noise multiples to `COLUMNS`, and `median` to the median
    of a new observation.
    """
    table, complete = _predictors(design, new)
    values = design.right.encode(table) if len(table) else []
    weighted = design.spec.weights in table.columns
    weights = weights_of(table, design.spec) if weighted else None
    noise = np.ones(len(table)) if weights is None else weights**-0.5
    transform = response_transform(design)
    filled = np.empty((len(COLUMNS) + 1, len(table)))
    for rows in blocks(len(table), 512):
        matrix = stack(values, rows)
        filled[:-1, rows] = describe(matrix, noise[rows])
        if transform:
            filled[-1, rows] = median(matrix, noise[rows])
    result = dict(zip(COLUMNS, filled, strict=False))
    if transform:
        ends = {"median": filled[-1], "lower": result["lower"], "upper": result["upper"]}
        result |= {f"response_{name}": transform.inverse(end) for name, end in ends.items()}
    frame = pd.DataFrame(result, index=np.flatnonzero(complete)).reindex(range(len(new)))
    frame["extrapolated"] = False
    frame.loc[complete, "extrapolated"] = _outside_training(design, table)
    return frame.set_axis(new.index)


def _predictors(design: Design, new: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
    names, weights = list(design.right.variables), design.spec.weights
    if weights and columns.find(new, weights) is not None:
        names.append(weights)
    elif weights:
        message = f"There is no '{weights}' in {origin.source(new)}, so new rows have weight 1."
        warnings.warn(message, ModelWarning, stacklevel=4)
    table = take_columns(new, names, design.right.levels)
    lacking, where = find_gaps(table)
    if where and design.spec.missing != "drop":
        raise InputError(
            f"Cannot predict: values are missing in {where}. With `missing: drop`, those rows "
            "get empty predictions."
        )
    if where:
        message = f"Predictions are empty where values are missing: {where}."
        warnings.warn(message, ModelWarning, stacklevel=4)
    return table[~lacking], ~lacking


def _outside_training(design: Design, table: pd.DataFrame) -> Array:
    """Whether any numeric predictor lies outside its training range."""
    seen, asked = design.right.numeric(design.table), design.right.numeric(table)
    outside = np.zeros(len(table), dtype=bool)
    for name in set(design.right.variables) - set(design.right.levels):
        outside |= ~asked[name].between(seen[name].min(), seen[name].max()).to_numpy()
    return outside
