"""What a sweep shows, in sentences whose numbers and directions come from its table."""

import numpy as np
import pandas as pd

from veribayes.config.studies import Sweep
from veribayes.errors import listing

_SETTINGS = {
    "n": "sample size n",
    "sigma": "noise sd σ",
    "assumed_sigma": "assumed σ",
    "precision": "prior precision α",
}


def conclude(table: pd.DataFrame, sweep: Sweep, probability: float) -> list[str]:
    """Each sentence varies one setting, and names the others."""
    settings = [key for key in _SETTINGS if key != "assumed_sigma" or sweep.assumed_sigma]
    mismatch = np.abs(np.log(table["assumed_sigma"] / table["sigma"]))
    corners = table[mismatch == mismatch.groupby(table["sigma"]).transform("min")]
    for key in ("n", "sigma"):
        corners = corners[corners[key].isin([table[key].min(), table[key].max()])]
    corners = corners[corners["precision"] == table["precision"].min()]
    corners = corners.drop_duplicates(["n", "sigma"]).sort_values(["n", "sigma"])

    def varying(key: str, cell: "pd.Series[float]") -> tuple[pd.DataFrame, str]:
        others = [other for other in settings if other != key]
        cells = table[(table[others] == cell[others]).all(axis=1)]
        return cells.sort_values(key), _where(cell, others)

    found = []
    # If the truth comes from the prior, it shrinks with the prior, so the strongest always wins.
    if table["precision"].nunique() > 1 and sweep.truth == "fixed":
        found += [_best("precision", *varying("precision", cell)) for _, cell in corners.iterrows()]
    if len(set(sweep.assumed_sigma or ())) > 1:
        found.append(_best("assumed_sigma", *varying("assumed_sigma", corners.iloc[0])))
    for key, words in (("sigma", "the noise"), ("n", "the number of rows")):
        cells, where = varying(key, corners.iloc[-1])
        low, high = cells.iloc[0], cells.iloc[-1]
        if low[key] != high[key]:
            ratios = " (a signal-to-noise ratio of {:.3g}, then {:.3g})".format(
                low["signal_to_noise"], high["signal_to_noise"]
            )
            found.append(
                f"At {where}, raising {words} from {low[key]:g} to {high[key]:g}"
                f"{ratios if key == 'sigma' else ''} {_change(low, high)}."
            )
    worst = table.iloc[int(table["coverage"].to_numpy().argmin())]
    found.append(
        f"The {probability * 100:g}% intervals cover the truth between {worst['coverage']:.1%} and "
        f"{table['coverage'].max():.1%} of the time, and least often at {_where(worst, settings)}."
    )
    return found


def _where(cell: "pd.Series[float]", keys: list[str]) -> str:
    return listing(f"{_SETTINGS[key]} = {cell[key]:g}" for key in keys)


def _best(key: str, cells: pd.DataFrame, where: str) -> str:
    least, most = cells.iloc[0], cells.iloc[-1]
    best = cells.iloc[int(cells["mse"].to_numpy().argmin())]
    tied = cells[cells["mse"] - best["mse"] <= 2 * np.hypot(cells["mse_se"], best["mse_se"])]
    text = f"At {where}, {_where(best, [key])} does best."
    if len(tied) > 1:
        values = listing(f"{value:g}" for value in tied[key])
        text = f"At {where}, {_SETTINGS[key]} = {values} do equally well, within the sweep's error."
    if least[key] < tied[key].min():
        start = "it" if len(tied) == 1 else f"{best[key]:g}"
        text += f" Against {least[key]:g}, {start} {_change(least, best)}."
    if most[key] > tied[key].max():
        text += f" Going on to {most[key]:g} {_change(best, most)}."
    return text


def _change(before: "pd.Series[float]", after: "pd.Series[float]") -> str:
    ratio = after["mse"] / before["mse"]
    verb = "raises" if ratio > 1.05 else "lowers" if ratio < 0.95 else "hardly changes"
    return f"{verb} the squared error, from {before['mse']:.3g} to {after['mse']:.3g}"
