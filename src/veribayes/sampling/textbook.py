"""The model as a textbook writes it, in PyMC's own distributions, for users to read and extend."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from veribayes.config import priors
from veribayes.regression.covariances import Covariance
from veribayes.regression.design import Design, stack
from veribayes.regression.effects import effect_labels
from veribayes.regression.parameters import Coefficients, Scale
from veribayes.regression.priors import Prior
from veribayes.regression.regression import Regression
from veribayes.regression.scale_priors import Gamma, ScalePrior
from veribayes.regression.series import carried
from veribayes.regression.trees import EFFECTS, dimension, variables
from veribayes.sampling.latent import prior_roots
from veribayes.sampling.likelihoods import distribution


def textbook_model(regression: Regression) -> pm.Model:
    design, prior = regression.design, regression.prior
    coords = {dimension(name): list(e) for name, e in variables(prior).items() if None not in e}
    with pm.Model(coords=coords, model=None) as model:
        slopes = _coefficients(prior.spread, 1.0) if prior.spread else None
        values = {b.name: _block_of(b, prior, slopes) for b in prior.others if isinstance(b, Scale)}
        coef = _coefficients(prior.coefficients, values.get(prior.coefficients.unit or "", 1.0))
        line = pm.Data("X", stack(design.columns)) @ coef
        if design.offset is not None:
            line += pm.Data("offset", design.offset)
        named = {b.parameter.label: values[b.name] for b in prior.others if isinstance(b, Scale)}
        line = pm.Deterministic("mu", line + _effects(design, prior, named))
        _gather(prior, named)
        weights = pm.Data(
            "weights", np.ones(len(design)) if design.weights is None else design.weights
        )
        response = pm.Data("response", design.response)
        if design.spread:
            columns = pm.Data("spread_columns", design.spread.values)
            weights = weights * pt.exp(-2 * columns @ slopes)
        if design.series:  # each row, given the one before it
            previous, steps = design.series.before
            carry = carried(pm.Uniform("rho", -1, 1), steps)
            line += carry * ((response - line) * weights**0.5)[previous] / weights**0.5
            weights = weights / (1 - carry**2)
        family, link = regression.spec.likelihood.family, regression.family.link
        kind, arguments = distribution(family, link.name if link else None, line, values, weights)
        kind("y", **arguments, observed=response)
    return model


def _block_of(block: Scale, prior: Prior, slopes: Any) -> Any:
    if block is prior.noise and prior.spread and prior.sigma_at_means:
        at_means = _scale("sigma_at_means", block.prior)
        return pm.Deterministic(block.name, at_means * pt.exp(-slopes @ prior.spread.centres))
    return _scale(block.parameter.label, block.prior)


def _coefficients(prior: Coefficients, unit: Any) -> Any:
    name, dims, widths = prior.name, dimension(prior.name), unit ** (1.0 * prior.scaled)
    independent = not np.triu(prior.root, 1).any()
    if prior.proper and independent:
        return pm.Normal(name, prior.mean, widths * prior.marginals()[1], dims=dims)
    if prior.proper and prior.unit is None:
        lower = np.linalg.qr(prior.covariance_root.T, mode="r").T
        return pm.MvNormal(name, prior.mean, chol=lower * np.sign(np.diag(lower)), dims=dims)
    coef, (rows, centre) = pm.Flat(name, dims=dims), prior.as_rows
    if len(rows):
        scores = pm.logp(pm.Normal.dist(0, widths), rows @ (coef - centre))
        pm.Potential(f"{name}_prior", scores.sum() + prior.log_determinant)
    return coef


def _effects(design: Design, prior: Prior, named: dict[str, Any]) -> Any:
    """What the effects add to the line. Their sds and correlations are put into `named`."""
    if not design.effects:
        return 0.0
    added, flat = 0.0, []
    for term, block in zip(design.effects, prior.covariances, strict=True):
        root, name = _covariance_root(block), _safe(f"effects[{block.term}]")
        if len(block.scales) == 1:
            effects = pm.Normal(name, 0, root[0, 0], shape=term.shape)
        else:
            effects = pm.MvNormal(name, np.zeros(term.shape[1]), chol=root, shape=term.shape)
        flat.append((effects @ block.uncentring.T).ravel())
        positions, loadings = term.loadings()
        added += (flat[-1][positions] * loadings).sum(axis=1)
        covariance = block.uncentring @ root @ root.T @ block.uncentring.T
        sds = pt.sqrt(pt.diag(covariance))
        printed = [sds[i] for i in range(term.shape[1])]
        printed += [covariance[a, b] / sds[a] / sds[b] for a, b in block.pairs]
        estimated = (one for one, used in zip(printed, block.estimated, strict=True) if used)
        named |= {p.label: one for p, one in zip(block.parameters, estimated, strict=True)}
    pm.modelcontext(None).add_coord(dimension(EFFECTS), effect_labels(design.effects))
    pm.Deterministic(EFFECTS, pt.concatenate(flat), dims=dimension(EFFECTS))
    return added


def _covariance_root(block: Covariance) -> Any:
    """An LKJ prior is a beta on each partial correlation, which lets some of them be known."""
    mark = "centred_" * block.centred
    scalars = [_scale(mark + one.parameter.label, one.prior) for one in block.scales]
    for (first, second), partial in zip(block.pairs, block.partials, strict=True):
        name = _safe(f"partial[{block.columns[first]}, {block.columns[second]} | {block.term}]")
        estimated = partial.known is None
        scalars.append(
            2 * pm.Beta(name, partial.shape, partial.shape) - 1 if estimated else partial.known
        )
    (root,) = prior_roots(scalars.__getitem__, 0, [len(block.scales)])
    return pt.stack([pt.stack(row) for row in root])


def _gather(prior: Prior, named: dict[str, Any]) -> None:
    """The sds, and the correlations, as the vectors that a tree of draws holds."""
    for name, entries in variables(prior).items():
        if name not in pm.modelcontext(None).named_vars and None not in entries:
            parts = [named[prior.labels[column]] for column in entries.values()]
            pm.Deterministic(name, pt.stack(parts), dims=dimension(name))


def _safe(name: str) -> str:
    """PyMC keeps a slash, and two colons, for models within models."""
    return name.replace("/", "∕").replace("::", ": :")


def _scale(name: str, prior: ScalePrior) -> Any:
    name = _safe(name)
    match prior:
        case priors.Known(value=value):
            return pm.Data(f"{name}_value", value)
        case priors.HalfNormal(scale=scale):
            return pm.HalfNormal(name, scale)
        case priors.HalfCauchy(scale=scale):
            return pm.HalfCauchy(name, scale)
        case priors.HalfStudentT(nu=nu, scale=scale):
            return pm.HalfStudentT(name, nu, scale)
        case priors.Exponential(rate=rate):
            return pm.Exponential(name, rate)
        case priors.InverseGamma(shape=shape, scale=scale):
            log = pm.distributions.transforms.log
            return pm.CustomDist(
                name, shape, scale, dist=_root_inverse_gamma, default_transform=log
            )
        case Gamma(shape=shape, rate=rate, floor=floor):
            return pm.Truncated(name, pm.Gamma.dist(shape, rate), lower=floor)
        case priors.Flat():
            return pm.HalfFlat(name)
        case priors.Jeffreys():
            value = pm.HalfFlat(name)
            pm.Potential("jeffreys", -pt.log(value))
            return value


def _root_inverse_gamma(shape: Any, scale: Any, size: Any) -> Any:
    """A scale whose square is inverse gamma. PyMC derives the density."""
    return pt.sqrt(pm.InverseGamma.dist(alpha=shape, beta=scale, size=size))
