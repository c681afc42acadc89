"""Judge a sampler's draws, and say in plain words what is wrong and what to try."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from veribayes.checks.agreement import Agreement, measure_agreement
from veribayes.checks.diagnostics import (
    LEAST_ESS,
    R_HAT_FAIL,
    diagnose,
    r_hat_limit,
    summarise_draws,
)
from veribayes.checks.modes import judge_modes
from veribayes.display import Displayed
from veribayes.errors import InputError, listing
from veribayes.posterior.sampled import SampledPosterior
from veribayes.reference.base import NoReference, Reference

type Verdict = Literal["pass", "unverified", "warn", "fail"]

_FEWEST_IN_A_CHAIN = 8
_NAMES = {"exact": "the exact posterior", "reference": "the reference posterior"}
_RETRY = "Raise `tune`, `draws` and `target_accept`, and avoid `parameterization: plain`."
_UNVERIFIED = (
    "The draws are held to no reference, so only R-hat, effective sample sizes and divergences "
    "speak for them."
)


@dataclass(frozen=True, repr=False)
class Check(Displayed):
    """The verdict is about the sampler. `warnings`, about the model, never change it."""

    verdict: Verdict
    against: str
    """What the draws were held to: "exact", "reference" or "none"."""
    messages: list[str]
    table: pd.DataFrame
    """By parameter: the draws' summary and diagnostics, and their errors against the reference."""
    statistics: dict[str, Any]
    warnings: list[str] = field(default_factory=list)

    def _shown(self) -> list[str | pd.DataFrame]:
        notes = [*self.messages, *(f"Model warning: {warning}" for warning in self.warnings)]
        return [f"Verdict: {self.verdict}", *notes, self.table]


def check_draws(
    sampled: SampledPosterior, divergences: int, reference: Reference | NoReference, fits: int = 1
) -> Check:
    """`fits` is the number of checks that share one family-wise level."""
    draws, prior = sampled.points, sampled.prior
    if len(draws) < _FEWEST_IN_A_CHAIN * draws.chains:
        raise InputError(f"The check needs at least {_FEWEST_IN_A_CHAIN} draws in each chain.")
    against = "none" if isinstance(reference, NoReference) else reference.against
    statistics: dict[str, Any] = {"divergences": divergences, "draws": len(draws)}
    if impossible := prior.impossible(draws.columns):
        message = f"Some draws of {listing(impossible, 5)} are not finite, or are out of its range."
        return Check("fail", against, [message], pd.DataFrame(index=prior.labels), statistics)
    table = summarise_draws(sampled)
    limit = r_hat_limit(len(table) * fits, draws.chains)
    failures, doubts = diagnose(table, divergences, len(draws), limit)
    if isinstance(reference, NoReference):
        verdict: Verdict = "fail" if failures else "warn" if doubts else "unverified"
        messages = [*failures, *doubts, f"{_UNVERIFIED} {reference}"]
        return Check(verdict, against, messages, table, statistics)

    modes = judge_modes(draws, reference, settled=table["r_hat"].max() <= R_HAT_FAIL)
    agreement = measure_agreement(draws, modes.visited, fits)
    table[f"{against}_mean"], table[f"{against}_sd"] = reference.moments()
    table["location_error"], table["spread_error"] = agreement.location, agreement.spread
    disagreements = _disagreements(agreement, prior.labels, against)
    disagreements += filter(None, [reference.rounding_doubt()])
    statistics |= {
        "agrees": not (disagreements or modes.failures),
        "tests": agreement.tests,
        "threshold": agreement.threshold,
        "worst_error": agreement.worst,
        "joint_error": agreement.joint,
        "reference_error": reference.error,
    }
    messages = [*modes.failures, *modes.doubts, *disagreements, *failures, *doubts]
    if modes.failures or disagreements or failures:
        return Check("fail", against, messages, table, statistics)
    verdict = "warn" if messages else "pass"
    if table["ess_bulk"].min() >= LEAST_ESS:  # else the tests are too weak to say so
        messages.append(
            f"{'Otherwise the' if modes.doubts else 'The'} draws agree with {_NAMES[against]}: the "
            f"worst of {agreement.tests:,} tests is off by {agreement.worst:.1f} Monte Carlo "
            f"errors, where {agreement.threshold:.1f} would fail."
        )
    return Check(verdict, against, [*messages, *modes.notes], table, statistics)


def _disagreements(agreement: Agreement, names: list[str], against: str) -> list[str]:
    found = []
    for index in np.flatnonzero(np.abs(agreement.location) > agreement.threshold):
        shift = agreement.shift[index]
        # Normal scores stop at the edge of what the reference resolves.
        size = f"{abs(shift):.2f} sd" if abs(shift) < 3 else "more than 3 sd"
        found.append(f"{names[index]} is too {'high' if shift > 0 else 'low'} by {size}")
    for index in np.flatnonzero(np.abs(agreement.spread) > agreement.threshold):
        width = agreement.width[index]
        if abs(width**2 - 1) > agreement.shift[index] ** 2:  # else the shift explains it
            kind = "wide" if width > 1 else "narrow"
            found.append(f"{names[index]} is too {kind} by {abs(width - 1):.0%}")
        elif abs(agreement.location[index]) <= agreement.threshold:
            found.append(f"{names[index]} strays too far from its median")
    if not found and agreement.joint > agreement.threshold:
        found.append("each parameter looks right alone, but the correlations between them do not")
    if not found:
        return []
    return [
        f"The draws disagree with {_NAMES[against]}: {listing(found, 5)}. Trust the {against} "
        f"results, not these draws. {_RETRY}"
    ]
