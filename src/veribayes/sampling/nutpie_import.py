"""Import nutpie without ArviZ, and without leaving a trace of that.

nutpie imports ArviZ, and so matplotlib, for a conversion that is not used here. That would take
longer than all the rest of a fit.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

__all__ = ["CompiledPyMCModel", "sample"]


@contextmanager
def _without_arviz() -> Iterator[None]:
    """nutpie gets an empty ArviZ. Then both are forgotten, so that users import the real ones."""
    if {"arviz", "nutpie"} & set(sys.modules) or threading.active_count() > 1:
        yield  # there is nothing to gain, or another thread could see the empty one
        return
    sys.modules["arviz"] = ModuleType("arviz")
    try:
        yield
    finally:
        for name in list(sys.modules):
            if name.partition(".")[0] in ("arviz", "nutpie"):
                del sys.modules[name]


with _without_arviz():
    from nutpie import sample
    from nutpie.compile_pymc import CompiledPyMCModel
