"""Run NUTS on a problem, with one of three engines."""

import os

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import Sampler
from veribayes.regression.draws import Draws
from veribayes.sampling.problem import Problem


def sample(
    problem: Problem, sampler: Sampler, seed: int, cores: int | None = None, progress: bool = False
) -> tuple[Draws, dict[str, Array]]:
    """Draws and sampler statistics. They do not depend on `cores`."""
    cores = min(cores or os.cpu_count() or 1, sampler.chains)
    if sampler.engine == "nutpie":
        from veribayes.sampling.nutpie_engine import run
    else:
        from veribayes.sampling.pymc_engine import run
    positions, statistics = run(problem, sampler, seed, cores, progress)
    kept = np.s_[:, sampler.thin - 1 :: sampler.thin]
    # Thinning must not hide a divergence.
    diverging = statistics["diverging"].reshape(sampler.chains, -1, sampler.thin).any(axis=2)
    statistics = {name: values[kept] for name, values in statistics.items()}
    return problem.draws(positions[kept]), statistics | {"diverging": diverging}
