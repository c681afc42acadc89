"""The one table of an entry that stands for many fits."""

from typing import Any

from veribayes.report.answers import with_interval
from veribayes.report.formats import Table
from veribayes.storage.results import Results

_MOST_MEMBERS, _MOST_PARAMETERS = 200, 4
_WORST_FIRST = {"fail": 0, "not fitted": 1, "warn": 2, "unverified": 3}


def each(results: Results) -> Table:
    """A row for each member. If they are too many, those that need attention are kept."""
    record, data = results.record("each.json"), results.table("each.csv")
    everyone: list[dict[str, Any]] = record["members"]
    members, caption = everyone, f"Each member's posterior median and {results.interval_name}."
    if len(everyone) > _MOST_MEMBERS:
        members = sorted(everyone, key=lambda one: _WORST_FIRST.get(one["verdict"], 4))
        members = members[:_MOST_MEMBERS]
        caption += f" Showing {_MOST_MEMBERS} of {len(everyone):,} members, worst verdicts first."
    labels = results.member_parameters(_MOST_PARAMETERS)
    if len(labels) < len(record["parameters"]):
        caption += f" Showing {len(labels)} of {len(record['parameters']):,} parameters."
    names = [one["name"] for one in members]
    shown = {"Member": names, "Verdict": [one["verdict"] for one in members]}
    shown["Rows"] = [f"{one['rows']:,}" for one in members]
    data = data[data["member"].isin(names)]
    for label in labels:
        rows = data[data["parameter"] == label].drop_duplicates("member").set_index("member")
        heading = f"{record['parameters'][label][0]} "  # apart from our headings
        shown[heading] = with_interval(rows.reindex(names))
    return Table(f"{caption} each.csv has every number.", shown, data, 2)
