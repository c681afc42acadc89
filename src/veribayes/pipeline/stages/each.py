"""Gather the shards of an entry's members into one table, and one verdict."""

import warnings
from collections import Counter, defaultdict
from typing import Any

import pandas as pd

from veribayes.errors import InputError, ModelWarning, listing
from veribayes.storage import layout, store

type Record = dict[str, Any]

_WORST_FIRST = ["fail", "warn", "unverified", "pass"]


def run(name: str, shards: list[str], sampled: bool, interval: dict[str, Any]) -> None:
    folder = layout.ANALYSES / name
    parts = [store.read_json(layout.shard_of_members(name, shard)) for shard in shards]
    members = [member for part in parts for member in part["members"]]
    members.sort(key=lambda member: member["position"])
    fitted = [member for member in members if "problem" not in member]
    if not fitted:
        raise InputError(f"No member can be fitted. {members[0]['name']}: {members[0]['problem']}")
    doubts = [*parts[0]["notes"], *_unlike_references(fitted), *_warnings(members)]
    for doubt in doubts:
        warnings.warn(doubt, ModelWarning, stacklevel=1)

    store.write_csv(folder / "each.csv", _table(members, list(fitted[0]["summary"])))
    kept = ("name", "rows", "verdict", "problem", "warnings", *("seed", "messages") * sampled)
    store.write_json(
        folder / "each.json",
        {
            "interval": interval,
            "family": fitted[0]["family"],
            "parameters": {k: v for one in fitted for k, v in one["parameters"].items()},
            "wording": {
                key: {k: v for one in fitted for k, v in one["wording"][key].items()}
                for key in fitted[0]["wording"]
            },
            "warnings": doubts,
            "members": [{key: one[key] for key in kept if key in one} for one in members],
        },
    )
    if sampled:
        store.write_json(folder / "check.json", _check(fitted) | {"warnings": doubts})


def _table(members: list[Record], figures: list[str]) -> pd.DataFrame:
    rows = []
    for one in members:
        lines = [("", *["nan"] * len(figures))]
        if "summary" in one:
            lines = list(zip(one["parameters"], *one["summary"].values(), strict=True))
        outcome = one["rows"], one["verdict"], one.get("problem", "")
        rows += [(one["name"], *line, *outcome) for line in lines]
    return pd.DataFrame(
        rows, columns=["member", "parameter", *figures, "rows", "verdict", "problem"]
    )


def _warnings(members: list[Record]) -> list[str]:
    """Each once, after the members that it is about. Those that were not fitted come first."""
    about = defaultdict(list)
    for one in sorted(members, key=lambda one: "problem" not in one):
        for text in [f"Not fitted. {one['problem']}"] if "problem" in one else one["warnings"]:
            about[text].append(one["name"])
    return [
        f"{'Every member' if len(names) == len(members) else _named(names)}: {text}"
        for text, names in about.items()
    ]


def _unlike_references(fitted: list[Record]) -> list[str]:
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for one in fitted:
        for factor, level in one["reference_levels"].items():
            found[factor][level].append(one["name"])
    return [
        f"The coefficients of {factor} do not mean the same in every member, since some lack a "
        "level. They compare with "
        + "; ".join(f"'{level}' for {_named(names)}" for level, names in levels.items())
        + "."
        for factor, levels in found.items()
        if len(levels) > 1
    ]


def _check(fitted: list[Record]) -> Record:
    """The worst verdict, and the weakest thing that any member's draws were held to."""
    counts = Counter(one["verdict"] for one in fitted)
    verdicts = [verdict for verdict in _WORST_FIRST if counts[verdict]]
    messages = []
    for verdict in verdicts:
        some = [one for one in fitted if one["verdict"] == verdict]
        share = f"{len(some):,} of {len(fitted):,} fitted members"
        messages.append(
            f"The draws of {share} agree with their {some[0]['against']} posteriors."
            if verdict == "pass"
            else f"The verdict is `{verdict}` for {share}: {_named([m['name'] for m in some])}. "
            f"For '{some[0]['name']}': {some[0]['messages'][0]}"
        )
    against = max((one["against"] for one in fitted), key=["exact", "reference", "none"].index)
    return {"verdict": verdicts[0], "against": against, "messages": messages, "counts": counts}


def _named(names: list[str]) -> str:
    return listing([f"'{name}'" for name in names], 6)
