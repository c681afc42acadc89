"""Follow a run through Snakemake's log records, and tell it briefly."""

import logging
import os
import re
import sys
import threading
from contextlib import suppress

from snakemake_interface_logger_plugins.common import LogEvent

from veribayes.config.project import Project
from veribayes.errors import InputError
from veribayes.pipeline import interrupts, jobs
from veribayes.pipeline.logs import marked
from veribayes.pipeline.scheduler import Job, Scheduler
from veribayes.pipeline.terminal.activity import Activity, describe
from veribayes.pipeline.terminal.tally import Tally
from veribayes.storage import layout

_NOTHING_DUE = "Nothing to be done"
_PREAMBLE = "Assuming unrestricted shared filesystem"
_RESTART = re.compile(r"Trying to restart job (?:(\d+)\.)?")
_WORTH_SAYING = ("Will exit after", "Waiting at most")
# A job's log says more than these do, and the run ends with what it says.
_JOB_FAILED = re.compile(
    r"veribayes\.pipeline\.stages .*returned non-zero|veribayes\.pipeline\.stages .*died with"
    r"|Exiting because a job execution failed|At least one job did not complete",
    re.DOTALL,
)
_LOCAL_POLL_SECONDS, _CLUSTER_POLL_SECONDS = 0.1, 2


class Narrator:
    def __init__(self, project: Project, scheduler: Scheduler) -> None:
        self._project, self._scheduler = project, scheduler
        self._activity = Activity([], silent=True)
        self._executing = self._listed = False
        self._estimates_shown = os.environ.get(jobs.ESTIMATES_VARIABLE) == jobs.SHOWN
        self._due: list[Job] = []
        self._over = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._lock = threading.Lock()
        scheduler.filter_terminal(self._shows)

    def begin(self) -> None:
        """Call this once the logs of earlier runs are gone."""
        self._due = self._scheduler.due()
        self._activity = Activity(self._due, self._scheduler.quiet or self._scheduler.verbose)
        self._watcher.start()

    def end(self) -> None:
        if self._watcher.is_alive():
            self._over.set()
            self._watcher.join()
            self._activity.clear()
        if not (interrupts.happened() or self._scheduler.mute):
            try:
                self._print_findings()
            except InputError as error:
                sys.exit(f"Error: {error}")

    def _shows(self, record: logging.LogRecord) -> bool:
        """Take note of a record, and say whether the terminal should show it as it is."""
        event, message = getattr(record, "event", None), str(record.msg)
        self._executing |= event == LogEvent.WORKFLOW_STARTED
        if event == LogEvent.JOB_ERROR:
            interrupts.await_any()
        if interrupts.happened():
            return False
        if self._scheduler.dry:
            return self._shows_in_dry_run(record)
        if message.startswith(_NOTHING_DUE):
            if not self._scheduler.mute:
                print(f"{_NOTHING_DUE}: the results are up to date.", file=sys.stderr)
            self.end()
            return False
        if self._scheduler.verbose or not self._executing:
            return self._scheduler.verbose or not message.startswith(_PREAMBLE)
        if self._follow(record) or _JOB_FAILED.search(message):
            return False
        if record.levelno > logging.INFO or message.startswith(_WORTH_SAYING):
            self._activity.write(message, sys.stderr)  # also if Snakemake was told to be quiet
        return False

    def _follow(self, record: logging.LogRecord) -> bool:
        """Whether the record was about a job."""
        details, event = vars(record), getattr(record, "event", None)
        if event == LogEvent.JOB_INFO:
            self._activity.start(details["jobid"])
        elif event == LogEvent.JOB_FINISHED:
            self._show_early_estimates()
            self._activity.finish(details["job_id"])
        elif event == LogEvent.JOB_ERROR:
            # A cluster gives its own reason, and a log of its own.
            reason = f"{details['rule_msg'] or ''} See {' and '.join(details['log'])}"
            self._activity.fail(details["jobid"], " ".join(reason.split()))
        elif event == LogEvent.GROUP_ERROR:
            reasons = {one["rule_msg"] for one in details["job_error_info"]} - {None}
            logs = (f"See {log}" for log in details["aux_logs"])
            self._activity.write(" ".join(["A group of jobs failed.", *reasons, *logs]), sys.stderr)
        elif restart := _RESTART.match(str(record.msg)):
            self._activity.retry(int(restart[1]) if restart[1] else None)
        else:
            return False
        return True

    def _shows_in_dry_run(self, record: logging.LogRecord) -> bool:
        if self._scheduler.verbose or self._scheduler.quiet or record.levelno > logging.INFO:
            return True
        if getattr(record, "event", None) == LogEvent.RUN_INFO and not self._listed:
            self._listed = True
            due = self._scheduler.due()
            for job, reason in zip(due, self._scheduler.reasons(), strict=True):
                print(f"{describe(job)}: {reason}")
            print(f"\n{record.msg}\nThis was a dry run, which changed nothing.")
        return str(record.msg).startswith(_NOTHING_DUE) or not (
            self._executing or str(record.msg).startswith(_PREAMBLE)
        )

    def _watch(self) -> None:
        pause = _CLUSTER_POLL_SECONDS if self._scheduler.on_cluster else _LOCAL_POLL_SECONDS
        with suppress(BrokenPipeError):  # nobody is reading any more
            while not self._over.wait(pause):
                self._show_early_estimates()
                self._activity.show_running()

    def _show_early_estimates(self) -> None:
        with self._lock:
            if self._estimates_shown or len(self._project.analyses) != 1:
                return
            logs = [job.logs[0] for job in self._due if job.stage in {"posterior", "fit"}]
            if noted := [line for log in logs for line in marked(log, jobs.ESTIMATES_MARK)]:
                from veribayes.pipeline.terminal.estimates import from_log

                self._estimates_shown = True
                self._activity.write(from_log(noted[0], self._project.interval) + "\n", sys.stdout)

    def _print_findings(self) -> None:
        project, tally = self._project, Tally(self._project, self._scheduler.covered())
        reported, lines = layout.REPORT in tally.files, tally.lines()
        if reported and len(project.analyses) == 1 and not self._estimates_shown:
            ((name, analysis),) = project.analyses.items()
            if not analysis.has_members:
                from veribayes.pipeline.terminal.estimates import from_files

                print(from_files(name, layout.results_of(project, name), project.interval))
        if reported and not self._estimates_shown:
            lines.append(f"Estimates and answers: {layout.SUMMARY.resolve()}")
        if reported:
            lines.append(f"Report: {layout.REPORT.resolve()}")
        if lines:
            print("", *lines, sep="\n", flush=True)
