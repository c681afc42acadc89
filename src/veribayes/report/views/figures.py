"""The arrays behind each of an analysis's figures, gathered."""

from collections.abc import Collection
from functools import cache
from typing import Any, get_args

import numpy as np

from veribayes.arrays import Array
from veribayes.config.analyses import FigureName
from veribayes.posterior.base import Posterior
from veribayes.posterior.loo import UNRELIABLE_K, LeaveOneOut
from veribayes.regression.design import Design
from veribayes.regression.draws import Draws
from veribayes.report.views.cuts import MOST_LEVELS, levels_of
from veribayes.report.views.effects import effects, predictors_of
from veribayes.report.views.groups import group_lines
from veribayes.report.views.parameters import densities, units
from veribayes.report.views.predictive import posterior_check, prior_check
from veribayes.report.views.residuals import EXTREME_ROWS, residuals
from veribayes.report.views.rows import draws_at_hand, shown_rows


def views_of(
    posterior: Posterior,
    loo: LeaveOneOut,
    seed: int,
    figures: Collection[str] = get_args(FigureName),
) -> dict[str, Any]:
    regression, random = posterior.regression, np.random.default_rng(seed)
    design = regression.design

    @cache
    def draws() -> Draws:
        return draws_at_hand(posterior) if design.effects else posterior.draws(seed)

    views: dict[str, Any] = {  # `levels` is only searched for letters that need another font
        "levels": str([levels_of(design, name)[:MOST_LEVELS] for name in predictors_of(design)])
    }
    if "fit" in figures:
        views["effects"] = effects(posterior, draws())
    if "posterior" in figures:
        views["densities"] = {} if posterior.method == "draws" else densities(posterior)
        views["units"] = units(posterior)
    if "groups" in figures and design.groupings:
        views["groups"] = group_lines(posterior)
    if "predictive" in figures:
        views["residuals"] = residuals(posterior, draws().typical())
        views["posterior_predictive"] = posterior_check(regression, draws(), random)
    if "model" in figures and regression.prior.proper:
        views["prior_predictive"] = prior_check(regression, random)
    if loo.pareto_k is not None:
        views["pareto_k"] = _influence(design, loo.pareto_k)
    return views


def _influence(design: Design, pareto_k: Array) -> dict[str, Any]:
    shown = np.union1d(shown_rows(design), np.argsort(-pareto_k)[:EXTREME_ROWS])
    return {"row": shown + 1, "k": pareto_k[shown], "limit": UNRELIABLE_K}
