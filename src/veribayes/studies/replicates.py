"""Simulation-based calibration: draw a truth from the prior, simulate, fit, and rank the truth."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from veribayes.config.analyses import Sampler
from veribayes.errors import InputError
from veribayes.precondition import problem_for
from veribayes.reference.exact.solution import Solution
from veribayes.reference.exact.stand_in import stand_in
from veribayes.regression.design import Design, stack
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction
from veribayes.sampling.nuts import sample
from veribayes.studies.calibration import DRAWS
from veribayes.studies.prior_predictive import draw_from_prior, replicate_response


def rank_replicates(
    design: Design,
    prior: Prior,
    sampler: Sampler,
    seed: int,
    replicates: Iterable[int],
    truth_prior: Prior | None = None,
) -> pd.DataFrame:
    """One row for each replicate, which depends only on `seed` and its own number.

    `truth_prior` simulates from another prior than the one fitted, which calibration must notice.
    """
    if not prior.proper:
        raise InputError("Calibration draws from the prior, so no prior may be flat or `jeffreys`.")
    sampler = sampler.model_copy(update={"chains": 1, "draws": DRAWS})
    predictors, rows = stack(design.columns), []
    for replicate in replicates:
        random = np.random.default_rng([seed, replicate])
        truth = draw_from_prior(truth_prior or prior, design.spec.likelihood, random, 1)
        response = replicate_response(truth, predictors, design.weights, random)[0]
        simulated = replace(design, response=response)
        true_values = truth.parameters(prior, design.spec)
        try:
            reduction = Reduction.of(simulated)
            nearby = stand_in(simulated, Solution(reduction, prior))
            problem = problem_for(simulated, reduction, *nearby, sampler.parameterization)
            draws, statistics = sample(problem, sampler, int(random.integers(2**32)), cores=1)
        except (InputError, RuntimeError, np.linalg.LinAlgError) as error:
            ranks, outcome = np.full(true_values.size + 1, np.nan), (0, str(error) or repr(error))
        else:
            below = draws.parameters(prior, design.spec).to_numpy() < true_values.to_numpy()
            less_likely = draws.log_likelihood(simulated) < truth.log_likelihood(simulated)
            ranks = np.append(below.sum(axis=0), less_likely.sum())
            outcome = (int(statistics["diverging"].sum()), "")
        rows.append((replicate, *outcome, *ranks))
    quantities = [*true_values.columns, "log_likelihood"]
    return pd.DataFrame(rows, columns=["replicate", "divergences", "error", *quantities])
