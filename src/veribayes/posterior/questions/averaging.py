"""The line at each cell of a grid, averaged over the columns that the question does not name.

Crossing every cell with every row would cost their product. But a line is a sum of terms, and a
term that holds no named column adds the same to every cell, so it is averaged once.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from veribayes.arrays import Array
from veribayes.config import limits
from veribayes.errors import InputError
from veribayes.posterior.questions.derivative import Derivative
from veribayes.posterior.questions.grid import categories, combinations
from veribayes.posterior.questions.rows import Rows
from veribayes.posterior.questions.terms import encoder_of, lines_at, terms_of
from veribayes.regression.design import Design, blocks, stack
from veribayes.regression.draws import Draws
from veribayes.regression.families.links import Link
from veribayes.regression.formula import Formula, Term
from veribayes.regression.lines import Lines

_VALUES_AT_ONCE = 8_000_000
_MOST_BALANCED_ROWS = 1_000_000
_ROWS_ENCODED_AT_ONCE, _CELLS_IN_CACHE = 50_000, 100_000


@dataclass(frozen=True)
class Averaging:
    design: Design
    cells: pd.DataFrame
    """The named columns."""
    over: str
    factors: list[str]
    """The grouping factors whose levels have their effects."""
    derivative: Derivative | None = None
    """Given if it is the line's slope that is averaged."""
    link: Link | None = None
    """Given if it is the expected response that is averaged, and not the line."""

    @cached_property
    def others(self) -> list[str]:
        """The columns that are not named, and that the answer depends on."""
        return self._unnamed_in(self._all_terms if self.link else self._terms)

    def lines(self) -> Lines:
        """One for each cell."""
        count, first = len(self.cells), self.cells.iloc[:1]
        if count == 1:
            return self._average(first, self.rows(self.others))
        named = set(self.cells.columns)
        joint = [term for term in self._terms if named.intersection(Formula.columns([term]))]
        rows = self.rows(self._unnamed_in(joint))
        if count * len(rows) * len(self.design.terms) > _VALUES_AT_ONCE:
            rows = self._fewer(rows, joint)
        each = self._average(self.cells, rows)
        whole = self._average(first, self.rows(self.others))
        common = Lines.joined([whole, each.take([0])]).combined(np.array([[1.0, -1.0]]))
        adding = sparse.hstack([sparse.eye_array(count), np.ones((count, 1))], format="csr")
        return Lines.joined([each, common]).combined(adding)

    @cached_property
    def every_row(self) -> Rows:
        """Through a link no term adds the same to every cell, so no shortcut serves."""
        if self.over == "rows":
            rows = Rows.distinct(self.design.table[self.others])
        else:
            offsets = [name for name in self.others if name in self.offset_columns]
            rows = Rows.distinct(self.design.table[offsets])
            if any(name in categories(self.design) for name in self.others):
                rows = rows.crossed(self._balanced([n for n in self.others if n not in offsets]))
        if (count := len(self.cells) * len(rows)) > limits.QUESTION_LINKED_ROWS:
            raise InputError(
                f"{len(self.cells):,} combinations × {len(rows):,} rows is {count:,}, past the "
                f"limit of {limits.QUESTION_LINKED_ROWS:,} on the response's scale. Choose fewer "
                "values with `at`, or set `over` to 'levels', or `scale` to 'link'."
            )
        return rows

    def responses(self, points: Draws) -> Array:
        """The expected response, or its slope, as (cell, point)."""
        assert self.link is not None
        rows, found = self.every_row, np.zeros((len(self.cells), len(points)))
        for some in blocks(len(self.cells) * len(rows), _ROWS_ENCODED_AT_ONCE):
            cell, row = np.divmod(np.arange(some.start, some.stop), len(rows))
            table = self._paired(self.cells.iloc[cell], rows.table.iloc[row])
            lines = lines_at(self.design, table, self.factors)
            slopes = self.derivative.lines(table) if self.derivative else None
            for part in blocks(len(table), max(_CELLS_IN_CACHE // len(points), 1)):
                line = points.line(lines.take(part))
                values = (self.link.slope if slopes else self.link.inverse)(line)
                values *= points.line(slopes.take(part)) if slopes else 1
                own = np.unique(cell[part])
                found[own] += ((cell[part] == own[:, None]) * rows.shares[row[part]]) @ values
        return found

    def rows(self, names: list[str]) -> Rows:
        """The values of these columns to average over."""
        if self.over == "rows":
            return Rows.distinct(self.design.table[names])
        parts = [self._balanced(some) for some in _interacting(names, self._terms)]
        return Rows.one_at_a_time(parts, self._typical[names])

    @cached_property
    def offset_columns(self) -> set[str]:
        """Columns that only an offset uses. They keep each row's value."""
        offsets = [Term.of(offset) for offset in self.design.right.formula.offsets]
        estimated = Formula.columns(term for term in self._all_terms if term not in offsets)
        return set(Formula.columns(offsets)) - set(estimated)

    @cached_property
    def _all_terms(self) -> list[Term]:
        return terms_of(self.design, self.factors)

    @cached_property
    def _terms(self) -> list[Term]:
        terms = self._all_terms
        if self.derivative is None:
            return terms
        return [term for term in terms if self.derivative.name in Formula.columns([term])]

    @cached_property
    def _typical(self) -> pd.DataFrame:
        """One row, which fills in the columns that do not matter to a step."""
        used = self._unnamed_in(self._all_terms)
        table = self.design.table[used]
        row = table.iloc[:1].reset_index(drop=True)
        row.attrs = {}
        if self.over == "rows":
            return row
        for name in set(table.columns) - set(categories(self.design)):
            row[name] = table[name].mean()
        return row

    def _unnamed_in(self, terms: Iterable[Term]) -> list[str]:
        return [name for name in Formula.columns(terms) if name not in self.cells.columns]

    def _balanced(self, names: list[str]) -> Rows:
        if self.offset_columns.issuperset(names):
            return Rows.distinct(self.design.table[names])
        levels = categories(self.design)
        table = combinations({n: levels[n] for n in names if n in levels}, _MOST_BALANCED_ROWS)
        return Rows(table, np.full(len(table), 1 / len(table)))

    def _fewer(self, rows: Rows, terms: list[Term]) -> Rows:
        """Few rows with the same average of all that these terms multiply the named columns by."""
        unnamed = set(rows.table.columns)
        parts = [Term.of(*(f for f in t.factors if unnamed & set(f.columns))) for t in terms]
        if len(rows) == 1 or not unnamed.issuperset(Formula.columns(parts)):
            return rows  # as in log(x + z), where no part stands apart from the named column
        encoder = encoder_of(self.design, parts)
        if self.derivative and self.derivative.name in unnamed:
            table = self._crossed(self.cells.iloc[:1], rows.table)
            return rows.matching(self.derivative.of_columns(encoder, table))
        return rows.matching(stack(encoder.encode(rows.table)))

    def _average(self, cells: pd.DataFrame, rows: Rows) -> Lines:
        width = len(self.design.terms)
        if (values := len(cells) * len(rows) * width) > limits.QUESTION_VALUES:
            raise InputError(
                f"{len(cells):,} combinations × {len(rows):,} rows × {width:,} design columns is "
                f"{values:,}, past the limit of {limits.QUESTION_VALUES:,}. Choose fewer values "
                "with `at`, or set `over` to 'levels'."
            )
        at_once = _VALUES_AT_ONCE // max(width, 32)
        averages = []
        for some in blocks(len(cells), max(at_once // len(rows), 1)):
            sums = [
                self._sum(cells.iloc[some], rows.table.iloc[part], rows.shares[part])
                for part in blocks(len(rows), at_once)
            ]
            adding = sparse.kron(np.ones((1, len(sums))), sparse.eye_array(len(sums[0])), "csr")
            averages.append(Lines.joined(sums).combined(adding))
        return Lines.joined(averages)

    def _sum(self, cells: pd.DataFrame, rows: pd.DataFrame, shares: Array) -> Lines:
        table = self._crossed(cells, rows)
        if self.derivative:
            lines = self.derivative.lines(table)
        else:
            lines = lines_at(self.design, table, self.factors)
        return lines.combined(sparse.kron(sparse.eye_array(len(cells)), shares[None], "csr"))

    def _crossed(self, cells: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
        """Every row under every cell."""
        cell, row = np.divmod(np.arange(len(cells) * len(rows)), len(rows))
        return self._paired(cells.iloc[cell], rows.iloc[row])

    def _paired(self, cells: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
        rest = self._typical.drop(columns=[*cells.columns, *rows.columns], errors="ignore")
        parts = [cells, rows, rest.iloc[np.zeros(len(rows), dtype=int)]]
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def _interacting(names: list[str], terms: list[Term]) -> list[list[str]]:
    """These columns in sets, such that no term holds columns of two sets."""
    sets: list[set[str]] = []
    for term in terms:
        if own := set(Formula.columns([term])).intersection(names):
            sets = [s for s in sets if not s & own] + [own.union(*(s for s in sets if s & own))]
    return [sorted(columns) for columns in sets]
