"""How the response is distributed, as the user writes it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from veribayes.config.base import Positive, Section


class Autoregression(Section):
    """Noise that carries over in time: rows k steps apart have the correlation rho^k."""

    time: str | None = None
    """A column of numbers or dates. Default: the rows are in order, one step apart."""
    by: str | None = None
    """A column that tells separate series apart."""


class Likelihood(Section):
    """The distribution of the noise."""

    family: Literal["normal", "student_t"] = "normal"
    """`student_t` resists outliers."""
    nu: Positive | None = None
    """Degrees of freedom of `student_t`. Default: estimated, under Gamma(2, 0.1) above 0.5."""
    spread: Annotated[str, Field(min_length=1)] | None = None
    """Terms that the log of the noise's sd follows, such as `site + dose`. For normal noise."""
    ar1: Autoregression | None = None
    """For rows in time. `{}` takes them in order, as one series. For normal noise."""

    @model_validator(mode="after")
    def _keys_suit_the_family(self) -> Self:
        if self.family != "student_t" and self.nu is not None:
            raise ValueError("`nu` belongs to `family: student_t`.")
        if self.family != "normal" and (self.spread or self.ar1):
            raise ValueError("`spread` and `ar1` need `family: normal`.")
        return self
