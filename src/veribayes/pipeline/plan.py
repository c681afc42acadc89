"""The config, frozen at the start of a run, as the settings of each job.

A job is handed only its own settings, and Snakemake compares their digest between runs. So a job
cannot depend on a setting without rerunning when it changes, and an edit during the run reaches
no job, not even one on a cluster, which parses the Snakefile again.
"""

import hashlib
import json
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from veribayes.config.analyses import Analysis, ModelSpec
from veribayes.config.datasets import Dataset, Reading
from veribayes.config.project import Project
from veribayes.config.studies import Calibration
from veribayes.pipeline.code import ENGINE_LIBRARIES, code_digest, libraries_of, versions
from veribayes.storage import layout, store

type Settings = dict[str, Any]

_SAMPLING = {"fit", "members", "replicates"}
_GATHERED_BY = {"replicates": "calibration", "members": "each"}


@dataclass(frozen=True)
class Plan:
    project: Project
    settings: dict[str, Settings]
    """By job, which is "stage/name"."""
    digests: dict[str, str]

    @classmethod
    def make(cls, project: Project) -> "Plan":
        settings, digests = {}, {}
        jobs = list(_jobs(project))
        for stage, name, values in jobs:
            if stage == "report":
                values["versions"] = _software(jobs)
            causes = [values, code_digest(stage), _engine_versions(values)]
            settings[f"{stage}/{name}"], digests[f"{stage}/{name}"] = values, _digest(causes)
        return cls(project, settings, digests)

    def names(self, stage: str) -> set[str]:
        """The names that have a job of this stage."""
        return {job.partition("/")[2] for job in self.digests if job.startswith(f"{stage}/")}

    def wildcards(self, stage: str) -> Iterator[dict[str, str]]:
        """Those of each job of this stage."""
        for name in self.names(stage):
            if stage in _GATHERED_BY:
                ranges = self.settings[f"{_GATHERED_BY[stage]}/{name}"]["shards"]
                yield from ({"name": name, "shard": shard} for shard in ranges)
            else:
                yield {"name": name}

    def waits_for(self, job: str, keep_going: bool) -> set[str]:
        """The jobs that must accept the config before this one starts.

        Nothing is sampled in a run that one of them would stop. A run that keeps going holds back
        only the analyses that they are about.
        """
        stage, _, name = job.partition("/")
        if stage in _SAMPLING and not keep_going:
            return set(self._gates)
        if stage in {"fit", "posterior"}:
            return {gate for gate, analyses in self._gates.items() if name in analyses}
        return set()

    @cached_property
    def _gates(self) -> dict[str, list[str]]:
        """The jobs that may refuse the config and need no draws, with the analyses they concern."""
        validated = self.names("validate")
        jobs = {
            "validate": validated,
            "questions": self.names("questions") - validated,
            "average": self.names("average"),
        }
        return {
            f"{stage}/{name}": self.project.comparisons.get(name, [name])
            for stage, names in jobs.items()
            for name in names
        }

    def save(self, folder: Path) -> Path:
        record = {
            "project": _dump(self.project),
            "settings": self.settings,
            "digests": self.digests,
        }
        path = folder / f"plan-{_digest(record)}.json"
        if not path.exists():
            store.write_json(path, record, indent=None)
        return path

    @classmethod
    def load(cls, path: Path) -> "Plan":
        record = store.read_json(path)
        return cls(Project.parse(record["project"]), record["settings"], record["digests"])


def shards(calibration: Calibration) -> list[str]:
    """Ranges of replicates, as "first-last"."""
    total, size = calibration.replicates, calibration.shard_size
    return [f"{start}-{min(start + size, total) - 1}" for start in range(0, total, size)]


def member_shards(analysis: Analysis) -> list[str]:
    """As "2-of-4". How many members `by` gives is not known until the table is read."""
    count = analysis.shards or (4 if analysis.sampler else 2)
    count = count if analysis.by else min(count, len(analysis.responses))
    return [f"{number + 1}-of-{count}" for number in range(count)]


def preview_settings(project: Project, name: str) -> Settings:
    analysis = project.analyses[name]
    model = _model(analysis) | {"interval": _dump(project.interval)}
    return {"source": _source(project.datasets[analysis.data]), "model": model}


