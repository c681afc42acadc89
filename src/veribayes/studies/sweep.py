"""Expected error and coverage over a grid of priors, noise levels and sample sizes.

Every cell sees the same random numbers, so differences between cells are not noise.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from veribayes.arrays import Array
from veribayes.config.datasets import Simulation
from veribayes.config.studies import Sweep
from veribayes.regression.design import blocks, stack
from veribayes.regression.encoder import Encoder
from veribayes.regression.simulate import draw_noise, draw_predictors

GRID = ["precision", "sigma", "assumed_sigma", "n"]
_CELLS_AT_ONCE = 2_000_000


def run_sweep(
    sweep: Sweep, simulation: Simulation, basis: Encoder, probability: float, seed: int
) -> pd.DataFrame:
    """One row for each cell of the grid. `mse` is summed over the coefficients."""
    random, size = np.random.default_rng(seed), len(basis.names)
    counts = sorted(set(sweep.n or [simulation.n]))
    half_width = special.ndtri((1 + probability) / 2)
    assert simulation.sigma is not None
    sums: dict[tuple[float, float, float, int], Array] = {}
    for batch in blocks(sweep.replicates, max(_CELLS_AT_ONCE // (max(counts[-1], size) * size), 1)):
        shape = (batch.stop - batch.start, counts[-1])
        noise = draw_noise(simulation, random, shape[0] * shape[1]).reshape(shape)
        predictors = draw_predictors(simulation, random, noise.size)
        design = stack(basis.encode(predictors)).reshape(*shape, size)
        from_prior = random.standard_normal((shape[0], size))
        for count in counts:
            experiment = _Experiment(design[:, :count], noise[:, :count])
            for precision, sigma in product(sweep.precision, sweep.sigma or [simulation.sigma]):
                truth = np.broadcast_to(simulation.coefficients, from_prior.shape)
                if sweep.truth == "prior":
                    truth = from_prior / np.sqrt(precision)
                for assumed in sweep.assumed_sigma or [sigma]:
                    error, sd = experiment.posterior(truth, precision, sigma, assumed)
                    squared = (error**2).sum(axis=1)
                    covered = (np.abs(error) <= half_width * sd).mean(axis=1)
                    ratio = experiment.signal_sd(truth) / sigma
                    totals = np.array([np.ones(shape[0]), squared, squared**2, covered, ratio])
                    cell = (precision, sigma, assumed, count)
                    sums[cell] = sums.get(cell, 0) + totals.sum(axis=1)
    replicates, *moments = np.array(list(sums.values())).T
    mse, mean_square, coverage, ratio = moments / replicates
    table = pd.DataFrame(list(sums), columns=GRID).assign(
        mse=mse,
        mse_se=np.sqrt(np.maximum(mean_square - mse**2, 0) / (sweep.replicates - 1)),
        coverage=coverage,
        signal_to_noise=ratio,
    )
    return table.assign(xi=table["precision"] * table["assumed_sigma"] ** 2)


class _Experiment:
    """Replicate designs and unit noise, with one SVD each that serves every cell."""

    def __init__(self, design: Array, noise: Array) -> None:
        padding = max(design.shape[2] - design.shape[1], 0)
        padded = np.pad(design, ((0, 0), (0, padding), (0, 0)))
        left, self.singular, self.rotation = np.linalg.svd(padded, full_matrices=False)
        self.noise = np.vecmat(noise, left[:, : noise.shape[1]])
        centred = (design - design.mean(axis=1, keepdims=True)) / np.sqrt(design.shape[1])
        self.spread = np.linalg.qr(centred, mode="r")

    def posterior(
        self, truth: Array, precision: float, sigma: float, assumed: float
    ) -> tuple[Array, Array]:
        """The error of the posterior mean, and the posterior sd."""
        ridge = precision * assumed**2
        total = self.singular**2 + ridge
        shrinkage = ridge * np.matvec(self.rotation, truth)
        error = (self.singular * sigma * self.noise - shrinkage) / total
        variance = np.vecmat(assumed**2 / total, self.rotation**2)
        return np.vecmat(error, self.rotation), np.sqrt(variance)

    def signal_sd(self, truth: Array) -> Array:
        return np.asarray(np.linalg.norm(np.matvec(self.spread, truth), axis=1))
