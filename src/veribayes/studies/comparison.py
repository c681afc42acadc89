"""Rank models of the same rows by leave-one-out prediction and by evidence."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypedDict

import numpy as np
import pandas as pd

from veribayes import display
from veribayes.arrays import Array
from veribayes.errors import InputError, listing
from veribayes.posterior.base import Posterior
from veribayes.posterior.loo import LeaveOneOut, own_scale
from veribayes.regression.design import Design
from veribayes.regression.regression import Regression
from veribayes.studies import zellner_siow
from veribayes.studies.comparable import observations, require_alike
from veribayes.studies.comparison_conclusions import UNDEFINED, conclude


class DefaultTest(TypedDict):
    """A model's Bayes factor under the Zellner-Siow prior."""

    log_bayes_factor: float
    against: str
    """A digest of the intercept-only model. Bayes factors compare only if they share it."""


@dataclass(frozen=True)
class Candidate:
    name: str
    response: str
    scored: str
    """What its leave-one-out densities are of."""
    pointwise: pd.DataFrame
    """From `pointwise_table`."""
    log_evidence: float | None
    prior_from_data: bool
    r2: float
    default_test: DefaultTest | None

    @classmethod
    def of(cls, name: str, posterior: Posterior) -> "Candidate":
        design = posterior.regression.design
        # Draws fail only by being too few, which must not count against their model.
        loo = posterior.loo() if posterior.method == "draws" else score(posterior)[0]
        return cls(
            name,
            design.response_name,
            loo.of,
            pointwise_table(design, loo),
            posterior.log_evidence,
            posterior.prior.from_data,
            posterior.r2,
            default_test(posterior.regression),
        )


class Comparison(pd.DataFrame):
    """A table that shows its `conclusions` below itself. Any operation gives a plain one."""

    _metadata: ClassVar[list[str]] = ["conclusions"]
    conclusions: list[str]

    def __repr__(self) -> str:
        return display.as_text([self, *self.conclusions])

    def _repr_html_(self) -> str:
        return display.as_html([self, *self.conclusions])


def score(posterior: Posterior) -> tuple[LeaveOneOut, str | None]:
    """Leave-one-out densities. If there are none, they count as zero, and the reason follows."""
    try:
        return posterior.loo(), None
    except InputError as error:
        return LeaveOneOut(np.full(len(posterior.regression.design), -np.inf)), str(error)


def pointwise_table(design: Design, loo: LeaveOneOut) -> pd.DataFrame:
    """By row of the dataset: its elpd, and what identifies it and its response's scale."""
    return pd.DataFrame(
        {
            "row": design.table.index,
            "observed": observations(design).to_numpy(),
            "elpd": loo.pointwise,
            "log_jacobian": own_scale(design)[1],
            "pareto_k": np.nan if loo.pareto_k is None else loo.pareto_k,
        }
    )


def default_test(regression: Regression) -> DefaultTest | None:
    if zellner_siow.obstacle(regression):
        return None
    design = regression.design
    level = replace(design, columns=[np.ones(len(design))]).matrix(design.table.index.argsort())
    return {
        "log_bayes_factor": zellner_siow.against_intercept(regression),
        "against": hashlib.sha256(level.tobytes()).hexdigest(),
    }


def compare(candidates: list[Candidate]) -> Comparison:
    """A table with the best predictor first, and what to make of it."""
    rows = {
        one.name: one.pointwise.set_index("row").sort_index(kind="stable") for one in candidates
    }
    require_alike(
        {name: table["observed"] for name, table in rows.items()},
        {one.name: one.scored for one in candidates if not np.isinf(one.pointwise["elpd"]).all()},
    )
    rescale = len({one.response for one in candidates}) > 1
    scores = {name: LeaveOneOut(rows[name]["elpd"].to_numpy()) for name in rows}
    ranked = sorted(candidates, key=lambda one: -scores[one.name].elpd)
    if np.isinf(scores[ranked[0].name].elpd):
        raise InputError(f"Each of {listing(rows)} {UNDEFINED}")
    lines = []
    for one in ranked:
        own = scores[one.name]
        behind = LeaveOneOut(own.pointwise - scores[ranked[0].name].pointwise)
        jacobian = one.pointwise["log_jacobian"].sum() if rescale else 0.0
        evidence = np.nan if one.log_evidence is None else one.log_evidence + jacobian
        lines.append((one.name, own.elpd, own.se, behind.elpd, behind.se, evidence, one.r2))
    names = ["analysis", "elpd_loo", "elpd_se", "elpd_diff", "diff_se", "log_evidence", "r2"]
    table = Comparison(lines, columns=names)
    prior, support = _support(ranked, table["log_evidence"].to_numpy())
    table["log_bayes_factor"] = table["analysis"].map(support) - max(support.values(), default=0.0)
    table["bayes_factor_prior"] = table["analysis"].map(dict.fromkeys(support, prior))
    table["stacking_weight"] = stacking_weights(
        np.array([scores[c.name].pointwise for c in ranked])
    )
    table.conclusions = conclude(table, ranked, rescale)
    return table


def stacking_weights(elpd: Array) -> Array:
    """The mixture of the models that predicts left-out rows best. `elpd` is (model, row).

    After Yao and others (2018). With the weights' sum added to the loss, the best weights sum to 1
    by themselves, so bounds are the only constraint.
    """
    from scipy.optimize import minimize

    density = np.exp(elpd - elpd.max(axis=0))

    def loss(weights: Array) -> tuple[Any, Array]:
        mixed = weights @ density
        return weights.sum() - np.log(mixed).mean(), 1 - (density / mixed).mean(axis=1)

    start, least = np.full(len(elpd), 1 / len(elpd)), 1e-12  # so that no row's density is 0
    bounds, options = [(least, 1.0)] * len(elpd), {"ftol": 0.0, "gtol": 1e-10}
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    weights = np.where(weights > 2 * least, weights, 0)
    return np.asarray(weights / weights.sum())


def _support(ranked: list[Candidate], evidence: Array) -> tuple[str, dict[str, float]]:
    """The kind of prior that the Bayes factors rest on, and the log evidence of each model in it.

    One column can hold only one kind. Written priors come first, since somebody chose them.
    """
    written = {
        one.name: value
        for one, value in zip(ranked, evidence, strict=True)
        if not one.prior_from_data and not np.isnan(value)
    }
    if len(written) > 1 or not any(one.prior_from_data for one in ranked):
        return "written", written
    alike: dict[str, dict[str, float]] = {}
    for one in ranked:
        if test := one.default_test:
            alike.setdefault(test["against"], {})[one.name] = test["log_bayes_factor"]
    largest = max(alike.values(), key=len, default={})
    return "Zellner-Siow", largest if len(largest) > 1 else {}
