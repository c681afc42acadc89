"""The language of formulas and of `where`: how it is read, and what it means."""

from veribayes.regression.formula.expressions import Expression
from veribayes.regression.formula.sides import Formula
from veribayes.regression.formula.terms import Group, Term

__all__ = ["Expression", "Formula", "Group", "Term"]
