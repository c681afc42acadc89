"""Python expressions in which every column has been replaced by a plain alias."""

import ast
import keyword
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from veribayes.config.tokens import Token, tokenize
from veribayes.errors import InputError
from veribayes.regression.formula import functions
from veribayes.regression.formula.names import Names, Variable

_PYTHON_WORDS = {"and", "or", "not", "in", "is", "if", "else", "True", "False", "None"}
_LOGIC = {"&": "and", "|": "or"}  # so that they bind less tightly than comparisons
_MISSPELT = {
    "^": "For a power, write ** in place of ^, as in I(x**2).",
    "&&": "Write `and` in place of &&.",
    "||": "Write `or` in place of ||.",
    "!": "Write `not` in place of !.",
    "%in%": 'Write `in` in place of %in%, as in site in ["north", "south"].',
}


@dataclass(frozen=True)
class Expression:
    """A column, or a calculation on columns. Two spellings of one calculation are equal."""

    name: str = field(compare=False)
    """As results show it."""
    code: str
    """With `_0`, `_1` and so on for the variables."""
    variables: tuple[Variable, ...]

    @classmethod
    def of_column(cls, name: str, column: str) -> "Expression":
        return cls(name, "_0", (Variable(column),))

    @classmethod
    def parse(cls, text: str, names: Names) -> "Expression":
        tokens = tokenize(text)
        if len(tokens) == 1 and tokens[0].kind in ("word", "quoted"):
            name = tokens[0].text.strip("`")
            return cls.of_column(name, names.require(name))
        mentions: list[str] = []
        pieces = list(_with_aliases(tokens, names, mentions))
        resolver = _Resolver([names.require(name) for name in mentions], names)
        code = ast.unparse(resolver.visit(_tree([_LOGIC.get(piece, piece) for piece in pieces])))
        ticked = {token.text.strip("`") for token in tokens if token.kind == "quoted"}
        return cls(_shown(_tree(pieces), mentions, ticked), code, tuple(resolver.variables))

    @cached_property
    def tree(self) -> ast.expr:
        return _tree([self.code])

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The label in a design's table that each alias stands for."""
        return {f"_{number}": variable.name for number, variable in enumerate(self.variables)}

    @property
    def columns(self) -> list[str]:
        return list(self.aliases.values())

    @property
    def is_column(self) -> bool:
        return self.code == "_0"

    @property
    def function(self) -> str | None:
        """The function's name, if this is one function of one column, such as np.log(y)."""
        node = self.tree
        while isinstance(node, ast.Call) and ast.unparse(node.func) == "I" and node.args:
            node = node.args[0]
        match node:
            case ast.Call(func=function, args=[ast.Name("_0")], keywords=[]):
                return ast.unparse(function).removeprefix("np.")
        return None

    def uses(self) -> Iterator[tuple[str, str]]:
        """Each mention of a column: a "category" in C(), a "label" equal to text, or a "value"."""
        roles: dict[ast.AST, str] = {}
        for node in ast.walk(self.tree):  # parents come first
            match node:
                case ast.Call(func=ast.Name("C"), args=[first, *_]):
                    roles[first] = "category"
                case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()], [right]):
                    if _is_text(left) or _is_text(right):
                        roles[left] = roles[right] = "label"
                case ast.Call(func=ast.Attribute(subject, "isin" | "eq" | "ne"), args=[other]):
                    if _is_text(other):
                        roles[subject] = "label"
                case ast.Attribute(subject, "str"):
                    roles[subject] = "label"
                case ast.Name(alias) if alias in self.aliases:
                    yield self.aliases[alias], roles.get(node, "value")


def _is_text(node: ast.expr) -> bool:
    items = node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]
    return any(isinstance(item, ast.Constant) and isinstance(item.value, str) for item in items)


