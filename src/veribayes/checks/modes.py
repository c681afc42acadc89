"""Whether the chains have found each mode of the posterior that matters."""

from dataclasses import dataclass, field

import numpy as np

from veribayes.arrays import Array
from veribayes.reference.base import ModeVisits, Reference
from veribayes.regression.draws import Draws

_FAILING_MASS = 0.05
_NOTABLE_MASS = 0.01
_NOTABLE_CHANGE = 0.1  # of a mean or an sd, in posterior sds
_HARDLY_VISITED = 0.1  # a mode's share of the draws, over its mass
_MEANING = "Several modes often mean that the rows follow more than one line."
_CANNOT_CROSS = (
    f"NUTS seldom crosses between modes, so the estimates shown come from the reference. {_MEANING}"
)


@dataclass(frozen=True)
class ModeFindings:
    visited: Reference
    """The reference within the modes that the chains visit, to hold the rest of their work to."""
    failures: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What a reader should know, though the chains are not at fault."""


def judge_modes(draws: Draws, reference: Reference, settled: bool) -> ModeFindings:
    """`settled` says whether the chains agree with each other."""
    visits = reference.visits(draws)
    if visits is None:
        return ModeFindings(reference)
    missed = visits.share_of_draws < _HARDLY_VISITED * visits.mass
    lost = float(visits.mass[missed].sum())
    if lost >= _FAILING_MASS:
        return ModeFindings(
            reference, failures=[_describe(reference, visits, visits.mass * missed)]
        )
    excess = visits.share_of_draws - visits.mass
    if not settled and np.abs(excess).max() >= _FAILING_MASS:
        return ModeFindings(reference, doubts=[_describe(reference, visits, -excess)])
    if not missed.any():
        return ModeFindings(reference, notes=_second_mode(reference, visits))
    visited = reference.within(~missed)
    (mean, sd), (visited_mean, visited_sd) = reference.moments(), visited.moments()
    with np.errstate(invalid="ignore"):  # a moment may not exist
        change = np.nan_to_num(np.abs([mean - visited_mean, sd - visited_sd]) / sd).max()
    if lost < _NOTABLE_MASS and change < _NOTABLE_CHANGE:
        return ModeFindings(visited, notes=_second_mode(reference, visits))
    return ModeFindings(visited, doubts=[_describe(reference, visits, visits.mass * missed)])


def _describe(reference: Reference, visits: ModeVisits, shortfall: Array) -> str:
    """The mode that is shortest of draws."""
    short, favoured = shortfall.argmax(), (visits.share_of_draws - shortfall).argmax()
    mass, share = 100 * visits.mass[short], 100 * visits.share_of_draws[short]
    return (
        f"The chains {'undercount' if share else 'miss'} a mode that holds {mass:.2g}% of the "
        f"posterior{f', with {share:.2g}% of their draws' if share else ''}. "
        f"{_difference(reference, visits, int(short), int(favoured))} {_CANNOT_CROSS}"
    )


def _second_mode(reference: Reference, visits: ModeVisits) -> list[str]:
    """A mean can lie between two modes, where the posterior has no mass."""
    first, second = np.argsort(-visits.mass)[:2]
    if visits.mass[second] < _FAILING_MASS:
        return []
    return [
        f"A second mode holds {100 * visits.mass[second]:.2g}% of the posterior, and the estimates "
        f"average over the modes. {_difference(reference, visits, second, first)} {_MEANING}"
    ]


def _difference(reference: Reference, visits: ModeVisits, mode: int, other: int) -> str:
    """Two modes, by the parameter that sets them furthest apart."""
    within = reference.within(np.arange(len(visits.mass)) == visits.mass.argmax()).summary()
    gaps = np.abs(visits.centres[mode] - visits.centres[other])
    index = int((gaps / (within["upper"] - within["lower"]).to_numpy()).argmax())
    return (
        f"There {reference.prior.labels[index]} is near {visits.centres[mode, index]:.3g}, and not "
        f"{visits.centres[other, index]:.3g}."
    )
