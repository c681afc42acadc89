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
_CANNOT_CROSS = (
    "NUTS seldom crosses between modes, so the estimates shown come from the reference. Several "
    "modes often mean that the rows follow more than one line."
)


@dataclass(frozen=True)
class ModeFindings:
    visited: Reference
    """The reference within the modes that the chains visit, to hold the rest of their work to."""
    failures: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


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
        return ModeFindings(reference)
    visited = reference.within(~missed)
    (mean, sd), (visited_mean, visited_sd) = reference.moments(), visited.moments()
    with np.errstate(invalid="ignore"):  # a moment may not exist
        change = np.nan_to_num(np.abs([mean - visited_mean, sd - visited_sd]) / sd).max()
    if lost < _NOTABLE_MASS and change < _NOTABLE_CHANGE:
        return ModeFindings(visited)
    return ModeFindings(visited, doubts=[_describe(reference, visits, visits.mass * missed)])


def _describe(reference: Reference, visits: ModeVisits, shortfall: Array) -> str:
    """The mode that is shortest of draws, by the parameter that sets it furthest apart."""
    short, favoured = shortfall.argmax(), (visits.share_of_draws - shortfall).argmax()
    within = reference.within(np.arange(len(shortfall)) == visits.mass.argmax()).summary()
    gaps = np.abs(visits.centres[short] - visits.centres[favoured])
    index = int((gaps / (within["upper"] - within["lower"]).to_numpy()).argmax())
    mass, share = 100 * visits.mass[short], 100 * visits.share_of_draws[short]
    return (
        f"The chains {'undercount' if share else 'miss'} a mode that holds {mass:.2g}% of the "
        f"posterior{f', with {share:.2g}% of their draws' if share else ''}. There "
        f"{reference.prior.labels[index]} is near {visits.centres[short, index]:.3g}, and not "
        f"{visits.centres[favoured, index]:.3g}. {_CANNOT_CROSS}"
    )
