"""Keep what numba compiles for us in our own cache, and compile again if that is damaged.

numba's public setting for the folder would move the user's own functions too, so this is the one
place that uses its private classes.
"""

import builtins
from typing import Any

from numba.core import caching, sigutils
from numba.core.ccallback import CFunc
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from veribayes.storage.caches import cache_folder


def cached(function: Any) -> Any:
    """Give a cache to a numba function that is not compiled yet."""
    function._cache = _Cache(function.__wrapped__)
    return function


def c_function(function: Any, signature: Any) -> Any:
    """`numba.cfunc(signature, cache=True)(function)`."""
    compiled = cached(CFunc(function, sigutils.normalize_signature(signature), {}, {}))
    compiled.compile()
    return compiled


def prepare_loading() -> None:
    """What numba does before it loads its first function, which takes longer than a small fit."""
    cpu_target.target_context.refresh()


def make_machine_code_only_for(prefix: str) -> None:
    """From now on, other functions can be called only by compiled ones whose names start so.

    numba would optimise each of a graph's hundred parts and make machine code for it, and then do
    both again for the whole. This changes the whole process, so it is for the compiler's own.
    """
    prepare_loading()
    rtsys.initialize(cpu_target.target_context)
    JITCPUCodegen._library_class = type("Library", (_Part,), {"prefix": prefix})
    JITCPUCodegen.set_env = lambda *_: None  # only a call from Python reads it


class _Part(JITCodeLibrary):
    prefix: str

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if self.name.startswith(self.prefix):
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self.name.startswith(self.prefix):
            super()._finalize_final_module()
        self._finalized = True


class _Locator(caching.InTreeCacheLocator):
    def get_cache_path(self) -> str:
        return str(cache_folder() / "compiled")


class _Format(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)

    def reduce(self, compiled: Any) -> Any:
        *rest, environments = super().reduce(compiled)
        return *rest, tuple(map(_without_globals, environments))


def _without_globals(environment: Any) -> Any:
    """Machine code never reads them, and loading them would import PyTensor."""
    bare = Environment(vars(builtins))
    bare.consts[:], bare.env_name = environment.consts, environment.env_name
    return bare


class _Cache(caching.FunctionCache):
    _impl_class = _Format

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            self.flush()
            return None
