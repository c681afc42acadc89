"""Judge a sampler's draws, and say in plain words what is wrong and what to try."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from veribayes.arrays import Array
from veribayes.checks.agreement import Agreement, measure_agreement
from veribayes.config.analyses import Interval
from veribayes.errors import InputError, listing
from veribayes.posterior.draws import Draws, sample_interval
from veribayes.reference.exact.solution import Solution
from veribayes.regression.design import Design
from veribayes.regression.priors import Prior

type Verdict = Literal["pass", "warn", "fail"]

R_HAT_WARN, R_HAT_FAIL, LEAST_ESS = 1.01, 1.05, 400
_RETRY = "Use `parameterization: fast`, or raise `tune`, `draws` and `target_accept`."
_NO_EXACT = (
    "A Student-t model has no exact posterior, so this verdict rests on R-hat, effective sample "
    "sizes and divergences alone."
)


@dataclass(frozen=True)
class Check:
    """The verdict is about the sampler. `warnings`, about the model, never change it."""

    verdict: Verdict
    messages: list[str]
    table: pd.DataFrame
    """By parameter: the draws' summary and diagnostics, and their errors against the exact."""
    statistics: dict[str, Any]
    warnings: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        notes = [*self.messages, *(f"Model warning: {warning}" for warning in self.warnings)]
        return "\n".join([f"Verdict: {self.verdict}", *notes, self.table.to_string(max_rows=30)])


def check_draws(
    draws: Draws,
    divergences: int,
    design: Design,
    prior: Prior,
    exact: Solution | None,
    interval: Interval,
) -> Check:
    parameters = draws.parameters(prior, design.spec)
    if len(parameters) < 8 * draws.chains:
        raise InputError("The check needs at least 8 draws in each chain.")
    statistics: dict[str, Any] = {"divergences": divergences, "draws": len(parameters)}
    if not (np.isfinite(parameters.to_numpy()).all() and (draws.sigma > 0).all()):
        impossible = "Some draws are not finite, or have a sigma that is not positive."
        return Check("fail", [impossible], pd.DataFrame(index=parameters.columns), statistics)
    table = summarise_draws(parameters, draws, interval)
    failures, doubts = _diagnose(table, divergences, len(parameters))
    findings = [_NO_EXACT] if exact is None else []
    if exact is not None:
        agreement = measure_agreement(draws, exact)
        mismatch, allowed = _reduction_mismatch(design, exact)
        table["exact_mean"], table["exact_sd"] = exact.parameter_moments()
        for moment in ("mean", "sd"):  # draws always give a number, even where there is none
            table[moment] = table[moment].where(
                np.isfinite(table[f"exact_{moment}"]), table[f"exact_{moment}"]
            )
        table["location_error"], table["spread_error"] = agreement.location, agreement.spread
        disagreements = _disagreements(agreement, list(table.index))
        if mismatch > allowed:
            disagreements.append(
                f"The reduced rows miss the raw rows' log likelihood by {mismatch:.2g}, so "
                "rounding error may have reached both answers. Centre and scale the columns."
            )
        failures = disagreements + failures
        statistics |= {
            "agrees": not disagreements,
            "tests": agreement.tests,
            "threshold": agreement.threshold,
            "worst_error": agreement.worst,
            "joint_error": agreement.joint,
            "reduction_mismatch": mismatch,
        }
        if not failures and table["ess_bulk"].min() >= LEAST_ESS:  # else the tests are too weak
            findings.append(
                f"The draws agree with the exact posterior: the worst of {agreement.tests:,} tests "
                f"is off by {agreement.worst:.1f} Monte Carlo errors, where "
                f"{agreement.threshold:.1f} would fail."
            )
    verdict: Verdict = "fail" if failures else "warn" if doubts else "pass"
    return Check(verdict, [*failures, *doubts, *findings], table, statistics)


