"""All that a run needs from Snakemake's private parts. This is why its minor version is pinned."""

import logging
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from snakemake.io import IOFile
from snakemake.logging import logger
from snakemake.settings.enums import Quietness, RerunTrigger

from veribayes.pipeline.plan import Plan

_MOST_RECORDED = 20_000  # pairs of a job's inputs and outputs, which take 3 MB
# Snakemake's words and ours, the most telling first.
_REASONS = {
    "forced": "it is forced",
    "params have changed since last execution": "its settings, data, code or libraries changed",
    "code has changed since last execution": "the workflow changed",
    "incomplete output files": "it was cut short",
    "output files have to be generated": "its results are missing",
    "set of input files has changed since last execution": "it has other inputs",
    "input files updated by another job": "an earlier job is due",
    "updated input files": "its inputs are newer",
}


@dataclass(frozen=True)
class Job:
    number: int
    stage: str
    name: str
    shard: str
    """Empty for most jobs."""
    inputs: list[Path]
    outputs: list[Path]
    logs: list[Path]

    @classmethod
    def of(cls, job: Any) -> "Job":
        name, *shard = job.params.job
        paths = ([Path(path) for path in files] for files in (job.input, job.output, job.log))
        return cls(job.jobid, job.params.stage, name, "".join(shard), *paths)


