"""What the figures and the report say of an analysis's model."""

from dataclasses import asdict
from typing import Any

import numpy as np

from veribayes.posterior.base import Posterior
from veribayes.posterior.loo import UNRELIABLE_K, LeaveOneOut
from veribayes.regression.parameters import Scale
from veribayes.regression.regression import Regression
from veribayes.report.views.structure import structure


def describe(posterior: Posterior, dataset: dict[str, Any]) -> dict[str, Any]:
    """The model as it was fitted. `dataset` is the record of its table."""
    regression = posterior.regression
    design, family = regression.design, regression.family
    return {
        "formula": design.spec.formula,
        "response": design.response_name,
        "predictors": design.right.variables,
        "terms": design.terms,
        "parameters": regression.prior.labels,
        "parameter_details": [asdict(parameter) for parameter in regression.prior.parameters],
        "likelihood": design.spec.likelihood.model_dump(),
        "family": {key: getattr(family, key) for key in ("title", "distribution", "arguments")},
        "weights": design.spec.weights,
        "interval": posterior.interval.model_dump(),
        "rows": {"read": dataset["rows"], "selected": design.rows_selected, "used": len(design)},
        "reference_levels": design.right.reference_levels,
        "conventions": design.conventions,
        **structure(regression),
        "prior": _describe_prior(regression),
        **{key: getattr(posterior, key) for key in ("source", "method", "account", "error")},
        "log_evidence": posterior.log_evidence,
        "r2": posterior.r2,
        **_truth(regression, dataset.get("truth")),
    }


def describe_loo(loo: LeaveOneOut) -> dict[str, Any]:
    record: dict[str, Any] = {"elpd": loo.elpd, "se": loo.se, "of": loo.of}
    if loo.pareto_k is not None:
        record |= {
            "largest_k": loo.pareto_k.max(),
            "unreliable": (loo.pareto_k > UNRELIABLE_K).sum(),
            "limit": UNRELIABLE_K,
        }
    return record


def _describe_prior(regression: Regression) -> dict[str, Any]:
    prior = regression.prior
    mean, sd = prior.coefficients.marginals()
    root = prior.coefficients.root
    blocks = [
        {key: getattr(block, key) for key in ("key", "symbol", "subject", "distribution")}
        | {"size": len(block.parameters), "families": getattr(block, "families", [])}
        | {"statements": list(map(asdict, prior.statements_of(block)))}
        | {"role": next((parameter.role for parameter in block.parameters), None)}
        for block in prior.blocks
    ]
    return {
        "text": {statement.label: statement.prior for statement in prior.statements()},
        "blocks": blocks,
        "families": prior.coefficients.families,
        "mean": mean,
        "sd": sd,
        "precision_root": root if np.triu(root, 1).any() else None,
        **{one.name: one.prior.model_dump() for one in prior.others if isinstance(one, Scale)},
        "unit": prior.coefficients.unit,
        "scaled_by_sigma": prior.scaled_by_sigma,
        "proper": prior.proper,
        "from_data": prior.from_data,
    }


def _truth(regression: Regression, truth: dict[str, Any] | None) -> dict[str, Any]:
    """What is known to be true of simulated data."""
    design, prior = regression.design, regression.prior
    if truth is None or design.response_name != "y":
        return {"truth": {}}
    widths, known = set(prior.coefficients.marginals()[1]), prior.known_sigma
    unit = 1.0 if prior.scaled_by_sigma else known
    return {
        "truth": _true_values(regression, truth),
        "true_curve": truth["curve"],
        "signal_to_noise": truth["signal_to_noise"],
        "xi": (unit / widths.pop()) ** 2 if known and unit and len(widths) == 1 else None,
    }


def _true_values(regression: Regression, truth: dict[str, Any]) -> dict[str, float]:
    """Of the parameters that this model shares with the simulation."""
    design, prior, link = regression.design, regression.prior, regression.family.link
    if truth.get("link") != (link and link.name):  # its line is on another scale
        return {}
    values: dict[str, float] = {}
    if set(truth["coefficients"]) <= set(design.terms):
        true = [truth["coefficients"].get(term, 0.0) for term in design.terms]
        values = dict(zip(prior.labels, true, strict=False))
    scalars = {name: truth[name] for name in ("sigma", "nu", "dispersion") if truth.get(name)}
    groups, blocks = truth.get("groups", {}), {block.name for block in prior.others}
    sds = {f"sd[{label}]" for term in design.effects for label in term.sd_labels}
    same_blocks = blocks == {*scalars, *(block.name for block in prior.covariances)}
    if same_blocks and sds == set(groups.get("sds", ())) and not design.spec.weights:
        scales = groups.get("sds", {}) | groups.get("correlations", {})
        values |= scalars | {label: scales[label] for label in prior.labels if label in scales}
    return values
