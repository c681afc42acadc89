"""How the posterior moves as the prior is widened and narrowed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from veribayes.errors import listing
from veribayes.reference.base import NoReference, Reference
from veribayes.regression.parameters import Block

FACTORS = 10 ** (np.arange(-8, 9) / 4)
PLAUSIBLE = 10.0
"""Conclusions are judged over priors up to this many times wider or narrower."""
NOTABLE_SHIFT = 0.25
"""Of an interval's width. For a 95% interval that is about one posterior sd."""
NOTABLE_STRETCH = 1.5
"""Of an interval's width. That is what more than twice the rows would do."""

type Dependence = Literal["yes", "only if narrower", "no"]


@dataclass(frozen=True)
class Sensitivity:
    table: pd.DataFrame
    """The summary for each prior that is `varied` and each `factor` on its width, with
    `log_bayes_factor` against the prior as chosen. Empty if no prior has a width."""
    conclusions: list[str]
    """Whether the results depend on the prior, and then what each prior does."""
    dependence: Dependence | None = None

    def __repr__(self) -> str:
        return "\n".join(self.conclusions)


@dataclass(frozen=True)
class _Change:
    """The most that a range of priors does to any median, and to any interval's width."""

    shift: float
    shifted: str
    stretch: float
    stretched: str
    next_stretched: tuple[str, float] | None
    """The runner-up, if it is notable too. The first is often just the intercept."""

    @classmethod
    def over(cls, rows: pd.DataFrame) -> "_Change":
        medians, lower, upper = (
            rows.pivot(index="factor", columns="parameter", values=key)
            for key in ("median", "lower", "upper")
        )
        widths = upper - lower
        shifts = ((medians - medians.loc[1.0]).abs() / widths.loc[1.0]).max()
        stretches = widths.max() / widths.min()
        shifted, stretched = str(shifts.idxmax()), str(stretches.idxmax())
        others = stretches[stretches > NOTABLE_STRETCH].drop(stretched, errors="ignore")
        second = (str(others.idxmax()), float(others.max())) if len(others) else None
        return cls(float(shifts[shifted]), shifted, float(stretches[stretched]), stretched, second)

    @property
    def size(self) -> float:
        """Above 1, it is notable."""
        return float(
            max(self.shift / NOTABLE_SHIFT, np.log(self.stretch) / np.log(NOTABLE_STRETCH))
        )

    @property
    def of_median(self) -> str:
        if self.shift < 0.01:
            return "no median moves by 1% of its interval"
        share = f"{self.shift:.0%} of" if self.shift < 2 else f"{self.shift:,.0f} times"
        return f"the median of {self.shifted} moves by up to {share} its interval"

    @property
    def of_width(self) -> str:
        if self.stretch < 1.01:
            return "no interval's width changes by 1%"
        text = f"the interval of {self.stretched} changes {_by(self.stretch)} in width"
        if self.next_stretched:
            text += f" (that of {self.next_stretched[0]}, {_by(self.next_stretched[1])})"
        return text

    @property
    def notable(self) -> str:
        parts = {self.of_width: self.stretch > NOTABLE_STRETCH}
        parts[self.of_median] = self.shift > NOTABLE_SHIFT
        return ", and ".join(part for part, large in parts.items() if large)


def prior_sensitivity(reference: Reference) -> Sensitivity:
    tables, details = {}, []
    for block in reference.prior.blocks:
        if block.widened(PLAUSIBLE) is not None:
            tables[block.subject], stops = _varied(reference, block)
            details.append(" ".join([_account(tables[block.subject], block.subject), *stops]))
    if not tables:
        return Sensitivity(pd.DataFrame(columns=["varied"]), ["No prior here has a width to vary."])
    dependence, answer = _judge(tables)
    table, keys = pd.concat(tables.values(), ignore_index=True), ["varied", "factor"]
    return Sensitivity(table[[*keys, *table.columns.drop(keys)]], [answer, *details], dependence)


