"""Gather a calibration's shards, and judge them."""

import pandas as pd

from veribayes.storage import layout, store
from veribayes.studies.calibration import judge


def run(name: str, shards: list[str]) -> None:
    folder = layout.STUDIES / name
    parts = [store.read_csv(folder / "shards" / f"{shard}.csv", header=[0, 1]) for shard in shards]
    ranks = pd.concat(parts, ignore_index=True)
    names = dict(zip(*map(ranks.columns.get_level_values, (0, 1)), strict=True))
    ranks.columns = pd.Index(names)
    result = judge(ranks)
    store.write_csv(folder / "ranks.csv", ranks)
    store.write_csv(folder / "summary.csv", result.summary)
    store.write_json(
        folder / "check.json",
        {"verdict": result.verdict, "messages": result.messages, "names": names}
        | {"curves": result.curves.reset_index().to_dict("list")},
    )
