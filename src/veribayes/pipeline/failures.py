"""Why jobs failed, as their logs tell it."""

import re
import sys
from pathlib import Path

from veribayes.pipeline.jobs import BAD_INPUT_LINE, ERROR_MARK, FINISHED_MARK
from veribayes.pipeline.scheduler import Job
from veribayes.storage import layout

_ERROR = re.compile(rf"^{ERROR_MARK}(.*?): (.*)", re.MULTILINE | re.DOTALL)
_FINISHED = re.compile(rf"^{FINISHED_MARK}\w+ for ", re.MULTILINE)
_SILENT = (
    "The job was stopped from outside, or never started. The usual causes are too little memory, "
    "a time limit and a full disk."
)


def has_bad_input(job: Job) -> bool:
    return any(BAD_INPUT_LINE in _text(log) for log in job.logs)


def is_a_job_log(path: Path) -> bool:
    return bool(_FINISHED.search(_text(path)) or _text(path).startswith(f"{ERROR_MARK}'"))


def print_causes(due: list[Job], failed: list[Job]) -> None:
    """End a failed run with its causes, which would otherwise be in logs or scrolled away."""
    causes: dict[str, str] = {}
    for log in sorted(log for job in due for log in job.logs):
        if error := _ERROR.search(_text(log)):
            causes.setdefault(error[2].rstrip(), error[1])  # several jobs can meet the same fault
    logs = sorted(log for job in failed for log in job.logs)
    # The rest of a group never starts once a member has failed.
    for log in filter(_text, logs) if causes else logs:
        if not (_ERROR.search(_text(log)) or _FINISHED.search(_text(log))):
            causes.setdefault(_SILENT, log.relative_to(layout.LOGS).with_suffix("").as_posix())
    for cause, subject in causes.items():
        print(f"\n{ERROR_MARK}{subject}: {cause}", file=sys.stderr)
    if not causes:
        print("\nThe run was stopped. Run again to go on.", file=sys.stderr)


def _text(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace") if log.is_file() else ""
