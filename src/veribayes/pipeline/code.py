"""A digest of the code and libraries behind each stage, so that editing one reruns just those.

A stage depends on all that it imports, directly or not, at a module's top or in a function.
The exception is a package in `_ON_REQUEST`: `Model` can reach these from its methods, so they count
only for a stage that loads them as it starts.
"""

import hashlib
import re
import sys
from collections.abc import Collection, Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
ENGINE_LIBRARIES = {"numpyro": ["jax", "numpyro"]}
"""What PyMC loads by itself for an engine."""

_ON_REQUEST = ("veribayes.sampling", "veribayes.report", "veribayes.report.figures")
_DATA_SUFFIXES = {".csv", ".css", ".html", ".js", ".mplstyle"}
# Every run reads the imports, and Python's own parser would take a tenth of an idle one.
_IMPORT = re.compile(r"^( *)(?:from ([\w.]+) import (\([^)]*\)|.+)|import ([\w.]+))", re.MULTILINE)
_FOR_TYPES_ONLY = re.compile(r"^if TYPE_CHECKING:\n(?:(?: .*)?\n)*", re.MULTILINE)


@cache
def code_digest(stage: str) -> str:
    digests = [_digest(file) for file in files_of(stage)]
    return hashlib.sha256(repr((digests, libraries_of(stage))).encode()).hexdigest()


def files_of(stage: str) -> list[Path]:
    """The stage's modules, the data files beside them, and its namesake package's templates."""
    modules = {path for name in _imported(stage) if (path := _source(name))}
    beside = [path for folder in {path.parent for path in modules} for path in _data(folder, "*")]
    return sorted({*modules, *beside, *_data(PACKAGE / stage, "*/*")})


@cache
def libraries_of(stage: str) -> dict[str, str]:
    names = {name for name in _imported(stage) if not _within(name, "veribayes")}
    # A library's name is that of its top module, or of its top two, as with ruamel.yaml.
    outside = [name.split(".") for name in names]
    outside = [parts for parts in outside if parts[0] not in sys.stdlib_module_names]
    return versions({parts[0] if _version(parts[0]) else ".".join(parts[:2]) for parts in outside})


def versions(libraries: Collection[str]) -> dict[str, str]:
    """Of those that are installed."""
    return {
        name.replace("_", "-"): found for name in sorted(libraries) if (found := _version(name))
    }


def imports_of(module: str) -> Iterator[tuple[str, bool]]:
    """Each name that a module of ours imports, and whether it does so inside a function."""
    path = _source(module)
    text = _FOR_TYPES_ONLY.sub("", path.read_text(encoding="utf-8")) if path else ""
    for indent, origin, members, whole in _IMPORT.findall(text):
        yield origin or whole, bool(indent)
        for member in re.findall(r"\w+", members):
            if _source(f"{origin}.{member}"):
                yield f"{origin}.{member}", bool(indent)


@cache
def _imported(stage: str) -> set[str]:
    roots = {f"veribayes.pipeline.stages.{name}" for name in (stage, "__main__")}
    at_start = _reached(roots, lazily=False, excluded=[])
    unused = [package for package in _ON_REQUEST if package not in at_start]
    return _reached(roots, lazily=True, excluded=unused)


def _reached(roots: set[str], lazily: bool, excluded: list[str]) -> set[str]:
    reached, waiting = set(), set(roots)
    while waiting:
        module = waiting.pop()
        if not any(_within(module, package) for package in excluded):
            reached.add(module)
            waiting |= {name for name, lazy in _edges(module) if lazily or not lazy} - reached
    return reached


@cache
def _edges(module: str) -> list[tuple[str, bool]]:
    parent = module.rpartition(".")[0]
    return [*imports_of(module), *([(parent, False)] if _source(parent) else [])]


def _within(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def _source(module: str) -> Path | None:
    return _sources().get(module)


@cache
def _sources() -> dict[str, Path]:
    return {
        ".".join(path.relative_to(PACKAGE.parent).parts)[:-3].removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }


@cache
def _data(folder: Path, pattern: str) -> list[Path]:
    found = folder.glob(pattern)
    return [path for path in found if path.suffix in _DATA_SUFFIXES and path.name[0] != "."]


@cache
def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


@cache
def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
