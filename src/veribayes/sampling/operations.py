"""The work that a gradient does for every row, as single nodes of a graph.

PyTensor spells a dense product with three nodes and a sparse one with six. Each node costs time to
compile, and again in every gradient. Any backend can run the graph inside these; numba gets a
kernel from `kernels.py`.
"""

from dataclasses import dataclass
from typing import Any

import pytensor.tensor as pt
from pytensor.compile.builders import SymbolicOp
from pytensor.gradient import disconnected_type


class DenseProduct(SymbolicOp):  # type: ignore[misc]
    __props__ = ("transposed",)
    transposed: bool

    def build_inner_graph(self, matrix: Any, vector: Any) -> list[Any]:
        return [vector @ matrix if self.transposed else matrix @ vector]

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[False], [True]]

    def pullback(self, inputs: Any, outputs: Any, slopes: Any) -> list[Any]:
        back = DenseProduct(transposed=not self.transposed)
        return [disconnected_type(), back(inputs[0], slopes[0])]


class SparseProduct(SymbolicOp):  # type: ignore[misc]
    """Adds the product to `start`. Each row of `entries` holds a row, a column and a value."""

    __props__ = ("transposed",)
    transposed: bool

    def build_inner_graph(self, entries: Any, vector: Any, start: Any) -> list[Any]:
        rows, columns = (entries[:, axis ^ self.transposed].astype("int64") for axis in (0, 1))
        return [start[rows].inc(entries[:, 2] * vector[columns])]

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[False], [True], [True]]

    def pullback(self, inputs: Any, outputs: Any, slopes: Any) -> list[Any]:
        (entries, vector, _), back = inputs, SparseProduct(transposed=not self.transposed)
        return [disconnected_type(), back(entries, slopes[0], pt.zeros_like(vector)), slopes[0]]


class LogitRows(SymbolicOp):  # type: ignore[misc]
    """The binomial log likelihood of all rows, up to a constant, and its slope in each line."""

    def build_inner_graph(self, line: Any, successes: Any, trials: Any) -> list[Any]:
        rows = successes * pt.softplus(-line) + (trials - successes) * pt.softplus(line)
        return [-rows.sum(), successes - trials * pt.sigmoid(line)]

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[True, False], [False, False], [False, False]]

    def pullback(self, inputs: Any, outputs: Any, slopes: Any) -> list[Any]:
        return [slopes[0] * outputs[1], disconnected_type(), disconnected_type()]


@dataclass(frozen=True)
class Matrix:
    """Data that multiplies vectors with `@`, as a NumPy array does."""

    transpose: Any

    def __matmul__(self, vector: Any) -> Any:
        return DenseProduct(transposed=True)(self.transpose, vector)


def plus_product(start: Any, entries: Any, vector: Any) -> Any:
    return SparseProduct(transposed=False)(entries, vector, start)
