"""A model as a structure, which is compiled once, and numbers, which are swapped in."""

from dataclasses import dataclass, fields
from typing import Literal

import numpy as np

from veribayes.arrays import Array
from veribayes.posterior.draws import Draws
from veribayes.regression.design import Design, stack
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction
from veribayes.sampling.coordinates import Coordinates


@dataclass(frozen=True)
class Structure:
    """All that a compiled density depends on. It holds no number and no shape."""

    coefficients: Literal["standardised", "flat", "independent", "joint", "mixed"]
    sigma: str
    scaled_by_sigma: bool
    gaussian: bool
    estimates_nu: bool


@dataclass(frozen=True)
class Problem:
    """What a sampler is given. A position is the free coefficients, then sigma's, then nu's."""

    structure: Structure
    numbers: dict[str, Array]
    terms: list[str]
    coordinates: Coordinates | None
    start: Array

    @classmethod
    def plain(cls, design: Design, prior: Prior) -> "Problem":
        """The textbook model on the raw rows."""
        numbers = {"X": stack(design.columns), "response": design.response}
        numbers["weights"] = np.ones(len(design)) if design.weights is None else design.weights
        diagonal = not np.triu(prior.root, 1).any()
        kind: Literal["flat", "independent", "joint", "mixed"]
        if prior.flat.all():
            kind = "flat"
        elif prior.flat.any():
            kind, numbers = "mixed", numbers | _prior_rows(prior)
        elif diagonal:
            kind = "independent"
            numbers |= {"prior_mean": prior.mean, "prior_sd": 1 / np.abs(np.diag(prior.root))}
        else:
            kind, lower = "joint", np.linalg.qr(prior.covariance_root.T, mode="r").T
            numbers |= {"prior_mean": prior.mean, "prior_chol": lower * np.sign(np.diag(lower))}
        start = np.zeros(len(prior.parameters) + design.spec.likelihood.estimates_nu)
        start[: len(prior.terms)][~prior.flat] = prior.mean
        return cls._assemble(kind, design, prior, numbers, None, start)

    @classmethod
    def fast(
        cls, design: Design, reduction: Reduction, prior: Prior, coordinates: Coordinates
    ) -> "Problem":
        """Standardised coordinates, and for normal noise the triangle in place of the rows."""
        rows = reduction.triangle if design.spec.likelihood.gaussian else design.matrix()
        numbers = _prior_rows(prior) | {
            "X": rows[:, :-1],
            "response": rows[:, -1],
            "absent_rows": np.array(reduction.count - len(rows)),
            "log_jacobian": np.array(reduction.log_jacobian),
        }
        numbers |= {field.name: getattr(coordinates, field.name) for field in fields(coordinates)}
        start = np.zeros(len(prior.parameters) + design.spec.likelihood.estimates_nu)
        return cls._assemble("standardised", design, prior, numbers, coordinates, start)

    @classmethod
    def _assemble(
        cls,
        kind: Literal["standardised", "flat", "independent", "joint", "mixed"],
        design: Design,
        prior: Prior,
        numbers: dict[str, Array],
        coordinates: Coordinates | None,
        start: Array,
    ) -> "Problem":
        likelihood = design.spec.likelihood
        settings = prior.sigma.model_dump(exclude={"family"})
        settings = {f"sigma_{name}": value for name, value in settings.items()}
        settings |= {"fixed_nu": likelihood.nu} if likelihood.nu else {}
        structure = Structure(
            kind,
            prior.sigma.family,
            prior.scaled_by_sigma,
            likelihood.gaussian,
            likelihood.estimates_nu,
        )
        arrays = {k: np.asarray(v, dtype=float) for k, v in (numbers | settings).items()}
        return cls(structure, arrays, prior.terms, coordinates, start)

    def draws(self, positions: Array) -> Draws:
        """Parameters from the sampler's positions, which are (chain, draw, position)."""
        free = positions.reshape(-1, positions.shape[-1])
        coefficients, scalars = np.split(free, [len(self.terms)], axis=1)
        nu = np.full(len(free), self.numbers.get("fixed_nu", np.inf))
        sigma = np.full(len(free), self.numbers.get("sigma_value", np.nan))
        change, estimates_sigma = self.coordinates, self.structure.sigma != "known"
        if self.structure.estimates_nu:
            nu = change.nu(np, scalars[:, -1]) if change else np.exp(scalars[:, -1])
        if estimates_sigma and change:
            shear = change.shear(np, nu) if self.structure.estimates_nu else 0
            sigma = np.exp(change.log_sigma(np, scalars[:, 0])[0] + shear)
        elif estimates_sigma:
            sigma = np.exp(scalars[:, 0])
        if change:
            coefficients = change.coefficients(np, coefficients, sigma)[0]
        return Draws(len(positions), coefficients, sigma, nu)


def _prior_rows(prior: Prior) -> dict[str, Array]:
    """The normal priors as observations: `prior_rows @ (coef - prior_mean)` is standard normal."""
    embed = np.eye(len(prior.terms))[~prior.flat]
    return {
        "prior_rows": prior.root @ embed,
        "prior_mean": prior.mean @ embed,
        "prior_log_determinant": np.array(prior.log_determinant),
    }
