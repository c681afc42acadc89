"""Cut a formula or a condition into tokens."""

import keyword
import re
from typing import NamedTuple

from veribayes.errors import InputError

_LETTER = r"(?:[\w.]|[^\x00-\x7f\s])"
_KINDS = {
    "quoted": r"`[^`]+`",
    "text": r"""r?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""",
    "number": rf"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!{_LETTER})",
    "word": rf"{_LETTER}+",
    "symbol": r"%in%|\*\*|//|\|\||&&|[=!<>]=|\S",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """The tokens of text whose quotes and brackets are all closed."""
    tokens = [Token(str(m.lastgroup), m[0], *m.span()) for m in _TOKEN.finditer(text)]
    awaited = []
    for token in tokens:
        if token.text in ("`", "'", '"'):
            raise InputError(f"A {token.text} is not closed.")
        if token.text in CLOSERS:
            awaited.append(CLOSERS[token.text])
        elif token.text in CLOSERS.values() and (not awaited or awaited.pop() != token.text):
            raise InputError(f"A '{token.text}' closes nothing.")
    if awaited:
        raise InputError(f"A '{awaited[-1]}' is missing.")
    return tokens


def as_token(column: str) -> str:
    """A column's name, in backticks if a formula or a condition needs them."""
    return column if column.isidentifier() and not keyword.iskeyword(column) else f"`{column}`"


def past_bracket(tokens: list[Token], opening: int) -> int:
    """The position after the bracket that closes the one at `opening`."""
    position, depth = opening + 1, 1
    while depth:
        depth += (tokens[position].text in CLOSERS) - (tokens[position].text in CLOSERS.values())
        position += 1
    return position


def varying_terms(formula: str) -> set[str]:
    """Which of "group" and "spline" the right side has. The plan must know, without the table."""
    try:
        tokens = tokenize(formula)
    except InputError:  # reading the formula in full says why
        return set()
    at, on_right, found = 0, False, set()
    while at < len(tokens):
        text, following = tokens[at].text, "".join(t.text for t in tokens[at + 1 : at + 2])
        on_right |= text == "~"
        if on_right and text in ("|", "||"):
            found.add("group")
        if on_right and (text, following) == ("s", "("):
            found.add("spline")
        if tokens[at].kind == "word" and following == "(":  # in a call, a bar means "or"
            at = past_bracket(tokens, at + 1)
        else:
            at = past_bracket(tokens, at) if text == "{" else at + 1
    return found
