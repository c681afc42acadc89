"""Fit a table to the width of a page: wrap its words, shrink its type, and at last split it."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from veribayes.report.formats import Column, Table

_LEAST_FOR_WORDS = 7.5  # ems of width, below which a column of words is never wrapped
_MOST_REPEATED = 2  # columns that name the rows, in each part of a split table


class Size(NamedTuple):
    """A size of type, and in its ems: the least width of LaTeX's `article`, and a column gap."""

    name: str
    page: float
    gap: float


_NORMAL = Size("normalsize", 32.8, 1.2)
_SMALL = Size("footnotesize", 38.8, 0.9)
_SMALLEST = Size("scriptsize", 42.2, 0.7)


@dataclass(frozen=True)
class Panel:
    """Columns that fit side by side. A line break in a cell of numbers is meant."""

    columns: list[Column]
    widths: list[float]
    """In ems."""
    size: Size

    @property
    def width(self) -> float:
        return sum(self.widths) + self.size.gap * (len(self.widths) - 1)


def panels(table: Table) -> list[Panel]:
    """One if it can be done. Further ones repeat the columns that name the rows."""
    columns = table.columns
    leading = next((at for at, column in enumerate(columns) if column.numeric), len(columns))
    keys = columns[: min(leading, _MOST_REPEATED)]
    groups = [[*keys]]
    for column in columns[len(keys) :]:
        wider = [*map(_folded, groups[-1]), _folded(column)]
        if len(groups[-1]) > len(keys) and _spare(wider, _SMALLEST) < 0:
            groups.append([*keys])
        groups[-1].append(column)
    return list(map(_largest, groups))


def _largest(columns: list[Column]) -> Panel:
    """Normal type is for a table whose cells all fit on one line."""
    wrapped = sum(max(_widest(one.cells) - _least(one), 0) for one in columns)
    if _spare(columns, _NORMAL) >= wrapped:
        return _panel(columns, _NORMAL)
    if _spare(columns, _SMALL) >= 0:
        return _panel(columns, _SMALL)
    folded = list(map(_folded, columns))
    return _panel(folded, _SMALL if _spare(folded, _SMALL) >= 0 else _SMALLEST)


@lru_cache(maxsize=4096)
def ems(text: str) -> float:
    """The width of the longest line, or a little more, in a book face."""
    return max(sum(map(_em, line)) for line in text.split("\n"))


def _em(letter: str) -> float:
    if letter in " .,:;ijl|[]":
        return 0.34
    if letter in "()ftrs":
        return 0.4
    if letter in "0123456789aceovxyzg":
        return 0.53 if letter in "vxy" else 0.5
    if letter in "MW…@" or unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    return 0.56 if letter in "bdhknpqu" else 0.84


def _folded(column: Column) -> Column:
    """With each interval under its estimate."""
    cells = [cell.replace(" (", "\n(") for cell in column.cells]
    return column._replace(cells=cells) if column.numeric else column


def _widest(texts: list[str]) -> float:
    return max(map(ems, texts), default=0)


def _least(column: Column) -> float:
    word, cell = min(_widest(column.heading.split()), _LEAST_FOR_WORDS), _widest(column.cells)
    return max(word, cell if column.numeric else min(cell, _LEAST_FOR_WORDS))


def _spare(columns: list[Column], size: Size) -> float:
    return size.page - sum(map(_least, columns)) - size.gap * (len(columns) - 1)


def _panel(columns: list[Column], size: Size) -> Panel:
    """Spare room goes first to the cells, and then to the headings."""
    widths, spare = list(map(_least, columns)), max(_spare(columns, size), 0)
    for texts in ([one.cells for one in columns], [[one.heading] for one in columns]):
        wanted = [max(_widest(some) - width, 0) for some, width in zip(texts, widths, strict=True)]
        share = min(spare / (sum(wanted) or 1), 1)
        widths = [width + share * more for width, more in zip(widths, wanted, strict=True)]
        spare -= share * sum(wanted)
    return Panel(columns, widths, size)
