"""Bring in a table: one that ships with the package, a user's file, or a download."""

from pathlib import Path
from typing import Any

from veribayes import tables
from veribayes.config.datasets import without_secrets
from veribayes.errors import InputError
from veribayes.pipeline.plan import checksum
from veribayes.storage import layout, store
from veribayes.tables.download import download
from veribayes.tables.read import read_file, warn_of_faults

_CREDITS = {"iris": "Iris (Anderson 1935; Fisher 1936), from scikit-learn's copy"}


def run(
    name: str,
    found: str | None,
    reading: dict[str, Any],
    builtin: str | None = None,
    path: str | None = None,
    url: str | None = None,
    sha256: str | None = None,
) -> None:
    if url and sha256:
        file = download(url, sha256.lower(), layout.DATA / "downloads")
        source = without_secrets(url)
    elif builtin:
        file, source = Path(tables.__file__).with_name(f"{builtin}.csv"), _CREDITS[builtin]
    else:
        file, source = Path(str(path)).expanduser(), str(path)
    table = read_file(file, **reading)
    warn_of_faults(table)
    digest = checksum(file)
    if path and digest != found:
        raise InputError(f"{path} changed during the run. Run again.")
    if sha256 and digest != sha256.lower():
        raise InputError(f"{source} has the SHA-256 {digest}, not {sha256}.")
    store.write_parquet(layout.table_of(name), table)
    store.write_json(
        layout.DATA / f"{name}.json", {"source": source, "sha256": digest, "rows": len(table)}
    )
