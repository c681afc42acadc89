"""Bring in a table: one that ships with the package, a user's file, or a download."""

from typing import Any

from veribayes.pipeline.sources import Source
from veribayes.storage import layout, store
from veribayes.tables.read import read_file, warn_of_faults


def run(name: str, **settings: Any) -> None:
    source = Source(**settings)
    table = read_file(source.file, **source.reading)
    warn_of_faults(table)
    record = {"source": source.title, "sha256": source.verified_checksum(), "rows": len(table)}
    store.write_parquet(layout.table_of(name), table)
    store.write_json(layout.DATA / f"{name}.json", record)
