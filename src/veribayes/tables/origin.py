"""Where a table's rows came from, so that a message can point into the user's own file."""

import json
from bisect import bisect_right
from collections.abc import Hashable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from veribayes.errors import listing

_KEY = "veribayes"
_OWN_LABELS = "veribayes_own_labels"
_MOST_NAMED = 12


@dataclass
class Origin:
    """What reading found out about a file. It rides in `DataFrame.attrs`, also through Parquet."""

    file: str
    unit: str = "row"
    """What the user's editor counts: a line or a row."""
    rows: int = 0
    runs: list[list[int]] = field(default_factory=list)
    """The first label, and its line, of each run of consecutive lines."""
    text: list[str] = field(default_factory=list)
    """Columns found to be text, which stay text however their rows are filtered."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why a column is neither numbers nor dates, though it looks like them."""
    repeats: dict[str, str] = field(default_factory=dict)
    """Why a name does not pick out one column."""
    notes: list[str] = field(default_factory=list)
    """Rows that were left out, and doubts about the table's shape."""

    @classmethod
    def of(cls, attrs: dict[Hashable, Any]) -> Self | None:
        return cls(**json.loads(attrs[_KEY])) if _KEY in attrs else None

    def attach(self, frame: pd.DataFrame) -> None:
        # One string, because pandas deep-copies attrs on every operation.
        frame.attrs[_KEY] = json.dumps(asdict(self), separators=(",", ":"))

    def number_rows(self, lines: pd.Index) -> None:
        """Remember that label i stands on `lines[i]`."""
        self.rows = len(lines)
        if isinstance(lines, pd.RangeIndex) and lines.step == 1:
            self.runs = [[0, lines.start]]
        else:
            starts = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
            self.runs = np.column_stack([starts, lines[starts]]).tolist()

    def line(self, label: int) -> int:
        first, line = self.runs[bisect_right(self.runs, label, key=lambda run: run[0]) - 1]
        return line + label - first

    def place(self, lines: Iterable[object]) -> str:
        """'lines 3 and 6 of trees.csv'."""
        return f"{_counted(self.unit, list(lines))} of {self.file}"


def source(frame: pd.DataFrame) -> str:
    """The name of the file that `frame` was read from, or 'the table'."""
    origin = Origin.of(frame.attrs)
    return origin.file if origin else "the table"


def notes(frame: pd.DataFrame) -> list[str]:
    """What reading left out of this table, and doubts about its shape."""
    origin = Origin.of(frame.attrs)
    return origin.notes if origin else []


def note_labels(frame: pd.DataFrame) -> None:
    """Mark a user's frame whose labels are not row numbers, so that `locate` quotes them."""
    index, origin = frame.index, Origin.of(frame.attrs)
    if index.equals(pd.RangeIndex(len(frame))):
        if origin and origin.rows != len(frame):  # filtered and renumbered: its lines are unknown
            origin.rows = 0
            origin.attach(frame)
    elif not (origin and index.name is None and index.is_unique):
        frame.attrs[_OWN_LABELS] = True


def locate(frame: pd.DataFrame, labels: Iterable[Any]) -> str:
    """Words for the rows with these index labels, numbered as in the user's editor."""
    labels = list(labels)
    named, rest = labels[:_MOST_NAMED], labels[_MOST_NAMED:]
    if not pd.api.types.is_integer_dtype(frame.index) or _OWN_LABELS in frame.attrs:
        return _counted("row", [f"'{label}'" for label in named] + rest)
    origin = Origin.of(frame.attrs)
    if origin and all(0 <= label < origin.rows for label in named):
        return origin.place([origin.line(label) for label in named] + rest)
    return _counted("row", [label + 1 for label in named] + rest)


def _counted(unit: str, items: list[Any]) -> str:
    return f"{unit}{'' if len(items) == 1 else 's'} {listing(items, _MOST_NAMED)}"
