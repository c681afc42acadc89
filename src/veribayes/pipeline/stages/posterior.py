"""An analysis's posterior, without MCMC where that is possible, and all that follows from it."""

from typing import Any

import pandas as pd

from veribayes.pipeline.early_estimates import log_estimates
from veribayes.pipeline.stages.inputs import best_posterior, dataset_record, rebuild
from veribayes.posterior.marginals import SUMMARY
from veribayes.reference.base import Reference
from veribayes.report.views.answers import unasked
from veribayes.report.views.figures import views_of
from veribayes.report.views.record import describe, describe_loo
from veribayes.storage import layout, store
from veribayes.studies.comparison import default_test, pointwise_table, score
from veribayes.studies.sensitivity import Sensitivity, prior_sensitivity

_NOT_VARIED = "The prior was not varied, since that needs a reference."


def run(name: str, model: dict[str, Any], drawn: bool, seed: int, sensitivity: bool) -> None:
    folder, regression = layout.ANALYSES / name, rebuild(model)
    log_estimates(regression)
    posterior = best_posterior(regression, name, drawn)
    record = describe(posterior, dataset_record(model)) | {"warnings": regression.warnings}
    loo, undefined = score(posterior)
    record["loo"] = {"undefined": undefined} if undefined else describe_loo(loo)
    record["default_test"] = default_test(posterior.regression)
    if regression.design.effects:
        record["variance_shares"] = posterior.variance_shares().reset_index().to_dict("records")
    summary = pd.DataFrame(columns=["parameter", *SUMMARY, "error"])
    varied = Sensitivity(pd.DataFrame(columns=["varied"]), [_NOT_VARIED] * sensitivity)
    if isinstance(posterior, Reference):
        summary = posterior.summary().assign(error=posterior.errors)
        varied = prior_sensitivity(posterior) if sensitivity else varied

    if regression.spec.exact:
        store.write_csv(folder / "exact.csv", summary[SUMMARY])
    else:
        store.write_csv(folder / "reference.csv", summary)
    store.write_csv(folder / "sensitivity.csv", varied.table)
    store.write_parquet(folder / "loo.parquet", pointwise_table(regression.design, loo))
    views = views_of(posterior, loo, seed) | {"unasked": unasked(posterior)}
    if regression.design.groupings:
        store.write_csv(folder / "groups.csv", posterior.groups())
    store.write_json(folder / "views.json", views, indent=None)
    record |= {"sensitivity": varied.conclusions, "depends_on_prior": varied.dependence}
    store.write_json(folder / "model.json", record)
