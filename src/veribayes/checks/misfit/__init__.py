"""Signs in the residuals that a model is of the wrong kind.

One cause often leaves several signs: a parabola in sorted rows also looks like noise that carries
over. So each sign is matched with the change that would mend it, and only the change that gains the
most likelihood is named.
"""

from veribayes.checks.misfit import line, noise, outcome
from veribayes.checks.misfit.scores import Scores

__all__ = ["Scores", "misfit"]


def misfit(scores: Scores) -> list[str]:
    """One warning, or none."""
    if two_values := outcome.two_values(scores.regression):
        return [two_values]
    if not scores.are_enough:
        return []
    causes = [*line.curves(scores), *line.groups(scores), *line.slopes(scores)]
    causes += [*noise.carry_over(scores), *noise.spread(scores), *outcome.counts(scores)]
    causes += outcome.overdispersion(scores, causes)
    return [max(causes, key=lambda cause: cause.gain).warning] if causes else []
