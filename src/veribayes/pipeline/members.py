"""The fits that one entry's `by` and `responses` stand for."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config import limits
from veribayes.errors import InputError
from veribayes.model import Model
from veribayes.posterior.questions.grid import text_of
from veribayes.regression.formula import Formula
from veribayes.regression.formula.names import require_column
from veribayes.regression.rows import complete_rows, select, take_columns
from veribayes.tables import columns
from veribayes.tables.frames import keeping_lines
from veribayes.tables.origin import Origin

_FOR_THE_WHOLE = {"data", "formula", "where", "rows"}


@dataclass(frozen=True)
class Member:
    name: str
    formula: str
    positions: Array

    def seed(self, of_entry: int) -> int:
        """One that no other member can change."""
        return int.from_bytes(hashlib.sha256(f"{of_entry}/{self.name}".encode()).digest()[:4])


class Members:
    """`where` and `rows` choose from the whole table, which `by` then divides."""

    def __init__(
        self, frame: pd.DataFrame, model: dict[str, Any], by: list[str], responses: list[str]
    ) -> None:
        self._settings = {key: value for key, value in model.items() if key not in _FOR_THE_WHOLE}
        by, responses = ([require_column(frame, one) for one in some] for some in (by, responses))
        named = pd.Index([*by, *responses])
        if named.has_duplicates:
            raise InputError(f"`by` and `responses` name '{named[named.duplicated()][0]}' twice.")
        origin = Origin.of(frame.attrs)
        origin.row_names += list(named)  # which `.` leaves out
        origin.attach(frame)
        formulas = {one: f"`{one}` {model['formula']}" for one in responses}
        formulas = formulas or {"": model["formula"]}
        used = Formula.parse(model["formula"], frame).variables
        for name in {columns.find(frame, one) for one in used} & set(by):
            raise InputError(
                f"'{name}' is in `by`, so it has one value in each fit. Take it out of the formula."
            )
        self._frame, self.notes = select(frame, model.get("where"), model.get("rows"))
        groups = self._groups(by, model["missing"], len(formulas))
        self.all = [
            Member(": ".join(filter(None, [group, response])), formula, positions)
            for group, positions in groups
            for response, formula in formulas.items()
        ]

    def model_of(self, member: Member) -> Model:
        whole = len(member.positions) == len(self._frame)
        rows = keeping_lines(self._frame if whole else self._frame.iloc[member.positions])
        return Model(member.formula, rows, **self._settings)

    def _groups(self, by: list[str], missing: str, fits_each: int) -> list[tuple[str, Array]]:
        if not by:
            return [("", np.arange(len(self._frame)))]
        keys, dropped = complete_rows(take_columns(self._frame, by, by), missing)
        self._frame = self._frame[self._frame.index.isin(keys.index)]
        self.notes += dropped
        grouped = keys.reset_index(drop=True).groupby(by, observed=True)
        if (count := grouped.ngroups * fits_each) > limits.MEMBERS:
            raise InputError(
                f"`by` gives {count:,} fits, past the limit of {limits.MEMBERS:,}. Choose some "
                "with `where`."
            )
        return [(", ".join(map(text_of, key)), rows.index.to_numpy()) for key, rows in grouped]
