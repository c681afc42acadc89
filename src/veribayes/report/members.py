"""The one table of an entry that stands for many fits."""

from typing import Any

from veribayes.errors import listing
from veribayes.report.digits import with_interval
from veribayes.report.formats import Column, Table, words
from veribayes.report.names import Names
from veribayes.storage.results import Results

_MOST_MEMBERS, _MOST_PARAMETERS = 200, 4
_WORST_FIRST = {"fail": 0, "not fitted": 1, "warn": 2, "unverified": 3}


def each(results: Results, names: Names) -> Table:
    """A row for each member. If they are too many, those that need attention are kept."""
    record, data = results.record("each.json"), results.table("each.csv")
    everyone: list[dict[str, Any]] = record["members"]
    members, cuts = everyone, []
    if len(everyone) > _MOST_MEMBERS:
        members = sorted(everyone, key=lambda one: _WORST_FIRST.get(one["verdict"], 4))
        members = members[:_MOST_MEMBERS]
        cuts.append(f"{_MOST_MEMBERS} of {len(everyone):,} members (worst verdicts first)")
    labels = results.member_parameters(_MOST_PARAMETERS)
    if len(labels) < len(record["parameters"]):
        cuts.append(f"{len(labels)} of {len(record['parameters']):,} parameters")
    shown = [one["name"] for one in members]
    columns = [
        words("Member", map(names.column, shown)),
        words("Verdict", (one["verdict"] for one in members)),
        Column("Rows", [f"{one['rows']:,}" for one in members]),
    ]
    left_out = record["parameters"].keys() - labels
    data = data[data["member"].isin(shown) & ~data["parameter"].isin(left_out)]
    for label in labels:
        rows = data[data["parameter"] == label].drop_duplicates("member").set_index("member")
        columns.append(Column(names.parameter(label), with_interval(rows.reindex(shown))))
    omitted = f"These are {listing(cuts)}. analyses/{results.name}/each.csv has all." * bool(cuts)
    caption = f"Each member's posterior median and {results.interval_name}."
    return Table(caption, columns, data, names.references, omitted)
