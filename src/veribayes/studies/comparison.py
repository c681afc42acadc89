"""Rank models of the same rows by leave-one-out prediction and by evidence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from veribayes.errors import InputError, listing
from veribayes.posterior.loo import UNRELIABLE_K, LeaveOneOut, own_scale
from veribayes.regression.design import Design

_UNDEFINED = "has no leave-one-out score: without one of its rows, its posterior is improper."


@dataclass(frozen=True)
class Candidate:
    name: str
    response: str
    scored: str
    """What its leave-one-out densities are of."""
    pointwise: pd.DataFrame
    """From `pointwise_table`."""
    log_evidence: float | None
    prior_from_data: bool
    r2: float


def pointwise_table(design: Design, loo: LeaveOneOut) -> pd.DataFrame:
    """By row of the dataset: its elpd, and what identifies it and its response's scale."""
    column = design.left.variables[0]
    observed = design.left.numeric(design.table)[column].to_numpy()
    log_jacobian = own_scale(design)[1]
    return pd.DataFrame(
        {"row": design.table.index, "observed": observed, "elpd": loo.pointwise}
        | {
            "log_jacobian": log_jacobian,
            "pareto_k": np.nan if loo.pareto_k is None else loo.pareto_k,
        }
    )


def compare(candidates: list[Candidate]) -> tuple[pd.DataFrame, list[str]]:
    """A table with the best predictor first, and what to make of it."""
    rows = {one.name: one.pointwise.sort_values("row", kind="stable") for one in candidates}
    rescale = len({one.response for one in candidates}) > 1
    _require_comparable(candidates, rows)
    gains = {
        name: table["log_jacobian"].to_numpy() if rescale else np.zeros(1)
        for name, table in rows.items()
    }
    scores = {name: LeaveOneOut(rows[name]["elpd"].to_numpy()) for name in rows}
    ranked = sorted(candidates, key=lambda one: -scores[one.name].elpd)
    if np.isinf(scores[ranked[0].name].elpd):
        raise InputError(f"Each of {listing(rows)} {_UNDEFINED}")
    lines = []
    for one in ranked:
        score = scores[one.name]
        behind = LeaveOneOut(score.pointwise - scores[ranked[0].name].pointwise)
        evidence = np.nan if one.log_evidence is None else one.log_evidence + gains[one.name].sum()
        lines.append((one.name, score.elpd, score.se, behind.elpd, behind.se, evidence, one.r2))
    names = ["analysis", "elpd_loo", "elpd_se", "elpd_diff", "diff_se", "log_evidence", "r2"]
    table = pd.DataFrame(lines, columns=names)
    table["log_bayes_factor"] = table["log_evidence"] - table["log_evidence"].max()
    return table, _conclude(table, ranked, rescale)


def _require_comparable(candidates: list[Candidate], rows: dict[str, pd.DataFrame]) -> None:
    first = candidates[0]
    for other in candidates:
        pair = f"'{first.name}' and '{other.name}'"
        if not np.array_equal(rows[first.name]["row"], rows[other.name]["row"]):
            raise InputError(
                f"{pair} were fitted to different rows, so their scores cannot be compared. Give "
                "them the same `data`, `where` and `rows`, and drop the same missing values."
            )
        if not np.array_equal(rows[first.name]["observed"], rows[other.name]["observed"]):
            raise InputError(f"{pair} have different responses or rows, so cannot be compared.")
        if other.scored != first.scored and not np.isinf(other.pointwise["elpd"]).all():
            raise InputError(
                f"The responses {first.response} and {other.response} of {pair} cannot be "
                "compared: only a column, its log and its square root (without zeros) share "
                "a scale."
            )


def _conclude(table: pd.DataFrame, ranked: list[Candidate], rescaled: bool) -> list[str]:
    gap, error = -table["elpd_diff"].iloc[1], table["diff_se"].iloc[1]
    clarity = "a clear lead" if gap > max(2 * error, 4) else "too little to tell them apart"
    notes = [
        f"{ranked[0].name} predicts left-out rows best. It leads {ranked[1].name} by {gap:.1f} in "
        f"elpd, with a standard error of {error:.1f}: {clarity}."
    ]
    if np.isinf(gap):
        notes = [f"Only {ranked[0].name} can predict every left-out row."]
    notes += [f"{name} {_UNDEFINED}" for name in table["analysis"][np.isinf(table["elpd_loo"])]]
    if rescaled:
        notes.append(
            "Scores include each transform's Jacobian. R² stays on each model's own scale."
        )
    if names := [one.name for one in ranked if one.log_evidence is None]:
        notes.append(
            f"There is no Bayes factor for {listing(names)}: it needs proper priors and a "
            "reference."
        )
    if names := [
        one.name for one in ranked if one.prior_from_data and one.log_evidence is not None
    ]:
        notes.append(
            f"The `auto` priors of {listing(names)} were taken from the data, so their Bayes "
            "factors are only a rough guide."
        )
    for one in ranked:
        if poor := int((one.pointwise["pareto_k"] > UNRELIABLE_K).sum()):
            notes.append(
                f"{one.name}'s elpd is unreliable at {poor} rows, where Pareto k exceeds "
                f"{UNRELIABLE_K}."
            )
    return notes
