"""What a model's line is a line of, and whether its differences are best read as ratios."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from veribayes.report.digits import ENDS
from veribayes.report.names import Names
from veribayes.storage.results import Results


@dataclass(frozen=True)
class Outcome:
    subject: str
    """What a coefficient moves, or multiplies, such as "the odds that smoker is yes"."""
    line: str
    """The scale of the coefficients, such as "the logit of the chance that smoker is yes"."""
    mean: str
    """What a prediction is of, such as "the chance that smoker is yes"."""
    ratio: str | None = None
    """What the factor is called, where a difference in the line multiplies the subject."""
    base: float = 1.0
    """The natural log of the base in which the line is a log."""
    verb: str = "is"
    """The one that goes with the subject."""

    @classmethod
    def of(cls, results: Results, names: Names) -> "Outcome":
        model, log = results.model, results.model["outcome"]["log_of"]
        response = names.column(model["response"])
        link, ratio, success = (model["outcome"][key] for key in ("link", "ratio", "success"))
        if model["outcome"]["kind"] == "proportion":
            event = f"that {response} is {success}" if success else f"of {response} in one trial"
            line = f"the {link} of the chance {event}"
            subject, verb = (f"the odds {event}", "are") if ratio else (line, "is")
            return cls(subject, line, f"the chance {event}", ratio, verb=verb)
        if link:
            subject = f"the {'rate' if model['offsets'] else 'mean'} of {response}"
            return cls(subject, f"the {link} of {subject}", response, ratio)
        if log:
            return cls(names.column(log["column"]), response, response, "ratio", log["base"])
        return cls(response, response, response)

    def ratios(self, differences: pd.DataFrame) -> pd.DataFrame:
        """The median and the interval. A ratio's mean need not exist."""
        with np.errstate(over="ignore"):
            return (differences[ENDS] * self.base).apply(np.exp)
