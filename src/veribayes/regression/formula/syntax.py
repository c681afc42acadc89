"""Read the right side of a formula into a tree."""

from dataclasses import dataclass

from veribayes.config.tokens import CLOSERS, past_bracket, tokenize
from veribayes.errors import InputError
from veribayes.regression.formula.expressions import Expression
from veribayes.regression.formula.names import Names

# From the loosest to the tightest, after + and -.
_OPERATORS = [("*", "/", "%in%"), (":",), ("**", "^")]


@dataclass(frozen=True)
class Node:
    kind: str
    """An operator, or sum, minus, number, dot, factor, s or offset."""
    text: str
    parts: tuple["Node", ...] = ()
    factor: Expression | None = None

    @property
    def has_dot(self) -> bool:
        return self.kind == "dot" or any(part.has_dot for part in self.parts)


def parse_side(text: str, names: Names) -> Node:
    """A `sum` of the side's parts."""
    parser = _Parser(text, names)
    side = parser.sum()
    parser.expect("")
    return side


def parse_expression(text: str, names: Names) -> Expression:
    """An expression, which may stand in braces."""
    tokens = tokenize(text)
    if tokens and tokens[0].text == "{" and past_bracket(tokens, 0) == len(tokens):
        text = text[tokens[0].end : tokens[-1].start]
    return Expression.parse(text, names)


class _Parser:
    def __init__(self, text: str, names: Names) -> None:
        self.text, self.names = text, names
        self.tokens, self.at = tokenize(text), 0

    @property
    def next(self) -> str:
        return self.tokens[self.at].text if self.at < len(self.tokens) else ""

    def take(self) -> str:
        token, self.at = self.next, self.at + 1
        return token

    def expect(self, closer: str) -> None:
        if self.next in ("|", "||"):
            raise InputError("Write a group effect in parentheses, as in (1 | site).")
        if (found := self.take()) != closer:
            raise InputError(
                f"'{found}' is out of place. Join terms with +, and wrap a calculation in I(), "
                "as in I(x > 2)."
            )

    def since(self, first: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[self.at - 1].end]

    def sum(self) -> Node:
        first, parts = self.at, list[Node]()
        while not parts or self.next in ("+", "-"):
            negative = False
            while self.next in ("+", "-"):
                negative ^= self.take() == "-"
            part = self.operation(0)
            parts.append(Node("minus", part.text, (part,)) if negative else part)
        return Node("sum", self.since(first), tuple(parts))

    def operation(self, level: int) -> Node:
        if level == len(_OPERATORS):
            return self.operand()
        first, left = self.at, self.operation(level + 1)
        while self.next in _OPERATORS[level]:
            sign, right = self.take(), self.operation(level + 1)
            left = Node(sign.replace("^", "**"), self.since(first), (left, right))
        return left

    def operand(self) -> Node:
        if not self.next:
            raise InputError("A term is missing at its end.")
        first, token = self.at, self.tokens[self.at]
        self.take()
        if token.text in ("(", "["):
            return self.bracket(first)
        if token.kind == "number" or token.text == ".":
            return Node("dot" if token.text == "." else "number", token.text)
        if token.kind == "text":
            raise InputError(f"Write a column's name in backticks, not as {token.text}.")
        if token.text == "{":
            self.at = past_bracket(self.tokens, first)
        elif token.kind == "symbol":
            raise InputError(f"A term is missing before '{token.text}'.")
        while token.kind == "word" and self.next in ("(", "["):
            self.at = past_bracket(self.tokens, self.at)
        text = self.since(first)
        if token.text in ("s", "offset") and text.endswith(")"):
            inside = self.text[self.tokens[first + 1].end : self.tokens[self.at - 1].start]
            return Node(token.text, text, factor=Expression.parse(inside, self.names))
        return Node("factor", text, factor=parse_expression(text, self.names))

    def bracket(self, first: int) -> Node:
        kind, parts = "sum", self.sum().parts
        if self.next in ("|", "||"):
            effects = Node("sum", self.since(first + 1), parts)
            kind, parts = self.take(), (effects, self.sum())
        self.expect(CLOSERS[self.tokens[first].text])
        return Node(kind, self.since(first), parts)
