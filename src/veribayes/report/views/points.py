"""The rows that a figure draws beside a cut through the model."""

from typing import Any

import numpy as np

from veribayes.regression.draws import Draws
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression
from veribayes.report.views.cuts import Cut


def points(regression: Regression, cut: Cut, typical: Draws) -> dict[str, Any]:
    """Partial residuals: each row moved to the held values, and to the noise's spread there.

    Where that moves no row, they are the data themselves, and are not `adjusted`.
    """
    rows, unit = regression.design.take(cut.positions), np.ones((1, 1))
    own = Lines.fitted(rows)
    stretch = np.sqrt(typical.precision(own, unit) / typical.precision(cut.moved, unit))
    residuals = rows.response[:, None] - typical.line(own)
    y = (typical.line(cut.moved) + residuals * stretch)[:, 0]
    slack = 1e-9 * np.abs(rows.response).max(initial=0)
    adjusted = not np.allclose(y, rows.response, rtol=0, atol=slack)
    return {"n": cut.positions + 1, "x": cut.rows_x, "y": y, "adjusted": adjusted}
