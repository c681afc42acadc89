"""Coefficients as sizes that readers can judge: in standard deviations, or as ratios."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from veribayes.config.analyses import Interval
from veribayes.errors import InputError
from veribayes.posterior.questions.display import Answer
from veribayes.regression.design import Design
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Expression, Term
from veribayes.regression.lines import Lines

if TYPE_CHECKING:
    from veribayes.posterior.base import Posterior


def standardised(posterior: "Posterior", interval: Interval) -> Answer:
    """What the coefficients would be if the response and each number were divided by its sd."""
    design = posterior.regression.design
    if not np.ptp(design.response) or design.right.terms.keys() == {"1"}:
        raise InputError("Standardised coefficients need a predictor, and a response that varies.")
    units = steps_of(design)
    sizes = np.array([np.prod(list(unit.values())) for unit in units.values()])
    link = posterior.regression.family.link
    response_sd = 1 if link else design.response.std(ddof=1)
    rescaling = np.eye(len(design.terms))[list(units)] * sizes[:, None] / response_sd
    table = Answer(posterior.linear(Lines.of_coefficients(rescaling)).summary(interval))
    table["per"] = [
        " × ".join(f"sd({part})" for part in unit) or "level" for unit in units.values()
    ]
    table.index = pd.Index([design.terms[at] for at in units], name="term")
    notes = ["`per` gives each one's step. A category keeps its coding: it compares levels."]
    if any(len(term.factors) > 1 for term in design.right.coding.terms):
        notes.append(
            "Nothing is centred, so a part of an interaction has its effect where the other "
            "parts are 0, or at their reference levels."
        )
    unit = f"on the {link.name} scale" if link else f"in sds of {design.response_name}"
    title = f"Coefficients {unit} ({interval.in_words} intervals)"
    table.attrs = {"title": title, "notes": notes}
    return table


def ratios(posterior: "Posterior", interval: Interval) -> Answer:
    """Only quantiles, since a ratio's mean need not exist."""
    link, prior = posterior.regression.family.link, posterior.prior
    if link is None or link.ratio is None:
        raise InputError("Odds and rate ratios need a family with a `logit` or a `log` link.")
    slopes = [at for at, one in enumerate(prior.coefficients.parameters) if one.role == "slope"]
    summary = posterior.summary(interval.probability, interval.kind).iloc[slopes]
    with np.errstate(over="ignore"):
        table = Answer(np.exp(summary[["lower", "median", "upper"]]))
    table.index = pd.Index([prior.terms[at] for at in slopes], name="term")
    title = f"{link.ratio.capitalize()}s ({interval.in_words} intervals)"
    table.attrs = {
        "title": title,
        "notes": ["Each is for one unit, or against the reference level."],
    }
    return table


def steps_of(design: Design) -> dict[int, dict[str, float]]:
    """By the position of each slope, the sd of each number in its term."""
    sds = {factor: _sds(design, factor) for factor in design.right.coding.aliases}
    return {
        at: {
            part: sd
            for factor in term.factors
            for part, sd in sds[factor].items()
            if f":{part}:" in f":{design.terms[at]}:"
        }
        for term, positions in design.right.coding.positions.items()
        for at in positions
        if term.factors
    }


def _sds(design: Design, factor: Expression) -> dict[str, float]:
    """The sd of each column that a factor gives. Categories and truth values have none."""
    if factor in design.right.coding.levels:
        return {}
    if factor.is_column and design.table[factor.columns[0]].dtype.kind == "b":
        return {}
    if alone := design.right.coding.positions.get(Term.of(factor)):
        return {design.terms[at]: design.columns[at].std(ddof=1) for at in alone}
    encoder, columns = Encoder.learn(design.right.formula, (Term.of(factor),), design.table)
    return {name: column.std(ddof=1) for name, column in zip(encoder.names, columns, strict=True)}
