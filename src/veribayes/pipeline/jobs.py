"""What a run and its jobs tell each other, through the environment and the logs.

A job writes only to its log. The run reads the logs, and decides what reaches the terminal.
"""

from pathlib import Path

PLAN_VARIABLE = "VERIBAYES_PLAN"
THREADS_VARIABLE = "VERIBAYES_THREADS"
ESTIMATES_VARIABLE = "VERIBAYES_EARLY_ESTIMATES"  # someone is waiting for them
STARTED_MARK = "Started "
PROGRESS_MARK = "Progress: "
ESTIMATES_MARK = "Estimates: "
WARNING_MARK = "Warning: "
ERROR_MARK = "Error in "
FINISHED_MARK = "Finished "
BAD_INPUT_LINE = "The input is at fault, so trying again would not help.\n"


def read_log(log: Path) -> str:
    try:
        return log.read_text(encoding="utf-8", errors="replace")
    except OSError:  # its job has not started
        return ""


def marked(log: Path, mark: str) -> list[str]:
    """The rest of each line that starts with the mark, unless it is still being written."""
    whole_lines = read_log(log).split("\n")[:-1]
    return [line.removeprefix(mark) for line in whole_lines if line.startswith(mark)]
