"""Seeded synthetic tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from veribayes.arrays import Array
from veribayes.config.datasets import Simulation
from veribayes.errors import InputError, listing
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula import Formula

type Random = np.random.Generator | np.random.RandomState


@dataclass(frozen=True)
class Simulated:
    """A table with columns x and y, and the basis that the true coefficients belong to."""

    table: pd.DataFrame
    basis: Encoder
    signal_to_noise: float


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
    table["y"] = signal + settings.sigma * noise
    return Simulated(table, basis, float(np.std(signal) / settings.sigma))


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
