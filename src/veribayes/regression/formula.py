"""Parse a formula, and find the columns that it and a `where` condition name."""

import ast
import builtins
import keyword
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import formulaic
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.parser.types import Factor
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names

from veribayes.config import limits
from veribayes.errors import InputError, did_you_mean
from veribayes.regression.basis import FUNCTIONS
from veribayes.tables import columns, origin

_BASES = {"bs", "cc", "cr", "cs", "poly", "rbf"}
_KEYWORDS = set(keyword.kwlist) - {"and", "or", "not", "in", "is", "if", "else"}
_BUILT_IN = {*TRANSFORMS, *FUNCTIONS, *dir(builtins)}


@dataclass(frozen=True)
class Formula:
    """A parsed formula, with the table's columns that each part uses."""

    text: str
    left: Any
    right: Any
    uses: dict[str, list[str]]
    """Column names by factor."""
    categorical: set[str]
    """Columns that appear only as `C(name)`."""

    @classmethod
    def parse(cls, text: str, frame: pd.DataFrame, weights: str | None = None) -> "Formula":
        """Parse `response ~ terms`. A bare right side gets no response."""
        left, right = _sides(text, frame, weights)
        uses, numeric = {}, set()
        for term in (*left, *right):
            for factor in term.factors:
                mentions = list(_mentions(factor, frame))
                uses[factor.expr] = list(dict.fromkeys(name for name, _ in mentions))
                numeric |= {name for name, categorical in mentions if not categorical}
        named = {name for names in uses.values() for name in names}
        for name in sorted(named):
            require_column(frame, name, text)
        return cls(text, left, right, uses, named - numeric)

    def columns(self, terms: Any) -> list[str]:
        """The table's columns that these terms use."""
        factors = (factor for term in terms for factor in term.factors)
        return list(dict.fromkeys(name for factor in factors for name in self.uses[factor.expr]))


def require_column(frame: pd.DataFrame, name: str, expression: str = "") -> str:
    """The label of the column that `name` means."""
    label = columns.find(frame, name)
    if label is None:
        hint = _backtick_hint(expression, frame) or did_you_mean(name, map(str, frame.columns))
        raise InputError(f"There is no column '{name}' in {origin.source(frame)}. {hint}")
    return label


def condition_columns(condition: str, frame: pd.DataFrame) -> list[str]:
    """The columns that a `where` condition names."""
    code = _quote_keywords(f"where(({condition}))", frame)
    try:
        return list(dict.fromkeys(name for name, _ in _names_in(code, frame)))
    except SyntaxError as error:
        hint = _backtick_hint(condition, frame) or 'Write it like: species == "setosa"'
        raise InputError(f"Cannot read `where: {condition}`: {error.msg}. {hint}") from None


def _sides(text: str, frame: pd.DataFrame, weights: str | None) -> tuple[Any, Any]:
    unquoted, found = re.sub(r"`[^`]*`|'[^']*'|\"[^\"]*\"|\{[^{}]*\}", "a", text), 1
    while found:  # calls, from the inside out
        unquoted, found = re.subn(r"(\w\([^()]*)\([^()]*\)|\w\([^()]*\)", r"\1a", unquoted)
    if re.search(r"\w\s*(\^|\*\*)", unquoted):
        raise InputError(f"In a formula, x^2 is just x: {text}. For a power, write I(x**2).")
    if "|" in unquoted:
        raise InputError(
            f"Group effects such as (1 | site) are not supported: {text}. "
            "Add the group as an ordinary term, such as `+ site`."
        )
    everything = [label for label in columns.variables(frame) if label != weights]
    try:
        parsed: Any = formulaic.Formula(
            _quote_keywords(text, frame), _context={"__formulaic_variables_available__": everything}
        )
    except (FormulaicError, SyntaxError, ValueError) as error:
        reason = str(error).splitlines()[0]
        hint = _backtick_hint(text, frame)
        raise InputError(f"Cannot read the formula '{text}': {reason} {hint}".strip()) from None
    left, right = (parsed.lhs, parsed.rhs) if hasattr(parsed, "lhs") else ((), parsed)
    if not len(right):
        raise InputError(f"The formula '{text}' has no terms on its right side.")
    return left, right


def _quote_keywords(text: str, frame: pd.DataFrame) -> str:
    """Write log(yield) as log(Q('yield')). Even in backticks, Python takes it for a keyword."""
    names = {str(label).casefold() for label in frame.columns} & _KEYWORDS
    pieces, opened = re.split(r"""(`[^`]*`|'[^']*'|"[^"]*"|\w+\(?|\S)""", text), []
    for index, piece in enumerate(pieces):
        if piece.endswith("(") or piece == "{":
            opened.append(piece != "(")  # bare parentheses only group terms
        elif piece in {")", "}"}:
            opened = opened[:-1]
        elif any(opened) and piece.strip("`") in names:
            pieces[index] = f"Q('{piece.strip('`')}')"
    return "".join(pieces)


def as_typed(name: str) -> str:
    """A term's or a design column's name, without the quoting that keywords need."""
    return re.sub(rf"Q\('({'|'.join(sorted(_KEYWORDS))})'\)", r"\1", name)


def _mentions(factor: Factor, frame: pd.DataFrame) -> Iterator[tuple[str, bool]]:
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        yield factor.expr, False
    elif factor.eval_method is Factor.EvalMethod.PYTHON:
        yield from _names_in(factor.expr, frame)


def _names_in(code: str, frame: pd.DataFrame) -> Iterator[tuple[str, bool]]:
    """Each column that Python code reads, and whether it stands directly inside C()."""
    aliases: dict[str, str] = {}
    nodes = list(ast.walk(ast.parse(sanitize_variable_names(code, {}, aliases), mode="eval")))
    calls = [(ast.unparse(node.func), node) for node in nodes if isinstance(node, ast.Call)]
    functions = {call.func for _, call in calls}
    inside_c = {call.args[0] for name, call in calls if name == "C" and call.args}
    for name, call in calls:
        arguments = [*call.args, *(named.value for named in call.keywords)]
        constants = [node.value for node in arguments if isinstance(node, ast.Constant)]
        if name == "Q" and constants:
            yield str(constants[0]), call in inside_c
        sizes = [value for value in constants if isinstance(value, int)]
        if name in _BASES and max(sizes, default=0) > limits.DESIGN_COLUMNS:
            raise InputError(f"{code} is past the limit of {limits.DESIGN_COLUMNS:,} columns.")
    for node in nodes:
        if isinstance(node, ast.Name) and node not in functions:
            name = aliases.get(node.id, node.id)
            # A column may well be called `scale` or `id`; `np`, `contr` and `pi` need not be one.
            if name not in _BUILT_IN or _shadows(name, frame):
                yield name, node in inside_c


def _shadows(name: str, frame: pd.DataFrame) -> bool:
    if name in {"np", "contr", "pi"}:
        return name in frame.columns
    return columns.find(frame, name) is not None


def _backtick_hint(expression: str, frame: pd.DataFrame) -> str:
    bare = re.sub(r"`[^`]*`", "", expression)
    awkward = [name for name in map(str, frame.columns) if name in bare and not name.isidentifier()]
    return f"Write such a name in backticks: `{max(awkward, key=len)}`." if any(awkward) else ""
