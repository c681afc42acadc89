"""The effect of each level of each grouping factor."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from veribayes.config.analyses import Interval
from veribayes.errors import InputError
from veribayes.regression.design import blocks
from veribayes.regression.effects import Grouping, places_of
from veribayes.regression.lines import Lines

if TYPE_CHECKING:
    from veribayes.posterior.base import Posterior

EFFECTS_AT_ONCE = 512


def level_effects(posterior: "Posterior", interval: Interval) -> pd.DataFrame:
    design, parts = posterior.regression.design, []
    if not design.groupings:
        raise InputError(f"{design.spec.formula} has no group effects, such as (1 | site).")
    for term, place in zip(design.effects, places_of(design.effects), strict=True):
        if isinstance(term, Grouping):
            (levels, width), positions = term.shape, np.arange(place.start, place.stop)
            summaries = (
                posterior.linear(Lines.of_effects(design, positions[some])).summary(interval)
                for some in blocks(len(positions), EFFECTS_AT_ONCE)
            )
            keys = {
                "group": term.name,
                "level": np.repeat(term.levels, width),
                "term": term.names * levels,
                "n": np.bincount(term.codes, minlength=levels).repeat(width),
            }
            summary = pd.concat(summaries, ignore_index=True).drop(columns="p_positive")
            parts.append(pd.DataFrame(keys).join(summary))
    return pd.concat(parts, ignore_index=True)
