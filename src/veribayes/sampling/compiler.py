"""Compile the PyMC model's log density and gradient, through PyTensor's numba backend."""

import os
import pickle
import sys
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.compile.mode import get_mode
from pytensor.graph.replace import graph_replace
from pytensor.link.numba.dispatch.basic import register_funcify_and_cache_key
from pytensor.tensor.math import Dot

from veribayes.sampling.density import add_to_cache
from veribayes.sampling.graph import build
from veribayes.sampling.problem import Problem


@register_funcify_and_cache_key(Dot)  # type: ignore[untyped-decorator]
def _numba_dot(op: Dot, **_: Any) -> tuple[Any, None]:
    """numba's own product. PyTensor's would have every later fit import PyTensor, to find BLAS."""
    return _product, None


@numba.njit  # type: ignore[untyped-decorator]
def _product(left: Any, right: Any) -> Any:
    if right.shape[1] == 1:
        return _times_vector(left, right[:, 0]).reshape(-1, 1)
    if left.shape[0] == 1:
        return _times_vector(right.T, left[0]).reshape(1, -1)
    return np.ascontiguousarray(left) @ np.ascontiguousarray(right)


@numba.njit  # type: ignore[untyped-decorator]
def _times_vector(matrix: Any, vector: Any) -> Any:
    if matrix.flags.f_contiguous:
        return np.asfortranarray(matrix) @ np.ascontiguousarray(vector)
    return np.ascontiguousarray(matrix) @ np.ascontiguousarray(vector)


def compile_density(problem: Problem) -> Any:
    """A numba function from a position and the problem's numbers to the density and gradient."""
    model, position = build(problem.structure, problem.numbers), pt.dvector("position")
    pieces = {model.value_vars[0]: position}
    value = pm.pytensorf.rewrite_pregrad(model.logp())
    gradient = pt.grad(value, model.value_vars[0])
    inputs = {model[name]: model[name].type(name) for name in problem.numbers}
    outputs = graph_replace([value, gradient], pieces | inputs, strict=False)
    # Checks of shapes and signs would double the code. A bad value gives nan, which NUTS rejects.
    mode = get_mode("NUMBA").including("local_remove_all_assert")
    arguments = [position, *inputs.values()]
    return pm.compile(arguments, outputs, mode=mode, on_unused_input="ignore").vm.jit_fn


def main() -> None:
    """Compile the problem on standard input into the cache. `density` starts this process."""
    problem = pickle.load(sys.stdin.buffer)
    add_to_cache(problem, compile_density(problem))
    os._exit(0)  # taking its objects apart would only keep the caller waiting
