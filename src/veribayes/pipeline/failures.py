"""Why jobs failed, as their logs tell it."""

import re
import sys
from pathlib import Path

from veribayes.pipeline import interrupts
from veribayes.pipeline.jobs import (
    BAD_INPUT_LINE,
    ERROR_MARK,
    ESTIMATES_MARK,
    FINISHED_MARK,
    PROGRESS_MARK,
    STARTED_MARK,
    WARNING_MARK,
)
from veribayes.pipeline.logs import read_log
from veribayes.pipeline.scheduler import Job
from veribayes.storage import layout

_ERROR = re.compile(rf"^{ERROR_MARK}(.*?): (.*)", re.MULTILINE | re.DOTALL)
_FINISHED = re.compile(rf"^{FINISHED_MARK}\w+ for ", re.MULTILINE)
_SILENT = (
    "The job was stopped from outside, or never started. The usual causes are too little memory, "
    "a time limit and a full disk."
)


def has_bad_input(job: Job) -> bool:
    return any(BAD_INPUT_LINE in read_log(log) for log in job.logs)


def is_a_job_log(path: Path) -> bool:
    return bool(_FINISHED.search(read_log(path)) or read_log(path).startswith(f"{ERROR_MARK}'"))


def print_causes(due: list[Job], failed: list[Job]) -> None:
    """End a failed run with its causes, which would otherwise be in logs or scrolled away."""
    causes: dict[str, str] = {}
    for log in sorted(log for job in due for log in job.logs):
        if error := _ERROR.search(read_log(log)):
            causes.setdefault(error[2].rstrip(), error[1])  # several jobs can meet the same fault
    logs = [] if interrupts.happened() else sorted(log for job in failed for log in job.logs)
    # The rest of a group never starts once a member has failed.
    for log in filter(read_log, logs) if causes else logs:
        if not (_ERROR.search(read_log(log)) or _FINISHED.search(read_log(log))):
            subject = log.relative_to(layout.LOGS).with_suffix("").as_posix()
            causes.setdefault(_SILENT + _last_words(log), subject)
    for cause, subject in causes.items():
        print(f"\n{ERROR_MARK}{subject}: {cause}", file=sys.stderr)
    if interrupts.happened():
        interrupts.announce()
    elif not causes:
        print("\nThe run was stopped. Run again to go on.", file=sys.stderr)


def _last_words(log: Path) -> str:
    """Those of Python or a library, if the job crashed."""
    last = read_log(log).strip().rpartition("\n")[2]
    ours = (STARTED_MARK, PROGRESS_MARK, WARNING_MARK, ESTIMATES_MARK)
    return f" Its log, {log}, ends with: {last}" if last and not last.startswith(ours) else ""
