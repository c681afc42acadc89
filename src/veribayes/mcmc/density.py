"""The log density and its gradient, compiled once for each structure and kept on disk."""

from collections.abc import Callable
from typing import Any

import pymc as pm
import pytensor
import pytensor.tensor as pt
from filelock import FileLock
from pytensor.graph.replace import graph_replace
from pytensor.link.numba.dispatch.basic import numba_njit

from veribayes.arrays import Array
from veribayes.mcmc.graph import build, free_values
from veribayes.mcmc.problem import Problem, Structure

_COMPILED: dict[Structure, Any] = {}


def log_density(problem: Problem) -> Callable[[Array], tuple[float, Array]]:
    """A function from a position to the log density and its gradient."""
    numbers = tuple(problem.numbers.values())
    if problem.structure not in _COMPILED:
        function = _compile(problem)
        # numba's cache has no lock, and one process can compile for all that start together.
        with FileLock(pytensor.config.base_compiledir / "veribayes.lock"):
            function(problem.start, *numbers)
        _COMPILED[problem.structure] = function
    compiled = _COMPILED[problem.structure]

    def evaluate(position: Array) -> tuple[float, Array]:
        value, gradient = compiled(position, *numbers)
        return float(value), gradient

    return evaluate


def _compile(problem: Problem) -> Any:
    model, position = build(problem), pt.dvector("position")
    coefficients, *scalars = free_values(model)
    pieces = {coefficients: position[: position.shape[0] - len(scalars)]}
    pieces |= {value: position[index - len(scalars)] for index, value in enumerate(scalars)}
    inputs = {model[name]: model[name].type(name) for name in problem.numbers}
    value = pm.pytensorf.rewrite_pregrad(model.logp())
    gradient = pt.concatenate([part.ravel() for part in pt.grad(value, list(pieces))])
    function = pm.compile(
        [position, *inputs.values()],
        graph_replace([value, gradient], pieces | inputs, strict=False),
        mode="NUMBA",
        on_unused_input="ignore",
    )
    # PyTensor's wrapper reuses its storage and holds the GIL, so chains could not run in threads.
    return numba_njit(function.vm.jit_fn.py_func, final_function=True, cache=True, nogil=True)
