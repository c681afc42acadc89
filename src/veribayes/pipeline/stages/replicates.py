"""One shard of a calibration."""

from typing import Any

from veribayes.config.analyses import Sampler
from veribayes.pipeline.stages.inputs import rebuild
from veribayes.storage import layout, store
from veribayes.studies.replicates import rank_replicates


def run(name: str, shard: str, model: dict[str, Any], sampler: dict[str, Any], seed: int) -> None:
    regression, (first, last) = rebuild(model), map(int, shard.split("-"))
    ranks = rank_replicates(
        regression.design, regression.prior, Sampler.parse(sampler), seed, range(first, last + 1)
    )
    store.write_csv(layout.STUDIES / name / "shards" / f"{shard}.csv", ranks)
