"""How the posterior moves as the prior is widened and narrowed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from veribayes.errors import listing
from veribayes.reference.base import NoReference, Reference
from veribayes.regression.parameters import Block

FACTORS = 10 ** (np.arange(-8, 9) / 4)
PLAUSIBLE = 10.0
"""Conclusions are judged over priors up to this many times wider or narrower."""


@dataclass(frozen=True)
class Sensitivity:
    table: pd.DataFrame
    """The summary for each prior that is `varied` and each `factor` on its width, with
    `log_bayes_factor` against the prior as chosen. Empty if no prior has a width."""
    conclusions: list[str]

    def __repr__(self) -> str:
        return "\n".join(self.conclusions)


def prior_sensitivity(reference: Reference) -> Sensitivity:
    parts, conclusions = [], []
    for block in reference.prior.blocks:
        summaries = [
            other.summary()
            .reset_index()
            .assign(varied=block.key, factor=factor)
            .assign(log_bayes_factor=other.log_normaliser - reference.log_normaliser)
            for factor, other in _varied(reference, block)
        ]
        if summaries:
            table = pd.concat(summaries, ignore_index=True)
            parts.append(table.sort_values("factor", kind="stable"))
            conclusions += _conclude(parts[-1], block.subject)
    if not parts:
        return Sensitivity(pd.DataFrame(columns=["varied"]), ["No prior here has a width to vary."])
    table, keys = pd.concat(parts, ignore_index=True), ["varied", "factor"]
    return Sensitivity(table[[*keys, *table.columns.drop(keys)]], conclusions)


def _varied(reference: Reference, block: Block) -> Iterator[tuple[float, Reference]]:
    """Each posterior comes from its neighbour, outwards until there is none to trust."""
    for factors in (FACTORS[FACTORS >= 1], FACTORS[FACTORS < 1][::-1]):
        other = reference
        for factor in factors:
            if (wider := block.widened(factor)) is None:
                return
            try:
                other = other.under(reference.prior.replacing(wider))
            except NoReference:
                break
            yield factor, other


def _conclude(table: pd.DataFrame, subject: str) -> list[str]:
    near = table[np.abs(np.log(table["factor"])) <= np.log(PLAUSIBLE) + 1e-9]
    chosen = table[table["factor"] == 1].set_index("parameter").loc[near["parameter"]]
    width = (chosen["upper"] - chosen["lower"]).to_numpy()
    moved = np.abs(near["median"].to_numpy() - chosen["median"].to_numpy()) / width
    flipped = near[_side_of_zero(near).to_numpy() != _side_of_zero(chosen).to_numpy()]
    nearest = flipped.sort_values(
        "factor", key=lambda factor: np.abs(np.log(factor)), kind="stable"
    )
    changes = [
        f"{row['parameter']} at {row['factor']:.2g} times the width"
        for _, row in nearest.drop_duplicates("parameter").iterrows()
    ]
    best = table.iloc[int(table["log_bayes_factor"].to_numpy().argmax())]
    edge = {FACTORS[0]: " or less", FACTORS[-1]: " or more"}.get(best["factor"], "")
    zero = (
        f"Whether the interval excludes zero changes for {listing(changes, 6)}."
        if changes
        else "No interval changes its side of zero."
    )
    most = f"the median of {near['parameter'].iloc[int(moved.argmax())]} moves most"
    shift = f"{most}, by {moved.max():.0%}" if moved.max() >= 0.01 else "no median moves by 1%"
    favoured = (
        f"{best['factor']:.2g} times the chosen width{edge}, by a log Bayes factor of "
        f"{best['log_bayes_factor']:.2f}"
    )
    reach = min(near["factor"].max(), 1 / near["factor"].min())
    return [
        f"With {subject} up to {reach:.2g} times wider or narrower, {shift} of its interval. "
        f"{zero} The evidence favours {'the chosen width' if best['factor'] == 1 else favoured}."
    ]


def _side_of_zero(table: pd.DataFrame) -> "pd.Series[int]":
    return (table["lower"] > 0).astype(int) - (table["upper"] < 0).astype(int)
