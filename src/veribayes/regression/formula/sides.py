"""A formula, parsed against the columns of a table."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from veribayes.config.tokens import CLOSERS, past_bracket, tokenize
from veribayes.errors import InputError
from veribayes.regression.formula.expressions import Expression
from veribayes.regression.formula.names import Names, reading
from veribayes.regression.formula.syntax import Node, parse_expression, parse_side
from veribayes.regression.formula.terms import Algebra, Group, Term

_BARS = ("|", "||")


@dataclass(frozen=True)
class Formula:
    """The parts of `response ~ terms`. Each column goes by the spelling that first names it."""

    text: str
    response: Expression | None
    right: tuple[Term, ...]
    """The fixed terms, in the order of the design's columns."""
    groups: tuple[Group, ...]
    smooths: tuple[Expression, ...]
    """The x of each s(x)."""
    offsets: tuple[Expression, ...]
    """The x of each offset(x)."""

    @classmethod
    def parse(cls, text: str, frame: pd.DataFrame, reserved: Iterable[str] = ()) -> "Formula":
        """A bare right side gets no response. `.` leaves out the `reserved` columns."""
        names = Names(frame)
        with reading(f"the formula '{text}'", text, frame):
            left, right = _split(text)
            response = parse_expression(left, names) if left.strip() else None
            parts = parse_side(right, names).parts
            smooths, offsets = _arguments(parts, "s"), _arguments(parts, "offset")
            bars = [part for part in parts if part.kind in _BARS]
            grouping = [factor for bar in bars for factor in _factors(bar.parts[1])]
            placed = [response, *smooths, *offsets, *grouping]
            taken = {variable.column for e in placed if e for variable in e.variables}
            taken |= {names.find(name) or name for name in reserved}
            others = names.everything().items()
            algebra = Algebra(
                [Expression.of_column(*pair) for pair in others if pair[1] not in taken]
            )
            fixed = algebra.side(p for p in parts if p.kind not in (*_BARS, "s", "offset"))
            lines = [Term.of(x) for x in smooths]  # s(x) leaves its straight line unpenalised
            fixed = tuple(sorted(dict.fromkeys([*fixed, *lines]), key=lambda t: len(t.factors)))
            groups = tuple(group for bar in bars for group in algebra.groups(bar))
        formula = cls(text, response, fixed, groups, smooths, offsets)
        if not (fixed or groups):
            raise InputError(f"The formula '{text}' has no terms on its right side.")
        formula._check_response()
        return formula

    @property
    def left(self) -> tuple[Term, ...]:
        return (Term.of(self.response),) if self.response else ()

    @staticmethod
    def columns(terms: Iterable[Term]) -> list[str]:
        """The table's columns that these terms use."""
        return list(dict.fromkeys(c for term in terms for f in term.factors for c in f.columns))

    @property
    def variables(self) -> list[str]:
        """Every column that the formula uses."""
        return list(self._roles)

    @cached_property
    def categorical(self) -> set[str]:
        """Columns that appear only as `C(name)`, or as groups."""
        return {name for name, roles in self._roles.items() if roles == {"category"}}

    @property
    def labels(self) -> set[str]:
        """Columns whose spelling matters more than their value: 1.10 is not 1.1."""
        return {name for name, roles in self._roles.items() if "value" not in roles}

    @cached_property
    def _predictors(self) -> list[Expression]:
        terms = [*self.right, *(term for group in self.groups for term in group.terms)]
        return [*dict.fromkeys(f for t in terms for f in t.factors), *self.smooths, *self.offsets]

    @cached_property
    def _roles(self) -> dict[str, set[str]]:
        roles: dict[str, set[str]] = {}
        for expression in filter(None, [self.response, *self._predictors]):
            for name, role in expression.uses():
                roles.setdefault(name, set()).add(role)
        for name in (name for group in self.groups for name in group.columns):
            roles.setdefault(name, set()).add("category")
        return roles

    def _check_response(self) -> None:
        """Refuse predictors that give the response away. I(after - before) ~ before does not."""
        if self.response is None:
            return
        own = {variable.name for variable in self.response.variables if not variable.lag}
        given = {name for group in self.groups for name in group.columns}
        for factor in self._predictors:
            if len(own) == 1 or len(factor.columns) == 1 or _same(factor, self.response):
                given |= set(factor.columns)
        if own and own <= given:
            raise InputError(
                f"The response, {self.response.name}, is on both sides of '{self.text}'. Take it "
                "off the right side, or write lag(y) for its value in the row before."
            )


def _same(factor: Expression, response: Expression) -> bool:
    spellings = response.code, f"I({response.code})"
    return factor.variables == response.variables and factor.code in spellings


def _split(text: str) -> tuple[str, str]:
    """The text on each side of the tilde."""
    tokens, at = tokenize(text), 0
    while at < len(tokens):
        if tokens[at].text == "~":
            return text[: tokens[at].start], text[tokens[at].end :]
        at = past_bracket(tokens, at) if tokens[at].text in CLOSERS else at + 1
    return "", text


def _arguments(parts: Iterable[Node], function: str) -> tuple[Expression, ...]:
    found = tuple(part.factor for part in parts if part.kind == function and part.factor)
    if any(isinstance(argument.tree, ast.Tuple) or not argument.variables for argument in found):
        raise InputError(f"{function}() takes one column, or one calculation on columns.")
    if len(set(found)) < len(found):
        raise InputError(f"It holds the same {function}() twice.")
    return found


def _factors(node: Node) -> Iterator[Expression]:
    if node.factor:
        yield node.factor
    for part in node.parts:
        yield from _factors(part)
