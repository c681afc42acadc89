"""The log density as a C function, compiled once for each structure and kept on disk.

It is loaded without importing PyMC, and nutpie calls it without Python.
"""

import hashlib
import os
import pickle
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba import types

from veribayes import progress
from veribayes.arrays import Array
from veribayes.regression import small_matrices
from veribayes.sampling.packing import unpacking
from veribayes.sampling.problem import Problem, Structure
from veribayes.storage.caches import cache_folder, cache_settings, homeless, pytensor_folder
from veribayes.storage.machine_code import c_function

_DOUBLES = types.CPointer(types.float64)
DENSITY = types.int64(types.uint64, _DOUBLES, _DOUBLES, _DOUBLES, types.voidptr)
_EXPAND = types.int64(types.uint64, types.uint64, _DOUBLES, _DOUBLES, types.voidptr)
NAME_START = "density_"
TRY_ELSEWHERE = 3  # to nutpie, a positive status is a divergence and not an error
# Collecting garbage would take a tenth of the compiler's short life.
_COMPILER = "import gc; gc.disable(); from veribayes.sampling.compiler import main; main()"

_loaded: dict[Structure, Any] = {}
_graphs: dict[str, Any] = {}


class _NotCompiledError(Exception):
    """The cache does not hold this density."""


def density_function(problem: Problem) -> Any:
    """f(size, position, gradient, log density, packed numbers), in nutpie's convention."""
    if problem.structure not in _loaded:
        progress.report("compiling, once for this kind of model")  # or waiting for that
        with compile_lock():
            try:
                _loaded[problem.structure] = _load(_key(problem.structure))
            except _NotCompiledError:
                _compile_elsewhere(problem)
                _loaded[problem.structure] = _load(_key(problem.structure))
    return _loaded[problem.structure]


def add_to_cache(structure: Structure, numbers: dict[str, Array], graph: Any) -> None:
    """`graph` is a numba function from a position and the numbers to the density and gradient."""
    _graphs[_key(structure)] = unpacking(graph, numbers.values())
    _load(_key(structure))


@cache
def copy_function() -> Any:
    """What nutpie calls to turn a position into a stored draw."""

    def copy(size: int, _: int, position: Any, draw: Any, packed: Any) -> int:
        for index in range(size):
            draw[index] = position[index]
        return 0

    with compile_lock():
        return c_function(copy, _EXPAND)


def prepare_pytensor() -> None:
    """Import PyTensor with a folder of ours, if it could not make its own."""
    if homeless() and "pytensor" not in sys.modules:
        from unittest.mock import patch

        with patch.dict(os.environ, PYTENSOR_FLAGS=cache_settings()["PYTENSOR_FLAGS"]):
            import pytensor  # noqa: F401


def compile_lock() -> FileLock:
    """Neither numba's cache nor PyTensor's has one. One process compiles, and the others wait."""
    return FileLock(cache_folder() / "compile.lock")


def _compile_elsewhere(problem: Problem) -> None:
    """PyTensor's settings are global, so a process of its own keeps ours and the caller's apart."""
    environment = os.environ | cache_settings() | {"PYTHONPATH": os.pathsep.join(sys.path)}
    # With fastmath, freshly compiled code rounds differently from the same code once cached.
    # Caching each node takes longer than compiling it again would.
    flags = "floatX=float64,numba__fastmath=False,numba__cache=False"
    environment["PYTENSOR_FLAGS"] = f'base_compiledir="{pytensor_folder()}",{flags}'
    task = pickle.dumps((problem.structure, problem.numbers))
    command = [sys.executable, "-P", "-c", _COMPILER]
    done = subprocess.run(command, input=task, env=environment, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"The model did not compile:\n{done.stderr.decode(errors='replace')}")


def _load(key: str) -> Any:
    def density(size: int, position: Any, gradient: Any, value: Any, packed: Any) -> int:
        length = int(numba.carray(packed, 1, np.float64)[0])
        numbers = numba.carray(packed, length, np.float64)
        log_density, slopes = _graph(key, numba.carray(position, size), numbers)
        value[0] = total = log_density.item()
        for index in range(size):
            gradient[index] = slopes[index]
            total += slopes[index]
        return 0 if np.isfinite(total) else TRY_ELSEWHERE

    density.__qualname__ = NAME_START + key  # numba names its cache file after this
    return c_function(density, DENSITY)


def _graph(key: str, position: Any, packed: Any) -> Any:
    raise NotImplementedError("only numba calls this, through the overload below")


@numba.extending.overload(_graph, prefer_literal=True, strict=False)
def _compile_graph(key: Any, position: Any, packed: Any) -> Any:
    """Runs only when numba finds nothing in its cache."""
    if not isinstance(key, types.Literal):
        return None  # so that numba reports why the graph itself failed
    if key.literal_value not in _graphs:
        raise _NotCompiledError
    return _graphs[key.literal_value]


def _key(structure: Structure) -> str:
    return hashlib.sha256(f"{structure}{_build()}".encode()).hexdigest()[:16]


@cache
def _build() -> str:
    """All that the machine code depends on, beyond the structure and what numba itself tracks."""
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(small_matrices.__file__)]
    sources = [path.read_bytes() for path in files]
    return repr((sources, version("pymc"), version("pytensor")))
