"""The log density as a C function, compiled once for each structure and kept on disk.

A later process loads it without importing PyMC, and nutpie calls it without Python.
"""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba import types

from veribayes.sampling.packing import unpacking
from veribayes.sampling.problem import Problem, Structure
from veribayes.storage.caches import prepare_caches

_DOUBLES = types.CPointer(types.float64)
_DENSITY = types.int64(types.uint64, _DOUBLES, _DOUBLES, _DOUBLES, types.voidptr)
_EXPAND = types.int64(types.uint64, types.uint64, _DOUBLES, _DOUBLES, types.voidptr)
_TRY_ELSEWHERE = 3  # to nutpie, a positive status is a divergence and not an error

_loaded: dict[Structure, Any] = {}
_examples: dict[str, Problem] = {}


def density_function(problem: Problem) -> Any:
    """f(size, position, gradient, log density, packed numbers), in nutpie's convention."""
    if problem.structure not in _loaded:
        key = hashlib.sha256(f"{problem.structure}{_build()}".encode()).hexdigest()[:16]
        _examples[key] = problem
        with _lock():
            _loaded[problem.structure] = _load(key)
        del _examples[key]
    return _loaded[problem.structure]


@cache
def copy_function() -> Any:
    """What nutpie calls to turn a position into a stored draw."""

    def copy(size: int, _: int, position: Any, draw: Any, packed: Any) -> int:
        for index in range(size):
            draw[index] = position[index]
        return 0

    with _lock():
        return numba.cfunc(_EXPAND, cache=True)(copy)


def _lock() -> FileLock:
    """Neither numba's cache nor PyTensor's has one. One process compiles, and the others wait."""
    return FileLock(prepare_caches() / "compile.lock")


def _load(key: str) -> Any:
    def density(size: int, position: Any, gradient: Any, value: Any, packed: Any) -> int:
        length = int(numba.carray(packed, 1, np.float64)[0])
        numbers = numba.carray(packed, length, np.float64)
        log_density, slopes = _graph(key, numba.carray(position, size), numbers)
        value[0] = total = log_density.item()
        for index in range(size):
            gradient[index] = slopes[index]
            total += slopes[index]
        return 0 if np.isfinite(total) else _TRY_ELSEWHERE

    density.__qualname__ = f"density_{key}"  # numba names its cache file after this
    return numba.cfunc(_DENSITY, cache=True)(density)


def _graph(key: str, position: Any, packed: Any) -> Any:
    raise NotImplementedError("only numba calls this, through the overload below")


@numba.extending.overload(_graph, prefer_literal=True, strict=False)
def _compile_graph(key: Any, position: Any, packed: Any) -> Any:
    """Runs only when numba finds nothing in its cache."""
    from veribayes.sampling.compiler import compile_density

    problem = _examples[key.literal_value]
    return unpacking(compile_density(problem), problem.numbers.values())


@cache
def _build() -> str:
    """All that the machine code depends on, beyond the structure and what numba itself tracks."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return repr((sources, version("pymc"), version("pytensor")))
