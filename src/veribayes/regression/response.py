"""Transforms of the response that can be undone: for predictions, and for fair comparisons."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from veribayes.arrays import Array
from veribayes.regression.design import Design


@dataclass(frozen=True)
class Transform:
    """An increasing function of one column, y."""

    inverse: Callable[[Array], Array]
    log_slope: Callable[[Array], Array]
    """The log of its derivative, at y."""


_TRANSFORMS = {
    "log": Transform(np.exp, lambda y: -np.log(y)),
    "log2": Transform(np.exp2, lambda y: -np.log(y * np.log(2))),
    "log10": Transform(lambda z: 10**z, lambda y: -np.log(y * np.log(10))),
    "log1p": Transform(np.expm1, lambda y: -np.log1p(y)),
    "sqrt": Transform(lambda z: np.maximum(z, 0) ** 2, lambda y: -np.log(4 * y) / 2),
}


def response_transform(design: Design) -> Transform | None:
    """The transform on the formula's left side, if it is a log or a root of one column."""
    response = design.left.formula.response
    if response is None or design.spec.likelihood.has_link:
        return None
    return _TRANSFORMS.get(response.function or "")
