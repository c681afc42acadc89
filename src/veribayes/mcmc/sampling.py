"""Run NUTS on a problem, with one of three engines."""

import os
from importlib.util import find_spec
from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import Sampler
from veribayes.draws import Draws
from veribayes.errors import InputError
from veribayes.mcmc.problem import Problem

THREADS_PAY_FROM = 20_000  # cells of X; below this a gradient is over before a thread wakes
_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "step_size": "step_size",
    "n_steps": "n_steps",
    "tree_depth": "depth",
    "lp": "logp",
}


def sample(
    problem: Problem, sampler: Sampler, seed: int, cores: int | None = None, progress: bool = False
) -> tuple[Draws, dict[str, Array]]:
    """Draws and sampler statistics. They do not depend on `cores`."""
    sampler.check_size(len(problem.start))
    cores = min(cores or os.cpu_count() or 1, sampler.chains)
    if problem.numbers["X"].size < THREADS_PAY_FROM:
        cores = 1
    run = _run_nutpie if sampler.engine == "nutpie" else _run_through_pymc
    positions, statistics = run(problem, sampler, seed, cores, progress)
    kept = np.s_[:, sampler.thin - 1 :: sampler.thin]
    # Thinning must not hide a divergence.
    diverging = statistics["diverging"].reshape(sampler.chains, -1, sampler.thin).any(axis=2)
    statistics = {name: values[kept] for name, values in statistics.items()}
    return problem.draws(positions[kept]), statistics | {"diverging": diverging}


def _run_nutpie(
    problem: Problem, sampler: Sampler, seed: int, cores: int, progress: bool
) -> tuple[Array, dict[str, Array]]:
    import nutpie
    import pyarrow as pa
    from nutpie.compiled_pyfunc import from_pyfunc

    from veribayes.mcmc.density import log_density

    density, size = log_density(problem), len(problem.start)
    model = from_pyfunc(
        size,
        make_logp_fn=lambda: density,
        make_expand_fn=lambda *seeds: lambda position: {"position": position},
        expanded_dtypes=[np.dtype(float)],
        expanded_shapes=[(size,)],
        expanded_names=["position"],
        make_initial_point_fn=lambda jitter: (
            problem.start + np.random.default_rng(jitter).uniform(-1, 1, size)
        ),
    )
    running = nutpie.sample(
        model,
        draws=sampler.draws * sampler.thin,
        tune=sampler.tune,
        chains=sampler.chains,
        cores=cores,
        seed=seed,
        target_accept=sampler.target_accept,
        progress_bar=progress,
        return_raw_trace=True,
        blocking=False,  # when it blocks, Ctrl-C returns a short trace as if it were whole
    )
    draws, statistics = running.wait().get_arrow_trace()

    def gather(chains: Any, name: str) -> Any:
        return pa.chunked_array([pa.array(chain.column(name))[sampler.tune :] for chain in chains])

    positions = gather(draws, "position").combine_chunks().flatten().to_numpy()
    return positions.reshape(sampler.chains, -1, size), {
        ours: gather(statistics, theirs).to_numpy().reshape(sampler.chains, -1)
        for ours, theirs in _STATISTICS.items()
    }


def _run_through_pymc(
    problem: Problem, sampler: Sampler, seed: int, cores: int, progress: bool
) -> tuple[Array, dict[str, Array]]:
    import pymc as pm

    from veribayes.mcmc.graph import build, free_values

    options: dict[str, Any] = {"target_accept": sampler.target_accept}
    if sampler.engine == "numpyro":
        if find_spec("numpyro") is None:
            raise InputError('`engine: numpyro` needs an extra: pip install ".[numpyro]"')
        options["chain_method"] = "vectorized"  # the default starts a thread for each chain
    model = build(problem)
    tree = pm.sample(
        sampler.draws * sampler.thin,
        tune=sampler.tune,
        chains=sampler.chains,
        cores=cores,
        random_seed=seed,
        nuts_sampler=sampler.engine,
        nuts=options,
        model=model,
        var_names=[rv.name for rv in model.free_RVs],  # not the mean, which grows with the rows
        progressbar=progress,
        quiet=not progress,
        compute_convergence_checks=False,
    )
    if tree.posterior.sizes["chain"] * tree.posterior.sizes["draw"] != (
        sampler.chains * sampler.draws * sampler.thin
    ):
        raise KeyboardInterrupt  # PyMC swallows Ctrl-C and returns what it has
    positions = []
    for value in free_values(model):
        rv = model.values_to_rvs[value]
        drawn = np.atleast_3d(tree.posterior[rv.name])
        positions.append(np.log(drawn) if model.rvs_to_transforms[rv] else drawn)
    statistics = {name: tree.sample_stats[name].to_numpy() for name in _STATISTICS}
    return np.concatenate(positions, axis=2), statistics
