"""The wiggles of s(x): a natural cubic spline, less its straight line."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veribayes.arrays import Array
from veribayes.errors import InputError

_KNOTS = 20
_SAMPLE = 50_000


@dataclass(frozen=True)
class Spline:
    """Columns whose coefficients, if independent and equally wide, penalise ∫ f''(x)² dx.

    On the training rows they are uncorrelated with x, and their squares sum to 1 on average.
    """

    origin: float
    span: float
    curves: Any
    """Of x in units of `span`, with one column for each curve."""
    mixing: Array
    """From [1, x, curves] to the columns."""

    @classmethod
    def learn(cls, name: str, x: Array) -> "Spline":
        from scipy.interpolate import CubicSpline

        distinct = np.unique(x)
        if len(distinct) < 3:
            raise InputError(f"s({name}) needs at least 3 distinct values. Use {name} alone.")
        origin, span = float(distinct[0]), float(np.ptp(distinct))
        knots = np.quantile(
            (distinct - origin) / span, np.linspace(0, 1, min(len(distinct), _KNOTS))
        )
        curves = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
        # A second derivative is straight between knots, and zero at the outer two.
        gaps, inner = np.diff(knots), curves(knots[1:-1], 2)
        products = np.diag(gaps[:-1] + gaps[1:]) / 3 + np.diag(gaps[1:-1], -1) / 6
        penalty_root = np.linalg.cholesky(products).T @ inner
        whole = cls(origin, span, curves, np.eye(len(knots) + 2))
        rows = whole.columns(x[:: 1 + len(x) // _SAMPLE])
        to_wiggles = np.linalg.pinv(penalty_root)
        line, wiggles = rows[:, :2], rows[:, 2:] @ to_wiggles
        mixing = np.vstack([-np.linalg.lstsq(line, wiggles)[0], to_wiggles])
        _, sizes, turn = np.linalg.svd(rows @ mixing, full_matrices=False)
        return replace(whole, mixing=mixing @ turn.T * np.sqrt(len(rows)) / np.linalg.norm(sizes))

    def columns(self, x: Array) -> Array:
        """As (row, column). Past the training range they run straight on."""
        unit = (x - self.origin) / self.span
        inside = np.clip(unit, 0, 1)
        curves = self.curves(inside) + (unit - inside)[:, None] * self.curves(inside, 1)
        return np.asarray(np.column_stack([np.ones(len(x)), unit, curves]) @ self.mixing)
