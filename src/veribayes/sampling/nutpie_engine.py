"""nutpie's NUTS, on the compiled density.

This calls nutpie's compiled core directly, which is why its minor version is pinned. Its Python
part imports ArviZ, and so matplotlib, which would take longer than all the rest of a small fit.
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import pyarrow as pa

from veribayes.arrays import Array
from veribayes.config.analyses import Sampler
from veribayes.progress import report_share, wanted
from veribayes.sampling.density import copy_function, density_function
from veribayes.sampling.overlay import Overlay
from veribayes.sampling.packing import pack
from veribayes.sampling.problem import Problem

_MILLISECONDS = 100  # between two reports of progress
_STATISTICS = {"tree_depth": "depth", "lp": "logp"} | {
    name: name for name in ("diverging", "energy", "step_size", "n_steps")
}


def run(
    problem: Problem | Overlay, sampler: Sampler, seed: int, cores: int, progress: bool
) -> tuple[Array, dict[str, Array]]:
    core, size = _core(), problem.size
    settings = core.PyNutsSettings.Diag(seed)
    settings.update(
        {"num_tune": sampler.tune, "num_draws": sampler.draws * sampler.thin}
        | {"num_chains": sampler.chains, "target_accept": sampler.target_accept}
    )
    report = partial(_report, _print_share if progress else report_share)
    running = core.PySampler.from_pymc(
        settings,
        cores,
        _model(problem),
        core.ProgressType.none(),
        report if progress or wanted() else None,
        _MILLISECONDS,
        core.PyStorage.arrow(),
    )
    try:
        running.wait(None)
    except KeyboardInterrupt:
        running.abort()  # a notebook keeps the traceback, and with it the running chains
        raise
    if progress:
        print("\rSampling: 100%", file=sys.stderr)
    draws, statistics = running.take_results().get_arrow_trace()

    def gather(chains: Any, name: str) -> Any:
        return pa.chunked_array([pa.array(chain.column(name))[sampler.tune :] for chain in chains])

    positions = gather(draws, "position").combine_chunks().flatten().to_numpy()
    return positions.reshape(sampler.chains, -1, size), {
        ours: gather(statistics, theirs).to_numpy().reshape(sampler.chains, -1)
        for ours, theirs in _STATISTICS.items()
    }


@cache
def _core() -> Any:
    package = find_spec("nutpie")
    spec = package and PathFinder.find_spec("nutpie._lib", package.submodule_search_locations)
    if "nutpie" in sys.modules or not (spec and spec.loader):
        from nutpie import _lib

        return _lib
    spec.loader.exec_module(core := module_from_spec(spec))
    return core


def _model(problem: Problem | Overlay) -> Any:
    if isinstance(problem, Overlay):
        density, numbers = problem.density, problem.numbers
    else:
        density, numbers = density_function(problem), pack(problem.numbers.values())
    core, size, address, kept_alive = _core(), problem.size, numbers.ctypes.data, (density, numbers)
    lengths: dict[str, int] = {}  # of the dimensions, which `new_variables` fills in
    return core.PyMcModel(
        core.LogpFunc(density.address, address, kept_alive),
        core.ExpandFunc(size, size, copy_function().address, address, kept_alive),
        core.PyVariable.new_variables(["position"], ["float64"], [(size,)], lengths, {}),
        size,
        lengths,
        {},  # coordinates
        problem.start,
        None,  # a normalising flow
    )


def _report(show: Callable[[int, int], None], chains: list[Any]) -> None:
    show(sum(one.finished_draws for one in chains), sum(one.total_draws for one in chains))


def _print_share(done: int, total: int) -> None:
    print(f"\rSampling: {done / total:.0%}", end="", file=sys.stderr, flush=True)
