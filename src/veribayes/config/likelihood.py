"""How the response is distributed, as the user writes it."""

from typing import Literal, Self

from pydantic import model_validator

from veribayes.config.base import Positive, Section


class Likelihood(Section):
    """The distribution of the noise."""

    family: Literal["normal", "student_t"] = "normal"
    """`student_t` resists outliers."""
    nu: Positive | None = None
    """Degrees of freedom of `student_t`. Default: estimated, under Gamma(2, 0.1) above 0.5."""

    @model_validator(mode="after")
    def _nu_needs_student_t(self) -> Self:
        if self.family != "student_t" and self.nu is not None:
            raise ValueError("`nu` belongs to `family: student_t`.")
        return self
