"""How a row's response is distributed, given its line. Each family is one file."""

from veribayes.config.likelihood import Likelihood
from veribayes.regression.families.base import Family, Values
from veribayes.regression.families.normal import NormalNoise
from veribayes.regression.families.student_t import StudentNoise

__all__ = ["Family", "Values", "family_of"]

_FAMILIES: dict[str, type[Family]] = {"normal": NormalNoise, "student_t": StudentNoise}


def family_of(likelihood: Likelihood) -> Family:
    return _FAMILIES[likelihood.family](likelihood)
