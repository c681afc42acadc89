"""Predict new rows: from the reference, or else from the draws."""

import warnings
from typing import Any

import pandas as pd

from veribayes.errors import InputError, ModelWarning
from veribayes.pipeline.stages.inputs import best_posterior, rebuild
from veribayes.storage import layout, store
from veribayes.tables import columns
from veribayes.tables.frames import as_frame

ROWS_IN_REPORT = 30


def run(name: str, model: dict[str, Any], drawn: bool, new: str) -> None:
    folder, rows = layout.ANALYSES / name, as_frame(layout.table_of(new))
    with warnings.catch_warnings(action="ignore", category=ModelWarning):  # another job gives them
        regression = rebuild(model)
        posterior = best_posterior(regression, name, drawn)
    predictions = posterior.predict(rows)
    own = pd.DataFrame({label: _as_written(rows, label) for label in rows.columns})
    predictors = (columns.find(rows, one) for one in regression.design.variables)
    # The first column is where tables keep their IDs.
    shown = own[list(dict.fromkeys(filter(None, [own.columns[0], *predictors])))]
    apart = {label: f"{label} (column)" for label in predictions.columns}
    store.write_csv(
        folder / "predictions.csv", pd.concat([predictions, own.rename(columns=apart)], axis=1)
    )
    store.write_json(
        folder / "predictions.json",
        {
            "rows": len(rows),
            "shown": min(len(rows), ROWS_IN_REPORT),
            "columns": list(predictions.columns),
            "extrapolated": predictions["extrapolated"].sum(),
            "empty": predictions["mean_lower"].isna().sum(),
            "predictors": shown.head(ROWS_IN_REPORT).rename(columns=apart).to_dict("list"),
        },
    )


def _as_written(rows: pd.DataFrame, label: str) -> "pd.Series[str]":
    """A column as text, in which 007 and 1.10 stay as they are."""
    try:
        values = columns.column(rows, label, categorical=True)
    except InputError:  # a doubt about its meaning, which matters only to a model
        values = rows[label]
    text = values.astype(str).where(values.notna(), "")
    # A gap turns whole numbers into floats.
    whole = values.dtype.kind == "f" and values.hasnans and (values.dropna() % 1 == 0).all()
    return text.str.removesuffix(".0") if whole else text
