"""A line for each job as it ends, and word of those that take long."""

import shutil
import sys
import threading
import time
from typing import TextIO

from veribayes.errors import listing
from veribayes.pipeline import jobs
from veribayes.pipeline.logs import marked
from veribayes.pipeline.scheduler import Job

_ACTIVITIES = {
    "fetch": "Reading {}",
    "simulate": "Simulating {}",
    "validate": "Validating {}",
    "posterior": "Solving {} without MCMC",
    "sequential": "Solving {} row by row",
    "predict": "Predicting from {}",
    "questions": "Answering the questions of {}",
    "average": "Weighing the terms of {}",
    "fit": "Sampling {}",
    "check": "Checking {}",
    "members": "Fitting members of {}",
    "each": "Gathering the members of {}",
    "comparison": "Comparing {}",
    "sweep": "Sweeping {}",
    "replicates": "Fitting replicates of {}",
    "calibration": "Judging {}",
    "figures": "Drawing {}",
    "report": "Writing the report",
    "verdict": "Collecting the verdicts",
}
_LONG_SECONDS = 2
_FIRST_REMINDER_SECONDS, _LAST_REMINDER_SECONDS = 5.0, 600.0
_MOST_RUNNING = 3
_CLEAR_LINE = "\r\x1b[K"


def describe(job: Job) -> str:
    activity = _ACTIVITIES.get(job.stage, job.stage + " for {}").format(f"'{job.name}'")
    return f"{activity}, shard {job.shard}" if job.shard else activity


class Activity:
    """A terminal gets a status line that is redrawn. A file gets it as ever rarer reminders."""

    def __init__(self, due: list[Job], silent: bool) -> None:
        self._due, self._silent = {job.number: job for job in due}, silent
        self._started: dict[int, float] = {}
        self._finished = 0
        self._lock = threading.RLock()
        self._redraws, self._drawn = sys.stderr.isatty(), False
        self._last_line, self._patience = time.monotonic(), _FIRST_REMINDER_SECONDS

    def start(self, number: int) -> None:
        if number in self._due:
            with self._lock:
                self._started[number] = time.monotonic()

    def finish(self, number: int) -> None:
        if line := self._end(number):
            self._finished += 1
            total = str(len(self._due))
            self._say(f"[{self._finished:{len(total)}}/{total}] {line}")

    def fail(self, number: int, details: str) -> None:
        if line := self._end(number):
            self.write(f"Failed: {line}. {details}", sys.stderr)

    def retry(self, number: int | None) -> None:
        subject = f": {describe(self._due[number])}" if number in self._due else " a group of jobs"
        self._say(f"Trying to restart{subject}")

    def show_running(self) -> None:
        with self._lock:
            now = time.monotonic()
            long = {n: now - at for n, at in self._started.items() if now - at > _LONG_SECONDS}
            if self._silent or not long:
                return
            if self._redraws:
                line = self._status(long)[: shutil.get_terminal_size().columns - 1]
                print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
                self._drawn = True
            elif now - self._last_line > self._patience:
                self._say(self._status(long))
                self._patience = min(1.5 * self._patience, _LAST_REMINDER_SECONDS)

    def write(self, text: str, stream: TextIO) -> None:
        with self._lock:
            self.clear()
            print(text, file=stream, flush=True)
            self._last_line = time.monotonic()

    def clear(self) -> None:
        with self._lock:
            if self._drawn:
                print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
            self._drawn = False

    def _say(self, line: str) -> None:
        if not self._silent:
            self.write(line, sys.stderr)

    def _end(self, number: int) -> str | None:
        with self._lock:
            if number not in self._started:
                return None
            seconds = time.monotonic() - self._started.pop(number)
        return f"{describe(self._due[number])} ({_duration(seconds)})"

    def _status(self, running: dict[int, float]) -> str:
        parts = []
        for number, seconds in running.items():
            job = self._due[number]
            (log,) = job.logs
            state = marked(log, jobs.PROGRESS_MARK)[-1:] if log.exists() else ["waiting"]
            parts.append(f"{describe(job)} ({', '.join([*state, _duration(seconds)])})")
        return f"... {listing(parts, _MOST_RUNNING)}"


def _duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
