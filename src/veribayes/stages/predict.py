"""Predict new rows: exactly where that is possible, and otherwise from draws."""

from typing import Any

from veribayes import layout, store
from veribayes.data.predictions import as_frame
from veribayes.data.rows import take_columns
from veribayes.stages.inputs import rebuild

ROWS_IN_REPORT = 30


def run(name: str, model: dict[str, Any], new: str) -> None:
    folder, regression, rows = (
        layout.ANALYSES / name,
        rebuild(model),
        as_frame(layout.table_of(new)),
    )
    if regression.spec.likelihood.gaussian:
        predictions = regression.exact().predict(rows)
    else:
        predictions = regression.predict(store.read_draws(folder / "posterior.nc"), rows)
    store.write_csv(folder / "predictions.csv", predictions)
    encoder = regression.design.right
    first = take_columns(rows, encoder.variables, encoder.levels).head(ROWS_IN_REPORT)
    store.write_json(
        folder / "predictions.json",
        {"rows": len(rows), "extrapolated": predictions["extrapolated"].sum()}
        | {"empty": predictions["mean_lower"].isna().sum(), "shown": len(first)}
        | {"predictors": first.astype(str).to_dict("list")},
    )
