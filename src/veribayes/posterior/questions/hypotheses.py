"""Read a claim such as `age - 2 * dose > 0.5`. Nothing in it is ever run."""

import ast
import re
from dataclasses import dataclass, replace

import numpy as np

from veribayes.arrays import Array
from veribayes.errors import InputError, did_you_mean
from veribayes.regression.lines import Lines
from veribayes.regression.priors import Prior

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])"
_ANY_NAME = r"(?:[\w.:]+(?:\([^()]*\))?(?:\[[^\]]*\])*)+"
_NOT_LINEAR = (
    "It must be linear in the coefficients: add and subtract them, and multiply or divide them "
    "by numbers."
)


@dataclass(frozen=True)
class Hypothesis:
    line: Lines
    threshold: float | None = None
    """What the line is compared with, if anything."""
    above: bool = True
    rearranged: bool = False
    """Whether the right side holds coefficients, so that the line is left minus right."""

    @classmethod
    def parse(cls, text: str, prior: Prior) -> "Hypothesis":
        try:
            with np.errstate(all="ignore"):
                return cls._of(_tree(text, prior), len(prior.terms))
        except InputError as error:
            raise InputError(f"Cannot read the hypothesis '{text}'. {error}") from None
        except (SyntaxError, RecursionError, MemoryError):
            raise InputError(
                f"Cannot read the hypothesis '{text}'. Write one like a - 2 * b > 0.5."
            ) from None

    @classmethod
    def _of(cls, tree: ast.expr, size: int) -> "Hypothesis":
        match tree:
            case ast.Compare(
                first, [ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE() as test], [second]
            ):
                left, right = _linear(first, size), _linear(second, size)
                above = isinstance(test, ast.Gt | ast.GtE)
            case ast.Compare():
                raise InputError(
                    "Compare once, with < or >. An exact value has no probability: for a range "
                    "around one, give `rope`."
                )
            case _:
                return cls(_line(_linear(tree, size)))
        if not left[:-1].any():  # 0 < age
            left, right, above = right, left, not above
        if right[:-1].any() or not np.isfinite(right[-1]):
            return cls(_line(left - right), 0.0, above, rearranged=True)
        return cls(_line(left), right[-1], above)


def _tree(text: str, prior: Prior) -> ast.expr:
    """The claim as Python, in which `_3` is the coefficient at position 3."""
    positions = {name: at for names in (prior.labels, prior.terms) for at, name in enumerate(names)}
    bare = sorted(filter(_needs_no_backticks, positions), key=len, reverse=True)
    names = "|".join([*(rf"{re.escape(name)}(?![\w.:\[(])" for name in bare), _ANY_NAME])
    pieces = []
    for token in re.finditer(rf"({_NUMBER})|`([^`]+)`|({names})|[<>=!]=|\*\*|\S", text):
        number, name = token[1], token[2] or token[3]
        if name is None:
            if not number and token[0] not in "+ - ** / ( ) <= >= == != ^":
                raise InputError(f"A '{token[0]}' has no meaning here.")
            pieces.append(number or {"=": "=="}.get(token[0], token[0]))
        elif name not in positions:
            hint = did_you_mean(name, prior.terms) + f" {_NOT_LINEAR}" * ("(" in name)
            raise InputError(f"The model has no coefficient '{name}'. {hint}")
        elif positions[name] >= len(prior.terms):
            raise InputError(f"'{name}' is not a coefficient, and only those can be used.")
        else:
            pieces.append(f"_{positions[name]}")
    return ast.parse(" ".join(pieces), mode="eval").body


def _needs_no_backticks(name: str) -> bool:
    """Whether a name cannot be taken for arithmetic, as `a-b` can."""
    return not re.search(r"[-+*/<>=]", re.sub(r"\[.*\]|\(.*\)", "", name))


def _linear(node: ast.expr, size: int) -> Array:
    """Each coefficient's multiplier, then the constant."""
    match node:
        case ast.Constant(int(number) | float(number)):
            return np.append(np.zeros(size), float(str(number)))
        case ast.Name(alias):
            return np.eye(1, size + 1, int(alias[1:])).ravel()
        case ast.UnaryOp(sign, operand):
            return _linear(operand, size) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(first, operation, second):
            left, right = _linear(first, size), _linear(second, size)
            match operation, bool(left[:-1].any()), bool(right[:-1].any()):
                case ast.Add(), _, _:
                    return left + right
                case ast.Sub(), _, _:
                    return left - right
                case ast.Mult(), False, _:
                    return np.asarray(left[-1] * right)
                case ast.Mult(), _, False:
                    return np.asarray(left * right[-1])
                case ast.Div(), _, False:
                    return np.asarray(left / right[-1])
                case ast.Pow(), False, False:
                    return np.append(np.zeros(size), left[-1] ** right[-1])
    raise InputError(_NOT_LINEAR)


def _line(multipliers: Array) -> Lines:
    if not np.isfinite(multipliers).all():
        raise InputError("It divides by zero, or holds a number that is too large.")
    if not multipliers[:-1].any():
        raise InputError("It depends on no coefficient.")
    return replace(Lines.of_coefficients(multipliers[None, :-1]), offset=multipliers[-1:])
