"""A table for the page, for paper and for a spreadsheet. In each, text stays text."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd


class Column(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool = True


def words(heading: str, cells: Iterable[object]) -> Column:
    return Column(heading, list(map(str, cells)), numeric=False)


@dataclass(frozen=True)
class Table:
    """`columns` are for reading, and `data` holds the same at full precision."""

    caption: str
    columns: list[Column]
    data: pd.DataFrame
    note: str = ""
    """What a reader needs, to make sense of the cells."""
    omitted: str = ""
    """Which rows or columns are left out, and where they are. Every format repeats it."""

    @classmethod
    def of_words(
        cls, caption: str, headings: list[str], rows: Iterable[tuple[object, ...]]
    ) -> "Table":
        """A table that is the same to read and to store."""
        data = pd.DataFrame(list(rows), columns=headings)
        return cls(caption, [words(name, data[name]) for name in headings], data)

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def footer(self) -> str:
        return f"{self.note} {self.omitted}".strip()

    def to_csv(self) -> str:
        data = self.data.reset_index(drop=True)
        if self.omitted:
            data = pd.concat([data, pd.Series([self.omitted], name="omitted")], axis=1)
        safe = data.map(_inert).rename(columns=_inert)
        return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless a quote comes first."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell
