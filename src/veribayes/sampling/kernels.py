"""How numba runs the graph's nodes, where PyTensor's own way is slow to compile or to load.

They are registered for a whole process, so only the compiler's own process has them.
"""

from functools import partial
from typing import Any

import numba
import numpy as np
from pytensor.link.numba.dispatch.basic import (
    numba_funcify,
    numba_funcify_and_cache_key,
    numba_funcify_default_op_cache_key,
    register_funcify_and_cache_key,
)
from pytensor.scalar.math import Psi
from pytensor.tensor.shape import SpecifyShape

from veribayes.sampling.operations import DenseProduct, LogitRows, SparseProduct

_kernel = partial(numba.njit, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")


def register() -> None:
    """Equal nodes also share one kernel, where PyTensor would compile each `a * b` anew."""
    register_funcify_and_cache_key(DenseProduct)(_dense)
    register_funcify_and_cache_key(SparseProduct)(_sparse)
    register_funcify_and_cache_key(LogitRows)(lambda op, **_: (_logit_rows, None))
    # The text of its error alone would take a tenth of the time to compile.
    register_funcify_and_cache_key(SpecifyShape)(lambda op, **_: (_kernel(lambda x, *_: x), None))
    # PyTensor's also serves negative numbers, for which every later fit would import it.
    register_funcify_and_cache_key(Psi)(lambda op, **_: (_digamma, None))
    kernels: dict[Any, Any] = {}

    def shared(op: Any, node: Any = None, **options: Any) -> Any:
        kernel, key = numba_funcify_and_cache_key(op, node=node, **options)
        if key is None or node is None:
            return kernel
        return kernels.setdefault((op, key, *(one.type for one in node.inputs)), kernel)

    keyed = {*numba_funcify_and_cache_key.registry, *numba_funcify_default_op_cache_key.registry}
    for kind in keyed - {object}:
        numba_funcify.register(kind, shared)


def _dense(op: DenseProduct, **_: Any) -> tuple[Any, None]:
    """Loops, since a call of BLAS costs more than a small product, and it is slow on thin ones."""
    return _sum_of_rows if op.transposed else _dot_with_rows, None


@_kernel
def _sum_of_rows(matrix: Any, vector: Any) -> Any:
    total = np.zeros(matrix.shape[1])
    odd = len(matrix) % 2
    for column in range(odd * len(total)):
        total[column] = vector[0] * matrix[0, column]
    for row in range(odd, len(matrix), 2):  # two at a time halve the passes over the total
        first, second = vector[row], vector[row + 1]
        for column in range(len(total)):
            total[column] += first * matrix[row, column] + second * matrix[row + 1, column]
    return total


@_kernel(fastmath={"reassoc"})  # type: ignore[untyped-decorator]
def _dot_with_rows(matrix: Any, strided: Any) -> Any:
    dots, vector = np.empty(len(matrix)), np.empty(matrix.shape[1])
    for column in range(len(vector)):
        vector[column] = strided[column]
    for row in range(len(dots)):
        total = 0.0
        for column in range(len(vector)):
            total += matrix[row, column] * vector[column]
        dots[row] = total
    return dots


def _sparse(op: SparseProduct, **_: Any) -> tuple[Any, str]:
    to, of = (1, 0) if op.transposed else (0, 1)

    def product(entries: Any, vector: Any, start: Any) -> Any:
        total = np.zeros(len(start))
        for row in range(len(total)):
            total[row] = start[row]
        for at in range(len(entries)):
            total[np.uint32(entries[at, to])] += entries[at, 2] * vector[np.uint32(entries[at, of])]
        return total

    return _kernel(product), f"sparse product {to}"


@_kernel(fastmath={"contract", "reassoc"})  # type: ignore[untyped-decorator]
def _logit_rows(line: Any, successes: Any, trials: Any) -> Any:
    """By series, which the processor sums for several rows at once. It cannot do so with `exp`."""
    slopes, log_likelihood = np.empty(len(line)), 0.0
    for row in range(len(line)):  # exp(-|x|), as the 512th power of a short series
        u = (abs(line[row]) if abs(line[row]) < 50 else 50.0) / -512
        rest = 1 / 24 + u * (1 / 120 + u * (1 / 720 + u * (1 / 5040 + u * (1 / 40320))))
        slopes[row] = (1 + u * (1 + u * (1 / 2 + u * (1 / 6 + u * rest)))) ** 512
    for row in range(len(line)):  # log(1 + small) is 2 atanh(half)
        x, small = line[row], slopes[row]
        half = small / (2 + small)
        u = half * half
        rest = 1 / 15 + u * (1 / 17 + u * (1 / 19 + u * (1 / 21 + u * (1 / 23 + u * (1 / 25)))))
        rest = 1 / 7 + u * (1 / 9 + u * (1 / 11 + u * (1 / 13 + u * rest)))
        total = 1 + u * (1 / 3 + u * (1 / 5 + u * rest))
        # Counted from the likelier outcome, so that a chance near 1 keeps its digits.
        surplus = successes[row] - trials[row] if x > 0 else successes[row]
        log_likelihood += surplus * x - trials[row] * 2 * half * total
        slopes[row] = surplus + trials[row] * (small if x > 0 else -small) / (1 + small)
    return np.asarray(log_likelihood), slopes


@_kernel
def _digamma(x: float) -> float:
    """Of a positive number: the recurrence up to 10, and from there the asymptotic series."""
    total = 0.0
    while 0 < x < 10:
        total, x = total - 1 / x, x + 1
    r = 1 / (x * x)
    series = r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))
    return float(total + np.log(x) - 0.5 / x - series)
