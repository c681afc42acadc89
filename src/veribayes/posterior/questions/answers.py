"""From a question's lines to its table. This is the only step that needs the posterior."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.config.questions import Question
from veribayes.posterior.marginals import SUMMARY, Empirical, Marginals
from veribayes.posterior.questions.display import Answer
from veribayes.posterior.questions.quantities import Quantities, quantities_of
from veribayes.regression.design import blocks
from veribayes.regression.lines import Lines
from veribayes.regression.reduction import Reduction, null_space
from veribayes.regression.regression import Regression
from veribayes.regression.response import response_transform

if TYPE_CHECKING:
    from veribayes.posterior.base import Posterior

_LINES_AT_ONCE = 128
_ESTIMABLE = 1e-7  # the share of a line that may lie where the data are silent: rounding error
_LINKED_VALUES = 200_000_000  # rows × points; the more rows, the more nearly normal the answer
_FEWEST_POINTS, _MOST_POINTS = 512, 16_384
_LOGS = ("log", "log2", "log10")


def answer(posterior: "Posterior", question: Question, interval: Interval | None = None) -> Answer:
    """The table that answers a question. Its `attrs` say what was averaged over."""
    regression, interval = posterior.regression, interval or posterior.interval
    asked = quantities_of(regression, question)
    silent, parts, known = _silent_directions(regression), [], []
    if asked.linked:
        affordable = _LINKED_VALUES // (len(asked.cells) * len(asked.linked.every_row))
        points = posterior.some_points(int(np.clip(affordable, _FEWEST_POINTS, _MOST_POINTS)))
        responses = asked.linked.responses(points)
    for rows in blocks(len(asked.labels), _LINES_AT_ONCE):
        lines = asked.cells.combined(asked.shares[rows])
        if asked.linked:
            marginals: Marginals = Empirical(asked.shares[rows] @ responses, points.weights)
        else:
            marginals = _marginals(posterior, lines, question)
        parts.append(_figures(marginals, asked, question, interval))
        known.append(_estimable(lines, regression.reduction, silent))
    figures, estimable = pd.concat(parts, ignore_index=True), np.concatenate(known)
    if asked.unseen is not None:
        estimable &= abs(asked.shares) @ asked.unseen == 0
    notes = [*asked.notes, *_add_own_scale(figures, regression, question)]
    if question.rope:
        notes.append(
            "p_rope is the probability of lying between {:g} and {:g}.".format(*question.rope)
        )
    if not estimable.all():
        figures.loc[~estimable] = np.nan
        figures["estimable"] = estimable
        notes.append(
            "Where `estimable` is False, the answer would rest on the prior, so none is "
            "given: a combination of levels has no rows, or some predictors always move together."
        )
    labels = asked.labels.rename(columns={name: f"{name} (column)" for name in figures.columns})
    table = Answer(pd.concat([labels, figures], axis=1))
    unit = ", in units of sigma" * (question.scale == "sigma")
    table.attrs = {
        "title": f"{asked.title}{unit} ({interval.in_words} intervals)",
        "notes": notes,
        "over": None if asked.hypothesis else question.over,
        "averaged_over": asked.averaged_over,
    }
    return table


def _marginals(posterior: "Posterior", lines: Lines, question: Question) -> Marginals:
    if question.scale != "sigma":
        return posterior.linear(lines)
    points, tail_index = posterior.points, np.full(len(lines), np.inf)
    if np.isfinite(posterior.regression.family.tail_index):
        # Dividing by sigma removes the tails that sigma causes, but not those of the noise.
        plain = posterior.linear(lines)
        tail_index = np.select([np.isnan(plain.mean), np.isinf(plain.sd)], [1, 2], np.inf)
    values = points.line(lines) / posterior.prior.noise_scale(points.columns)
    return Empirical(values, points.weights, tail_index)


def _figures(
    marginals: Marginals, asked: Quantities, question: Question, interval: Interval
) -> pd.DataFrame:
    figures = marginals.summary(interval)
    # A line of zeros, such as a difference that the formula rules out, is certainly not positive.
    figures.loc[(marginals.sd == 0) & (marginals.mean == 0), SUMMARY] = 0.0
    if question.rope:
        low, high = map(marginals.probability_above, question.rope)
        figures["p_rope"] = low - high
    if (claim := asked.hypothesis) and claim.threshold is not None:
        above = marginals.probability_above(claim.threshold)
        figures["probability"] = above if claim.above else 1 - above
    return figures


def _add_own_scale(figures: pd.DataFrame, regression: Regression, question: Question) -> list[str]:
    """Undo a link or a transform of the response, for the quantiles: the means need not exist."""
    design, link = regression.design, regression.family.link
    transform, response = response_transform(design), design.left.formula.response
    if link and question.scale == "link" and question.kind == "means":
        undo, prefix, note = link.inverse, "response", "The response_ columns undo the link."
    elif link and link.ratio and question.scale == "link":
        undo, prefix, note = np.exp, "ratio", f"The ratio_ columns give the {link.ratio}."
    elif transform is None or response is None or question.scale == "sigma":
        return []
    elif question.kind == "means":
        undo, prefix = transform.inverse, "response"
        note = f"The response_ columns undo the transform, to give {response.columns[0]}."
    elif question.kind != "hypothesis" and response.function in _LOGS:
        undo, prefix = transform.inverse, "ratio"
        note = f"The ratio_ columns give the factor by which {response.columns[0]} changes."
    else:
        return []
    with np.errstate(over="ignore"):
        for end in ("lower", "median", "upper"):
            figures[f"{prefix}_{end}"] = undo(figures[end].to_numpy())
    return [note]


def _silent_directions(regression: Regression) -> Array:
    """Changes of the coefficients, on unit-norm columns, that move no fitted row.

    A ridge has none: its width is learned from the data, and is there to fill those in.
    """
    predictors = regression.reduction.predictors
    is_ridge = regression.prior.coefficients.unit == "ridge"
    if is_ridge or regression.reduction.rank == predictors.shape[1]:
        return predictors[:0]
    return null_space(predictors)


def _estimable(lines: Lines, reduction: Reduction, silent: Array) -> Array:
    if not len(silent):
        return np.ones(len(lines), dtype=bool)
    norms = np.linalg.norm(reduction.predictors, axis=0)
    scaled = lines.fixed / np.where(norms > 0, norms, 1)
    unseen = np.linalg.norm(scaled @ silent.T, axis=1)
    return np.asarray(unseen <= _ESTIMABLE * np.linalg.norm(scaled, axis=1))
