"""Parquet files, read a column at a time so that the table is never in memory twice."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from veribayes.tables.origin import Origin


def read_parquet(path: Path) -> tuple[list[str], list[pd.Series], Origin | None]:
    """The names and columns, and the origin if this is a table that was read and then stored."""
    names, columns = [], []
    with pq.ParquetFile(path, pre_buffer=False) as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
        metadata = file.metadata.metadata or {}
        for number, name in enumerate(schema.names):
            if not name.startswith("__index_level_"):
                names.append(name)
                columns.append(_series(file.reader.read_column(number)))
                pa.default_memory_pool().release_unused()
    origin = Origin.of(json.loads(metadata.get(b"PANDAS_ATTRS", "{}")))
    # Rows that were filtered or sorted before storing no longer stand on the recorded lines.
    index = (schema.pandas_metadata or {}).get("index_columns")
    unmoved = [{"kind": "range", "name": None, "start": 0, "stop": rows, "step": 1}]
    intact = origin and origin.rows == rows and index in ([], unmoved)
    return names, columns, origin if intact else None


def _series(cells: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type):
        return pd.Series([None if cell is None else str(cell) for cell in cells.to_pylist()])
    values: pd.Series = cells.to_pandas(date_as_object=False)
    return values.copy()  # Arrow's own memory is read-only
