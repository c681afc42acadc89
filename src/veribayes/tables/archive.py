"""A file's content, out of its compression or its zip archive."""

import io
import lzma
import zipfile
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from veribayes.errors import InputError, listing

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh9": "bz2"}
_PARTS_OF_WORKBOOKS = {"[Content_Types].xml", "mimetype"}


def unpacked(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        start = file.read(4)
    try:
        if compression := _COMPRESSIONS.get(start[:2]) or _COMPRESSIONS.get(start):
            with pa.input_stream(path, compression) as stream:
                return io.BytesIO(stream.read())
        if start == b"\xfd7zX":
            return io.BytesIO(lzma.decompress(path.read_bytes()))
        if start == b"PK\x03\x04":
            with zipfile.ZipFile(path) as archive:
                if not _PARTS_OF_WORKBOOKS.intersection(archive.namelist()):
                    return io.BytesIO(archive.read(_only_table(archive.namelist())))
    except (ValueError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None
    return path.open("rb", buffering=0)  # a buffer would copy the whole file once more


def _only_table(members: list[str]) -> str:
    files = [name for name in members if not name.endswith("/")]
    extras = (".", "readme", "license", "licence")
    tables = [name for name in files if not Path(name).name.lower().startswith(extras)]
    if len(tables) != 1:
        raise ValueError(f"it holds {listing(tables) or 'no table'}. Unpack it, and name one file.")
    return tables[0]
