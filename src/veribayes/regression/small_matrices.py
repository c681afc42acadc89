"""Linear algebra on many tiny matrices at once, written out entry by entry.

A matrix is a list of rows, and each entry an array with a number for each level or draw. So the
same code serves NumPy and PyTensor, and is far faster than a library call for each matrix.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

type Vector = Sequence[Any]
type Matrix = Sequence[Vector]


def transposed(matrix: Matrix) -> Matrix:
    return list(zip(*matrix, strict=True))


def times(matrix: Matrix, vector: Vector) -> Vector:
    return [reduce(add, (a * b for a, b in zip(row, vector, strict=True))) for row in matrix]


def product(left: Matrix, right: Matrix) -> Matrix:
    return [times(transposed(right), row) for row in left]


def root_of_one_plus(matrix: Matrix) -> Matrix:
    """The lower Cholesky factor of the identity plus `matrix`."""
    root: list[list[Any]] = [[0.0] * len(matrix) for _ in matrix]
    for row in range(len(matrix)):
        for column in range(row + 1):
            rest = matrix[row][column] - _dot(root[row][:column], root[column])
            root[row][column] = (1 + rest) ** 0.5 if row == column else rest / root[column][column]
    return root


def solve(lower: Matrix, vector: Vector) -> Vector:
    solved: list[Any] = []
    for row, entry in zip(lower, vector, strict=True):
        solved.append((entry - _dot(solved, row)) / row[len(solved)])
    return solved


def solve_transposed(lower: Matrix, vector: Vector) -> Vector:
    return solve([row[::-1] for row in transposed(lower)[::-1]], vector[::-1])[::-1]


def log_determinant(xp: Any, lower: Matrix) -> Any:
    return reduce(add, (xp.log(row[index]) for index, row in enumerate(lower)))


def _dot(shorter: Vector, longer: Vector) -> Any:
    return sum(a * b for a, b in zip(shorter, longer, strict=False))
