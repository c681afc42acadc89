"""The products of factors that a model's line adds up."""

from collections.abc import Collection, Iterable

from veribayes.regression.design import Design
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Expression, Term
from veribayes.regression.formula.terms import INTERCEPT


def terms_of(design: Design, named: Collection[str]) -> list[Term]:
    """Every part of the line. A group's effects count only if its columns are `named`."""
    formula = design.right.formula
    terms = [*formula.right, *map(Term.of, [*formula.smooths, *formula.offsets])]
    for group in formula.groups:
        if all(name in named for name in group.columns):
            levels = Term.of(*(Expression.of_column(name, name) for name in group.columns))
            terms += [term * levels for term in group.terms]
    return terms


def encoder_of(design: Design, terms: Iterable[Term]) -> Encoder:
    """For an intercept and these terms alone, with the constants that the fitted rows give them."""
    ordered = sorted(dict.fromkeys([INTERCEPT, *terms]), key=lambda term: len(term.factors))
    return Encoder.learn(design.right.formula, tuple(ordered), design.table)[0]
