"""One shard of a calibration."""

import json
from typing import Any

import pandas as pd

from veribayes import progress
from veribayes.config.analyses import Sampler
from veribayes.pipeline.stages.inputs import rebuild
from veribayes.regression.wording import wording
from veribayes.storage import layout, store
from veribayes.studies.replicates import rank_replicates


def run(name: str, shard: str, model: dict[str, Any], sampler: dict[str, Any], seed: int) -> None:
    regression, (first, last) = rebuild(model).regression, map(int, shard.split("-"))
    replicates = progress.counting(range(first, last + 1))
    ranks = rank_replicates(regression, Sampler.parse(sampler), seed, replicates)
    # Two more rows of headings give what readers see: a name, and what a slope is made of.
    names = {parameter.label: parameter.title for parameter in regression.prior.parameters}
    names["log_likelihood"] = "Log likelihood"
    made_of = wording(regression.design)["parts"]
    slopes = (one for one in regression.prior.parameters if one.role == "slope")
    parts = {one.label: made_of[one.entry] for one in slopes if one.entry in made_of}
    ranks.columns = pd.MultiIndex.from_tuples(
        (key, names.get(key, key), json.dumps(parts.get(key, []))) for key in ranks.columns
    )
    store.write_csv(layout.STUDIES / name / "shards" / f"{shard}.csv", ranks)