def _with_aliases(tokens: list[Token], names: Names, mentions: list[str]) -> Iterator[str]:
    """The tokens as Python, with an alias for each mention of a column."""
    for token, following in zip(tokens, [*(t.text for t in tokens[1:]), ""], strict=False):
        if token.text in _MISSPELT:
            raise InputError(_MISSPELT[token.text])
        if token.text == "#":
            raise InputError("A '#' has no meaning here.")
        name = token.text.strip("`") if token.kind == "quoted" else ""
        if token.kind == "word" and token.text not in _PYTHON_WORDS and following != "=":
            name = _column_in(token.text, names, called=following == "(")
        if name:
            yield f"_{len(mentions)}{token.text[len(name) :] if token.kind == 'word' else ''}"
            mentions.append(name)
        else:
            yield token.text


def _column_in(word: str, names: Names, *, called: bool) -> str:
    """The column that a word such as Sepal.Length or day.dt.year starts with, if any."""
    parts = word.split(".")
    if word == "pi" and word not in names.frame.columns:
        return ""
    fewest = 2 if len(parts) > 1 and parts[0] in ("np", "contr") else 1
    for count in range(len(parts) - called, fewest - 1, -1):
        if (name := ".".join(parts[:count])) and names.find(name):
            return name
    if not parts[0] or word.replace("_", "").isdigit() or parts[0] == "Q":
        return ""  # a method of what came before, 1_000, or Q("a name")
    if parts[0] in functions.NAMESPACE and (called or len(parts) > 1 or word in functions.VALUES):
        return ""
    if called and (len(parts) == 1 or word in functions.SPELLINGS):
        raise InputError(functions.unknown(word))
    return parts[0] if called else word


def _tree(pieces: list[str]) -> ast.expr:
    try:
        return ast.parse(" ".join(pieces), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        hint = " To compare, write ==." if "=" in pieces else ""
        raise InputError(f"It is not a complete expression.{hint}") from None


def _shown(tree: ast.expr, mentions: list[str], ticked: set[str]) -> str:
    """An expression with even spacing, and its columns as they were typed."""
    typed = {f"_{number}": name for number, name in enumerate(mentions)}
    if isinstance(tree, ast.Name) and tree.id in typed:
        return typed[tree.id]
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and (name := typed.get(node.id)):
            # Stored draws carry these names, so they stay as formulaic writes them.
            word = unicodedata.normalize("NFKC", name) if name.isidentifier() else name
            bare = name not in ticked or word != name or keyword.iskeyword(name)
            node.id = word if bare else f"`{name}`"
    return ast.unparse(tree)


class _Resolver(ast.NodeTransformer):
    """Gives each variable one alias. lag() moves onto the columns: lag(log(y)) is log(lag(y))."""

    def __init__(self, mentioned: list[str], names: Names) -> None:
        self.mentioned = {f"_{number}": column for number, column in enumerate(mentioned)}
        self.names, self.lag = names, 0
        self.variables: list[Variable] = []

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._alias(self.mentioned[node.id]) if node.id in self.mentioned else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name("Q"), args=[ast.Constant(str(name))]):
                return self._alias(self.names.require(name))
            case ast.Call(func=ast.Name("lag")):
                steps = _steps(node)
                self.lag += steps
                shifted: ast.AST = self.visit(node.args[0])
                self.lag -= steps
                return shifted
        return self.generic_visit(node)

    def _alias(self, column: str) -> ast.Name:
        variable = Variable(column, self.lag)
        if self.lag and self.names.find(variable.name):
            raise InputError(f"A column is called '{variable.name}' too. Rename it.")
        if variable not in self.variables:
            self.variables.append(variable)
        return ast.Name(f"_{self.variables.index(variable)}")


def _steps(lag: ast.Call) -> int:
    given = [ast.unparse(node) for node in [*lag.args[1:], *(k.value for k in lag.keywords)]]
    steps, *extra = given or ["1"]
    if not lag.args or extra or not steps.removeprefix("-").isdigit() or len(steps) > 10:
        raise InputError("Write lag(x), or lag(x, 2) for a whole number of rows.")
    return int(steps)
