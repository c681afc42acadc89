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
from veribayes.data.design import blocks, stack
from veribayes.data.encoder import Encoder
from veribayes.data.simulate import draw_noise, draw_predictors
from veribayes.errors import listing

GRID = ["precision", "sigma", "assumed_sigma", "n"]
_CELLS_AT_ONCE = 2_000_000


def run_sweep(
    sweep: Sweep, simulation: Simulation, basis: Encoder, probability: float, seed: int
) -> pd.DataFrame:
    """One row for each cell of the grid. `mse` is summed over the coefficients."""
    random, size = np.random.default_rng(seed), len(basis.names)
    counts = sorted(set(sweep.n or [simulation.n]))
    reach = special.ndtri((1 + probability) / 2)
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
                    covered = (np.abs(error) <= reach * sd).mean(axis=1)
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
        left, self.gain, self.rotation = np.linalg.svd(padded, full_matrices=False)
        self.noise = np.vecmat(noise, left[:, : noise.shape[1]])
        centred = (design - design.mean(axis=1, keepdims=True)) / np.sqrt(design.shape[1])
        self.spread = np.linalg.qr(centred, mode="r")

    def posterior(
        self, truth: Array, precision: float, sigma: float, assumed: float
    ) -> tuple[Array, Array]:
        """The error of the posterior mean, and the posterior sd."""
        ridge = precision * assumed**2
        total = self.gain**2 + ridge
        error = (self.gain * sigma * self.noise - ridge * np.matvec(self.rotation, truth)) / total
        variance = np.vecmat(assumed**2 / total, self.rotation**2)
        return np.vecmat(error, self.rotation), np.sqrt(variance)

    def signal_sd(self, truth: Array) -> Array:
        return np.asarray(np.linalg.norm(np.matvec(self.spread, truth), axis=1))


def conclude(table: pd.DataFrame, probability: float) -> list[str]:
    """What the table shows, in sentences whose numbers and directions come from it."""
    mismatch = np.abs(np.log(table["assumed_sigma"] / table["sigma"]))
    honest = table[mismatch == mismatch.groupby(table["sigma"]).transform("min")]
    found = []
    if table["precision"].nunique() > 1:
        ends = honest[honest["n"].isin([honest["n"].min(), honest["n"].max()])]
        ends = ends[ends["sigma"].isin([ends["sigma"].min(), ends["sigma"].max()])]
        found += [_about_prior(cells) for _, cells in ends.groupby(["n", "sigma"])]
    weakest = honest[honest["precision"] == honest["precision"].min()]
    for key, words, other in (("sigma", "the noise", "n"), ("n", "the number of rows", "sigma")):
        cells = weakest[weakest[other] == weakest[other].max()].sort_values(key)
        low, high = cells.iloc[0], cells.iloc[-1]
        if low[key] != high[key]:
            ratios = f" (S/N {low['signal_to_noise']:.3g} to {high['signal_to_noise']:.3g})"
            found.append(
                f"Raising {words} from {low[key]:g} to {high[key]:g}{ratios * (key == 'sigma')} "
                f"{_change(low, high)}, at {other.replace('sigma', 'σ')} = {low[other]:g} "
                f"and α = {low['precision']:g}."
            )
    worst = table.iloc[int(table["coverage"].to_numpy().argmin())]
    cell = [f"α = {worst['precision']:g}", f"σ = {worst['sigma']:g}", f"n = {worst['n']:g}"]
    if worst["assumed_sigma"] != worst["sigma"]:
        cell.append(f"σ wrongly taken for {worst['assumed_sigma']:g}")
    found.append(
        f"The {probability * 100:g}% intervals cover the truth between {worst['coverage']:.1%} and "
        f"{table['coverage'].max():.1%} of the time, and least often with {listing(cell)}."
    )
    return found


def _about_prior(cells: pd.DataFrame) -> str:
    cells = cells.sort_values("precision")
    weakest, strongest = cells.iloc[0], cells.iloc[-1]
    best = cells.iloc[int(cells["mse"].to_numpy().argmin())]
    text = f"At n = {best['n']:g} and σ = {best['sigma']:g}, α = {best['precision']:g} does best."
    if best["precision"] != weakest["precision"]:
        text += f" Against α = {weakest['precision']:g} it {_change(weakest, best)}."
    if best["precision"] != strongest["precision"]:
        text += f" Going on to α = {strongest['precision']:g} {_change(best, strongest)}."
    return text


def _change(before: "pd.Series[float]", after: "pd.Series[float]") -> str:
    ratio = after["mse"] / before["mse"]
    verb = "raises" if ratio > 1.05 else "lowers" if ratio < 0.95 else "hardly changes"
    return f"{verb} the squared error, from {before['mse']:.3g} to {after['mse']:.3g}"
