"""Predict new rows: from the reference, or else from the draws."""

import warnings
from typing import Any

import pandas as pd

from veribayes.errors import InputError, ModelWarning
from veribayes.pipeline.sources import Source
from veribayes.pipeline.stages.inputs import best_posterior, rebuild
from veribayes.storage import layout, store
from veribayes.tables import columns
from veribayes.tables.frames import as_frame
from veribayes.tables.origin import Origin
from veribayes.tables.read import read_as_written

ROWS_IN_REPORT = 30


def run(
    name: str, model: dict[str, Any], drawn: bool, new: str, source: dict[str, Any], groups: bool
) -> None:
    folder, rows = layout.ANALYSES / name, as_frame(layout.table_of(new))
    with warnings.catch_warnings(action="ignore", category=ModelWarning):  # another job gives them
        regression = rebuild(model)
        posterior = best_posterior(regression, name, drawn)
    predictions = posterior.predict(rows, groups=groups)
    own = _as_written(rows, Source(**source))
    factors = [name for term in regression.design.groupings for name in term.factors if groups]
    predictors = (columns.find(rows, one) for one in [*factors, *regression.design.variables])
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
            "groups": groups,
            "new_levels": predictions["new_level"].sum() if "new_level" in predictions else 0,
            "empty": predictions["mean_lower"].isna().sum(),
            "predictors": shown.head(ROWS_IN_REPORT).rename(columns=apart).to_dict("list"),
        },
    )


def _as_written(rows: pd.DataFrame, source: Source) -> pd.DataFrame:
    """The new rows as text. A text file is read again, as its table keeps values, not spellings."""
    origin = Origin.of(rows.attrs)  # a Parquet file that we wrote has that of its own source
    if origin.unit != "line" or origin.file != source.file.name:
        return pd.DataFrame({label: _as_text(rows, label) for label in rows.columns})
    written = read_as_written(source.file, **source.reading)
    source.verified_checksum()
    return written.fillna("")


def _as_text(rows: pd.DataFrame, label: str) -> "pd.Series[str]":
    try:
        values = columns.column(rows, label, categorical=True)
    except InputError:  # a doubt about its meaning, which matters only to a model
        values = rows[label]
    text = values.astype(str).where(values.notna(), "")
    return text.str.removesuffix(".0") if values.dtype.kind == "f" else text
