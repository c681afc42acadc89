"""Evaluate an expression on a table, with the meaning that it has on paper.

Truth values add up as 0 and 1, integers do not overflow, and a comparison with a gap is unknown.
"""

import ast
import operator
from collections.abc import Collection
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from veribayes.errors import InputError
from veribayes.regression.formula import comparisons
from veribayes.regression.formula.comparisons import Comparison, as_number, as_truth
from veribayes.regression.formula.expressions import Expression
from veribayes.regression.formula.functions import NAMESPACE

type State = dict[Any, dict[str, Any]]

_GAP_TESTS = {"isna", "notna", "isnull", "notnull", "isnan", "isfinite", "fillna"}
_ARITHMETIC: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
}
_TESTS: dict[type, str] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.In: "eq",
    ast.NotIn: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


class Evaluation:
    """One expression on one table, whose rows are labelled 0, 1 and so on.

    `state` keeps what calls such as scale() learn. `days` are the dates that the table counts
    in days.
    """

    def __init__(
        self, expression: Expression, table: pd.DataFrame, state: State, days: Collection[str] = ()
    ) -> None:
        self.expression, self.table, self.state, self.days = expression, table, state, days
        self.absent: list[str] = []
        """Text that a column was tested for, and that no row holds."""

    def result(self) -> Any:
        try:
            with np.errstate(all="ignore"):
                return self._value(self.expression.tree)
        except InputError:
            raise
        except Exception as error:  # the user's expression can raise anything
            raise InputError(f"{str(error).rstrip('.') or type(error).__name__}.") from None

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self.expression.aliases:
                return self.table[self.expression.aliases[name]]
            case ast.Name(name) if name in NAMESPACE:
                return NAMESPACE[name]
            case ast.List(items) | ast.Set(items):
                return [self._value(item) for item in items]
            case ast.Tuple(items):
                return tuple(self._value(item) for item in items)
            case ast.Dict(keys, items) if all(keys):
                return {
                    k and self._value(k): self._value(v) for k, v in zip(keys, items, strict=True)
                }
            case ast.Slice(lower, upper, step):
                return slice(*(end and self._value(end) for end in (lower, upper, step)))
            case ast.Subscript(subject, key):
                return self._value(subject)[self._value(key)]
            case ast.Attribute(subject, name):
                return self._with_gaps(getattr(self._value(subject), name), node)
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return self._calculate(_ARITHMETIC[type(sign)], left, right)
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return ~self._truth(operand)
            case ast.UnaryOp(sign, operand):
                value = _widened(self._value(operand))
                return -value if isinstance(sign, ast.USub) else +value
            case ast.BoolOp(word, operands):
                join = operator.and_ if isinstance(word, ast.And) else operator.or_
                return reduce(join, map(self._truth, operands))
            case ast.Compare(first, tests, others) if all(type(test) in _TESTS for test in tests):
                pairs = zip(tests, pairwise([first, *others]), strict=True)
                return reduce(operator.and_, (self._test(test, *pair) for test, pair in pairs))
        raise InputError(
            "Use columns, arithmetic, comparisons and calls. For a choice, write "
            "np.where(x > 0, a, b), and to test for a gap, x.isna()."
        )

    def _truth(self, node: ast.expr) -> Any:
        return as_truth(_as_column(self._value(node)))

    def _calculate(self, sign: Any, left: ast.expr, right: ast.expr) -> Any:
        a, b = _widened(self._value(left)), _widened(self._value(right))
        if sign is operator.sub and isinstance(a, str) != isinstance(b, str):  # day - "2024-01-31"
            read = comparisons.in_days if self._dated(left, right) else comparisons.read_date
            a, b = (read(side) if isinstance(side, str) else side for side in (a, b))
        if sign is not operator.add and (_is_text(a) or _is_text(b)):
            raise InputError("It does arithmetic on text.")
        if sign is operator.pow and isinstance(a, int) and isinstance(b, int) and abs(b) > 64:
            a = float(a)  # overflows at once, where an integer would fill the memory
        result = sign(a, b)
        return as_number(result) if _kind(result) == "m" else result

    def _test(self, test: ast.cmpop, left: ast.expr, right: ast.expr) -> Any:
        if isinstance(test, ast.In | ast.NotIn) and isinstance(right, ast.Name):
            raise InputError('After `in`, write a list, as in site in ["north", "south"].')
        return self._compare(_TESTS[type(test)], left, right)

    def _compare(self, name: str, left: ast.expr, right: ast.expr) -> Any:
        values, other = _as_column(self._value(left)), _as_column(self._value(right))
        if not isinstance(values, pd.Series):
            values, other, name = other, values, _MIRRORED[name]
        if not isinstance(values, pd.Series):
            raise InputError("It compares no column. Put a name in backticks, not in quotes.")
        days, several = self._dated(left, right), isinstance(other, list | tuple | range)
        if name in ("eq", "ne") and _is_text(values):
            texts = [text for text in (other if several else [other]) if isinstance(text, str)]
            self.absent += [text for text in texts if not (values == text).any()]
        if several and name in ("eq", "ne"):
            found = comparisons.among(values, other, days=days)
            return found if name == "eq" else ~found
        test: Comparison = getattr(operator, name)
        return comparisons.compare(test, values, other, days=days)

    def _call(self, node: ast.Call) -> Any:
        match node:  # these methods are comparisons, so their literals are typed too
            case ast.Call(ast.Attribute(subject, name), [other], []) if name in _MIRRORED:
                return self._compare(name, subject, other)
            case ast.Call(ast.Attribute(ast.Name("np"), "isin"), [subject, other], []) | ast.Call(
                ast.Attribute(subject, "isin"), [other], []
            ):
                return self._test(ast.In(), subject, other)
            case ast.Call(ast.Attribute(subject, "between"), [low, high, *rest], options):
                given = [*rest, *(option.value for option in options)]
                inclusive = self._value(given[0]) if given else "both"
                above = {"both": "ge", "left": "ge", "right": "gt", "neither": "gt"}[inclusive]
                below = "le" if inclusive in ("both", "right") else "lt"
                return self._compare(above, subject, low) & self._compare(below, subject, high)
        function = self._value(node.func)
        arguments = [self._value(argument) for argument in node.args]
        named = {str(option.arg): self._value(option.value) for option in node.keywords}
        if isinstance(function, np.ufunc):
            if len(arguments) != function.nin:  # NumPy would write its result into the next one
                hint = " For another base, write I(log(x) / log(3))." if function is np.log else ""
                raise InputError(f"{function.__name__}() takes {function.nin} argument(s).{hint}")
            if any(types.startswith("d") for types in function.types):
                arguments = [_widened(argument) for argument in arguments]
        if getattr(function, "__is_stateful_transform__", False):
            named["_state"] = self.state.setdefault((node.col_offset, node.end_col_offset), {})
        return self._with_gaps(function(*arguments, **named), node)

    def _with_gaps(self, result: Any, node: ast.expr) -> Any:
        """pandas answers false at a gap, as in site.str.startswith("n"). It is unknown."""
        if type(result) is not pd.Series or result.dtype != bool or _tests_gaps(node):
            return result
        return comparisons.unknown_at(result, self.table[self._columns(node)].isna().any(axis=1))

    def _columns(self, *nodes: ast.expr) -> list[str]:
        names = {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}
        return [column for alias, column in self.expression.aliases.items() if alias in names]

    def _dated(self, *nodes: ast.expr) -> bool:
        return sum(column in self.days for column in self._columns(*nodes)) == 1


def _tests_gaps(node: ast.expr) -> bool:
    """Whether an expression says for itself what a gap means."""
    words = (getattr(part, "attr", getattr(part, "id", "")) for part in ast.walk(node))
    return not _GAP_TESTS.isdisjoint(words)


def _kind(value: Any) -> str:
    return str(getattr(getattr(value, "dtype", None), "kind", "-"))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or _kind(value) in "OU"


def _widened(value: Any) -> Any:
    """Truth values, integers and short floats as full floats."""
    return value.astype(float) if _kind(value) in "biuf" and value.dtype != np.float64 else value


def _as_column(value: Any) -> Any:
    return pd.Series(value) if isinstance(value, np.ndarray) and value.ndim == 1 else value
