"""What a question asks for, as lines. This needs the design alone, so it can precede any fit."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from veribayes.arrays import Array
from veribayes.config import limits
from veribayes.config.questions import Question
from veribayes.errors import InputError, counted, in_quotes, listing
from veribayes.posterior.questions.averaging import Averaging
from veribayes.posterior.questions.derivative import Derivative
from veribayes.posterior.questions.grid import (
    categories,
    column_named,
    combinations,
    factors,
    text_of,
    values_of,
)
from veribayes.posterior.questions.hypotheses import Hypothesis
from veribayes.regression.design import Design
from veribayes.regression.effects import UNSEEN
from veribayes.regression.lines import Lines
from veribayes.regression.regression import Regression


@dataclass(frozen=True)
class Quantities:
    """Each row of an answer is a combination of some lines."""

    title: str
    labels: pd.DataFrame
    """What tells the answer's rows apart."""
    cells: Lines
    shares: Any
    """A sparse matrix, (row of the answer, cell)."""
    notes: list[str] = field(default_factory=list)
    averaged_over: list[str] = field(default_factory=list)
    hypothesis: Hypothesis | None = None
    unseen: Array | None = None
    """A mask of the cells whose level of a grouping factor has no rows."""
    linked: Averaging | None = None
    """Gives the cells' values, if they are not the lines but go through a link."""


def validate(regression: Regression, question: Question) -> None:
    """Raise the `InputError` that answering would, such as for a misspelt column or level."""
    quantities_of(regression, question)


def quantities_of(regression: Regression, question: Question) -> Quantities:
    if question.scale == "sigma" and regression.prior.noise is None:
        raise InputError("`scale: sigma` needs a model that has a sigma.")
    if question.scale == "sigma" and regression.design.spread:
        raise InputError("`scale: sigma` needs one sigma for all rows, so cannot go with `spread`.")
    if question.hypothesis is None:
        return _on_a_grid(regression, question)
    claim = Hypothesis.parse(question.hypothesis, regression.prior)
    labels = pd.DataFrame({"hypothesis": [question.hypothesis]})
    side = "the left side minus the right" if claim.rearranged else "the side with the coefficients"
    notes = [] if claim.threshold is None else [f"The summary is of {side}."]
    return Quantities("Hypothesis", labels, claim.line, _each(1), notes, hypothesis=claim)


def _on_a_grid(regression: Regression, question: Question) -> Quantities:
    design, link = regression.design, regression.family.link
    compared = [column_named(design, name) for name in question.contrasts or []]
    values = _named_values(design, question)
    values = {name: values[name] for name in sorted(values, key=compared.__contains__)}
    cells, response = combinations(values), _subject(regression, question)
    labels, shares, derivative = cells, _each(len(cells)), None
    title, named = f"Means of {response}", _named_factors(design, question)
    if compared:
        labels, shares = _pairs(cells, compared)
        title = f"Differences in {response} between values of {listing(compared)}"
    elif question.slopes is not None:
        derivative = Derivative(design, column_named(design, question.slopes), named)
        unit = "day" if design.table[derivative.name].dtype.kind == "M" else "unit"
        title = f"Change in {response} for one {unit} of {derivative.name}"
    averaging = Averaging(design, cells, question.over, named, derivative)
    lines, linked = averaging.lines(), None
    if link and question.scale == "response":
        averaging = linked = replace(averaging, link=link)
        _ = linked.every_row  # a question past the limit is refused before any fit
    notes, unseen = [_account(averaging)], np.zeros(len(cells), dtype=bool)
    for term in design.groupings:
        if set(term.factors) <= set(named):
            unseen |= term.codes_of(cells) == UNSEEN
        else:
            about = "the typical level" if link else "the population"
            notes.append(f"This is about {about} of '{term.name}': no level has its effect.")
    return Quantities(
        title, labels, lines, shares, notes, averaging.others, unseen=unseen, linked=linked
    )


