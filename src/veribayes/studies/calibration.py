"""Judge calibration ranks against simultaneous ECDF bands."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from veribayes.arrays import Array
from veribayes.errors import listing

DRAWS = 99
"""Draws kept per replicate, so that a rank takes one of 100 values."""
LEVEL = 1e-3
"""The chance that any quantity of a correct sampler leaves its band."""
POINTS = np.arange(1, 20) / 20
_MOST_FAILED = 0.01


@dataclass(frozen=True)
class Calibrated:
    verdict: str
    messages: list[str]
    summary: pd.DataFrame
    """By quantity: the largest gap between its ECDF and the uniform, and whether it is inside."""
    curves: pd.DataFrame
    """By point: `lower`, `upper` and each quantity's ECDF, all minus the uniform's."""


def judge(replicates: pd.DataFrame) -> Calibrated:
    """`replicates` has the columns of `rank_replicates`."""
    ranks = replicates.drop(columns=["replicate", "divergences", "error"]).dropna()
    count, failed = len(ranks), len(replicates) - len(ranks)
    below = (ranks.to_numpy()[..., None] < np.round(POINTS * (DRAWS + 1))).sum(axis=0)
    lower, upper = simultaneous_band(count, LEVEL / ranks.shape[1])
    inside = ((lower <= below) & (below <= upper)).all(axis=1)
    curves = pd.DataFrame(
        np.vstack([lower, upper, below]).T / max(count, 1) - POINTS[:, None],
        index=pd.Index(POINTS, name="point"),
        columns=["lower", "upper", *ranks.columns],
    )
    summary = pd.DataFrame(
        {"largest_gap": curves[ranks.columns].abs().max(), "inside_band": inside}
        | {"replicates": len(replicates), "failed": failed}
    ).rename_axis("quantity")
    messages = [
        f"The ranks of all {len(inside)} quantities in {count:,} replicates are uniform, within "
        f"bands at a family-wise level of {LEVEL}."
        if inside.all()
        else f"The ranks of {listing(ranks.columns[~inside], 6)} are not uniform in {count:,} "
        "replicates: the sampler does not draw from this model's posterior. Raise `tune` and "
        "`thin`, and avoid `parameterization: plain`."
    ]
    if failed:
        cause = replicates["error"].drop(ranks.index).iloc[0]
        messages.insert(
            0, f"{failed:,} of {len(replicates):,} replicates failed. The first: {cause}"
        )
    if diverged := int((replicates["divergences"] > 0).sum()):
        messages.append(f"{diverged:,} of {len(replicates):,} replicates had a divergence.")
    if not inside.all() or failed > _MOST_FAILED * len(replicates):
        return Calibrated("fail", messages, summary, curves)
    doubtful = failed or diverged > _MOST_FAILED * len(replicates)
    return Calibrated("warn" if doubtful else "pass", messages, summary, curves)


def simultaneous_band(count: int, level: float) -> tuple[Array, Array]:
    """Bounds on the number of ranks below each point, all met with probability 1 - level."""

    def band(pointwise: float) -> tuple[Array, Array]:
        lower, upper = stats.binom.interval(1 - pointwise, count, POINTS)
        return lower.astype(int), upper.astype(int)

    safe, unsafe = level / len(POINTS), level
    for _ in range(10):
        middle = np.sqrt(safe * unsafe)
        safe, unsafe = (
            (middle, unsafe) if _stays(count, *band(middle)) >= 1 - level else (safe, middle)
        )
    return band(safe)


def _stays(count: int, lower: Array, upper: Array) -> float:
    """The chance that uniform ranks stay in a band: that of a Poisson process, given its total."""
    rate, chances, least = count * POINTS[0], np.ones(1), 0
    for low, high in zip([*lower, count], [*upper, count], strict=True):
        steps = stats.poisson.pmf(np.arange(high - least + 1), rate)
        chances, least = np.convolve(chances, steps)[low - least : high - least + 1], low
    return float(chances[0] / stats.poisson.pmf(count, count))
