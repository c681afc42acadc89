"""A C function gets its data through one pointer, so a problem's arrays travel in one vector.

First comes the vector's length, then each array's start, rows and columns.
"""

from collections.abc import Collection
from typing import Any

import numba
import numpy as np

from veribayes.arrays import Array


def pack(arrays: Collection[Array]) -> Array:
    header, stop = [], 1 + 3 * len(arrays)
    for array in arrays:
        header += [stop, *np.atleast_2d(array).shape]
        stop += array.size
    return np.concatenate([[stop], header, *map(np.ravel, arrays)])


def unpacking(function: Any, arrays: Collection[Array]) -> Any:
    """From f(position, *arrays), make g(key, position, packed) for numba to compile."""
    # numba cannot loop over arrays of different ranks, so the call is written out.
    # It would also compile a view again for each literal index.
    views = ", ".join(
        f"view{array.ndim}(packed, int64({index}))" for index, array in enumerate(arrays)
    )
    names = {
        "function": function,
        "int64": np.int64,
        "view0": _scalar,
        "view1": _vector,
        "view2": _matrix,
    }
    return eval(f"lambda key, position, packed: function(position, {views})", names)


@numba.njit
def _vector(packed: Array, index: int) -> Array:
    start = int(packed[1 + 3 * index])
    return packed[start : start + int(packed[2 + 3 * index] * packed[3 + 3 * index])]


@numba.njit
def _scalar(packed: Array, index: int) -> Array:
    return _vector(packed, index).reshape(())


@numba.njit
def _matrix(packed: Array, index: int) -> Array:
    return _vector(packed, index).reshape((int(packed[2 + 3 * index]), int(packed[3 + 3 * index])))