def summarise_draws(parameters: pd.DataFrame, draws: Draws, interval: Interval) -> pd.DataFrame:
    values = parameters.to_numpy()
    lower, upper = sample_interval(values.T, interval)
    sd = values.std(axis=0, ddof=1)
    # ArviZ takes a range below 1e-15 for a constant, whatever the units.
    chains = draws.by_chain((values - values.mean(axis=0)) / np.where(sd > 0, sd, 1))
    halves = chains if draws.chains > 1 else np.stack(np.split(chains[0, len(values) % 2 :], 2))
    with np.errstate(all="ignore"):
        columns: dict[str, Array] = {
            "mean": values.mean(axis=0),
            "sd": sd,
            "lower": lower,
            "median": np.median(values, axis=0),
            "upper": upper,
            "mcse_mean": sd * array_stats.mcse(chains, 0, 1),
            "ess_bulk": array_stats.ess(chains, 0, 1),
            "ess_tail": array_stats.ess(chains, 0, 1, method="tail", prob=(0.05, 0.95)),
            "r_hat": np.nan_to_num(array_stats.rhat(halves, 0, 1), nan=np.inf, posinf=np.inf),
            "p_positive": (values > 0).mean(axis=0),
        }
    return pd.DataFrame(columns, index=parameters.columns.rename("parameter"))


def _diagnose(table: pd.DataFrame, divergences: int, total: int) -> tuple[list[str], list[str]]:
    failures: list[str] = []
    doubts: list[str] = []
    r_hat, ess = table["r_hat"], table[["ess_bulk", "ess_tail"]].min(axis=1)
    if r_hat.max() > R_HAT_WARN:
        limit, found = (R_HAT_FAIL, failures) if r_hat.max() > R_HAT_FAIL else (R_HAT_WARN, doubts)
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
            "the posterior. Raise `target_accept`, or use `parameterization: fast`."
        )
    return failures, doubts


def _disagreements(agreement: Agreement, names: list[str]) -> list[str]:
    found = []
    for index in np.flatnonzero(np.abs(agreement.location) > agreement.threshold):
        shift = agreement.shift[index]
        found.append(
            f"{names[index]} is too {'high' if shift > 0 else 'low'} by {abs(shift):.2f} sd"
        )
    for index in np.flatnonzero(np.abs(agreement.spread) > agreement.threshold):
        width = agreement.width[index]
        if abs(width**2 - 1) > agreement.shift[index] ** 2:  # else the shift explains it
            kind = "wide" if width > 1 else "narrow"
            found.append(f"{names[index]} is too {kind} by {abs(width - 1):.0%}")
        elif abs(agreement.location[index]) <= agreement.threshold:
            found.append(f"{names[index]} strays too far from its exact median")
    if not found and agreement.joint > agreement.threshold:
        found.append("each parameter looks right alone, but the correlations between them do not")
    if not found:
        return []
    return [
        f"The draws disagree with the exact posterior: {listing(found, 5)}. Trust the exact "
        f"results, not these draws. {_RETRY}"
    ]


def _reduction_mismatch(design: Design, exact: Solution) -> tuple[float, float]:
    """A fault in the reduction would reach both sides, so compare it with the raw rows.

    Also gives the most that rounding alone explains.
    """
    coefficients, sigma = exact.sample(np.random.default_rng(0), 4)
    reduction, raw = exact.reduction, Draws(1, coefficients, sigma, np.full(4, np.inf))
    mismatch = np.abs(raw.log_likelihood(design) - reduction.log_likelihood(coefficients, sigma))
    cancelling = np.abs(coefficients) @ np.linalg.norm(reduction.predictors, axis=0)
    residual = np.linalg.norm(reduction.response - coefficients @ reduction.predictors.T, axis=1)
    rounding = (1e-16 * cancelling + 1e-13 * residual) * residual / sigma**2
    return float(mismatch.max()), 1e-3 + float(rounding.max())