def _varied(reference: Reference, block: Block) -> tuple[pd.DataFrame, list[str]]:
    """Each posterior comes from its neighbour, outwards. Sentences say where that had to stop."""
    # Without an exact posterior each step costs about as much as a fit, so there are half as many.
    grid = FACTORS if reference.against == "exact" else FACTORS[::2]

    def summary(factor: float, other: Reference) -> pd.DataFrame:
        log_bayes_factor = other.log_normaliser - reference.log_normaliser
        rows = other.summary().reset_index()
        return rows.assign(varied=block.key, factor=factor, log_bayes_factor=log_bayes_factor)

    summaries, stops = [summary(1.0, reference)], []
    for factors in (grid[grid > 1], grid[grid < 1][::-1]):
        other = reference
        for factor in factors:
            wider = block.widened(factor)
            assert wider is not None
            try:
                other = other.under(reference.prior.replacing(wider))
            except NoReference as reason:
                stops.append(f"The curve stops short of {_short(factor)} times the width. {reason}")
                break
            summaries.append(summary(factor, other))
    return pd.concat(summaries, ignore_index=True).sort_values("factor", kind="stable"), stops


def _judge(tables: dict[str, pd.DataFrame]) -> tuple[Dependence, str]:
    near = {subject: _plausible(table) for subject, table in tables.items()}
    changes = {subject: _Change.over(rows) for subject, rows in near.items()}
    worst = max(changes, key=lambda subject: changes[subject].size)
    if changes[worst].size <= 1:
        whole = all(np.isclose(_reach(rows), PLAUSIBLE).all() for rows in near.values())
        reach = f"up to {PLAUSIBLE:g} times wider or narrower" if whole else "as far as it would go"
        return "no", (
            f"No, the results do not depend on the prior. With each prior varied, {reach}, no "
            f"median moves by more than {NOTABLE_SHIFT:.0%} of its interval, and no interval's "
            f"width changes by more than {NOTABLE_STRETCH - 1:.0%}."
        )
    cause = f"As {worst} is varied, {changes[worst].notable}."
    wider = [rows[rows["factor"] >= 1] for rows in near.values()]
    if all(
        np.isclose(_reach(rows)[1], PLAUSIBLE) and _Change.over(rows).size <= 1 for rows in wider
    ):
        return "only if narrower", (
            f"Yes, but only a narrower prior would change the results. {cause} Wider priors change "
            "little, so those that were chosen are not holding the estimates back."
        )
    return "yes", f"Yes, the results depend on the prior. {cause}"


def _plausible(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["factor"].between(0.999 / PLAUSIBLE, 1.001 * PLAUSIBLE)]


def _reach(rows: pd.DataFrame) -> tuple[float, float]:
    """How many times narrower, and how many times wider, the prior was made."""
    return 1 / rows["factor"].min(), rows["factor"].max()


def _account(table: pd.DataFrame, subject: str) -> str:
    near = _plausible(table)
    change, (narrower, wider) = _Change.over(near), _reach(near)
    best = table.iloc[int(table["log_bayes_factor"].to_numpy().argmax())]
    edge = {table["factor"].min(): " or less", table["factor"].max(): " or more"}
    favoured = (
        f"{_short(best['factor'])} times the chosen width{edge.get(best['factor'], '')}, by a log "
        f"Bayes factor of {best['log_bayes_factor']:.2f}"
    )
    return (
        f"With {subject} from {_short(narrower)} times narrower to {_short(wider)} times wider, "
        f"{change.of_median}, and {change.of_width}. {_on_zero(near)} The evidence favours "
        f"{'the chosen width' if best['factor'] == 1 else favoured}."
    )


def _on_zero(near: pd.DataFrame) -> str:
    chosen = near[near["factor"] == 1].set_index("parameter").loc[near["parameter"]]
    flipped = near[_side_of_zero(near).to_numpy() != _side_of_zero(chosen).to_numpy()]
    if flipped.empty:
        return "No interval changes its side of zero."
    nearest = flipped.sort_values(
        "factor", key=lambda factor: np.abs(np.log(factor)), kind="stable"
    )
    changes = [
        f"{row['parameter']} at {_short(row['factor'])} times the width"
        for _, row in nearest.drop_duplicates("parameter").iterrows()
    ]
    return f"Whether the interval excludes zero changes for {listing(changes, 6)}."


def _by(stretch: float) -> str:
    return f"{stretch:,.{int(stretch < 10)}f}-fold" if stretch >= 2 else f"by {stretch - 1:.0%}"


def _short(factor: float) -> str:
    return f"{float(f'{factor:.2g}'):g}"


def _side_of_zero(table: pd.DataFrame) -> "pd.Series[int]":
    return (table["lower"] > 0).astype(int) - (table["upper"] < 0).astype(int)
