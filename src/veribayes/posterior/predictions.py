"""The table of predictions, whichever posterior fills it."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.errors import InputError, ModelWarning
from veribayes.regression.design import Design, blocks, stack, weights_of
from veribayes.regression.lines import Lines
from veribayes.regression.response import response_transform
from veribayes.regression.rows import find_gaps, take_columns
from veribayes.tables import columns, origin

if TYPE_CHECKING:
    from veribayes.posterior.base import Posterior

OF_THE_LINE = ["mean", "median", "mean_sd", "mean_lower", "mean_upper"]
OF_A_NEW_VALUE = ["sd", "lower", "upper"]
_ROWS_AT_ONCE = 256


def predict(posterior: "Posterior", new: pd.DataFrame | None, interval: Interval) -> pd.DataFrame:
    """One row for each new row, in order, or for each row that was fitted."""
    design = posterior.regression.design
    if new is None:
        frame = predict_rows(posterior, design.table, interval, design.columns)
        return frame.assign(extrapolated=False).set_axis(design.table.index)
    table, complete = _predictors(design, new)
    frame = predict_rows(posterior, table, interval)
    frame = frame.set_axis(pd.Index(np.flatnonzero(complete))).reindex(range(len(new)))
    frame["extrapolated"] = False
    frame.loc[complete, "extrapolated"] = posterior.cloud.excludes(table)
    return frame.set_axis(new.index)


def predict_rows(
    posterior: "Posterior",
    table: pd.DataFrame,
    interval: Interval,
    encoded: list[Array] | None = None,
) -> pd.DataFrame:
    """For a table whose columns are already typed and complete."""
    design = posterior.regression.design
    values = encoded or (design.right.encode(table) if len(table) else [])
    # Weights have no natural scale, so without a row's own there is no telling its noise.
    noise_known = design.spec.weights is None or design.spec.weights in table.columns
    weights = weights_of(table, design.spec) if noise_known else None
    transform = response_transform(design)
    names = OF_THE_LINE + OF_A_NEW_VALUE * noise_known
    filled = np.empty((len(names) + 1, len(table)))
    for rows in blocks(len(table), _ROWS_AT_ONCE):
        lines = Lines.of_coefficients(stack(values, rows))
        line, value = posterior.predictive(lines, np.ones(1) if weights is None else weights[rows])
        median = line.quantile(0.5)
        found = [line.mean, median, line.sd, *line.interval(interval)]
        if noise_known:
            found += [value.sd, *value.interval(interval)]
        filled[:, rows] = [*found, value.quantile(0.5) if transform and noise_known else median]
    result = dict(zip(names, filled, strict=False))
    if transform:
        ends = {"median": filled[-1]} | {k: result[k] for k in ("lower", "upper") if noise_known}
        result |= {f"response_{name}": transform.inverse(end) for name, end in ends.items()}
    return pd.DataFrame(result)


def _predictors(design: Design, new: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
    names, weights = list(design.right.variables), design.spec.weights
    if weights and columns.find(new, weights) is not None:
        names.append(weights)
    elif weights:
        message = (
            f"There is no '{weights}' in {origin.source(new)}, so only the line is predicted. A "
            "new value's spread depends on its weight, and weights have no natural scale: add the "
            "column to get it."
        )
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
