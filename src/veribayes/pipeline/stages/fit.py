"""Sample an analysis with NUTS."""

import os
from typing import Any

import veribayes.sampling  # noqa: F401  (so that the sampler's code counts in this stage's digest)
from veribayes.pipeline.early_estimates import log_estimates
from veribayes.pipeline.jobs import THREADS_VARIABLE
from veribayes.pipeline.stages.inputs import rebuild
from veribayes.storage import layout, store


def run(name: str, model: dict[str, Any], seed: int, sampler: dict[str, Any]) -> None:
    regression, cores = rebuild(model), int(os.environ[THREADS_VARIABLE])
    log_estimates(regression)
    draws = regression.fit(seed, cores=cores, **sampler)
    store.write_draws(layout.ANALYSES / name / "posterior.nc", draws)
