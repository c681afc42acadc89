"""Each family as one of PyMC's own distributions."""

from collections.abc import Mapping
from typing import Any

import pymc as pm
import pytensor.tensor as pt

from veribayes.sampling.operations import LogitRows

_FAR = -35.0  # not much further out, the normal CDF underflows


def distribution(
    family: str, link: str | None, line: Any, own: Mapping[str, Any], weights: Any
) -> tuple[Any, dict[str, Any]]:
    """The response's distribution and its arguments. A binomial's `weights` are its trials."""
    chance = {"logit_p": line} if link == "logit" else {"p": pm.math.invprobit(line)}
    match family:
        case "normal":
            return pm.Normal, {"mu": line, "sigma": own["sigma"] / weights**0.5}
        case "student_t":
            return pm.StudentT, {"nu": own["nu"], "mu": line, "sigma": own["sigma"] / weights**0.5}
        case "bernoulli":
            return pm.Bernoulli, chance
        case "binomial":
            return pm.Binomial, {"n": weights, **chance}
        case "poisson":
            return pm.Poisson, {"mu": pt.exp(line)}
        case "negative_binomial":
            return pm.NegativeBinomial, {"mu": pt.exp(line), "alpha": own["dispersion"] ** -2}
    raise ValueError(f"no distribution for the family {family}")


def log_likelihood(
    family: str, link: str | None, line: Any, own: Mapping[str, Any], rows: Mapping[str, Any]
) -> Any:
    """Of all the rows, up to a constant. Equal rows come as one, with `row_counts`.

    Some are written out. PyMC's own would work out the data's factorials in every gradient, and
    lose all their digits to a chance near 0 or 1, or a huge count.
    """
    response, weights = rows["response"], rows["weights"]
    if link == "logit":
        return LogitRows()(line, response, weights)[0]
    if link == "probit":
        return (response * _log_phi(line) + (weights - response) * _log_phi(-line)).sum()
    if family == "poisson":
        near = pt.maximum(response, 1)
        away = line - pt.log(near)
        densities = response * away - near * pt.expm1(away)
    else:
        kind, arguments = distribution(family, link, line, own, weights)
        densities = pm.logp(kind.dist(**arguments), response)
    return (rows.get("row_counts", 1.0) * densities).sum()


def _log_phi(x: Any) -> Any:
    """The log of the normal CDF, up to a constant. Where that underflows, its asymptote goes on."""
    near, far = pt.maximum(x, _FAR), pt.minimum(x, _FAR) / _FAR
    return pt.log(pt.erfc(-near / 2**0.5)) - _FAR**2 * (far**2 - 1) / 2 - pt.log(far)
