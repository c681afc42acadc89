"""The tables of group effects and splines: shares of the variance, and the levels' effects."""

import pandas as pd

from veribayes.report.formats import Table
from veribayes.report.tables import estimate_cells
from veribayes.storage.results import Results

_MOST_LEVELS = 30


def variance(results: Results) -> Table:
    model = results.model
    data = pd.DataFrame(model["variance_shares"])
    data = data[data["upper"] > 1e-12]  # an intercept alone explains nothing
    counts = {one["name"]: f"{one['count']:,}" for one in model["effects"] if one["grouped"]}
    shown = {"Source": list(data["source"])}
    if counts:
        shown["Levels"] = [counts.get(source, "") for source in data["source"]]
    shown["Median share"] = [f"{share:.1%}" for share in data["median"]]
    shown[results.interval_name] = list(
        map("{:.1%} to {:.1%}".format, data["lower"], data["upper"])
    )
    caption = f"Shares of the variance of {model['response']}."
    if len(counts) < len(model["effects"]):
        caption += " A spline's straight part is among the fixed terms."
    return Table(caption, shown, data)


def levels(results: Results) -> Table:
    everything = results.table("groups.csv")
    sets = everything.groupby(["group", "term"], sort=False)
    data = pd.concat([_extremes(rows) for _, rows in sets], ignore_index=True)
    cells = estimate_cells(data)
    shown = {
        "Factor": list(data["group"]),
        "Effect on": list(data["term"]),
        "Level": list(data["level"]),
        "Rows": [f"{count:,}" for count in data["n"]],
        "Mean": cells["mean"],
        "SD": cells["sd"],
        results.interval_name: cells["interval"],
    }
    caption = "Level effects: what each level adds to the population's coefficient."
    if len(data) < len(everything):
        caption += (
            f" Of a factor with more than {_MOST_LEVELS} levels, these are the "
            f"{_MOST_LEVELS // 2} lowest and highest. `groups.csv` has all {len(everything):,}."
        )
    return Table(caption, shown, data, 3)


def _extremes(rows: pd.DataFrame) -> pd.DataFrame:
    if len(rows) <= _MOST_LEVELS:
        return rows
    ordered = rows.sort_values("median", kind="stable")
    return pd.concat([ordered.head(_MOST_LEVELS // 2), ordered.tail(_MOST_LEVELS // 2)])
