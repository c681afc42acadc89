"""A digest of the code and libraries behind each stage, so that editing one reruns just those."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).parent.parent

# Paths are within the package. Each stage's own module is added to its list.
_TABLE = (
    ["data", "files", "config/datasets.py", "store.py", "errors.py", "limits.py"],
    ["formulaic", "numpy", "pandas", "pyarrow", "scipy"],
)
_MODEL = (
    [
        *_TABLE[0],
        "checks/model_warnings.py",
        "checks/odd_rows.py",
        "config/analyses.py",
        "config/priors.py",
        "draws.py",
        "student.py",
        "exact",
        "model.py",
        "priors.py",
        "stages/inputs.py",
    ],
    _TABLE[1],
)
_SAMPLER = ([*_MODEL[0], "mcmc", "precondition.py"], [*_MODEL[1], "numba", "pymc", "pytensor"])
_VIEWS = ["views", "studies/comparison.py", "studies/prior_predictive.py"]
SOURCES = {
    "fetch": (["files", "store.py"], ["pandas", "pyarrow", "python-calamine"]),
    "simulate": _TABLE,
    "exact": ([*_MODEL[0], *_VIEWS, "studies/sensitivity.py"], _MODEL[1]),
    "sequential": ([*_MODEL[0], "views"], _MODEL[1]),
    "predict": _MODEL,
    "fit": _SAMPLER,
    "compare": ([*_MODEL[0], "checks"], [*_MODEL[1], "arviz-stats"]),
    "robust": ([*_MODEL[0], *_VIEWS, "checks/psis.py"], [*_MODEL[1], "arviz-stats"]),
    "comparison": ([*_MODEL[0], "studies/comparison.py"], _MODEL[1]),
    "sweep": ([*_TABLE[0], "studies/sweep.py", "studies/sweep_conclusions.py"], _TABLE[1]),
    "replicates": (
        [*_SAMPLER[0], "studies/replicates.py", "studies/prior_predictive.py"],
        _SAMPLER[1],
    ),
    "calibration": (["studies/calibration.py"], ["numpy", "scipy"]),
    "figures": (["figures", "results.py", "digits.py"], ["matplotlib", "seaborn"]),
    "report": (["report", "results.py", "digits.py", "layout.py", "figures/fonts.py"], ["jinja2"]),
    "verdict": ([], []),
}
ENGINE_LIBRARIES = {"nutpie": ["nutpie"], "pymc": [], "numpyro": ["jax", "numpyro"]}


def code_digest(stage: str) -> str:
    parts, libraries = SOURCES[stage]
    digests = [_digest(part) for part in (*parts, f"stages/{stage}.py")]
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
