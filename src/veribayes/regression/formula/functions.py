"""The functions that formulas and conditions may call."""

import builtins
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS, stateful_transform

from veribayes.arrays import Array
from veribayes.errors import InputError, did_you_mean
from veribayes.regression.formula.categories import category
from veribayes.regression.formula.sizes import check_size


@stateful_transform  # type: ignore[untyped-decorator]
def rbf(x: Any, count: int, width: float | None = None, _state: Any = None) -> dict[int, Array]:
    """Gaussian bumps, evenly spaced over the training range, with that spacing as their sd."""
    x = np.asarray(x, dtype=float)
    if "centres" not in _state:
        if not isinstance(count, int) or count < 2 or x.min() == x.max():
            raise InputError(
                "rbf(x, count) needs a whole count of 2 or more, and an x that varies."
            )
        check_size(len(x), count)
        _state["centres"], spacing = np.linspace(x.min(), x.max(), count, retstep=True)
        _state["width"] = width or spacing
    return {
        number: np.exp(-0.5 * ((x - centre) / _state["width"]) ** 2)
        for number, centre in enumerate(_state["centres"], start=1)
    }


@stateful_transform  # type: ignore[untyped-decorator]
def poly(x: Any, degree: int = 1, raw: bool = False, _state: Any = None) -> Any:
    """Polynomials. Orthogonal ones past the number of distinct values would be rounding error."""
    if not isinstance(degree, int) or degree < 1:
        raise InputError("poly(x, degree) needs one column, and a whole degree of 1 or more.")
    check_size(len(x), degree)
    x = np.asarray(x, dtype=float)
    if not raw and not _state and all(len(pd.unique(part)) <= degree for part in (x[:9999], x)):
        raise InputError(f"poly(x, {degree}) needs more than {degree} distinct values of x.")
    return TRANSFORMS["poly"](x, degree, raw, _state=_state)


def _limited(spline: Callable[..., Any]) -> Any:
    def limited(x: Any, *args: Any, _state: Any = None, **options: Any) -> Any:
        sizes = [value for value in (*args, *options.values()) if isinstance(value, int)]
        check_size(len(x), max(sizes, default=0))
        return spline(x, *args, _state=_state, **options)

    return stateful_transform(limited)


_TYPES = ("bool", "float", "int", "str")
_BUILT_IN = ("abs", "dict", "len", "list", "max", "min", "pow", "range", "round", "sorted", "sum")
_OWN: dict[str, Any] = {
    **TRANSFORMS,
    **{name: _limited(TRANSFORMS[name]) for name in ("bs", "cc", "cr", "cs")},
    "C": category,
    "exp10": lambda x: np.power(10.0, x),
    "pi": np.pi,
    "poly": poly,
    "rbf": rbf,
}
NAMESPACE: dict[str, Any] = {
    **{name: value for name, value in vars(np).items() if isinstance(value, np.ufunc)},
    **{name: getattr(builtins, name) for name in (*_TYPES, *_BUILT_IN)},
    **_OWN,
}
VALUES = {*_TYPES, "pi", "Diff", "Helmert", "Poly", "Sum", "Treatment"}
"""Names that make sense without a call."""

SPELLINGS = {
    **dict.fromkeys(("factor", "as.factor", "as_factor", "categorical"), "C(x)"),
    **dict.fromkeys(("ordered", "as.ordered"), 'C(x, contr.poly, levels=["low", "mid", "high"])'),
    **dict.fromkeys(("ifelse", "if_else", "where"), "np.where(x > 0, a, b)"),
    "as.numeric": "x",
    "c": "a list, such as [1, 2]",
    "cbind": "one response, and for successes out of trials `family: binomial` with `trials`",
    "cut": "C(np.digitize(x, [10, 20]))",
    "interaction": "a:b",
    "is.na": "x.isna()",
    "ln": "log(x)",
    "ns": 'cr(x, df=4, constraints="center")',
    "offset": "offset(x) as a term of its own",
    "pmax": "np.maximum(a, b)",
    "pmin": "np.minimum(a, b)",
    "relevel": 'C(x, contr.treatment("reference")), or C(x, levels=["reference", "other"])',
    "s": "s(x) as a term of its own",
}
"""What to write for a function that is known from elsewhere."""


def unknown(name: str) -> str:
    """The message for a call of a function that does not exist."""
    if name in SPELLINGS:
        return f"In place of {name}(), write {SPELLINGS[name]}."
    if callable(vars(np).get(name)):
        return f"In place of {name}(), write np.{name}()."
    return f"There is no function {name}(). {did_you_mean(name, [*_OWN, 'sqrt', 'sin', 'cos'])}"
