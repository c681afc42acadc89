"""A digest of the code and libraries behind each stage, so that editing one reruns just those."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).parent.parent

_STAGES = [path.stem for path in (PACKAGE / "pipeline" / "stages").glob("[a-z]*.py")]
SOURCES = {stage: (["."], ["numpy", "pandas", "pymc"]) for stage in _STAGES}
ENGINE_LIBRARIES = {"nutpie": ["nutpie"], "pymc": [], "numpyro": ["jax", "numpyro"]}


def code_digest(stage: str) -> str:
    parts, libraries = SOURCES[stage]
    digests = [_digest(part) for part in (*parts, f"pipeline/stages/{stage}.py")]
    return hashlib.sha256(repr((digests, versions(libraries))).encode()).hexdigest()


def versions(libraries: list[str]) -> dict[str, str | None]:
    return {library: _version(library) for library in libraries}


@cache
def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


@cache
def _digest(part: str) -> str:
    path = PACKAGE / part
    files = sorted(path.rglob("*.*")) if path.is_dir() else [path]
    sources = [file for file in files if file.suffix in _SOURCE_SUFFIXES and file.name[0] != "."]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()


_SOURCE_SUFFIXES = {".py", ".csv", ".css", ".html", ".js", ".mplstyle", ".rst"}
