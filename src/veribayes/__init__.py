"""Bayesian regression that checks itself."""

from importlib import import_module

TYPE_CHECKING = False  # each job's command starts here, and `typing` would be a fifth of its time
if TYPE_CHECKING:
    from veribayes.errors import InputError, ModelWarning
    from veribayes.model import Model, compare
    from veribayes.tables.read import read_table

__all__ = ["InputError", "Model", "ModelWarning", "compare", "read_table"]

# Loaded on first use, so that parsing a Snakefile does not import pandas.
_HOMES = {
    "InputError": "veribayes.errors",
    "ModelWarning": "veribayes.errors",
    "Model": "veribayes.model",
    "compare": "veribayes.model",
    "read_table": "veribayes.tables.read",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'veribayes' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
