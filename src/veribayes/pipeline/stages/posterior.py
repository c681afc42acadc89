"""The exact posterior of a Gaussian analysis, and all that follows from it without sampling."""

from typing import Any

import numpy as np
import pandas as pd

from veribayes.errors import InputError
from veribayes.pipeline.stages.inputs import dataset_record, rebuild
from veribayes.posterior.draws import LeaveOneOut
from veribayes.report.views.predictive import densities
from veribayes.report.views.record import common_views, describe, describe_loo
from veribayes.storage import layout, store
from veribayes.studies.comparison import pointwise_table


def run(name: str, model: dict[str, Any], drawn: bool, seed: int, sensitivity: bool) -> None:
    folder, regression = layout.ANALYSES / name, rebuild(model)
    exact = regression.exact()
    record = describe(regression, dataset_record(model))
    record["method"] = exact.solution.noise.method
    record |= {"log_evidence": exact.log_evidence, "r2": exact.r2}
    try:
        loo = exact.loo()
        record["loo"] = describe_loo(loo)
    except InputError as error:  # the other rows give some row a density of zero
        loo = LeaveOneOut(np.full(len(regression.design), -np.inf))
        record["loo"] = {"undefined": str(error)}
    varied = regression.sensitivity() if sensitivity else None
    record["sensitivity"] = varied.conclusions if varied else []
    views = common_views(regression, exact.draws(seed), exact.predict, seed)
    views["densities"] = densities(exact.solution)
    views["draws"] = exact.draws(seed, chains=1, draws=200).coefficients

    store.write_csv(folder / "exact.csv", exact.summary())
    store.write_csv(
        folder / "sensitivity.csv", varied.table if varied else pd.DataFrame(columns=["varied"])
    )
    store.write_parquet(folder / "loo.parquet", pointwise_table(regression.design, loo))
    store.write_json(folder / "views.json", views, indent=None)
    store.write_json(folder / "model.json", record)
