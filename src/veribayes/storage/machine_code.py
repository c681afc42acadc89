"""Keep what numba compiles for us in our own cache, and compile again if that is damaged.

numba's public setting for the folder would move the user's own functions too, so this is the one
place that uses its private classes.
"""

import builtins
from typing import Any

from numba.core import caching, sigutils
from numba.core.ccallback import CFunc
from numba.core.environment import Environment
from numba.core.registry import cpu_target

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