def _jobs(project: Project) -> Iterator[tuple[str, str, Settings]]:
    seeds: dict[str, int] = {}

    def seed(name: str, chosen: int | None = None) -> int:
        return seeds.setdefault(name, project.seed_for(name) if chosen is None else chosen)

    def simulated(name: str) -> Settings:
        simulation = project.datasets[name].simulate
        assert simulation is not None
        return _dump(simulation) | {"seed": seed(f"datasets/{name}", simulation.seed)}

    for name, dataset in project.datasets.items():
        if dataset.simulate:
            yield "simulate", name, {"simulation": simulated(name)}
        else:
            yield "fetch", name, _source(dataset)
    for name, analysis in project.analyses.items():
        jobs_of = _member_jobs if analysis.has_members else _analysis_jobs
        yield from jobs_of(project, name, analysis, seed(f"analyses/{name}"))
    for name, members in project.comparisons.items():
        yield "comparison", name, {"analyses": members}
        if any(project.analyses[member].missing == "drop" for member in members):
            models = {member: _model(project.analyses[member]) for member in members}
            yield "validate", name, {"models": models, "questions": {}}
    for name, study in project.studies.items():
        common = {"seed": seed(f"studies/{name}")}
        if sweep := study.sweep:
            common |= {"probability": project.interval.probability}  # type: ignore[dict-item]
            yield (
                "sweep",
                name,
                {"sweep": _dump(sweep), "simulation": simulated(sweep.data), **common},
            )
        if calibration := study.calibrate:
            analysis = project.analyses[calibration.analysis]
            sampler = _dump(analysis.sampler, {"engine", "parameterization", "target_accept"})
            sampler |= _dump(calibration, {"tune", "thin"})
            yield "replicates", name, {"model": _model(analysis), "sampler": sampler, **common}
            yield "calibration", name, {"shards": shards(calibration)}
    style = _dump(project.figures) | {"formats": layout.figure_formats(project)}
    for name in layout.sections(project):
        files = [path.as_posix() for path in layout.results_of(project, name)]
        figures = layout.figure_names(project, name)
        animations = [path.as_posix() for path in layout.animation_files(project, name)]
        drawn = {"figures": figures, "animations": animations}
        yield "figures", name, {**drawn, "style": style, "files": files}
    yield "report", "all", {"config": _dump(project), "seeds": seeds}
    results = (
        path for name in layout.sections(project) for path in layout.results_of(project, name)
    )
    yield "verdict", "all", {"checks": [p.as_posix() for p in results if p.name == "check.json"]}


def _analysis_jobs(
    project: Project, name: str, analysis: Analysis, seed: int
) -> Iterator[tuple[str, str, Settings]]:
    model = {"model": _model(analysis) | {"interval": _dump(project.interval)}}
    drawn = {"drawn": analysis.may_need_draws}
    yield "posterior", name, {**model, **drawn, "seed": seed, "sensitivity": analysis.sensitivity}
    if analysis.sampler:
        yield (
            "fit",
            name,
            {"model": _model(analysis), "seed": seed, "sampler": _dump(analysis.sampler)},
        )
        yield "check", name, model
    if analysis.sequential:
        yield "sequential", name, {**model, "sequential": _dump(analysis.sequential)}
    if analysis.predict is not None:
        new = {"new": analysis.predict, "source": _source(project.datasets[analysis.predict])}
        yield "predict", name, {**model, **drawn, **new, "groups": analysis.predict_groups}
    if questions := {key: _dump(question) for key, question in analysis.questions.items()}:
        yield "questions", name, {**model, **drawn, "questions": questions}
        if analysis.may_need_draws:  # else the answers themselves come before any fit
            yield "validate", name, {"models": {name: _model(analysis)}, "questions": questions}
    if analysis.average:
        yield "average", name, model


def _member_jobs(
    project: Project, name: str, analysis: Analysis, seed: int
) -> Iterator[tuple[str, str, Settings]]:
    interval = {"interval": _dump(project.interval)}
    settings = {"model": _model(analysis) | interval, **_dump(analysis, {"by", "responses"})}
    if analysis.sampler:
        settings |= {"sampler": _dump(analysis.sampler), "seed": seed}
    yield "members", name, settings
    yield (
        "each",
        name,
        {"shards": member_shards(analysis), "sampled": bool(analysis.sampler), **interval},
    )


def _engine_versions(settings: Settings) -> dict[str, str]:
    return versions(ENGINE_LIBRARIES.get(settings.get("sampler", {}).get("engine"), []))


def _software(jobs: list[tuple[str, str, Settings]]) -> dict[str, str]:
    used = versions(["snakemake", "veribayes"])
    for stage, _, settings in jobs:
        used |= libraries_of(stage) | _engine_versions(settings)
    return {"python": platform.python_version(), **dict(sorted(used.items()))}


def _model(analysis: Analysis) -> Settings:
    return _dump(analysis, {"data", *ModelSpec.model_fields})


def _source(dataset: Dataset) -> Settings:
    source = _dump(dataset, {"builtin", "path", "url", "sha256"})
    # Content, not modification time: copying or unzipping a changed file can make it look older.
    found = checksum(Path(dataset.path).expanduser()) if dataset.path else None
    return source | {"found": found, "reading": _dump(dataset, set(Reading.model_fields))}


def checksum(path: Path) -> str | None:
    """None if the file cannot be read. Its own job says why, so that the others can run."""
    try:
        if path.is_dir():
            parts = {file.relative_to(path).as_posix(): checksum(file) for file in parts_of(path)}
            return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def parts_of(folder: Path) -> list[Path]:
    """The files of a table that is a folder. Parquet readers skip names that start with . or _."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return [file for file in files if file.name[0] not in "._"]


def _dump(section: Any, keys: set[str] | None = None) -> Settings:
    return dict(section.model_dump(mode="json", include=keys, exclude_none=True))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]
