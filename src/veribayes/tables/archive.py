"""A file's content, out of its compression or its zip archive."""

import lzma
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa

from veribayes.errors import InputError, listing

type Opener = Callable[[], pa.NativeFile]

_COMPRESSIONS = {b"\x1f\x8b": "gzip"} | {b"BZh%d" % level: "bz2" for level in range(1, 10)}
_PARTS_OF_WORKBOOKS = {"[Content_Types].xml", "mimetype"}


def opener(path: Path) -> Opener:
    """A way to stream the content from its start, as often as needed."""
    with path.open("rb") as file:
        start = file.read(4)
    try:
        if start == b"\xfd7zX":
            return partial(pa.BufferReader, lzma.decompress(path.read_bytes()))
        if start == b"PK\x03\x04":
            with zipfile.ZipFile(path) as archive:
                if not _PARTS_OF_WORKBOOKS.intersection(archive.namelist()):
                    content = archive.read(_only_table(archive.namelist()))
                    return partial(pa.BufferReader, content)
    except (ValueError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None
    return partial(pa.input_stream, path, _COMPRESSIONS.get(start[:2]) or _COMPRESSIONS.get(start))


def _only_table(members: list[str]) -> str:
    files = [name for name in members if not name.endswith("/")]
    extras = (".", "readme", "license", "licence")
    tables = [name for name in files if not Path(name).name.lower().startswith(extras)]
    if len(tables) != 1:
        raise ValueError(f"it holds {listing(tables) or 'no table'}. Unpack it, and name one file.")
    return tables[0]
