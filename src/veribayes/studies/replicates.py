"""Simulation-based calibration: draw a truth from the prior, simulate, fit, and rank the truth."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import Interval, Sampler
from veribayes.errors import InputError
from veribayes.reference.solvers import solver_for
from veribayes.regression.draws import Draws
from veribayes.regression.priors import Prior
from veribayes.regression.regression import Regression
from veribayes.sampling.nuts import problem_for, sample
from veribayes.studies.calibration import DRAWS


def rank_replicates(
    regression: Regression,
    sampler: Sampler,
    seed: int,
    replicates: Iterable[int],
    truth_prior: Prior | None = None,
) -> pd.DataFrame:
    """One row for each replicate, which depends only on `seed` and its own number.

    `truth_prior` simulates from another prior than the one fitted, which calibration must notice.
    """
    prior = regression.prior
    if not prior.proper:
        raise InputError("Calibration draws from the prior, so no prior may be flat or `jeffreys`.")
    sampler = sampler.model_copy(update={"chains": 1, "draws": DRAWS})
    rows = []
    for replicate in replicates:
        random = np.random.default_rng([seed, replicate])
        truth = replace(regression, prior=truth_prior or prior).draw_from_prior(random, 1)
        response = regression.simulate(truth, random)[:, 0]
        try:
            simulated = regression.on(replace(regression.design, response=response))
            guide = solver_for(simulated, Interval()).guide
            problem = problem_for(simulated, guide if sampler.parameterization == "fast" else None)
            draws, statistics = sample(problem, sampler, int(random.integers(2**32)), cores=1)
        except (InputError, RuntimeError, np.linalg.LinAlgError) as error:
            ranks, outcome = np.full(len(prior.labels) + 1, np.nan), (0, str(error) or repr(error))
        else:
            ranks = _ranks(simulated, truth, draws)
            outcome = (int(statistics["diverging"].sum()), "")
        rows.append((replicate, *outcome, *ranks))
    quantities = [*prior.labels, "log_likelihood"]
    return pd.DataFrame(rows, columns=["replicate", "divergences", "error", *quantities])


def _ranks(simulated: Regression, truth: Draws, draws: Draws) -> Array:
    less_likely = simulated.log_likelihood(draws) < simulated.log_likelihood(truth)
    return np.append((draws.columns < truth.columns).sum(axis=0), less_likely.sum())
