"""Read the log of a job, which may still be running."""

from pathlib import Path


def read_log(log: Path) -> str:
    try:
        return log.read_text(encoding="utf-8", errors="replace")
    except OSError:  # its job has not started
        return ""


def marked(log: Path, mark: str) -> list[str]:
    """The rest of each line that starts with the mark, unless it is still being written."""
    whole_lines = read_log(log).split("\n")[:-1]
    return [line.removeprefix(mark) for line in whole_lines if line.startswith(mark)]
