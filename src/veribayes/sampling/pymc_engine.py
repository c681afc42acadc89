"""PyMC's own NUTS, or NumPyro's, through `pm.sample`."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import pymc as pm
from pymc.model.transform.optimization import freeze_dims_and_data

from veribayes.arrays import Array
from veribayes.config.analyses import Sampler
from veribayes.errors import InputError
from veribayes.sampling.graph import build
from veribayes.sampling.problem import Problem

_STATISTICS = ["tree_depth", "lp", "diverging", "energy", "step_size", "n_steps"]


def run(
    problem: Problem, sampler: Sampler, seed: int, cores: int, progress: bool
) -> tuple[Array, dict[str, Array]]:
    options: dict[str, Any] = {"target_accept": sampler.target_accept}
    model = build(problem.structure, problem.numbers)
    if sampler.engine == "numpyro":
        if find_spec("numpyro") is None:
            raise InputError('`engine: numpyro` needs an extra: pip install ".[numpyro]"')
        options["chain_method"] = "vectorized"  # the default starts a thread for each chain
        model = freeze_dims_and_data(model)  # JAX slices only at constants
    seeds = np.random.default_rng(seed).integers(2**32, size=sampler.chains)
    tree = pm.sample(
        sampler.draws * sampler.thin,
        tune=sampler.tune,
        chains=sampler.chains,
        cores=cores,
        random_seed=seed,
        nuts_sampler=sampler.engine,
        nuts=options,
        model=model,
        initvals=[{"position": problem.start(one)} for one in seeds],
        progressbar=progress,
        quiet=not progress,
        compute_convergence_checks=False,
    )
    made = tree.posterior.sizes["chain"] * tree.posterior.sizes["draw"]
    if made != sampler.chains * sampler.draws * sampler.thin:
        raise KeyboardInterrupt  # PyMC swallows Ctrl-C and returns what it has
    statistics = {name: tree.sample_stats[name].to_numpy() for name in _STATISTICS}
    return tree.posterior["position"].to_numpy(), statistics
