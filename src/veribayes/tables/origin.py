"""Where a table's rows came from, so that a message can point into the user's own file.

Lines are recorded only on tables that no user can edit: one that a model reads from a path, and
the pipeline's stored copy. A DataFrame's rows are counted from 1, as it now stands.
"""

import json
from bisect import bisect_right
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from veribayes.errors import listing

_KEY = "veribayes"
_LABELS = "veribayes_labels"
_MOST_NAMED = 12


@dataclass
class Origin:
    """What reading found out about a file. It rides in `DataFrame.attrs`, also through Parquet."""

    file: str = "the table"
    unit: str = "row"
    """What the user's editor counts: a line or a row."""
    rows: int = 0
    runs: list[list[int]] = field(default_factory=list)
    """The first label, and its line, of each run of consecutive lines."""
    text: list[str] = field(default_factory=list)
    """Columns found to be text, which stay text however their rows are filtered."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why a column is neither numbers nor dates, though it looks like them."""
    spellings: dict[str, list[tuple[float, str]]] = field(default_factory=dict)
    """How numbers such as 1.10 and 5% were written, in case they serve as categories."""
    notes: list[str] = field(default_factory=list)
    """Rows that were left out, units, and doubts about the table's shape."""
    row_names: list[str] = field(default_factory=list)
    """Columns that only label the rows."""
    ambiguous: dict[str, tuple[list[str], str]] = field(default_factory=dict)
    """Cells with two readings, and advice. They stop a model while their column holds them."""

    @classmethod
    def of(cls, attrs: dict[Hashable, Any]) -> Self:
        stored = json.loads(attrs.get(_KEY, "{}"))
        return cls(**{key: stored[key] for key in stored.keys() & cls.__dataclass_fields__})

    def attach(self, frame: pd.DataFrame) -> None:
        # One string, because pandas deep-copies attrs on every operation.
        found = {key: value for key, value in vars(self).items() if value != vars(Origin())[key]}
        frame.attrs = {_KEY: json.dumps(found)} if found else {}

    def lasting(self) -> "Origin":
        """What stays true however the table is sorted, filtered or mended."""
        return Origin(row_names=self.row_names, ambiguous=self.ambiguous)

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


@dataclass(eq=False)
class _Labels:
    """A whole table's index, which its subsets share and do not copy."""

    index: pd.Index

    def __deepcopy__(self, memo: object) -> Self:
        return self


def source(frame: pd.DataFrame) -> str:
    """The name of the file that `frame` was read from, or 'the table'."""
    return Origin.of(frame.attrs).file


def notes(frame: pd.DataFrame) -> list[str]:
    """What reading left out of this table, its units, and doubts about its shape."""
    return Origin.of(frame.attrs).notes


def note_labels(frame: pd.DataFrame) -> None:
    """Let `locate` count the rows of a frame whose labels are not their positions."""
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        frame.attrs[_LABELS] = _Labels(frame.index)


def locate(frame: pd.DataFrame, labels: Iterable[Any]) -> str:
    """Words for the rows with these index labels: a file's lines, or a table's rows from 1."""
    labels, origin = list(labels), Origin.of(frame.attrs)
    named, rest = labels[:_MOST_NAMED], labels[_MOST_NAMED:]
    if origin.runs:
        return origin.place([origin.line(label) for label in named] + rest)
    if _LABELS not in frame.attrs and pd.api.types.is_integer_dtype(frame.index):
        return _counted("row", [label + 1 for label in named] + rest)
    index = frame.attrs.get(_LABELS, _Labels(frame.index)).index
    if not index.is_unique:
        return f"rows with the index {listing(map(repr, dict.fromkeys(labels)), _MOST_NAMED)}"
    return _counted("row", [f"{index.get_loc(at) + 1} (index {at!r})" for at in named] + rest)


def _counted(unit: str, items: list[Any]) -> str:
    return f"{unit}{'' if len(items) == 1 else 's'} {listing(items, _MOST_NAMED)}"
