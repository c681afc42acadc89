"""Predict new rows: from the reference, or else from the draws."""

import warnings
from typing import Any

import pandas as pd

from veribayes.errors import ModelWarning
from veribayes.pipeline.stages.inputs import best_posterior, rebuild
from veribayes.regression.rows import take_columns
from veribayes.storage import layout, store
from veribayes.tables.frames import as_frame

ROWS_IN_REPORT = 30


def run(name: str, model: dict[str, Any], drawn: bool, new: str) -> None:
    folder, rows = layout.ANALYSES / name, as_frame(layout.table_of(new))
    with warnings.catch_warnings(action="ignore", category=ModelWarning):  # another job gives them
        regression = rebuild(model)
        posterior = best_posterior(regression, name, drawn)
    predictions = posterior.predict(rows)
    encoder = regression.design.right
    first = take_columns(rows.head(ROWS_IN_REPORT), encoder.variables, encoder.levels)
    store.write_csv(folder / "predictions.csv", predictions)
    store.write_json(
        folder / "predictions.json",
        {
            "rows": len(rows),
            "shown": len(first),
            "extrapolated": predictions["extrapolated"].sum(),
            "empty": predictions["mean_lower"].isna().sum(),
            "predictors": {column: _as_text(first[column]) for column in first.columns},
        },
    )


def _as_text(values: "pd.Series[Any]") -> list[str]:
    if values.dtype.kind == "f":
        values = values.map("{:.8g}".format, na_action="ignore")
    return values.astype(str).fillna("").tolist()
