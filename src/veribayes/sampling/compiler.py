"""Compile the PyMC model's log density and gradient, through PyTensor's numba backend."""

from typing import Any

import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace

from veribayes.sampling.graph import build
from veribayes.sampling.problem import Problem


def compile_density(problem: Problem) -> Any:
    """A numba function from a position and the problem's numbers to the density and gradient."""
    model, position = build(problem.structure, problem.numbers), pt.dvector("position")
    pieces = {model.value_vars[0]: position}
    value = pm.pytensorf.rewrite_pregrad(model.logp())
    gradient = pt.grad(value, model.value_vars[0])
    inputs = {model[name]: model[name].type(name) for name in problem.numbers}
    # With fastmath, freshly compiled code rounds differently from the same code once cached.
    with pytensor.config.change_flags(numba__fastmath=False):
        outputs = graph_replace([value, gradient], pieces | inputs, strict=False)
        return pm.compile(
            [position, *inputs.values()], outputs, mode="NUMBA", on_unused_input="ignore"
        ).vm.jit_fn
