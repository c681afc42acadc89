"""The tables of group effects and splines: shares of the variance, and the levels' effects."""

import pandas as pd

from veribayes.report.formats import Column, Table, words
from veribayes.report.names import Names
from veribayes.report.outcome import Outcome
from veribayes.report.tables import summary_columns
from veribayes.storage.results import Results

_MOST_LEVELS = 30


def variance(results: Results, names: Names) -> Table:
    model = results.model
    data = pd.DataFrame(model["variance_shares"])
    counts = {one["name"]: f"{one['count']:,}" for one in model["effects"] if one["grouped"]}
    columns = [words("Source", map(names.column, data["source"]))]
    if counts:
        columns.append(Column("Levels", [counts.get(source, "") for source in data["source"]]))
    spans = map("{:.1%} to {:.1%}".format, data["lower"], data["upper"])
    columns.append(Column("Median share", [f"{share:.1%}" for share in data["median"]]))
    columns.append(Column(results.interval_name, list(spans)))
    note = "A spline's straight part is among the fixed terms." * (
        len(counts) < len(model["effects"])
    )
    return Table(
        f"Shares of the variance of {Outcome.of(results, names).line}.", columns, data, note
    )


def levels(results: Results, names: Names) -> Table:
    everything = results.table("groups.csv")
    sets = everything.groupby(["group", "term"], sort=False)
    data = pd.concat([_extremes(rows) for _, rows in sets], ignore_index=True)
    columns = [
        words("Factor", map(names.column, data["group"])),
        words("Effect on", map(names.term, data["term"])),
        words("Level", data["level"]),
        Column("Rows", [f"{count:,}" for count in data["n"]]),
        *summary_columns(data, results.interval_name),
    ]
    omitted = (
        f"Of a factor with more than {_MOST_LEVELS} levels, these are the {_MOST_LEVELS // 2} "
        f"lowest and highest. analyses/{results.name}/groups.csv has all {len(everything):,}."
    ) * (len(data) < len(everything))
    caption = "Level effects: what each level adds to the population's coefficient."
    return Table(caption, columns, data, omitted=omitted)


def _extremes(rows: pd.DataFrame) -> pd.DataFrame:
    if len(rows) <= _MOST_LEVELS:
        return rows
    ordered = rows.sort_values("median", kind="stable")
    return pd.concat([ordered.head(_MOST_LEVELS // 2), ordered.tail(_MOST_LEVELS // 2)])
