"""Each family as one of PyMC's own distributions."""

from collections.abc import Mapping
from typing import Any

import pymc as pm


def observe(family: str, line: Any, own: Mapping[str, Any], weights: Any, response: Any) -> Any:
    """Add the response, `y`, to the current model."""
    match family:
        case "normal":
            return pm.Normal("y", line, own["sigma"] / weights**0.5, observed=response)
        case "student_t":
            scale = own["sigma"] / weights**0.5
            return pm.StudentT("y", nu=own["nu"], mu=line, sigma=scale, observed=response)
    raise ValueError(f"no distribution for the family {family}")
