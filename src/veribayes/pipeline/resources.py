"""What a job asks of a cluster. The figures are generous: a retry doubles them anyway."""

import math
from dataclasses import dataclass
from pathlib import Path

from veribayes.config.analyses import Analysis
from veribayes.config.datasets import Dataset
from veribayes.config.project import Project

SMALL_MB = 20
"""Tables up to this size are prepared on the submit host."""


@dataclass(frozen=True)
class Needs:
    megabytes: float
    seconds: float

    def memory(self, attempt: int) -> int:
        return math.ceil(self.megabytes * 2.0 ** (attempt - 1))

    def minutes(self, attempt: int) -> int:
        return math.ceil((300 + self.seconds) / 60 * 2.0 ** (attempt - 1))


def estimate(project: Project, stage: str, job: list[str], input_mb: float) -> Needs:
    """`job` is the rule's wildcards: a name, and for a calibration its shard."""
    if stage in {"fetch", "simulate"}:
        size = dataset_mb(project.datasets[job[0]])
        return Needs(500 + 5 * size, size)
    base = Needs(600 + 4 * input_mb, 2 * input_mb)
    if stage in {"fit"} and (sampler := project.analyses[job[0]].sampler):
        steps = sampler.chains * (sampler.tune + sampler.draws * sampler.thin)
        each = _step_seconds(project.analyses[job[0]], input_mb)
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


def threads(analysis: Analysis) -> int:
    """Chains run side by side only where a gradient is slow enough for that to pay."""
    return min(analysis.sampler.chains, 4) if analysis.sampler and _reads_rows(analysis) else 1


def dataset_mb(dataset: Dataset) -> float:
    if dataset.simulate:
        return 8e-6 * dataset.simulate.n * (len(dataset.simulate.predictor_names) + 1)
    path = Path(dataset.path or "").expanduser()
    return path.stat().st_size / 1e6 if path.is_file() else 0.0


def _reads_rows(analysis: Analysis) -> bool:
    plain = analysis.sampler and analysis.sampler.parameterization == "plain"
    return plain or not analysis.exact


def _step_seconds(analysis: Analysis, input_mb: float) -> float:
    return 1e-3 + 0.02 * input_mb * _reads_rows(analysis)
