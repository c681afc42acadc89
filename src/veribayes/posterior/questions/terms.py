"""A model's line as questions see it: the products that it adds up, and its value at rows."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import pandas as pd

from veribayes.errors import InputError, listing
from veribayes.posterior.questions.grid import text_of
from veribayes.regression.design import Design
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Expression, Term
from veribayes.regression.formula.terms import INTERCEPT
from veribayes.regression.lines import Lines


def terms_of(design: Design, factors: Collection[str]) -> list[Term]:
    """Every part of the line. A group's effects count only if its columns are among `factors`."""
    formula = design.right.formula
    terms = [*formula.right, *map(Term.of, [*formula.smooths, *formula.offsets])]
    for group in formula.groups:
        if all(name in factors for name in group.columns):
            levels = Term.of(*(Expression.of_column(name, name) for name in group.columns))
            terms += [term * levels for term in group.terms]
    return terms


def encoder_of(design: Design, terms: Iterable[Term]) -> Encoder:
    """For an intercept and these terms alone, with the constants that the fitted rows give them."""
    ordered = sorted(dict.fromkeys([INTERCEPT, *terms]), key=lambda term: len(term.factors))
    return Encoder.learn(design.right.formula, tuple(ordered), design.table)[0]


def lines_at(design: Design, table: pd.DataFrame, factors: Collection[str]) -> Lines:
    """The user never saw these rows, so a failure is told by its values, not by its position."""
    try:
        return replace(Lines.at(design, table, factors), unseen={})  # see `Quantities.unseen`
    except InputError:
        if len(table) > 1:
            for half in (table.iloc[: len(table) // 2], table.iloc[len(table) // 2 :]):
                lines_at(design, half, factors)
        place = listing(f"{name} = {text_of(values.iloc[0])}" for name, values in table.items())
        raise InputError(
            f"The formula has no value at {place}. A log needs a positive number, and a spline "
            "ends with the fitted range. Choose other values with `at`."
        ) from None
