"""All that the figures and the report say about an analysis, apart from its estimates."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from veribayes.config.analyses import NU_PRIOR
from veribayes.model import Model
from veribayes.posterior.draws import Draws, LeaveOneOut
from veribayes.report.views.effects import effects, shown_rows
from veribayes.report.views.predictive import REPLICATES, residuals, simulated_quantiles
from veribayes.studies.comparison import UNRELIABLE_K
from veribayes.studies.prior_predictive import draw_from_prior


def describe(model: Model, dataset: dict[str, Any]) -> dict[str, Any]:
    """The model as it was fitted. `dataset` is the record of its table."""
    design, prior = model.design, model.prior
    mean, sd = prior.marginals()
    return {
        "formula": model.spec.formula,
        "response": design.response_name,
        "predictors": design.right.variables,
        "terms": design.terms,
        "parameters": model.parameters,
        "likelihood": model.spec.likelihood.model_dump(),
        "nu_prior": "Gamma(shape {shape:g}, rate {rate:g})".format(**NU_PRIOR),
        "weights": model.spec.weights,
        "interval": model.interval.model_dump(),
        "rows": {"read": dataset["rows"], "selected": design.rows_selected, "used": len(design)},
        "reference_levels": design.right.reference_levels,
        "conventions": design.conventions,
        "prior": {
            "text": prior.describe(),
            "families": prior.families,
            "mean": mean,
            "sd": sd,
            "precision_root": prior.root if np.triu(prior.root, 1).any() else None,
            "sigma": prior.sigma.model_dump(),
            "scaled_by_sigma": prior.scaled_by_sigma,
            "proper": prior.proper,
            "from_data": prior.from_data,
        },
        "warnings": model.warnings,
        **_truth(model, dataset.get("truth")),
    }


def describe_loo(loo: LeaveOneOut) -> dict[str, Any]:
    record: dict[str, Any] = {"elpd": loo.elpd, "se": loo.se}
    if loo.pareto_k is not None:
        record |= {
            "largest_k": loo.pareto_k.max(),
            "unreliable": (loo.pareto_k > UNRELIABLE_K).sum(),
        }
    return record


def common_views(
    model: Model,
    draws: Draws,
    predict: Callable[[pd.DataFrame], pd.DataFrame],
    seed: int,
) -> dict[str, Any]:
    """The views that any posterior gives, exact or sampled."""
    design, random = model.design, np.random.default_rng(seed)
    centre = np.median(draws.coefficients, axis=0)
    views = {
        "rows_shown": len(shown_rows(design)),
        "effects": effects(design, centre, predict),
        "residuals": residuals(design, centre, np.median(draws.sigma), np.median(draws.nu)),
        "posterior_predictive": simulated_quantiles(design, draws, random),
    }
    if model.prior.proper:
        before = draw_from_prior(model.prior, model.spec.likelihood, random, REPLICATES)
        views["prior_predictive"] = simulated_quantiles(design, before, random)
    return views


def _truth(model: Model, truth: dict[str, Any] | None) -> dict[str, Any]:
    """What is known to be true of simulated data, as far as this model shares its terms."""
    if truth is None or model.design.response_name != "y":
        return {"truth": {}}
    values: dict[str, float] = {}
    if set(truth["coefficients"]) <= set(model.design.terms):
        values = {
            f"coef[{term}]": truth["coefficients"].get(term, 0.0) for term in model.design.terms
        }
    if (truth["nu"] is None) == model.spec.likelihood.gaussian and not model.spec.weights:
        values |= {"sigma": truth["sigma"]} | ({"nu": truth["nu"]} if truth["nu"] else {})
    widths, known = set(model.prior.marginals()[1]), model.prior.known_sigma
    unit = 1.0 if model.prior.scaled_by_sigma else known
    return {
        "truth": values,
        "true_curve": truth["curve"],
        "signal_to_noise": truth["signal_to_noise"],
        "xi": (unit / widths.pop()) ** 2 if known and unit and len(widths) == 1 else None,
    }
