"""Rank analyses of the same rows."""

import pandas as pd

from veribayes.storage import layout, store
from veribayes.studies.comparison import Candidate, compare


def run(name: str, analyses: list[str]) -> None:
    table = compare([_candidate(analysis) for analysis in analyses])
    store.write_csv(layout.COMPARISONS / f"{name}.csv", table)
    store.write_json(layout.COMPARISONS / f"{name}.json", {"conclusions": table.conclusions})


def _candidate(name: str) -> Candidate:
    record = store.read_json(layout.ANALYSES / name / "model.json")
    return Candidate(
        name,
        record["response"],
        record["loo"].get("of", record["response"]),
        pd.read_parquet(layout.ANALYSES / name / "loo.parquet"),
        record["log_evidence"],
        record["prior"]["from_data"],
        record["r2"],
        record.get("default_test"),
    )
