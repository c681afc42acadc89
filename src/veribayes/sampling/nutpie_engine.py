"""nutpie's NUTS, on the compiled density."""

from typing import Any

import pyarrow as pa

from veribayes.arrays import Array
from veribayes.config.analyses import Sampler
from veribayes.progress import report_share, wanted
from veribayes.sampling.density import copy_function, density_function
from veribayes.sampling.nutpie_import import CompiledPyMCModel, sample
from veribayes.sampling.overlay import Overlay
from veribayes.sampling.packing import pack
from veribayes.sampling.problem import Problem

_STATISTICS = {"tree_depth": "depth", "lp": "logp"} | {
    name: name for name in ("diverging", "energy", "step_size", "n_steps")
}


def run(
    problem: Problem | Overlay, sampler: Sampler, seed: int, cores: int, progress: bool
) -> tuple[Array, dict[str, Array]]:
    size = problem.size
    if isinstance(problem, Overlay):
        density, numbers = problem.density, problem.numbers
    else:
        density, numbers = density_function(problem), pack(problem.numbers.values())
    model = CompiledPyMCModel(
        compiled_logp_func=density,
        compiled_expand_func=copy_function(),
        initial_point_func=problem.start,
        user_data=numbers,
        _n_dim=size,
        n_expanded=size,
        shape_info=(["position"], [slice(size)], [(size,)]),
        _shapes={"position": (size,)},
        **dict.fromkeys(["dims", "_coords", "logp_func", "expand_func"]),
        shared_data={},
        shared_var_keys={},
    )
    running = sample(
        model,
        draws=sampler.draws * sampler.thin,
        tune=sampler.tune,
        chains=sampler.chains,
        cores=cores,
        seed=seed,
        target_accept=sampler.target_accept,
        progress_bar=progress,
        progress_callback=_report if wanted() else None,
        return_raw_trace=True,
        blocking=False,  # when it blocks, Ctrl-C returns a short trace as if it were whole
    )
    try:
        draws, statistics = running.wait().get_arrow_trace()
    except KeyboardInterrupt:
        running.cancel()  # a notebook keeps the traceback, and with it the running chains
        raise

    def gather(chains: Any, name: str) -> Any:
        return pa.chunked_array([pa.array(chain.column(name))[sampler.tune :] for chain in chains])

    positions = gather(draws, "position").combine_chunks().flatten().to_numpy()
    return positions.reshape(sampler.chains, -1, size), {
        ours: gather(statistics, theirs).to_numpy().reshape(sampler.chains, -1)
        for ours, theirs in _STATISTICS.items()
    }


def _report(chains: list[Any]) -> None:
    report_share(sum(c.finished_draws for c in chains), sum(c.total_draws for c in chains))
