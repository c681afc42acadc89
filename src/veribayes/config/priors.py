"""Priors as the user writes them."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from veribayes.config.base import Positive, Section


class Auto(Section):
    """A weak prior, scaled to the data, that does not depend on units or coding."""

    family: Literal["auto"] = "auto"


class Flat(Section):
    """The same density everywhere. Improper."""

    family: Literal["flat"] = "flat"


class Normal(Section):
    """A normal prior on the coefficient as printed."""

    family: Literal["normal"] = "normal"
    mean: float = 0.0
    """Its mean."""
    sd: Annotated[float, Field(ge=1e-100, le=1e100)] | None = None
    """Its standard deviation. Give this or `precision`."""
    precision: Annotated[float, Field(ge=1e-200, le=1e200)] | None = None
    """One over its variance."""

    @property
    def width(self) -> float:
        """The standard deviation, however it was given."""
        return self.sd if self.precision is None else self.precision**-0.5  # type: ignore[return-value]

    @model_validator(mode="after")
    def _one_width(self) -> Self:
        if (self.sd is None) == (self.precision is None):
            raise ValueError("give exactly one of `sd` and `precision`.")
        return self


class Ridge(Section):
    """The standardised slopes share one sd, which is estimated. An intercept gets `auto`."""

    family: Literal["ridge"] = "ridge"


class Known(Section):
    """A value that is given, and not estimated."""

    family: Literal["known"] = "known"
    value: Positive
    """The sd itself."""


class HalfNormal(Section):
    """The positive half of a normal."""

    family: Literal["half_normal"] = "half_normal"
    scale: Positive
    """The normal's sd."""


class HalfCauchy(Section):
    """The positive half of a Cauchy."""

    family: Literal["half_cauchy"] = "half_cauchy"
    scale: Positive
    """Its median."""


class HalfStudentT(Section):
    """The positive half of a Student-t."""

    family: Literal["half_student_t"] = "half_student_t"
    nu: Positive
    """Degrees of freedom."""
    scale: Positive
    """The Student-t's scale."""


class Exponential(Section):
    """An exponential."""

    family: Literal["exponential"] = "exponential"
    rate: Positive
    """One over its mean."""


class InverseGamma(Section):
    """An inverse gamma on the square of the sd."""

    family: Literal["inverse_gamma"] = "inverse_gamma"
    shape: Positive
    """The shape, a."""
    scale: Positive
    """The scale, b."""


class Jeffreys(Section):
    """Density 1/sigma. Improper."""

    family: Literal["jeffreys"] = "jeffreys"


class Lkj(Section):
    """The LKJ prior on a matrix of correlations."""

    family: Literal["lkj"] = "lkj"
    eta: Positive = 2.0
    """1 is uniform, and larger values favour weaker correlations."""


class KnownCorrelation(Section):
    """The correlation of two columns is not estimated."""

    family: Literal["known"] = "known"
    value: Annotated[float, Field(gt=-1, lt=1)]
    """The correlation itself."""


ProperScalePrior = Known | HalfNormal | HalfCauchy | HalfStudentT | Exponential | InverseGamma
SigmaPrior = ProperScalePrior | Flat | Jeffreys
CoefficientPrior = Annotated[Auto | Normal | Flat | Ridge, Field(discriminator="family")]
GroupSdPrior = Annotated[Auto | ProperScalePrior, Field(discriminator="family")]


class GroupPriors(Section):
    """How widely level effects vary."""

    sd: GroupSdPrior = Auto()
    """The prior of every group sd that `terms` does not name."""
    correlation: Annotated[Lkj | KnownCorrelation, Field(discriminator="family")] = Lkj()
    """The prior of the correlations between one level's effects."""
    terms: dict[str, GroupSdPrior] = {}
    """Priors of single sds, such as `Days | Subject` or `s(x)`."""


class PriorSpec(Section):
    """The prior of one analysis."""

    coefficients: CoefficientPrior = Auto()
    """The prior of every coefficient that `terms` does not name."""
    terms: dict[str, CoefficientPrior] = {}
    """Priors by design column or by formula term. A column's own prior wins."""
    sigma: Annotated[Auto | SigmaPrior, Field(discriminator="family")] = Auto()
    """The prior of the noise scale."""
    dispersion: Annotated[Auto | SigmaPrior, Field(discriminator="family")] = Auto()
    """The prior of a negative binomial's dispersion. `auto` is Exponential(1)."""
    groups: GroupPriors = GroupPriors()
    """The priors of group effects."""
    spread: Annotated[Auto | Normal, Field(discriminator="family")] = Auto()
    """The prior of the slopes of the likelihood's `spread`."""
    scaled_by_sigma: bool = False
    """Multiply each normal prior's sd by sigma. With `inverse_gamma`, the prior is conjugate."""
