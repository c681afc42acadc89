"""The parts of a model beside its coefficients, for its graph, equations and methods."""

from typing import Any

import numpy as np

from veribayes.regression.covariances import Covariance
from veribayes.regression.design import Design
from veribayes.regression.effects import EffectTerm, Grouping
from veribayes.regression.regression import Regression
from veribayes.regression.response import response_transform
from veribayes.regression.wording import wording


def structure(regression: Regression) -> dict[str, Any]:
    design, prior, family = regression.design, regression.prior, regression.family
    ar1, series = design.spec.likelihood.ar1, design.series
    pairs = zip(design.effects, prior.covariances, strict=True)
    return {
        "effects": [_effect(term, block) for term, block in pairs],
        "outcome": {
            "kind": family.outcome,
            "link": family.link and family.link.name,
            "ratio": family.link and family.link.ratio,
            "success": design.success,
            "trials": design.spec.likelihood.trials,
            "log_of": _log_of(design),
        },
        "wording": wording(design),
        "offsets": design.offsets.names if design.offsets else [],
        "spread": design.spread.names if design.spread else [],
        "ar1": ar1.model_dump() | {"step": series.step} if ar1 and series else None,
    }


def _log_of(design: Design) -> dict[str, Any] | None:
    """For a log response: its column, and the natural log of the base."""
    response, transform = design.left.formula.response, response_transform(design)
    if not response or not transform or response.function not in ("log", "log2", "log10"):
        return None
    return {"column": response.columns[0], "base": np.log(transform.inverse(np.ones(1))[0])}


def _effect(term: EffectTerm, block: Covariance) -> dict[str, Any]:
    """A grouping factor or a spline. Its `sds` and `correlations` are described as blocks are."""
    estimated = [scale for scale in block.scales if not scale.known]
    families = dict.fromkeys(scale.distribution for scale in estimated or block.scales)
    sds = {"size": len(estimated), "distribution": (" or " if estimated else ", ").join(families)}
    correlations = None
    if free := sum(partial.known is None for partial in block.partials):
        correlations = {"size": free, "distribution": "LKJ"}
    elif known := next((partial.known for partial in block.partials if partial.known), None):
        correlations = {"size": 0, "distribution": f"{known:.4g}"}
    own: dict[str, Any]
    if isinstance(term, Grouping):
        own = {"intercept_only": len(term.names) == 1 and term.encoders[0].has_intercept}
    else:
        own = {"argument": term.encoder.names[0]}
    return own | {
        "name": term.name,
        "block": block.key,
        "grouped": isinstance(term, Grouping),
        "count": term.shape[0],
        "columns": block.columns,
        "sds": sds,
        "correlations": correlations,
    }
