"""Notes and totals around a table. A total that passed for data would dominate a regression."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from veribayes.config.datasets import Reading
from veribayes.errors import InputError
from veribayes.tables import cells, header, numerals
from veribayes.tables.doubt import Doubt
from veribayes.tables.origin import Origin

_SEARCHED_ROWS = 30
_SUM = (
    r"(?:grand |sub-? ?)?(?:total(?:s|e|es|t)?|sum(?:me|ma|a)?|gesamt|totaal|итого|合計|合计|总计)"
)
_TOTAL = rf"(?i){_SUM}(?:\W.*)?"
_SUBTOTAL = r"(?i)(?:.* )?(?:sub-?)?total:?|subtotal .*"
_STATISTIC = (
    r"(?i)(?:mean|average|avg|median|min(?:imum)?|max(?:imum)?|count|variance|mittelwert|moyenne"
    r"|平均|sd|sem?|(?:st|std|standard)\W*(?:dev|deviation|err|error)?)\W*"
)
_NOTE = r"(?i)[#*†©`].*|(?:source|note|quelle)s?\b.*|\(?\d+ rows.*"


@dataclass
class Footer:
    """The end of a table that has no blank rows, and is indexed by line."""

    body: pd.DataFrame
    reading: Reading
    origin: Origin

    def removed(self) -> pd.DataFrame:
        """The table without its notes and totals, which the origin's notes account for."""
        end = len(self.body)
        rows = header.row_texts(self.body.iloc[1:].tail(_SEARCHED_ROWS))
        for position, row in zip(range(end - 1, 0, -1), reversed(rows), strict=False):
            if self._is_note(row, position) or self._is_summary(row, position):
                end = position
            elif not re.fullmatch(_STATISTIC, _label(row)):
                break  # an SD or a maximum goes only if a total or a mean is above it
        if end < len(self.body):
            self.origin.notes.append(
                f"Left out {self.origin.place(self.body.index[end:])}, as notes or totals under "
                "the table. To say where the data end, set `last_row`."
            )
        kept = self.body.iloc[:end]
        last = header.row_texts(kept.iloc[1:].tail(6))
        named = [
            position
            for position, row in enumerate(last, len(kept) - len(last))
            if re.fullmatch(_STATISTIC, _label(row))
            and not self._is_level(_label(row), row, position)
        ]
        if named and named[-1] == len(kept) - 1 >= 3:
            self._kept_in_doubt(kept.index[named])
        for index, cell in enumerate(header.row_texts(kept.head(1))[0][:2] if end else []):
            if header.values_in([cell]):
                continue
            if len(lines := kept.index[kept.iloc[:, index].astype("str").str.fullmatch(_SUBTOTAL)]):
                self._kept_in_doubt(lines)
        return kept

    def _is_note(self, row: list[str], position: int) -> bool:
        first = next(filter(None, row), "")
        if header.values_in([first]) or re.fullmatch(cells.SHEET_ERROR, first):
            return False
        lone, apart = header.filled(row) == 1 < len(row), self._set_apart(position)
        return bool(
            (re.fullmatch(_NOTE, first) and not header.values_in(row))
            or (lone and (" " in first or apart))
            or (":" in first and apart and not all(row))
        ) and not self._is_level(first, row, position)

    def _is_summary(self, row: list[str], position: int) -> bool:
        label = _label(row)
        if label and self._is_level(label, row, position):
            return False
        if re.fullmatch(_STATISTIC, label):
            matches = list(self._sums(row, position, or_means=True))
            return not re.match("(?i)m[ia][nx]|med", label) and sum(matches) > len(matches) / 2
        lines = self.body.index[[position]]
        if re.fullmatch(_TOTAL, label):
            if header.values_in(row) and not any(self._sums(row, position)):
                raise InputError(
                    f"'{label}' in {self.origin.place(lines)} looks like a row of totals, but does "
                    "not match the sums above it. Set `last_row` to the last row of data."
                )
            return True
        if position < 3 or not header.values_in(row) or not all(self._sums(row, position)):
            return False
        # Without a known label, a sum can be a coincidence.
        several, unlabelled = header.values_in(row) > 1, not label and not row[0]
        after_blank = self._set_apart(position) and lines[0] - self.body.index[position - 1] > 1
        if after_blank or (several and unlabelled):
            return True
        if several or unlabelled:
            self._kept_in_doubt(lines)
        return False

    def _kept_in_doubt(self, lines: pd.Index) -> None:
        self.origin.notes.append(
            f"What may be totals in {self.origin.place(lines)} were kept as data. "
            "Remove them, or set `last_row` to the last row of data."
        )

    def _is_level(self, cell: str, row: list[str], position: int) -> bool:
        """Whether the same text stands in a row above."""
        return bool((cells.as_text(self.body.iloc[:position, row.index(cell)]) == cell).any())

    def _set_apart(self, position: int) -> bool:
        """Whether a blank line lies just above, in a table that is not spaced out anyway."""
        gaps = np.diff(self.body.index[max(position - _SEARCHED_ROWS, 0) : position + 1]) > 1
        return bool(gaps[-5:].any() and gaps.sum() <= 2 and gaps.mean() <= 0.5)

    def _sums(self, row: list[str], position: int, *, or_means: bool = False) -> Iterator[bool]:
        """For each number in the row, whether it is the sum of those above, but for rounding."""
        for index in (index for index, cell in enumerate(row) if header.values_in([cell])):
            column = self.body.iloc[: position + 1, index]
            shown = numerals.shown_decimals([cells.as_text(column.tail(1000))])
            try:
                values = cells.typed(column, self.reading, "," if shown == {","} else ".")
            except Doubt:
                values = column
            if values.dtype.kind not in "if":
                yield False
                continue
            last, above = values.iloc[-1], values.iloc[:-1].replace([np.inf, -np.inf], np.nan)
            is_mean = or_means and np.isclose(last, above.mean(), rtol=5e-3, atol=0)
            yield bool(last and (is_mean or np.isclose(last, above.sum(), rtol=1e-3, atol=0)))


def check_first_row(body: pd.DataFrame, reading: Reading, origin: Origin) -> None:
    """Refuse a table that opens with its totals."""
    if len(body) < 3:
        return
    row, last = header.row_texts(body.head(1))[0], len(body) - 1
    if not (label := _label(row)) and row[0]:
        return
    upturned = Footer(body.iloc[::-1], reading, origin)
    if re.fullmatch(_TOTAL, label):
        total = any(upturned._sums(row, last)) or bool(re.fullmatch(f"(?i){_SUM}:?", label))
    else:
        total = last > 2 and header.values_in(row) > 1 and all(upturned._sums(row, last))
    if total and not (label and upturned._is_level(label, row, last)):
        raise InputError(
            f"The numbers in {origin.place(body.index[:1])} look like totals. To leave them out, "
            f"set `first_row: {body.index[1]}`. To keep them, set it to {body.index[0]}."
        )


def _label(row: list[str]) -> str:
    return next((cell for cell in row if cell and not header.values_in([cell])), "")
