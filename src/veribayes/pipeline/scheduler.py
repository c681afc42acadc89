"""All that a run needs from Snakemake's private parts. This is why its minor version is pinned."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemake.io import IOFile
from snakemake.settings.enums import RerunTrigger

from veribayes.pipeline.plan import Plan


@dataclass(frozen=True)
class Job:
    inputs: list[Path]
    outputs: list[Path]
    logs: list[Path]

    @classmethod
    def of(cls, job: Any) -> "Job":
        return cls(*([Path(path) for path in files] for files in (job.input, job.output, job.log)))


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
        return [Job.of(job) for job in self._workflow.dag.needrun_jobs()]

    def failed(self) -> list[Job]:
        groups = (job.jobs if job.is_group() else [job] for job in self._workflow.scheduler.failed)
        return [Job.of(job) for group in groups for job in group]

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

    def retry_unless(self, hopeless: Callable[[Job], bool]) -> None:
        scheduler = self._workflow.scheduler
        handle_error = scheduler._handle_error

        def handle(job: Any, *arguments: Any, **options: Any) -> None:
            if hopeless(Job.of(job)):
                job._attempt = job.restart_times + 1  # the setter would also double its resources
            handle_error(job, *arguments, **options)

        scheduler._handle_error = handle
