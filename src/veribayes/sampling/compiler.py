"""Compile the PyMC model's log density and gradient, through PyTensor's numba backend."""

import os
import pickle
import sys
from typing import Any

import pymc as pm
import pytensor.tensor as pt
from pytensor.compile.mode import get_mode
from pytensor.graph.replace import graph_replace

from veribayes.arrays import Array
from veribayes.sampling import kernels
from veribayes.sampling.density import NAME_START, add_to_cache
from veribayes.sampling.graph import build
from veribayes.sampling.problem import Structure
from veribayes.storage.machine_code import make_machine_code_only_for

# Each takes an entry of a vector by working it out again, and so doubles all that follows from it.
_DOUBLING_REWRITES = ("local_subtensor_of_batch_dims", "local_subtensor_of_reduce")


def compile_density(structure: Structure, numbers: dict[str, Array]) -> Any:
    """A numba function from a position and the problem's numbers to the density and gradient."""
    model, position = build(structure, numbers), pt.dvector("position")
    pieces = {model.value_vars[0]: position}
    value = pm.pytensorf.rewrite_pregrad(model.logp())
    gradient = pt.grad(value, model.value_vars[0])
    inputs = {model[name]: model[name].type(name) for name in numbers}
    outputs = graph_replace([value, gradient], pieces | inputs, strict=False)
    # Checks of shapes and signs would double the code. A bad value gives nan, which NUTS rejects.
    mode = get_mode("NUMBA").including("local_remove_all_assert").excluding(*_DOUBLING_REWRITES)
    arguments = [position, *inputs.values()]
    return pm.compile(arguments, outputs, mode=mode, on_unused_input="ignore").vm.jit_fn


def main() -> None:
    """Compile the problem on standard input into the cache. `density` starts this process."""
    kernels.register()
    make_machine_code_only_for(NAME_START)
    structure, numbers = pickle.load(sys.stdin.buffer)
    add_to_cache(structure, numbers, compile_density(structure, numbers))
    os._exit(0)  # taking its objects apart would only keep the caller waiting
