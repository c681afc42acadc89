"""The PyMC model that is sampled: prior times likelihood, in the problem's coordinates."""

from dataclasses import fields
from typing import Any

import pymc as pm
import pytensor.tensor as pt

from veribayes.arrays import Array
from veribayes.regression import small_matrices as small
from veribayes.sampling.coordinates import Coordinates, Warps
from veribayes.sampling.latent import Dense, blocked_effects, prior_roots, scalars_of
from veribayes.sampling.latent_problem import LatentStructure
from veribayes.sampling.likelihoods import log_likelihood
from veribayes.sampling.operations import Matrix, plus_product
from veribayes.sampling.problem import LINEAR_MAPS, Structure
from veribayes.sampling.scalars import Scalars

type Data = dict[str, Any]


def build(structure: Structure, numbers: dict[str, Array]) -> pm.Model:
    """Every number is a `pm.Data`, so the compiled graph serves any data of this structure.

    The one free variable is `position`. The log density leaves out constants.
    """
    with pm.Model(model=None) as model:
        data = {name: pm.Data(name, value) for name, value in numbers.items()}
        data |= {name: Matrix(data[name]) for name in LINEAR_MAPS & data.keys()}
        position = pm.Flat("position", shape=(data["size"].astype("int64"),))
        unknowns, own, log_prior = position, {}, 0.0
        if structure.scalars or isinstance(structure, LatentStructure):
            priors, first = _from_data(Scalars, data), position.shape[0] - data["idle"].shape[0]
            free, log_prior = _from_data(Warps, data).scalars(pt, position[first:])
            of_noise, stated = _log_sigmas(structure, data, free)
            log_prior += priors.log_density(pt, stated)
            values, unknowns = priors.values(pt, of_noise), position[:first]
            own = {name: values[index] for index, name in enumerate(structure.scalars)}
        sigma = own.get("sigma", pt.constant(1.0, dtype="float64"))
        weights = data.get("weights", 1.0)
        if isinstance(structure, LatentStructure):
            scalars = priors.values(pt, stated)
            line, of_unknowns = _with_effects(structure, data, unknowns, free, scalars)
            line, weights, of_shape = _shape_noise(structure, data, line, weights, free, values)
            log_prior += of_shape
        else:
            line, of_unknowns = (_reduced if structure.reduced else _plain)(data, unknowns, sigma)
        pm.Potential("prior", log_prior + of_unknowns)
        line += data.get("row_offsets", 0.0)
        rows = data | {"weights": weights}
        of_rows = log_likelihood(structure.family, structure.link, line, own, rows)
        pm.Potential("likelihood", of_rows - data.get("absent_rows", 0.0) * pt.log(sigma))
    return model


def _log_sigmas(structure: Structure, data: Data, free: Any) -> tuple[Any, Any]:
    """The scalars with log sigma as the likelihood takes it, and as its prior is stated."""
    if not isinstance(structure, LatentStructure):
        return free, free
    if structure.ar1:
        free = free[0].inc(data["positive"][0] * pt.log(pt.cosh(free[-1])))  # -log(1 - rho²) / 2
    if not structure.spread:
        return free, free
    return free, free[0].inc(-(data["sigma_shear"] * _slopes(structure, data, free)).sum())


def _plain(data: Data, position: Any, sigma: Any) -> tuple[Any, Any]:
    """The line, and the coefficients' log prior with its Jacobian."""
    coef, log_jacobian = _from_data(Coordinates, data).coefficients(pt, position, sigma)
    whitened = data["prior_rows"] @ (coef - data["prior_mean"])
    return data["X"] @ coef, log_jacobian + _normal(whitened, sigma ** data["scaled_by_sigma"])


def _reduced(data: Data, position: Any, sigma: Any) -> tuple[Any, Any]:
    """The same, from sparse triangles."""
    directions, log_jacobian = _from_data(Coordinates, data).directions(pt, position, sigma)
    misses = plus_product(-data["prior_response"], data["prior_entries"], directions)
    line = plus_product(pt.zeros_like(data["response"]), data["entries"], directions)
    return line, log_jacobian + _normal(misses, sigma ** data["scaled_by_sigma"])


def _with_effects(
    structure: LatentStructure, data: Data, position: Any, free: Any, values: Any
) -> tuple[Any, Any]:
    """The line, and the log prior of the coefficients and effects with its Jacobian."""
    stops, widths = data["stops"].astype("int64"), structure.widths
    dense, blocked, log_density = position[: stops[-1]], position[stops[-1] :], 0.0
    if not structure.centred:
        dense, log_density, noise = _from_data(Dense, data).unknowns(pt, dense, free)
    line = data["X"] @ dense[stops[-1] - data["X"].transpose.shape[0] :]
    if structure.gathered:
        line = plus_product(line, data["dummies"], dense)

    roots = prior_roots(lambda index: values[index], len(structure.scalars), widths)
    dense_effects = (dense[stops[index] : stops[index + 1]] for index in range(len(widths)))
    for index, (width, root) in enumerate(zip(widths, roots, strict=True)):
        effects = _by_column(blocked if index == structure.blocked else next(dense_effects), width)
        if index == structure.blocked and not structure.centred:
            pull = _by_column(plus_product(data["pull"], data["coupling"], -dense), width)
            products = [[data[f"products_{a}_{b}"] for b in range(width)] for a in range(width)]
            effects, log_jacobian = blocked_effects(pt, effects, root, products, pull, noise)
            log_density += log_jacobian
        if index == structure.blocked:
            for column in range(width):
                line = plus_product(line, data[f"loadings_{column}"], effects[column])
        log_density += sum(_normal(scores, 1.0) for scores in small.solve(root, effects))
        log_density -= effects[0].shape[0] * small.log_determinant(pt, root)

    unit = values[_first_after_effects(structure) if structure.ridge else 0]
    misses = data["prior_rows"] @ dense[stops[-2] :] - data["prior_response"]
    return line, log_density + _normal(misses, unit ** data["scaled"])


def _shape_noise(
    structure: LatentStructure, data: Data, line: Any, weights: Any, free: Any, values: Any
) -> tuple[Any, Any, Any]:
    """Each row's line and weight given the row before it, and the log prior of the spread."""
    scale, log_prior = 1.0, 0.0
    if structure.spread:
        slopes = _slopes(structure, data, free)
        scale = pt.exp(data["spread_columns"] @ slopes)
        log_prior = _normal(data["spread_root"] @ (slopes - data["spread_mean"]), 1.0)
        weights = scale**-2
    if structure.ar1:
        carry = data["has_previous"] * values[-1] ** data["steps"]
        noise = (data["response"] - line) / scale
        line += scale * carry * noise[data["previous"].astype("int64")]
        weights /= 1 - carry**2
    return line, weights, log_prior


def _slopes(structure: LatentStructure, data: Data, free: Any) -> Any:
    first = _first_after_effects(structure) + structure.ridge
    return free[first : first + data["spread_mean"].shape[0]]


def _first_after_effects(structure: LatentStructure) -> int:
    return len(structure.scalars) + sum(map(scalars_of, structure.widths))


def _by_column(effects: Any, width: int) -> small.Vector:
    levels = effects.shape[0] // width
    return (
        [effects[c * levels : (c + 1) * levels] for c in range(width)] if width > 1 else [effects]
    )


def _normal(values: Any, sd: Any) -> Any:
    return pm.logp(pm.Normal.dist(0, sd), values).sum()


def _from_data[Numbers: (Coordinates, Dense, Scalars, Warps)](
    kind: type[Numbers], data: Data
) -> Numbers:
    return kind(*(data[field.name] for field in fields(kind)))
