"""For a Student-t analysis, what the exact stage gives for a Gaussian one, but from draws."""

import warnings
from functools import partial
from typing import Any

from veribayes import layout, store
from veribayes.errors import ModelWarning
from veribayes.stages.inputs import dataset_record, rebuild
from veribayes.studies.comparison import UNRELIABLE_K, pointwise_table
from veribayes.views.effects import shown_rows
from veribayes.views.record import common_views, describe, describe_loo


def run(name: str, model: dict[str, Any], seed: int) -> None:
    folder, regression = layout.ANALYSES / name, rebuild(model)
    for message in regression.warnings[len(regression.design.notes) :]:
        warnings.warn(message, ModelWarning, stacklevel=1)
    tree = store.read_draws(folder / "posterior.nc")
    draws, loo = regression.read_draws(tree), regression.loo(tree)
    pointwise = pointwise_table(regression.design, loo)
    record: dict[str, Any] = describe(regression, dataset_record(model)) | {
        "method": None,
        "log_evidence": None,
        "r2": draws.r2(regression.design, regression.reduction),
        "loo": describe_loo(loo),
        "sensitivity": [],
    }
    views = common_views(regression, draws, partial(regression.predict, tree), seed)
    pareto_k = pointwise["pareto_k"]
    shown = sorted({*shown_rows(regression.design), *pareto_k.nlargest(20).index})
    views["pareto_k"] = {
        "row": [row + 1 for row in shown],
        "k": pareto_k[shown],
        "limit": UNRELIABLE_K,
    }

    store.write_parquet(folder / "loo.parquet", pointwise)
    store.write_json(folder / "views.json", views, indent=None)
    store.write_json(folder / "model.json", record)
