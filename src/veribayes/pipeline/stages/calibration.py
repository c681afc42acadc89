"""Gather a calibration's shards, and judge them."""

import json

import pandas as pd

from veribayes.storage import layout, store
from veribayes.studies.calibration import judge


def run(name: str, shards: list[str]) -> None:
    folder = layout.STUDIES / name
    paths = (folder / "shards" / f"{shard}.csv" for shard in shards)
    ranks = pd.concat((store.read_csv(one, header=[0, 1, 2]) for one in paths), ignore_index=True)
    headings = ranks.columns.to_frame().to_numpy()
    names = {key: name for key, name, _ in headings}
    parts = {key: json.loads(text) for key, _, text in headings}
    ranks.columns = pd.Index(names)
    result = judge(ranks)
    store.write_csv(folder / "ranks.csv", ranks)
    store.write_csv(folder / "summary.csv", result.summary)
    store.write_json(
        folder / "check.json",
        {"verdict": result.verdict, "messages": result.messages, "names": names, "parts": parts}
        | {"curves": result.curves.reset_index().to_dict("list")},
    )
