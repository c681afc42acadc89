"""The Student-t density, for mixtures and for the priors of scales."""

from typing import Any

import numpy as np
from scipy import special

from veribayes.arrays import Array


def student_log_density(z: Array, dof: Any) -> Array:
    """The log density of a standard Student-t, which at infinite `dof` is the normal's."""
    if np.all(np.isinf(dof)):
        return np.asarray(-(z**2 + np.log(2 * np.pi)) / 2)
    constant = -special.betaln(0.5, dof / 2) - np.log(dof) / 2
    return np.asarray(constant - (dof + 1) / 2 * np.log1p(z**2 / dof))
