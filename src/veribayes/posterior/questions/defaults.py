"""The questions that a model with categories answers without being asked."""

import math
import re
from functools import cache, partial

from veribayes.config.questions import Question
from veribayes.errors import InputError
from veribayes.posterior.questions.grid import categories
from veribayes.posterior.questions.quantities import validate
from veribayes.regression.formula import Formula
from veribayes.regression.regression import Regression

MOST_ROWS = 50  # of one table: the means of 50 cells, or the contrasts of 10 levels
MOST_QUESTIONS = 12


def default_questions(regression: Regression) -> dict[str, Question]:
    """Each category's means and contrasts, and the cells of categories that interact.

    Tables past `MOST_ROWS` are left out. The names are safe as files' names.
    """
    design = regression.design
    sizes = {name: len(levels) for name, levels in categories(design).items() if len(levels) > 1}
    terms = design.right.formula.right
    sets = [[name for name in Formula.columns([term]) if name in sizes] for term in terms]
    wanted = []
    for name in dict.fromkeys(name for names in sets for name in names):
        wanted += [("means", [name], sizes[name]), ("contrasts", [name], math.comb(sizes[name], 2))]
    for names in {frozenset(names): names for names in sets if len(names) > 1}.values():
        wanted.append(("means", names, math.prod(sizes[name] for name in names)))
    found: dict[str, Question] = {}
    answerable = cache(partial(_answerable, regression))
    for kind, names, rows in wanted:
        if rows <= MOST_ROWS and len(found) < MOST_QUESTIONS and answerable(*names):
            key = re.sub(r"[^a-z0-9_-]+", "_", "-".join([kind, *names]).lower())[:80]
            found[f"{key}-{len(found)}" if key in found else key] = Question.parse({kind: names})
    return found


def _answerable(regression: Regression, *names: str) -> bool:
    """A question that nobody asked must not stop a run, as one past a size limit would."""
    try:
        validate(regression, Question.parse({"means": names}))
    except InputError:
        return False
    return True
