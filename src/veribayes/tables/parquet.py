"""Parquet files, read a column at a time so that the table is never in memory twice."""

import json
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from veribayes.errors import InputError
from veribayes.tables.origin import Origin


def read_parquet(source: Path | pa.NativeFile, origin: Origin) -> tuple[list[pd.Series], Origin]:
    """The columns of a file or a folder, and their origin: the stored one, if it still holds."""
    if isinstance(source, Path):
        table = _joined(source)
        return _columns(table.schema, table.columns, origin)
    with pq.ParquetFile(source, pre_buffer=False) as file:
        schema = file.schema_arrow
        return _columns(schema, map(file.reader.read_column, range(len(schema))), origin)


def _joined(folder: Path) -> pa.Table:
    """The folder's files in order of name, with a column for each level of key=value folders."""
    tables = []
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.is_dir() or any(part[0] in "._" for part in parts):
            continue
        with path.open("rb") as file:
            if file.read(4) != b"PAR1":
                raise InputError(f"A folder must hold only Parquet files, but {path} is not one.")
        table = pq.ParquetFile(path).read()
        for key, is_key, value in (unquote(part).partition("=") for part in parts[:-1]):
            if is_key and key not in table.column_names:
                cell = pa.scalar(
                    None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string()
                )
                table = table.append_column(key, pa.repeat(cell, len(table)))
        tables.append(table)
    if not tables:
        raise InputError(f"{folder} is a folder with no Parquet files.")
    return pa.concat_tables(tables, promote_options="permissive")


def _columns(
    schema: pa.Schema, arrays: Iterable[pa.ChunkedArray], origin: Origin
) -> tuple[list[pd.Series], Origin]:
    described = schema.pandas_metadata or {}
    ordered = {
        entry["field_name"]: entry["metadata"]["ordered"]
        for entry in described.get("columns", [])
        if entry["pandas_type"] == "categorical"
    }
    columns = []
    for name, cells in zip(schema.names, arrays, strict=True):
        if not name.startswith("__index_level_"):
            columns.append(_series(cells, ordered.get(name)).rename(name))
            pa.default_memory_pool().release_unused()
    rows, indexes = len(columns[0]) if columns else 0, described.get("index_columns")
    for index in indexes or []:
        if isinstance(index, str):
            origin.row_names.append(index)
        elif index["name"] is not None and index["name"] not in schema.names:
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == rows:  # pandas stores a regular index as its bounds alone
                columns.append(pd.Series(values, name=index["name"]))
                origin.row_names.append(str(index["name"]))
    attrs = json.loads((schema.metadata or {}).get(b"PANDAS_ATTRS", "{}"))
    stored = Origin.of(attrs or described.get("attributes") or {})
    if stored.runs and stored.rows == rows and indexes == []:
        return columns, stored
    origin.row_names += stored.row_names
    origin.ambiguous = stored.ambiguous
    return columns, origin


def _series(cells: pa.ChunkedArray, ordered: bool | None) -> pd.Series:
    """`ordered` is None unless pandas saved the column as categories."""
    if pa.types.is_dictionary(cells.type) and ordered is None and not cells.type.ordered:
        cells = cells.cast(cells.type.value_type)  # only a way to save space
    if pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type):
        return pd.Series([None if cell is None else str(cell) for cell in cells.to_pylist()])
    if ordered is not None and not pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_encode()
        levels: pd.Series = cells.to_pandas(date_as_object=False)
        return levels.cat.reorder_categories(levels.cat.categories.sort_values(), ordered=ordered)
    values: pd.Series = cells.to_pandas(date_as_object=False)
    return values.copy()  # Arrow's own memory is read-only
