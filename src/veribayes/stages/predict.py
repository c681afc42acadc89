"""Predict new rows: exactly where that is possible, and otherwise from draws."""

from typing import Any

from veribayes import layout, store
from veribayes.stages.inputs import rebuild


def run(name: str, model: dict[str, Any], new: str) -> None:
    folder, regression, rows = layout.ANALYSES / name, rebuild(model), layout.table_of(new)
    if regression.spec.likelihood.gaussian:
        predictions = regression.exact().predict(rows)
    else:
        predictions = regression.predict(store.read_draws(folder / "posterior.nc"), rows)
    store.write_csv(folder / "predictions.csv", predictions)
