"""A file's content, out of its compression or its zip archive."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path
from typing import BinaryIO

from veribayes.errors import InputError, listing

_COMPRESSIONS = {b"\x1f\x8b": gzip.decompress, b"BZh9": bz2.decompress, b"\xfd7zX": lzma.decompress}
_PARTS_OF_WORKBOOKS = {"[Content_Types].xml", "mimetype"}


def unpacked(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        start = file.read(4)
    try:
        for mark, decompress in _COMPRESSIONS.items():
            if start.startswith(mark):
                return io.BytesIO(decompress(path.read_bytes()))
        if start == b"PK\x03\x04":
            with zipfile.ZipFile(path) as archive:
                if not _PARTS_OF_WORKBOOKS.intersection(archive.namelist()):
                    return io.BytesIO(archive.read(_only_table(archive.namelist())))
    except (ValueError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None
    return path.open("rb")


def _only_table(members: list[str]) -> str:
    files = [name for name in members if not name.endswith("/")]
    extras = (".", "readme", "license", "licence")
    tables = [name for name in files if not Path(name).name.lower().startswith(extras)]
    if len(tables) != 1:
        raise ValueError(f"it holds {listing(tables) or 'no table'}. Unpack it, and name one file.")
    return tables[0]
