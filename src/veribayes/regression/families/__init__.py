"""How a row's response is distributed, given its line. Each family is one file."""

from veribayes.config.likelihood import Likelihood
from veribayes.regression.families.base import AddedNoise, Family, Values
from veribayes.regression.families.bernoulli import Bernoulli
from veribayes.regression.families.binomial import Binomial
from veribayes.regression.families.discrete import Discrete
from veribayes.regression.families.negative_binomial import NegativeBinomial
from veribayes.regression.families.normal import NormalNoise
from veribayes.regression.families.poisson import Poisson
from veribayes.regression.families.student_t import StudentNoise

__all__ = ["AddedNoise", "Discrete", "Family", "Values", "family_of"]

_FAMILIES: dict[str, type[Family]] = {
    "normal": NormalNoise,
    "student_t": StudentNoise,
    "bernoulli": Bernoulli,
    "binomial": Binomial,
    "poisson": Poisson,
    "negative_binomial": NegativeBinomial,
}


def family_of(likelihood: Likelihood) -> Family:
    return _FAMILIES[likelihood.family](likelihood)
