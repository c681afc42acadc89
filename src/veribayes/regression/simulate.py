"""Seeded synthetic tables."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from veribayes.arrays import Array
from veribayes.config.datasets import SimulatedGroups, Simulation
from veribayes.errors import InputError, listing
from veribayes.regression.encoder import Encoder
from veribayes.regression.families import family_of
from veribayes.regression.formula import Formula

type Random = np.random.Generator | np.random.RandomState


@dataclass(frozen=True)
class Simulated:
    """A table with columns x and y, and the basis that the true coefficients belong to."""

    table: pd.DataFrame
    basis: Encoder
    signal_to_noise: float | None


def simulate(settings: Simulation, seed: int) -> Simulated:
    legacy = settings.generator == "legacy"
    random: Random = np.random.RandomState(seed) if legacy else np.random.default_rng(seed)
    noise = draw_noise(settings, random, settings.n)
    table = draw_predictors(settings, random, settings.n)
    slopes = settings.predictor_names if len(settings.coefficients) > 1 else []
    formula = Formula.parse(settings.formula or " + ".join(["1", *slopes]), table.assign(y=0.0))
    basis, columns = Encoder.learn(formula, formula.right, table)
    if len(columns) != len(settings.coefficients):
        raise InputError(
            f"`simulate` lists {len(settings.coefficients)} coefficients, but needs one for each "
            f"of {listing(basis.names)}."
        )
    signal = sum(true * column for true, column in zip(settings.coefficients, columns, strict=True))
    table["y"] = signal + (settings.sigma or 0) * noise
    if settings.groups:
        table[settings.groups.column], effects = _draw_groups(settings.groups, random, columns)
        table["y"] += effects
    if settings.sigma:
        return Simulated(table, basis, float(np.std(signal) / settings.sigma))
    own, trials = {"dispersion": np.array(settings.dispersion)}, np.array(settings.trials or 1)
    family = family_of(settings.likelihood)
    table["y"] = family.simulate(table["y"].to_numpy(), own, trials, random).astype(int)  # type: ignore[arg-type]
    return Simulated(table.assign(trials=trials) if settings.trials else table, basis, None)


def true_scales(groups: SimulatedGroups, terms: list[str]) -> dict[str, dict[str, float]]:
    """The sds and the correlations of the effects, under the labels that a model gives them."""
    sds = {term: sd for term, sd in zip(terms, groups.sd, strict=False) if sd}
    pairs = (f"cor[{a}, {b} | {groups.column}]" for a, b in combinations(sds, 2))
    return {
        "sds": {f"sd[{term} | {groups.column}]": sd for term, sd in sds.items()},
        "correlations": dict.fromkeys(pairs, groups.correlation),
    }


def _draw_groups(
    groups: SimulatedGroups, random: Random, columns: list[Array]
) -> tuple["pd.Categorical[str]", Array]:
    """Each row's group, and what its effects add to the line."""
    varying, codes = np.flatnonzero(groups.sd), np.arange(len(columns[0])) % groups.levels
    correlation = np.where(np.eye(len(varying)), 1, groups.correlation)
    scores = np.linalg.cholesky(correlation) @ random.standard_normal((len(varying), groups.levels))
    added = np.zeros(len(codes))
    for index, effects in zip(varying, scores, strict=True):
        added += groups.sd[index] * effects[codes] * columns[index]
    names = [f"g{level + 1:0{len(str(groups.levels))}}" for level in range(groups.levels)]
    return pd.Categorical.from_codes(codes, pd.Index(names)), added


def draw_noise(settings: Simulation, random: Random, rows: int) -> Array:
    """Noise of scale 1."""
    return random.standard_t(settings.nu, rows) if settings.nu else random.standard_normal(rows)


def draw_predictors(settings: Simulation, random: Random, rows: int) -> pd.DataFrame:
    """Uniform predictors, tied to their neighbours by a Gaussian copula."""
    low, high = settings.x_range
    names = settings.predictor_names
    if not settings.correlation:
        return pd.DataFrame({name: random.uniform(low, high, rows) for name in names}, copy=False)
    tie = 2 * np.sin(np.pi * settings.correlation / 6)  # gives the uniforms that correlation
    latent, columns = random.standard_normal(rows), {}
    for name in names:
        latent = tie * latent + np.sqrt(1 - tie**2) * random.standard_normal(rows)
        columns[name] = low + (high - low) * ndtr(latent)
    return pd.DataFrame(columns, copy=False)
