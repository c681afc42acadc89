"""The start and the end of a run."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from veribayes.config.project import Project, read_config
from veribayes.errors import InputError
from veribayes.pipeline.jobs import ERROR_MARK, PLAN_VARIABLE
from veribayes.pipeline.plan import Plan
from veribayes.storage import layout

STATE = Path(".snakemake") / "veribayes"
DEFAULT_CONFIG = Path("config") / "config.yaml"
HISTORY = STATE / "history"
"""Every table depends on this file. If .snakemake is deleted, with the record of what each result
was made from, the file is made anew and so are the results."""


def begin(
    config_files: Sequence[Path], overrides: Mapping[str, Any], home: Path, on_cluster_node: bool
) -> Plan:
    """Read and freeze the config, or stop with a message. `home` holds the Snakefile."""
    os.environ["VERIBAYES_PYTHON"] = sys.executable
    if on_cluster_node:
        return Plan.load(Path(os.environ[PLAN_VARIABLE]))
    paths = config_files or [DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else home / DEFAULT_CONFIG]
    try:
        raw: dict[str, Any] = {}
        for layer in (*(read_config(Path(path)) for path in paths), overrides):
            raw = _merged(raw, layer)
        plan = Plan.make(Project.parse(raw))
        _protect_users_files(plan.project)
    except InputError as error:
        sys.exit(f"Error in {', '.join(map(str, paths))}:\n{error}")
    os.environ[PLAN_VARIABLE] = str(plan.save(STATE).resolve())
    if not HISTORY.exists():
        HISTORY.touch()
    return plan


def clear_outdated(project: Project, due: Iterable[str]) -> None:
    """Remove what this run will replace, so that nothing outdated survives a failure."""
    outdated = set(map(Path, due))
    for name in layout.sections(project):
        results, figures = layout.results_of(project, name), layout.figure_files(project, name)
        if not outdated.isdisjoint(results):
            outdated.update(figures)
        if not outdated.isdisjoint([*results, *figures]):
            outdated.add(layout.REPORT)
    if layout.REPORT in outdated:
        outdated.update([layout.VERDICTS, *layout.report_files(project)])
        if layout.REPORT.exists():
            layout.REPORT.replace(layout.OUTDATED_REPORT)
    for path in outdated | layout.possible_files(project) - layout.planned_files(project):
        path.unlink(missing_ok=True)


def _protect_users_files(project: Project) -> None:
    ours = layout.possible_files(project) | layout.planned_files(project)
    for name, dataset in project.datasets.items():
        path = Path(dataset.path or "").expanduser().resolve()
        if (
            path.is_relative_to(results := layout.RESULTS.resolve())
            and layout.RESULTS / path.relative_to(results) in ours
        ):
            raise InputError(
                f"datasets.{name}.path: the run would overwrite {dataset.path}. Move it."
            )
    for path in (layout.REPORT, layout.SUMMARY):
        if path.exists() and not (
            layout.PROVENANCE.exists() or (layout.LOGS / "report.log").exists()
        ):
            raise InputError(f"The run would overwrite {path}, which it did not write. Move it.")


def repeat_errors(logs: Iterable[str]) -> None:
    """End a failed run with its causes, which would otherwise be in logs or scrolled away."""
    causes: dict[str, str] = {}
    for log in filter(Path.exists, map(Path, sorted(logs))):
        _, mark, rest = log.read_text(encoding="utf-8").partition(ERROR_MARK)
        if mark:
            subject, _, cause = rest.partition(": ")
            causes.setdefault(cause, subject)  # several jobs can meet the same fault
    for cause, subject in causes.items():
        print(f"\n{ERROR_MARK}{subject}: {cause.rstrip()}", file=sys.stderr)


def _merged(base: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in layer.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged
