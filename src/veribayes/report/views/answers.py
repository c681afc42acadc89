"""What the report shows of an answer, and the answers that it gives unasked."""

from typing import Any

import pandas as pd

from veribayes.config.questions import Question
from veribayes.errors import InputError
from veribayes.posterior.base import Posterior
from veribayes.posterior.questions import Answer, answer, default_questions
from veribayes.posterior.questions.defaults import MOST_QUESTIONS, MOST_ROWS
from veribayes.posterior.questions.grid import categories, text_of
from veribayes.report.views.trends import trends
from veribayes.storage import store

ROWS_IN_REPORT = 200
_MOST_FITTED_ROWS = 100_000  # each answer passes over the rows, which nobody asked to wait for
_LIMIT = (
    f"Up to {MOST_QUESTIONS} sets of means or contrasts, of at most {MOST_ROWS} rows each, are "
    f"shown unasked, for a model of up to {_MOST_FITTED_ROWS:,} rows."
)


def describe_answer(posterior: Posterior, question: Question, table: Answer) -> dict[str, Any]:
    """Its first rows. Contrasts that are all shown also get their size in sigmas, or as ratios."""
    first, start = table.head(ROWS_IN_REPORT), list(table.columns).index("mean")
    figures = pd.DataFrame(first.iloc[:, start:])
    one_sigma = posterior.prior.noise is not None and posterior.prior.spread is None
    scalable = question.scale != "sigma" and one_sigma
    if question.contrasts and scalable and len(table) <= ROWS_IN_REPORT:
        scaled = answer(posterior, question.model_copy(update={"scale": "sigma", "rope": None}))
        figures = figures.join(scaled[["lower", "median", "upper"]].add_prefix("in_sigma_"))
    link = posterior.regression.family.link
    lacks_ratios = link and link.ratio and "ratio_median" not in table
    if lacks_ratios and _has_one_ratio(posterior, question) and len(table) <= ROWS_IN_REPORT:
        linear = answer(posterior, question.model_copy(update={"scale": "link", "rope": None}))
        figures = figures.join(linear[["ratio_lower", "ratio_median", "ratio_upper"]])
    return _words(table) | {
        "averaged_over": table.attrs["averaged_over"],
        "kind": question.kind,
        "of": question.means or question.contrasts,
        "labels": {name: list(map(text_of, first[name])) for name in first.columns[:start]},
        "figures": store.exactly(figures),
    }


def _has_one_ratio(posterior: Posterior, question: Question) -> bool:
    """An average of unlike ratios can even point the other way from the average difference."""
    compared = set(question.contrasts or ())
    sources = (one for one in posterior.regression.design.right.sources if compared & set(one))
    return bool(compared) and all(set(one) <= {*compared, *question.by} for one in sources)


def unasked(posterior: Posterior) -> dict[str, Any]:
    """Effect sizes, and the means and contrasts of the model's categories."""
    regression = posterior.regression
    small = len(regression.design) <= _MOST_FITTED_ROWS
    questions = default_questions(regression).values() if small else ()
    return {
        "answers": [describe_answer(posterior, one, answer(posterior, one)) for one in questions],
        "limit": _LIMIT if categories(regression.design) else None,
        "trends": trends(posterior),
        "r2": posterior.r2_summary().to_dict(),
        "standardised": _standardised(posterior),
    }


def _standardised(posterior: Posterior) -> dict[str, Any] | None:
    try:
        table = posterior.standardised()
    except InputError:  # there is no predictor, or the response is constant
        return None
    return _words(table) | {
        "labels": {"term": list(table.index), "per": list(table["per"])},
        "figures": store.exactly(table.drop(columns="per")),
    }


def _words(table: Answer) -> dict[str, Any]:
    return {"title": table.attrs["title"], "notes": table.attrs["notes"], "rows": len(table)}
