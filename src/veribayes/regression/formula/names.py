"""Which column a name means. Each is looked up once, however often and however it is spelt."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import pandas as pd

from veribayes.errors import InputError, did_you_mean
from veribayes.tables import columns, origin


class Variable(NamedTuple):
    """A column of the table, taken `lag` rows earlier."""

    column: str
    lag: int = 0

    @property
    def name(self) -> str:
        """Its label in a design's table."""
        if not self.lag:
            return self.column
        column = self.column if self.column.isidentifier() else f"`{self.column}`"
        return f"lag({column})" if self.lag == 1 else f"lag({column}, {self.lag})"


class Names:
    """The columns of one table, each under the spelling with which it is first named."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self._spellings: dict[str, str] = {}

    def find(self, name: str) -> str | None:
        label = columns.find(self.frame, name)
        return None if label is None else self._spellings.setdefault(label, name)

    def require(self, name: str) -> str:
        return self._spellings.setdefault(require_column(self.frame, name), name)

    def everything(self) -> dict[str, str]:
        """The spelling of each column that `.` can stand for, by its label."""
        labels = columns.variables(self.frame)
        return {label: self._spellings.setdefault(label, label) for label in labels}


class UnknownColumn(InputError):
    """A name that means no column."""

    name = ""


def require_column(frame: pd.DataFrame, name: str) -> str:
    """The label of the column that `name` means."""
    label = columns.find(frame, name)
    if label is None:
        hint = did_you_mean(name, map(str, frame.columns))
        error = UnknownColumn(f"There is no column '{name}' in {origin.source(frame)}. {hint}")
        error.name = name
        raise error
    return label


@contextmanager
def reading(subject: str, text: str, frame: pd.DataFrame) -> Iterator[None]:
    """Say what was being read when an error arose, and whether backticks would mend it."""
    try:
        yield
    except RecursionError:
        raise InputError(f"Cannot read {subject}. It is nested too deeply.") from None
    except InputError as error:
        bare = " ".join(text.split("`")[::2])
        awkward = [
            name
            for name in map(str, frame.columns)
            if name.strip() and name in bare and not name.replace(".", "_").isidentifier()
        ]
        hint = f" Write such a name in backticks: `{max(awkward, key=len)}`." if awkward else ""
        error.args = (f"Cannot read {subject}. {error}{hint}",)
        raise
