"""A cause of misfit, and the line of config that mends it."""

import json
import re
from typing import Any, NamedTuple

from veribayes.config.analyses import ModelSpec
from veribayes.config.priors import Auto
from veribayes.config.tokens import as_token
from veribayes.errors import listing

LEVEL = 1e-3
"""The chance that each kind of test warns about a right model."""
_PLAIN_YAML = re.compile(r"(?!(y|n|yes|no|on|off|true|false|null)$)[^\W\d][\w ~+*()|.-]*", re.I)


class Cause(NamedTuple):
    gain: float
    """What mending it would add to the log likelihood, less a price for its parameters."""
    warning: str


def rounded(factor: float, digits: int = 2) -> str:
    """Such as 1.8 or 62,000, and never 6.2e+04."""
    return f"{float(f'{factor:.{digits}g}'):,.15g}"


def in_formula(column: str) -> str:
    """A column's name, as a formula needs it."""
    return column if column.startswith("lag(") else as_token(column)


def formula_with(spec: ModelSpec, term: str) -> str:
    return f"`formula: {_yaml(f'{spec.formula.strip()} + {term}')}`"


def likelihood_with(spec: ModelSpec, **keys: Any) -> str:
    """The model's other keys are kept, unless the family changes."""
    kept = {} if "family" in keys else spec.likelihood.model_dump(exclude_none=True)
    return f"`likelihood: {_yaml(kept | keys)}`"


def without_sigma(spec: ModelSpec) -> str:
    """What else must go, when the new family has no sigma."""
    given = {"`weights`": spec.weights, "`prior.sigma`": not isinstance(spec.prior.sigma, Auto)}
    keys = [key for key, is_given in given.items() if is_given]
    return f" That family has no sigma, so leave out {listing(keys)}." if keys else ""


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(one)}" for key, one in value.items()) + "}"
    plain = isinstance(value, str) and _PLAIN_YAML.fullmatch(value)
    return str(value) if plain else json.dumps(value, ensure_ascii=False)