def _subject(regression: Regression, question: Question) -> str:
    design, link = regression.design, regression.family.link
    subject = design.response_name
    if regression.family.outcome == "proportion" and design.success:
        subject = f"the chance that {subject} is {design.success}"
    elif regression.family.outcome == "proportion":
        subject = f"the chance of {subject} in one trial"
    return f"the {link.name} of {subject}" if link and question.scale == "link" else subject


def _named_factors(design: Design, question: Question) -> list[str]:
    """The grouping factors whose levels count. `at` names one only if it is nothing else."""
    listed = [*(question.means or question.contrasts or []), *question.by]
    names = {column_named(design, name) for name in listed}
    names |= {column_named(design, name) for name in question.at} - set(design.variables)
    if question.slopes is not None:  # a level's effect has no slope in the factor itself
        names.discard(column_named(design, question.slopes))
    named = [name for name in factors(design) if name in names]
    for name in (name for name in named if name not in design.variables):
        terms = [term for term in design.groupings if name in term.factors]
        if not any(names.issuperset(term.factors) for term in terms):
            raise InputError(
                f"'{name}' has effects only as part of '{terms[0].name}'. Name "
                f"{in_quotes(one for one in terms[0].factors if one not in names)} too."
            )
    return named


def _named_values(design: Design, question: Question) -> dict[str, list[Any]]:
    listed = [*(question.means or question.contrasts or []), *question.by]
    names, given = ([column_named(design, name) for name in some] for some in (listed, question.at))
    for some in (names, given):
        if twice := [name for name in some if some.count(name) > 1]:
            raise InputError(f"The question names '{twice[0]}' twice. Name it once.")
    at = dict(zip(given, question.at.values(), strict=True))
    return {name: values_of(design, name, at.get(name)) for name in [*names, *given]}


def _each(count: int) -> Any:
    return sparse.eye_array(count, format="csr")


def _pairs(cells: pd.DataFrame, compared: list[str]) -> tuple[pd.DataFrame, Any]:
    """Later minus earlier, within each run of cells that differ only in the compared columns."""
    own = cells[compared].drop_duplicates()
    size, runs = len(own), len(cells) // len(own)
    if size < 2:
        raise InputError(f"A contrast needs two values of '{compared[0]}', but there is one.")
    if (count := runs * size * (size - 1) // 2) > limits.QUESTION_ROWS:
        raise InputError(
            f"That is {count:,} contrasts, past the limit of {limits.QUESTION_ROWS:,}. Choose "
            "the values to compare with `at`."
        )
    texts = [", ".join(map(text_of, cell)) for cell in own.itertuples(index=False)]
    texts = [f"({text})" if " - " in text or text.startswith("-") else text for text in texts]
    earlier, later = np.triu_indices(size, 1)
    names = [f"{texts[b]} - {texts[a]}" for a, b in zip(earlier, later, strict=True)]
    labels = cells.drop(columns=compared).iloc[np.repeat(np.arange(runs) * size, len(names))]
    labels = labels.reset_index(drop=True).rename(columns={"contrast": "contrast (column)"})
    labels.insert(0, "contrast", names * runs)
    return labels, sparse.kron(_each(runs), _each(size)[later] - _each(size)[earlier], "csr")


def _account(averaging: Averaging) -> str:
    """What was averaged over, in a sentence or two."""
    design, others = averaging.design, averaging.others
    if not others:
        return "Nothing is averaged over: no other column changes the answer."
    if averaging.over == "rows":
        return f"Averaged over {listing(others)}, as in the {counted(len(design), 'fitted row')}."
    levels = [name for name in others if name in categories(design)]
    offsets = [name for name in others if name in averaging.offset_columns]
    means = {n: design.table[n].mean() for n in others if n not in [*levels, *offsets]}
    held = [f"{n} = {f'{m:.6g}' if isinstance(m, float) else text_of(m)}" for n, m in means.items()]
    sentences = {
        f"Averaged over the levels of {listing(levels)}, weighted equally.": levels,
        f"Held at the mean: {listing(held)}.": held,
        f"Averaged over the fitted rows' {listing(offsets)}.": offsets,
    }
    return " ".join(sentence for sentence, names in sentences.items() if names)
