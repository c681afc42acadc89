"""Read and write results. A file appears whole or not at all, and none is a pickle."""

import json
import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from veribayes.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

FORMAT_VERSION = 1


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` only if all went well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in path.parent.glob(f".{path.name}.*.partial"):  # left by a killed job
        abandoned.unlink(missing_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_caption(path: Path, text: str) -> None:
    """Snakemake's report reads it as a template of reStructuredText, so markup is escaped."""
    write_text(path, re.sub(r"[\\*`|{_:@]|(?<={)[%#]", r"\\\g<0>", " ".join(text.split())) + "\n")


def read_caption(path: Path) -> str:
    return re.sub(r"\\(.)", r"\1", path.read_text(encoding="utf-8").strip())


def write_json(path: Path, record: Mapping[str, Any], indent: int | None = 2) -> None:
    versioned = plain({"format_version": FORMAT_VERSION, **record})
    write_text(path, json.dumps(versioned, indent=indent, ensure_ascii=False) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    with _undamaged(path):
        record: dict[str, Any] = json.loads(content)
        version = record["format_version"]
    if version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later veribayes. Upgrade to read it.")
    return record


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    """At full precision. A named index becomes the first column."""
    indexed = table.index.name is not None
    write_text(path, table.to_csv(index=indexed, na_rep="nan", lineterminator="\n"))


def read_csv(path: Path, **options: Any) -> "pd.DataFrame":
    import pandas as pd

    table: pd.DataFrame = pd.read_csv(path, keep_default_na=False, na_values=["nan"], **options)
    return table


def write_parquet(path: Path, table: "pd.DataFrame") -> None:
    with atomically(path) as temporary:
        table.to_parquet(temporary, index=False)


def write_draws(path: Path, tree: "xr.DataTree") -> None:
    tree.attrs["format_version"] = FORMAT_VERSION
    with atomically(path) as temporary:  # HDF5 can crash on a full disk, so it writes to memory
        temporary.write_bytes(tree.to_netcdf(engine="h5netcdf"))


def read_draws(path: Path) -> "xr.DataTree":
    import xarray as xr

    content = path.read_bytes()
    with _undamaged(path):
        return xr.load_datatree(content, engine="h5netcdf")


@contextmanager
def _undamaged(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise InputError(f"{path} is damaged. Delete it, and run again to make it anew.") from error


def exactly(table: "pd.DataFrame") -> dict[str, list[str]]:
    """Columns of numbers as text, in which JSON can tell nan from inf."""
    rows = table.to_numpy(float).T.tolist()
    return {name: list(map(repr, row)) for name, row in zip(table.columns, rows, strict=True)}


def plain(value: Any) -> Any:
    """Built-in types only. JSON has no nan or inf, so they become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value
