"""The PyMC model that is sampled: prior times likelihood, in the problem's coordinates."""

from dataclasses import fields
from typing import Any

import pymc as pm
import pytensor.tensor as pt

from veribayes.arrays import Array
from veribayes.sampling.coordinates import Coordinates
from veribayes.sampling.likelihoods import observe
from veribayes.sampling.problem import Structure
from veribayes.sampling.scalars import Scalars


def build(structure: Structure, numbers: dict[str, Array]) -> pm.Model:
    """Every number is a `pm.Data`, so the compiled graph serves any data of this structure.

    The one free variable is `position`. The log density leaves out constants.
    """
    with pm.Model(model=None) as model:
        data = {name: pm.Data(name, value) for name, value in numbers.items()}
        change, priors = _gathered(Coordinates, data), _gathered(Scalars, data)
        size = data["offset"].shape[0]
        position = pm.Flat("position", shape=(size + data["idle"].shape[0],))

        free, log_density = change.scalars(pt, position[size:])
        log_density += priors.log_density(pt, free)
        values = priors.values(pt, free)
        own = {name: values[index] for index, name in enumerate(structure.scalars)}

        coef, log_jacobian = change.coefficients(pt, position[:size], own["sigma"])
        whitened = data["prior_rows"] @ (coef - data["prior_mean"])
        unit = own["sigma"] ** data["scaled_by_sigma"]
        log_density += log_jacobian + pm.logp(pm.Normal.dist(0, unit), whitened).sum()

        pm.Potential("prior", log_density - data["absent_rows"] * pt.log(own["sigma"]))
        observe(structure.family, data["X"] @ coef, own, 1.0, data["response"])
    return model


def _gathered[Numbers: (Coordinates, Scalars)](
    kind: type[Numbers], data: dict[str, Any]
) -> Numbers:
    return kind(*(data[field.name] for field in fields(kind)))
