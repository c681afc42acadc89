"""What a comparison shows, in plain words. No model wins by less than its error."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from veribayes.errors import counted, listing
from veribayes.posterior.loo import UNRELIABLE_K
from veribayes.studies.zellner_siow import NOTABLE

if TYPE_CHECKING:
    from veribayes.studies.comparison import Candidate

UNDEFINED = "has no leave-one-out score: without one of its rows, its posterior is improper."
LEAST_LEAD = 4
"""Under this difference in elpd, its standard error is itself unreliable."""

_ELPD = "elpd (expected log predictive density, the score for left-out rows)"
_TWO_QUESTIONS = (
    "They ask different questions. Leave-one-out asks how well a model predicts a row once it has "
    "learned from all the others, so the prior hardly counts. The Bayes factor asks how well the "
    "prior alone predicted all the rows, so it charges for each parameter that a wide prior leaves "
    "open. To predict, follow leave-one-out. Follow the Bayes factor only if its priors say what "
    "you expected."
)


def conclude(table: pd.DataFrame, ranked: "list[Candidate]", rescaled: bool) -> list[str]:
    """`table` and `ranked` have the highest leave-one-out score first."""
    scores = table.set_index("analysis")
    notes = [_winner(scores)]
    notes += [f"{name} {UNDEFINED}" for name in scores.index[np.isinf(scores["elpd_loo"])]]
    if rescaled:
        notes.append(
            "Scores include each transform's Jacobian. R² stays on each model's own scale."
        )
    for one in ranked:
        if poor := int((one.pointwise["pareto_k"] > UNRELIABLE_K).sum()):
            notes.append(
                f"{one.name}'s leave-one-out score is unreliable at {counted(poor, 'row')}, where "
                f"Pareto k exceeds {UNRELIABLE_K}."
            )
    supported = scores.dropna(subset="log_bayes_factor")
    if len(supported) > 1:
        notes += [_favourite(supported), *_disagreement(supported, _tied(scores))]
    return notes + _lacking([one for one in ranked if one.name not in supported.index])


def _tied(scores: pd.DataFrame) -> list[str]:
    """The first model, and those that it does not clearly beat."""
    close = -scores["elpd_diff"] <= np.fmax(2 * scores["diff_se"], LEAST_LEAD)
    return list(scores.index[close & np.isfinite(scores["elpd_diff"])])


def _winner(scores: pd.DataFrame) -> str:
    first, *rivals = tied = _tied(scores)
    second = rivals[0] if rivals else scores.index[1]
    gap, error = abs(scores["elpd_diff"][second]), scores["diff_se"][second]
    if np.isinf(gap):
        return f"Only {first} can predict every left-out row."
    lead = f"leads {second} by {gap:.1f} in {_ELPD}, with a standard error of {error:.1f}."
    if not rivals:
        return f"{first} predicts best. It {lead}"
    rest = f", and clearly better than {listing(scores.index.drop(tied))}" * (
        len(tied) < len(scores)
    )
    return (
        f"No clear winner: {listing(tied)} predict about equally well{rest}. {first} {lead} A "
        f"clear lead is more than {LEAST_LEAD}, and more than two standard errors."
    )


def _favourite(supported: pd.DataFrame) -> str:
    evidence = supported["log_bayes_factor"].nlargest(2)
    (first, second), log_odds = evidence.index, evidence.iloc[0] - evidence.iloc[1]
    source = "the priors as written"
    if supported["bayes_factor_prior"].iloc[0] != "written":
        source = "the Zellner-Siow prior (r = √2/4), since `auto` is too wide for a test"
    finding = f"favours {first} over {second} by {_odds(log_odds)}"
    if log_odds <= np.log(NOTABLE):
        finding = f"says little between {first} and {second}: {np.exp(log_odds):.2f} to 1"
    return f"The Bayes factor {finding}. Bayes factors come from {source}."


def _disagreement(supported: pd.DataFrame, tied: list[str]) -> list[str]:
    """Where either measure has a clear preference that the other does not share."""
    evidence = supported["log_bayes_factor"]
    leader, favourite = supported.index[0], evidence.idxmax()
    if leader not in tied:  # the models that predict well have no Bayes factor
        return []
    rejected = [name for name in tied if evidence.get(name, 0) < -np.log(NOTABLE)]
    if favourite not in tied:
        contrast = f"{leader} predicts better, but {favourite} has more evidence"
    elif rejected:
        contrast = (
            f"{favourite} and {rejected[0]} predict about equally well, but the evidence is "
            f"{_odds(-evidence[rejected[0]])} for {favourite}"
        )
    else:
        return []
    return [f"Leave-one-out and the Bayes factor disagree: {contrast}. {_TWO_QUESTIONS}"]


def _lacking(models: "list[Candidate]") -> list[str]:
    written = [one for one in models if not one.prior_from_data]
    reasons = {
        "an `auto` prior is too wide for a test. Write proper priors for every model, or compare "
        "only linear models with normal noise, an intercept, `auto` priors, and the same left "
        "side, weights and offset.": [one for one in models if one.prior_from_data],
        "it needs proper priors and a reference.": [
            one for one in written if one.log_evidence is None
        ],
        "no other model has evidence from written priors.": [
            one for one in written if one.log_evidence is not None
        ],
    }
    return [
        f"There is no Bayes factor for {listing(one.name for one in some)}: {reason}"
        for reason, some in reasons.items()
        if some
    ]


def _odds(log_odds: float) -> str:
    if log_odds > np.log(1e6):
        return "more than a million to 1"
    odds = np.exp(log_odds)
    return f"{odds:.3g} to 1" if odds < 100 else f"{odds:,.0f} to 1"
