"""What a model's design columns are made of, so that a report can name them in the user's words."""

import re
from typing import Any

from veribayes.regression.design import Design
from veribayes.regression.effects import Grouping
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Expression

type Part = tuple[str, str | None]
"""A column of the table or a calculation, and its level if it has one."""


def wording(design: Design) -> dict[str, dict[str, Any]]:
    """The `parts` of each design column, and the `levels` and `references` of each category."""
    encoders = [design.right, *([design.spread.encoder] if design.spread else [])]
    encoders += [one for t in design.effects if isinstance(t, Grouping) for one in t.encoders]
    record: dict[str, dict[str, Any]] = {"parts": {}, "levels": {}, "references": {}}
    for encoder in reversed(encoders):  # the line's own coding has the last word
        record["parts"] |= _parts(encoder)
        references = encoder.reference_levels
        for factor, levels in encoder.coding.levels.items():
            record["levels"][_subject(factor)] = list(map(_text, levels))
            for level in levels:
                if str(level) == references.get(factor.name):
                    record["references"][_subject(factor)] = _text(level)
    return record


def _parts(encoder: Encoder) -> dict[str, list[Part]]:
    found, levels = {}, encoder.coding.levels
    for term, positions in encoder.coding.positions.items():
        # A column of an interaction may lack some of its factors.
        pieces = (rf"(?:({re.escape(one.name)}(?:\[.*?\])?)(?::|$))?" for one in term.factors)
        pattern = re.compile("".join(pieces), re.DOTALL)
        for name in (encoder.names[at] for at in positions):
            match = pattern.fullmatch(name)
            pairs = zip(term.factors, match.groups() if match else (), strict=False)
            parts = [_part(one, text, levels.get(one, [])) for one, text in pairs if text]
            found[name] = parts or [(name, None)]
    return found


def _part(factor: Expression, text: str, levels: list[Any]) -> Part:
    field = text[len(factor.name) + 1 : -1]
    for level in levels:
        if field in (f"T.{level}", str(level)):
            return _subject(factor), _text(level)
    return (_subject(factor) if factor.is_column and not field else text), None


def _text(level: object) -> str:
    """2 for 2.0, as in the answers to questions."""
    return f"{level:.12g}" if isinstance(level, float) else str(level)


def _subject(factor: Expression) -> str:
    """The column itself, for `dose` and for `C(dose, ...)`."""
    plain = factor.is_column or re.match(r"C\(_0[,)]", factor.code)
    return factor.columns[0] if plain else factor.name
