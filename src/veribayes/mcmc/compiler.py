"""Compile the PyMC model's log density and gradient, through PyTensor's numba backend."""

from typing import Any

import numba
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace

from veribayes.arrays import Array
from veribayes.mcmc.graph import build, free_values
from veribayes.mcmc.problem import Problem


def compile_density(problem: Problem) -> Any:
    """f(key, position, `problem.packed()`), for numba, giving the log density and its gradient."""
    model, position = build(problem), pt.dvector("position")
    coefficients, *scalars = free_values(model)
    pieces = {coefficients: position[: position.shape[0] - len(scalars)]}
    pieces |= {value: position[index - len(scalars)] for index, value in enumerate(scalars)}
    value = pm.pytensorf.rewrite_pregrad(model.logp())
    gradient = pt.concatenate([part.ravel() for part in pt.grad(value, list(pieces))])
    inputs = {model[name]: model[name].type(name) for name in problem.numbers}
    # The finished function is cached whole, and PyTensor's cache of its parts has no lock.
    with pytensor.config.change_flags(numba__cache=False):
        outputs = graph_replace([value, gradient], pieces | inputs, strict=False)
        function = pm.compile(
            [position, *inputs.values()], outputs, mode="NUMBA", on_unused_input="ignore"
        ).vm.jit_fn
    # numba cannot loop over arrays of different ranks, so the call is written out.
    arguments = (
        f"view{array.ndim}(packed, {i})" for i, array in enumerate(problem.numbers.values())
    )
    names = {"function": function, "view0": _scalar, "view1": _vector, "view2": _matrix}
    return eval(f"lambda key, position, packed: function(position, {', '.join(arguments)})", names)


@numba.njit
def _vector(packed: Array, index: int) -> Array:
    return packed[int(packed[1 + 3 * index]) : int(packed[2 + 3 * index])]


@numba.njit
def _scalar(packed: Array, index: int) -> Array:
    return _vector(packed, index).reshape(())


@numba.njit
def _matrix(packed: Array, index: int) -> Array:
    values, columns = _vector(packed, index), int(packed[3 + 3 * index])
    return values.reshape((values.size // columns, columns))
