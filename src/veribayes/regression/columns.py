"""The table's columns that a model uses, beside those of its line."""

import re

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import ModelSpec
from veribayes.errors import InputError, listing
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Formula
from veribayes.regression.rows import take_columns
from veribayes.tables import columns, origin


def reserved(spec: ModelSpec) -> list[str]:
    """The columns that keys beside the formula name."""
    ar1 = spec.likelihood.ar1
    return [name for name in (spec.weight_column, *((ar1.time, ar1.by) if ar1 else ())) if name]


def columns_used(
    spec: ModelSpec, formulas: list[Formula], frame: pd.DataFrame, labels: set[str] | None = None
) -> pd.DataFrame:
    names = [name for formula in formulas for name in formula.variables]
    if labels is None:
        ar1 = spec.likelihood.ar1
        valued = {name for one in formulas for name in one.variables if name not in one.labels}
        labels = {*names, (ar1 and ar1.by) or ""} - valued - {spec.weight_column, ar1 and ar1.time}
    return take_columns(frame, [*names, *reserved(spec)], labels)


def weights_of(table: pd.DataFrame, spec: ModelSpec) -> Array | None:
    """Precision weights, or a binomial's trials."""
    if (name := spec.weight_column) is None:
        return None
    trials = spec.likelihood.trials is not None
    if table[name].dtype.kind not in "iuf":
        raise InputError(f"The {'trials' if trials else 'weights'}, '{name}', must be numbers.")
    weights = table[name].to_numpy(float)
    usable = (weights > 0) & np.isfinite(weights)
    rule = f"The weight '{name}' must be positive and finite"
    if trials:
        usable &= weights == np.round(weights)
        rule = f"The number of trials '{name}' must be a whole number from 1"
    if not usable.all():
        empty = trials and not weights[~usable].any()
        advice = " Such rows say nothing: leave them out with `where`." if empty else ""
        place = origin.locate(table, table.index[~usable])
        raise InputError(f"{rule}, but is {weights[~usable][0]:g} at {place}.{advice}")
    return weights


def level_notes(encoder: Encoder) -> list[str]:
    notes = []
    for name, levels in encoder.levels.items():
        texts = [level for level in levels if isinstance(level, str)]
        for group in columns.look_alikes(texts):
            notes.append(
                f"The levels {listing(map(repr, group))} of '{name}' look alike. They are kept "
                "apart: correct the data if they mean the same."
            )
        if texts and all(re.fullmatch(r"\d\d?:\d\d(:\d\d)?", text) for text in texts):
            notes.append(f"The times in '{name}' are taken for categories, not for numbers.")
        if len(levels) == 1:
            notes.append(f"'{name}' has one level, {levels[0]!r}, so it explains nothing.")
    return notes
