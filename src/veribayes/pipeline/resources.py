"""What a job asks of a cluster. The figures are generous: a retry doubles them anyway."""

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from veribayes.config import limits
from veribayes.config.analyses import Analysis
from veribayes.config.datasets import Dataset
from veribayes.config.project import Project
from veribayes.pipeline.plan import member_shards, parts_of
from veribayes.storage import layout

SMALL_MB = 20
"""Tables up to this size are prepared on the submit host."""
GROUPED = {"posterior", "sequential", "predict", "check", "figures"}
"""The stages of an analysis that a cluster runs as one job."""
_TINY_MB = 0.02
_MOST_THREADS = 4
_FITTING = {"posterior", "predict", "check", "questions", "fit", "members", "replicates"}


@dataclass(frozen=True)
class Needs:
    megabytes: float
    seconds: float

    def memory(self, attempt: int) -> int:
        return math.ceil(self.megabytes * 2.0 ** (attempt - 1))

    def minutes(self, attempt: int) -> int:
        return math.ceil(self.seconds / 60 * 2.0 ** (attempt - 1))


def estimate(project: Project, stage: str, job: list[str], input_mb: float) -> Needs:
    """`job` is the rule's wildcards: a name, and for a calibration its shard."""
    work = _work(project, stage, job, input_mb)
    if stage in _FITTING and (analysis := _analysis_of(project, job[0])).has_scales:
        more = _for_scales(analysis, input_mb)
        work = Needs(work.megabytes + more.megabytes, work.seconds + more.seconds)
    # A slow shared disk is paid for once in a group, and not by each member.
    start_up = 90 if stage in GROUPED else 300
    return Needs(work.megabytes, start_up + work.seconds)


def size_mb(paths: Iterable[str | Path]) -> float:
    """Of those that exist. A group is sized before its members have written their files."""
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / 1e6


def _work(project: Project, stage: str, job: list[str], input_mb: float) -> Needs:
    if stage in {"fetch", "simulate"}:
        size = dataset_mb(project.datasets[job[0]])
        return Needs(500 + 5 * size, size)
    base = Needs(600 + 4 * input_mb, 2 * input_mb)
    if stage == "members":
        return _shard_of_members(project.analyses[job[0]], input_mb, base)
    if stage == "average":
        return Needs(base.megabytes + 1000, base.seconds + 300)  # a million models
    if stage in {*GROUPED, "questions"} and job and (analysis := project.analyses.get(job[0])):
        # Integrating, predicting and judging from draws read each row thousands of times.
        return Needs(base.megabytes + 2 * input_mb, input_mb * (2 if analysis.exact else 60))
    if stage == "fit" and (sampler := project.analyses[job[0]].sampler):
        steps, each = sampler.steps, _step_seconds(project.analyses[job[0]], input_mb)
        return Needs(base.megabytes + 600 + steps / 1000, base.seconds + steps * each)
    if stage == "replicates" and (calibration := project.studies[job[0]].calibrate):
        first, last = map(int, job[1].split("-"))
        analysis = project.analyses[calibration.analysis]
        compiling = 0 if analysis.sampler and analysis.sampler.engine == "nutpie" else 10
        steps = calibration.tune + 100 * calibration.thin
        each = base.seconds + compiling + steps * _step_seconds(analysis, input_mb)
        return Needs(base.megabytes + 600, (last - first + 1) * each)
    if stage == "sweep" and (sweep := project.studies[job[0]].sweep):
        simulation = project.datasets[sweep.data].simulate
        assert simulation is not None
        cells = sum(sweep.n or [simulation.n]) * len(simulation.coefficients)
        return Needs(800 + cells / 2e4, sweep.replicates * cells / 1e6)
    return base


def _analysis_of(project: Project, name: str) -> Analysis:
    calibration = project.studies[name].calibrate if name in project.studies else None
    return project.analyses[calibration.analysis if calibration else name]


def _for_scales(analysis: Analysis, input_mb: float) -> Needs:
    """What group effects, splines and shaped noise add, whichever job solves or samples them.

    The levels are not counted yet. Their draws grow with the table, up to the limit on stored
    values, and `spread` and `ar1` pass over the rows at each point of the scales.
    """
    draws_mb = min(200 * input_mb, 16e-6 * limits.STORED_VALUES) * analysis.has_groups
    shaped = analysis.likelihood.spread is not None or analysis.likelihood.ar1 is not None
    return Needs(800 + draws_mb, 600 + 3000 * input_mb * shaped)


def _shard_of_members(analysis: Analysis, input_mb: float, base: Needs) -> Needs:
    """The values of `by` are not counted yet, so this allows for as many as the table may hold."""
    responses = max(len(analysis.responses), 1)
    groups = min(500 + 1000 * input_mb, limits.MEMBERS) if analysis.by else 1
    each, rows_mb = 0.1 if analysis.exact else 3.0, input_mb / groups / responses
    if sampler := analysis.sampler:
        each += sampler.steps * _step_seconds(analysis, rows_mb) / 10
    members = math.ceil(min(groups * responses, limits.MEMBERS) / len(member_shards(analysis)))
    return Needs(base.megabytes + 600, base.seconds + members * (each + 60 * rows_mb))


def sampling_threads(project: Project, name: str) -> int:
    """Chains run side by side only where a gradient is slow enough for that to pay."""
    analysis = project.analyses[name]
    dataset = project.datasets[analysis.data]
    quick = not (analysis.has_scales or dataset.url) and dataset_mb(dataset) < _TINY_MB
    # Waiting until several cores are free at once would take a quick fit longer than sampling.
    if not (analysis.sampler and _reads_rows(analysis)) or (quick and len(project.analyses) > 1):
        return 1
    return min(analysis.sampler.chains, _MOST_THREADS)


def drawing_threads(project: Project, name: str) -> int:
    """With a single entry, no other job is left to use the cores."""
    alone = len(layout.sections(project)) == 1 and sys.platform == "linux"
    return min(len(layout.figure_names(project, name)), _MOST_THREADS) if alone else 1


def dataset_mb(dataset: Dataset) -> float:
    if dataset.simulate:
        return 8e-6 * dataset.simulate.n * (len(dataset.simulate.predictor_names) + 1)
    path = Path(dataset.path or "").expanduser()
    return size_mb(parts_of(path) if dataset.path and path.is_dir() else [path])


def _reads_rows(analysis: Analysis) -> bool:
    plain = analysis.sampler and analysis.sampler.parameterization == "plain"
    return plain or not analysis.exact


def _step_seconds(analysis: Analysis, input_mb: float) -> float:
    return 1e-3 + 0.02 * input_mb * _reads_rows(analysis)
