"""The PyMC model, from PyMC's own distributions."""

from dataclasses import fields
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from veribayes.config.analyses import NU_PRIOR
from veribayes.sampling.coordinates import Coordinates
from veribayes.sampling.problem import Problem, Structure

_NU_PRIOR = {"alpha": NU_PRIOR["shape"], "beta": NU_PRIOR["rate"]}


def build(problem: Problem) -> pm.Model:
    """Every number is a `pm.Data`, so the compiled graph serves any data of this structure."""
    with pm.Model(coords={"term": problem.terms}) as model:
        data = {name: pm.Data(name, value) for name, value in problem.numbers.items()}
        if problem.coordinates:
            _standardised(problem.structure, data)
        else:
            _textbook(problem.structure, data)
    return model


def free_values(model: pm.Model) -> list[Any]:
    """The variables that a sampler moves, in the order of a position."""
    order = ("coef", "sigma", "nu")
    by_name = {rv.name.removeprefix("free_"): model.rvs_to_values[rv] for rv in model.free_RVs}
    return [by_name[name] for name in order if name in by_name]


def _textbook(structure: Structure, data: dict[str, Any]) -> None:
    if structure.sigma == "known":
        sigma = data["sigma_value"]
    else:
        family, settings = _sigma_prior(structure, data)
        log = pm.distributions.transforms.log
        sigma = family("sigma", *settings, default_transform=log)
        if structure.sigma == "jeffreys":
            pm.Potential("jeffreys", -pt.log(sigma))
    nu = pm.Gamma("nu", **_NU_PRIOR) if structure.estimates_nu else data.get("fixed_nu")
    unit = sigma if structure.scaled_by_sigma else 1.0
    match structure.coefficients:
        case "independent":
            coef = pm.Normal("coef", data["prior_mean"], unit * data["prior_sd"], dims="term")
        case "joint":
            coef = pm.MvNormal("coef", data["prior_mean"], chol=data["prior_chol"], dims="term")
        case _:
            coef = pm.Flat("coef", dims="term")
            if structure.coefficients == "mixed":
                pm.Potential("coef_prior", _coefficient_log_prior(data, coef, unit))
    mean = pm.Deterministic("mu", data["X"] @ coef)
    _observe(structure, data, mean, sigma / pt.sqrt(data["weights"]), nu)


def _standardised(structure: Structure, data: dict[str, Any]) -> None:
    change = Coordinates(*(data[field.name] for field in fields(Coordinates)))
    nu, sigma, terms = data.get("fixed_nu"), data.get("sigma_value"), []
    if structure.estimates_nu:
        nu = change.nu(pt, pm.Flat("free_nu"))
        terms += [pm.logp(pm.Gamma.dist(**_NU_PRIOR), nu), pt.log(nu)]
    if sigma is None:
        log_sigma, slope = change.log_sigma(pt, pm.Flat("free_sigma"))
        log_sigma += change.shear(pt, nu) if structure.estimates_nu else 0
        sigma = pt.exp(log_sigma)
        family, settings = _sigma_prior(structure, data)
        terms += [pm.logp(family.dist(*settings), sigma, warn_rvs=False), pt.log(slope)]
        terms += [] if structure.sigma == "jeffreys" else [log_sigma]  # 1/sigma cancels this
    free = pm.Flat("free_coef", shape=data["offset"].shape)
    coef, log_jacobian = change.coefficients(pt, free, sigma)
    unit = sigma if structure.scaled_by_sigma else 1.0
    terms += [_coefficient_log_prior(data, coef, unit), log_jacobian]
    # The triangle has the raw rows' sum of squares, but not their number.
    terms += [data["log_jacobian"] - data["absent_rows"] * pt.log(sigma * np.sqrt(2 * np.pi))]
    pm.Potential("prior_and_jacobian", sum(terms))
    _observe(structure, data, data["X"] @ coef, sigma, nu)


def _observe(structure: Structure, data: dict[str, Any], mean: Any, scale: Any, nu: Any) -> None:
    if structure.gaussian:
        pm.Normal("y", mean, scale, observed=data["response"])
    else:
        pm.StudentT("y", nu=nu, mu=mean, sigma=scale, observed=data["response"])


def _coefficient_log_prior(data: dict[str, Any], coef: Any, unit: Any) -> Any:
    whitened = data["prior_rows"] @ (coef - data["prior_mean"])
    return pm.logp(pm.Normal.dist(0, unit), whitened).sum() + data["prior_log_determinant"]


class _RootInverseGamma:
    """The distribution of sigma when its square is inverse gamma. PyMC derives the density."""

    @staticmethod
    def _root(shape: Any, scale: Any, size: Any) -> Any:
        return pt.sqrt(pm.InverseGamma.dist(alpha=shape, beta=scale, size=size))

    def __call__(self, name: str, *settings: Any, **options: Any) -> Any:
        return pm.CustomDist(name, *settings, dist=self._root, **options)

    def dist(self, *settings: Any) -> Any:
        return pm.CustomDist.dist(*settings, dist=self._root)


def _sigma_prior(structure: Structure, data: dict[str, Any]) -> tuple[Any, list[Any]]:
    family, names = {
        "half_normal": (pm.HalfNormal, ["scale"]),
        "half_cauchy": (pm.HalfCauchy, ["scale"]),
        "half_student_t": (pm.HalfStudentT, ["nu", "scale"]),
        "exponential": (pm.Exponential, ["rate"]),
        "inverse_gamma": (_RootInverseGamma(), ["shape", "scale"]),
        "flat": (pm.HalfFlat, []),
        "jeffreys": (pm.HalfFlat, []),
    }[structure.sigma]
    return family, [data[f"sigma_{name}"] for name in names]
