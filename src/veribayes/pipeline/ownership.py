"""Which files under results/ are ours to replace, and where outdated ones wait.

A ledger holds a fingerprint of each file that a job wrote. Any other file is the user's, and so is
one that has changed since.
"""

import hashlib
import itertools
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from veribayes.storage import layout, store

_FINGERPRINTED_BYTES = 2**24  # with the size, enough to tell files apart without reading gigabytes
_ANY_CONTENT = ""


class Ledger:
    def __init__(self) -> None:
        written = store.read_json(layout.LEDGER)["files"] if layout.LEDGER.exists() else {}
        self.files: dict[Path, str] = {Path(path): mark for path, mark in written.items()}

    def owns(self, path: Path) -> bool:
        """Whether there is a file at this path, and it is as we wrote it."""
        if path not in self.files or not path.is_file():
            return False
        return self.files[path] in (_ANY_CONTENT, _fingerprint(path))

    def claim(self, paths: Iterable[Path]) -> None:
        """Jobs are about to write these. The claim outlives a run that is killed."""
        self.files |= dict.fromkeys(paths, _ANY_CONTENT)
        self._save()

    def claimed(self) -> list[Path]:
        return [path for path, mark in self.files.items() if mark == _ANY_CONTENT]

    def record(self, paths: Iterable[Path]) -> None:
        """Whatever is now at these paths is ours. A job that is being stopped may still log."""
        for path in paths:
            if not path.is_file():
                self.files.pop(path, None)
            elif path.is_relative_to(layout.LOGS):
                self.files[path] = _ANY_CONTENT
            else:
                self.files[path] = _fingerprint(path)
        self._save()

    def set_aside(self, paths: Collection[Path]) -> None:
        """Move files of ours to the first folder of outdated results in which they replace none."""
        for folder in map(layout.outdated_folder, itertools.count(1)):
            places = {path: layout.outdated_place(path, folder) for path in paths}
            if not folder.is_file() and not any(map(os.path.lexists, places.values())):
                break
        self.files |= {place: self.files[path] for path, place in places.items()}
        self._save()
        for path, place in places.items():
            place.parent.mkdir(parents=True, exist_ok=True)
            path.rename(place)
            del self.files[path]
        self._save()

    def outdated(self) -> list[Path]:
        return [path for path in self.files if layout.is_outdated(path) and path.exists()]

    def discard(self, paths: Iterable[Path]) -> None:
        """Delete those that are ours, and the folders that this leaves empty."""
        for path in filter(self.owns, paths):
            path.unlink()
            del self.files[path]
            with suppress(OSError):
                for folder in path.parents[:-2]:
                    folder.rmdir()
        self._save()

    def _save(self) -> None:
        files = {path.as_posix(): mark for path, mark in sorted(self.files.items())}
        store.write_json(layout.LEDGER, {"files": files})


def _fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.sha256(file.read(_FINGERPRINTED_BYTES)).hexdigest()[:16]
    return f"{path.stat().st_size}:{digest}"
