"""Sample an analysis with NUTS."""

import os
import sys
from typing import Any

import veribayes.sampling  # noqa: F401  (so that the sampler's code counts in this stage's digest)
from veribayes.pipeline.jobs import THREADS_VARIABLE
from veribayes.pipeline.stages.inputs import rebuild
from veribayes.storage import layout, store


def run(name: str, model: dict[str, Any], seed: int, sampler: dict[str, Any]) -> None:
    regression, cores = rebuild(model), int(os.environ[THREADS_VARIABLE])
    slow = cores > 1 and len(regression.design) > 10_000
    draws = regression.fit(seed, cores=cores, progress=slow and sys.stderr.isatty(), **sampler)
    store.write_draws(layout.ANALYSES / name / "posterior.nc", draws)
