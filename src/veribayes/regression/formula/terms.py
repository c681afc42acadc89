"""The algebra of terms. Whatever would vanish in it without a trace is refused."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import mul

from veribayes.errors import InputError
from veribayes.regression.formula.expressions import Expression
from veribayes.regression.formula.sizes import check_size
from veribayes.regression.formula.syntax import Node


@dataclass(frozen=True)
class Term:
    """A product of factors, in any order. The intercept has none."""

    factors: tuple[Expression, ...] = field(compare=False)
    key: frozenset[Expression]

    @classmethod
    def of(cls, *factors: Expression) -> "Term":
        return cls(tuple(dict.fromkeys(factors)), frozenset(factors))

    def __mul__(self, other: "Term") -> "Term":
        return Term.of(*self.factors, *other.factors)

    @property
    def parts(self) -> list[str]:
        """Its factors' names, in backticks where they would pass for another term."""
        return [
            f"`{f.name}`" if f.is_column and (":" in f.name or f.name == "1") else f.name
            for f in self.factors
        ]

    @property
    def name(self) -> str:
        return ":".join(self.parts) or "1"


INTERCEPT = Term.of()


@dataclass(frozen=True)
class Group:
    """Effects that vary between the levels of one column, or of a combination of columns."""

    columns: tuple[str, ...]
    terms: tuple[Term, ...]
    correlated: bool

    @property
    def name(self) -> str:
        return ":".join(self.columns)


@dataclass(frozen=True)
class Algebra:
    """Expands a tree into terms."""

    dot: Sequence[Expression]
    """What `.` stands for."""

    def side(self, parts: Iterable[Node]) -> tuple[Term, ...]:
        """An intercept unless it is removed, then main effects, then interactions."""
        terms = self._sum(parts, {INTERCEPT: None}, outermost=True)
        return tuple(sorted(terms, key=lambda term: len(term.factors)))

    def groups(self, node: Node) -> list[Group]:
        effects, grouping = node.parts
        terms, found = self.side(effects.parts), []
        if not terms:
            raise InputError(f"{node.text} has no effect before its bar. Write (1 | site).")
        for term in self.expand(grouping):
            if grouping.has_dot or not term.factors or not all(f.is_column for f in term.factors):
                raise InputError(f"After the bar of {node.text}, write columns: g, a:b or a/b.")
            columns = tuple(factor.columns[0] for factor in term.factors)
            found.append(Group(columns, terms, correlated=node.kind == "|"))
        return found

    def expand(self, node: Node) -> list[Term]:
        match node.kind:
            case "factor" if node.factor:
                return [Term.of(node.factor)]
            case "dot":
                return _distinct(Term.of(column) for column in self.dot)
            case "sum":
                return self._sum(node.parts, {}, outermost=False)
            case "number" if node.text == "1":
                return [INTERCEPT]
            case "number":
                raise InputError(
                    f"The number {node.text} is no term. Wrap arithmetic in I(), as in "
                    "I((x - 3)**2) or I(2 * x)."
                )
            case "**":
                return self._power(node)
            case "*" | ":" | "/" | "%in%":
                return self._product(node)
        raise InputError(f"Add {node.text} to the formula with +, as a term of its own.")

    def _sum(
        self, parts: Iterable[Node], terms: dict[Term, None], *, outermost: bool
    ) -> list[Term]:
        after_dot = False
        for part in parts:
            removed = part.kind == "minus"
            node = part.parts[0] if removed else part
            if node.kind == "number" and node.text in ("0", "1"):
                if removed == (node.text == "0"):
                    terms[INTERCEPT] = None
                elif outermost:
                    terms.pop(INTERCEPT, None)
                else:
                    raise InputError(
                        "Remove the intercept outside all parentheses, as in y ~ 0 + x. Wrap "
                        "arithmetic in I(), as in I((x - 1)**2)."
                    )
            elif removed:
                _remove(terms, self.expand(node), node, after_dot=after_dot)
            else:
                terms |= dict.fromkeys(self.expand(node))
                after_dot |= node.has_dot
                check_size(0, len(terms))
        return list(terms)

    def _product(self, node: Node) -> list[Term]:
        left, right = (self.expand(part) for part in node.parts)
        if node.kind == "%in%":
            left, right = right, left
        if [INTERCEPT] in (left, right) or not left or not right:
            raise InputError(
                f"{node.text} joins no two terms. For arithmetic, write I({node.text})."
            )
        repeated = any(a.key & b.key for a in left for b in right)
        if repeated and min(len(left), len(right)) == 1 and not node.has_dot:
            raise InputError(
                f"In {node.text}, a term times itself is just that term. For a power, write "
                "I(x**2)."
            )
        if node.kind in ("/", "%in%"):
            outer = reduce(mul, left)
            return _distinct([*left, *(outer * term for term in right)])
        products = _distinct(a * b for a in left for b in right)
        return products if node.kind == ":" else _distinct([*left, *right, *products])

    def _power(self, node: Node) -> list[Term]:
        base, exponent = node.parts
        terms = power = self.expand(base)
        order = float(exponent.text) if exponent.text.isdecimal() else 0
        for _ in range(int(min(order, len(terms))) - 1):
            power = _distinct(a * b for a in power for b in terms)
        if len(power) == len(terms) and not (order == 1 and len(terms) > 1):
            raise InputError(
                f"In a formula, a power makes interactions, and {node.text} makes none. "
                f"For a power, write I({base.text}**{exponent.text})."
            )
        return power


def _remove(terms: dict[Term, None], unwanted: list[Term], node: Node, *, after_dot: bool) -> None:
    # `. - w` is harmless where the dot has left out w already.
    harmless = after_dot and all(len(t.factors) == 1 and t.factors[0].is_column for t in unwanted)
    if not harmless and terms.keys().isdisjoint(unwanted):
        raise InputError(
            f"A minus removes a term, but {node.text} is not among those before it. For a "
            f"difference, write I(x - {node.text})."
        )
    for term in unwanted:
        terms.pop(term, None)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    """Each term once. Stops at the limit, so that (.)**5 is refused before it is expanded."""
    found: dict[Term, None] = {}
    for term in terms:
        found[term] = None
        check_size(0, len(found))
    return list(found)