class Scheduler:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    def declared_outputs(self, plan: Plan) -> set[Path]:
        """The outputs of every job of the plan, whatever this run's targets are."""
        outputs: set[str] = set()
        for rule in self._workflow.rules:
            if not rule.has_wildcards():
                outputs.update(rule.output)
                continue
            accepted = re.compile(rule.wildcard_constraints["name"])
            jobs = [
                job for job in plan.wildcards(rule.params.stage) if accepted.fullmatch(job["name"])
            ]
            outputs.update(pattern.apply_wildcards(job) for pattern in rule.output for job in jobs)
        return set(map(Path, outputs))

    def due(self) -> list[Job]:
        """In an order in which they could run."""
        return list(map(Job.of, self._due()))

    def reasons(self) -> list[str]:
        """Why each job is due, and what it would ask of a cluster."""
        reasons = []
        for job in self._due():
            names = set(self._workflow.dag.reason(job).get_names())
            reason = next((ours for name, ours in _REASONS.items() if name in names), "it is due")
            if self.on_cluster:
                memory, minutes = job.resources.mem_mb, job.resources.runtime
                reason += f" (threads={job.threads}, mem_mb={memory}, runtime={minutes})"
            reasons.append(reason)
        return reasons

    def covered(self) -> list[Job]:
        """The jobs that the run's targets need, whether they are due or not."""
        return [Job.of(job) for job in self._workflow.dag.jobs if job.params]

    def failed(self) -> list[Job]:
        return [member for job in self._workflow.scheduler.failed for member in _members(job)]

    @property
    def on_cluster(self) -> bool:
        workflow = self._workflow
        if self.dry:  # which has an executor of its own
            return workflow.resource_settings.nodes is not None
        return bool(workflow.remote_exec or not workflow.local_exec)

    @property
    def dry(self) -> bool:
        return bool(self._workflow.output_settings.dryrun)

    @property
    def verbose(self) -> bool:
        """Whether a flag asks for something that only Snakemake's own output has."""
        flags = self._workflow.output_settings
        return any([flags.verbose, flags.printshellcmds, flags.show_failed_logs, flags.debug_dag])

    @property
    def quiet(self) -> bool:
        """Whether `--quiet` is about jobs."""
        about = self._workflow.output_settings.quiet or ()
        return not {Quietness.ALL, Quietness.RULES, Quietness.PROGRESS}.isdisjoint(about)

    @property
    def mute(self) -> bool:
        return Quietness.ALL in (self._workflow.output_settings.quiet or ())

    def filter_terminal(self, shows: Callable[[logging.LogRecord], bool]) -> None:
        """The log under .snakemake still gets everything, and so does that of a cluster job."""
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler" and self._workflow.is_main_process:
                handler.filters.insert(0, shows)  # ahead of `--quiet`, which hides errors too

    def _due(self) -> list[Any]:
        dag = self._workflow.dag
        levels = dag.toposorted({job for job in dag.needrun_jobs() if job.params})
        return [job for level in levels for job in sorted(level, key=lambda job: job.jobid)]

    def last_command(self, output: Path) -> str:
        """The command that Snakemake remembers as having written this file, if any."""
        return str(self._workflow.persistence.shellcmd(IOFile(str(output))) or "")

    def keep_results_current(self) -> None:
        """Overrule or refuse the options that would let an edit go unnoticed.

        Snakemake has them only once it builds the graph of jobs, so call this from a rule's input.
        """
        workflow, execution = self._workflow, self._workflow.execution_settings
        if workflow.remote_exec:
            return
        needed = {RerunTrigger.MTIME, RerunTrigger.PARAMS, RerunTrigger.INPUT}
        workflow.dag_settings.rerun_triggers = frozenset({*workflow.rerun_triggers, *needed})
        self._record_large_jobs_briefly()
        if execution and (execution.no_hooks or not execution.keep_metadata):
            sys.exit(
                "Error: with --no-hooks or --drop-metadata, a run cannot tell which results are "
                "outdated or which files are yours. Leave them out, also from your profile."
            )

    def hold_back(self, waits_for: Callable[[str, bool], set[str]]) -> None:
        """Start no job before those that it `waits_for`, given whether the run keeps going.

        An input file would do that too, but would also rerun the job whenever the other one reruns.
        """
        dag, keep_going = self._workflow.dag, self._workflow.execution_settings.keep_going
        due = [job for job in dag.needrun_jobs() if job.params]
        names = {job: f"{job.params.stage}/{job.params.job[0]}" for job in due}
        by_name = {name: job for job, name in names.items()}
        for job, name in names.items():
            for earlier in (by_name[one] for one in waits_for(name, keep_going) if one in by_name):
                if earlier not in dag._dependencies[job]:
                    dag._dependencies[job][earlier], dag.depending[earlier][job] = set(), set()
                    dag._n_until_ready[job] += 1
        dag._ready_jobs.clear()
        dag.update_ready()

    def lift_rate_limit(self) -> None:
        """It is meant for a cluster's queue, and its timer holds up the exit for a second."""
        self._workflow.scheduler.job_rate_limiter = None

    def read_inputs_once(self) -> None:
        """After a job, Snakemake would checksum all its inputs again for each of its outputs."""
        persistence, files = self._workflow.persistence, self._workflow.iocache
        finished, largest = persistence.finished, persistence.max_checksum_file_size

        async def finish(job: Any) -> None:
            # Without checksums, such a job also reruns for an input that is only newer.
            files.active, persistence.max_checksum_file_size = True, largest * (not _is_large(job))
            try:
                await finished(job)
            finally:
                files.deactivate()
                persistence.max_checksum_file_size = largest

        persistence.finished = finish

    def _record_large_jobs_briefly(self) -> None:
        """Each output's record lists every input, so a report's would grow as its square."""
        persistence = self._workflow.persistence

        @cache
        def inputs(job: Any) -> list[str]:
            paths: list[str] = type(persistence)._input(persistence, job)
            return [sha256(repr(paths).encode()).hexdigest()] if _is_large(job) else paths

        persistence._input = inputs

    def retry_unless(self, hopeless: Callable[[Job], bool]) -> None:
        scheduler = self._workflow.scheduler
        handle_error = scheduler._handle_error

        def handle(job: Any, *arguments: Any, **options: Any) -> None:
            if any(map(hopeless, _members(job))):
                job._attempt = job.restart_times + 1  # the setter would also double its resources
            handle_error(job, *arguments, **options)

        scheduler._handle_error = handle


def _is_large(job: Any) -> bool:
    return len(job.input) * len(job.output) > _MOST_RECORDED


def _members(job: Any) -> list[Job]:
    return [Job.of(one) for one in (job.jobs if job.is_group() else [job]) if one.params]
