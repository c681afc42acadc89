"""The table of predictions, whichever posterior fills it."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.errors import InputError, ModelWarning, in_quotes
from veribayes.regression.design import Design, blocks
from veribayes.regression.effects import UNSEEN
from veribayes.regression.lines import Lines
from veribayes.regression.response import response_transform
from veribayes.regression.rows import find_gaps, take_columns
from veribayes.tables import columns, origin

if TYPE_CHECKING:
    from veribayes.posterior.base import Posterior

OF_THE_LINE = ["mean", "median", "mean_sd", "mean_lower", "mean_upper"]
OF_A_NEW_VALUE = ["sd", "lower", "upper"]
_ROWS_AT_ONCE = 256
_BULK_ROWS = 20_000  # enough to repay the loading of compiled code


def predict(
    posterior: "Posterior", new: pd.DataFrame | None, interval: Interval, groups: bool
) -> pd.DataFrame:
    """One row for each new row, in order, or for each row that was fitted."""
    design = posterior.regression.design
    if new is None:
        rows = design if groups else design.at(design.table, factors=())
        complete, labels = np.ones(len(design), dtype=bool), design.table.index
        flags = {"extrapolated": np.zeros(len(design), dtype=bool)}
    else:
        (table, complete), labels = _predictors(design, new, groups), new.index
        rows = design.at(table, None if groups else ()) if len(table) else design.take(slice(0))
        flags = {"extrapolated": posterior.cloud.excludes(table)}
    if groups and design.groupings:
        flags["new_level"] = _new_levels(rows)
    frame = predict_rows(posterior, rows, interval)
    frame = frame.set_axis(pd.Index(np.flatnonzero(complete))).reindex(range(len(labels)))
    for name, flag in flags.items():
        frame[name] = False
        frame.loc[complete, name] = flag
    return frame.set_axis(labels)


def predict_rows(posterior: "Posterior", rows: Design, interval: Interval) -> pd.DataFrame:
    """For the model's design, or that design `at` other rows."""
    design = posterior.regression.design
    # Weights have no natural scale, so without a row's own there is no telling its noise.
    weights_known = (rows.weights is None) == (design.weights is None)
    noise_known = weights_known and bool(rows.spread) == bool(design.spread)
    transform = response_transform(design)
    names = OF_THE_LINE + OF_A_NEW_VALUE * noise_known
    filled = np.empty((len(names) + 1, len(rows)))
    bulk = len(rows) >= _BULK_ROWS and interval.kind == "equal_tailed"
    levels = (1 - interval.probability) / 2 + np.array([0, interval.probability])
    with_median = np.insert(levels, 1, 0.5)
    for some in blocks(len(rows), _ROWS_AT_ONCE):
        weights = np.ones(1) if rows.weights is None else rows.weights[some]
        line, value = posterior.predictive(Lines.fitted(rows, some), weights)
        if bulk:
            line.in_bulk(with_median)
            value.in_bulk(with_median if transform else levels)
        median = line.quantile(0.5)
        found = [line.mean, median, line.sd, *line.interval(interval)]
        if noise_known:
            found += [value.sd, *value.interval(interval)]
        filled[:, some] = [*found, value.quantile(0.5) if transform and noise_known else median]
    result = dict(zip(names, filled, strict=False))
    if design.spec.likelihood.trials:
        ends = {"": result["mean"], "_lower": result["mean_lower"], "_upper": result["mean_upper"]}
        trials = 1 if rows.weights is None else rows.weights
        result |= {f"probability{name}": end / trials for name, end in ends.items()}
    if transform:
        ends = {"median": filled[-1]} | {k: result[k] for k in ("lower", "upper") if noise_known}
        result |= {f"response_{name}": transform.inverse(end) for name, end in ends.items()}
    return pd.DataFrame(result)


def _predictors(design: Design, new: pd.DataFrame, groups: bool) -> tuple[pd.DataFrame, Array]:
    def lacking(names: list[str]) -> str:
        return in_quotes(name for name in names if columns.find(new, name) is None)

    factors = [name for term in design.groupings for name in term.factors] if groups else []
    if absent := lacking(factors):
        raise InputError(
            f"There is no {absent} in {origin.source(new)}. Add it, with a new name for a level "
            "that was not fitted, or ask for the population's line with `groups=False` (in a "
            "config, `predict_groups: false`)."
        )
    weights = [design.spec.weight_column] if design.spec.weight_column else []
    of_noise = weights + (design.spread.encoder.variables if design.spread else [])
    if (absent := lacking(of_noise)) and design.spec.likelihood.trials:
        _warn(
            f"There is no {absent} in {origin.source(new)}, so only the chance of success in one "
            "trial is predicted. Add it to get the number of successes."
        )
    elif absent:
        why = ", and weights have no natural scale" if lacking(weights) else ""
        _warn(
            f"There is no {absent} in {origin.source(new)}, so only the line is predicted. A new "
            f"value's noise depends on it{why}: add it to get that too."
        )
    table = take_columns(
        new, [*design.variables, *factors, *of_noise * (not absent)], design.labels
    )
    gaps, where = find_gaps(table)
    if where and design.spec.missing != "drop":
        raise InputError(
            f"Cannot predict: values are missing in {where}. With `missing: drop`, those rows "
            "get empty predictions."
        )
    if where:
        _warn(f"Predictions are empty where values are missing: {where}.")
    return table[~gaps], ~gaps


def _new_levels(rows: Design) -> Array:
    flags = np.zeros(len(rows), dtype=bool)
    for term in rows.groupings:
        if (unseen := term.codes == UNSEEN).any():
            flags |= unseen
            _warn(
                f"The model has not seen the level of '{term.name}' at {rows.locate(unseen)}, so "
                "its effects are drawn from the population."
            )
    return flags


def _warn(message: str) -> None:
    warnings.warn(message, ModelWarning, stacklevel=5)
