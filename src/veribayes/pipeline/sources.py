"""The file that a dataset's settings name."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from veribayes import tables
from veribayes.config.datasets import without_secrets
from veribayes.errors import InputError
from veribayes.pipeline.plan import checksum
from veribayes.storage import layout
from veribayes.tables.download import download

_CREDITS = {"iris": "Iris (Anderson 1935; Fisher 1936), from scikit-learn's copy"}


@dataclass(frozen=True)
class Source:
    found: str | None
    """The checksum that `path` had as the run began."""
    reading: dict[str, Any]
    builtin: str | None = None
    path: str | None = None
    url: str | None = None
    sha256: str | None = None

    @cached_property
    def file(self) -> Path:
        if self.url and self.sha256:
            return download(self.url, self.sha256.lower(), layout.DATA / "downloads")
        if self.builtin:
            return Path(tables.__file__).with_name(f"{self.builtin}.csv")
        return Path(str(self.path)).expanduser()

    @property
    def title(self) -> str:
        if self.url:
            return without_secrets(self.url)
        return _CREDITS[self.builtin] if self.builtin else str(self.path)

    def verified_checksum(self) -> str | None:
        """Call this after reading the file, to know that what was read is what was planned."""
        digest = checksum(self.file)
        if self.path and digest != self.found:
            raise InputError(f"{self.path} changed during the run. Run again.")
        if self.sha256 and digest != self.sha256.lower():
            raise InputError(f"{self.title} has the SHA-256 {digest}, not {self.sha256}.")
        return digest
