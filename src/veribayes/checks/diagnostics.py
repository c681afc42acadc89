"""What draws say about themselves: R-hat, effective sample sizes and divergences."""

import numpy as np
import pandas as pd
from scipy import special

from veribayes.checks.mixing import bulk_sizes_and_r_hats, effective_sizes, tail_sizes
from veribayes.errors import listing
from veribayes.posterior.marginals import Empirical, moments_of
from veribayes.posterior.sampled import SampledPosterior
from veribayes.regression.design import blocks

R_HAT_WARN, R_HAT_FAIL, LEAST_ESS = 1.01, 1.05, 400
_VALUES_AT_ONCE = 1_000_000  # the diagnostics take about 200 bytes for each
_USUAL_PARAMETERS = 10  # the usual limit on R-hat is meant for about so many
_R_HAT_LEVEL = 0.01  # how often the largest of them may pass it by chance


def summarise_draws(posterior: SampledPosterior) -> pd.DataFrame:
    """The summary by parameter, with the Monte Carlo error, effective sizes and R-hat."""
    draws, labels = posterior.points, posterior.prior.labels
    parts = [
        _summarise_block(posterior, block)
        for block in blocks(len(labels), max(_VALUES_AT_ONCE // len(draws), 1))
    ]
    return pd.concat(parts).set_axis(pd.Index(labels, name="parameter"))


def _summarise_block(posterior: SampledPosterior, block: slice) -> pd.DataFrame:
    draws, values = posterior.points, np.ascontiguousarray(posterior.points.columns[:, block].T)
    summary = Empirical(values, None, posterior.tails.parameters[block]).summary(posterior.interval)
    mean, sd = moments_of(values, None)
    chains = draws.by_chain((values.T - mean) / np.where(sd > 0, sd, 1))  # squares stay finite
    bulk, r_hat = bulk_sizes_and_r_hats(chains)
    mixing = {"mcse_mean": sd / np.sqrt(effective_sizes(chains)), "ess_bulk": bulk}
    mixing |= {"ess_tail": tail_sizes(chains), "r_hat": r_hat}
    return summary.drop(columns="p_positive").assign(**mixing, p_positive=summary["p_positive"])


def r_hat_limit(parameters: int, chains: int) -> float:
    """The limit that the largest of this many R-hats passes as rarely as that of ten passes 1.01.

    In healthy chains, R-hat - 1 is proportional to a chi-square's excess over its mean.
    """
    dof = 2 * max(chains, 2) - 1
    counts = np.array([max(parameters, _USUAL_PARAMETERS), _USUAL_PARAMETERS])
    these, usual = special.chdtri(dof, _R_HAT_LEVEL / counts) - dof
    return round(float(1 + (R_HAT_WARN - 1) * these / usual), 3)


def diagnose(
    table: pd.DataFrame, divergences: int, total: int, warning_r_hat: float
) -> tuple[list[str], list[str]]:
    """Sentences on what fails the draws, and on what only casts doubt on them."""
    failures: list[str] = []
    doubts: list[str] = []
    r_hat, ess = table["r_hat"], table[["ess_bulk", "ess_tail"]].min(axis=1)
    if r_hat.max() > warning_r_hat:
        failed = r_hat.max() > R_HAT_FAIL
        limit, found = (R_HAT_FAIL, failures) if failed else (warning_r_hat, doubts)
        found.append(
            f"Sampling has not settled on {listing(table.index[r_hat > limit], 5)}: R-hat is "
            f"{r_hat.max():.3f}, above {limit}. Raise `tune` and `draws`."
        )
    if ess.min() < LEAST_ESS:
        doubts.append(
            f"There are too few effective draws of {listing(table.index[ess < LEAST_ESS], 5)}: "
            f"as few as {ess.min():.0f}, below {LEAST_ESS}. Raise `draws`."
        )
    if divergences:
        doubts.append(
            f"{divergences:,} of {total:,} draws diverged, so the sampler may have missed part of "
            "the posterior. Raise `target_accept`, and avoid `parameterization: plain`."
        )
    return failures, doubts
