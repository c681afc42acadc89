"""How the response is distributed, as the user writes it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from veribayes.config.base import Positive, Section

FamilyName = Literal["normal", "student_t", "bernoulli", "binomial", "poisson", "negative_binomial"]
_LINKS = {
    "bernoulli": ("logit", "probit"),
    "binomial": ("logit", "probit"),
    "poisson": ("log",),
    "negative_binomial": ("log",),
}
_OWN_KEYS = {"nu": "student_t", "success": "bernoulli", "trials": "binomial"}


class Autoregression(Section):
    """Noise that carries over in time: rows k steps apart have the correlation rho^k."""

    time: str | None = None
    """A column of numbers or dates. Default: the rows are in order, one step apart."""
    by: str | None = None
    """A column that tells separate series apart."""


class Likelihood(Section):
    """How the response is distributed around the line."""

    family: FamilyName = "normal"
    """`student_t` resists outliers. `bernoulli` is for yes or no, `binomial` for successes out of
    trials, and `poisson` for counts. `negative_binomial` lets counts vary more than that."""
    nu: Positive | None = None
    """Degrees of freedom of `student_t`. Default: estimated, under Gamma(2, 0.1) above 0.5."""
    success: str | None = None
    """The value that counts as 1 for `bernoulli`. Default: 1, or true."""
    trials: str | None = None
    """The column with each row's number of trials, for `binomial`."""
    link: Literal["logit", "probit", "log"] | None = None
    """`bernoulli` and `binomial` take `logit`, the default, or `probit`. Counts have `log`."""
    spread: Annotated[str, Field(min_length=1)] | None = None
    """Terms that the log of the noise's sd follows, such as `site + dose`. For normal noise."""
    ar1: Autoregression | None = None
    """For rows in time. `{}` takes them in order, as one series. For normal noise."""

    @property
    def is_normal(self) -> bool:
        """Whether the noise is normal, which an exact posterior, `spread` and `ar1` all need."""
        return self.family == "normal"

    @property
    def has_link(self) -> bool:
        """Whether the response is a whole number, so that there is no sigma."""
        return self.family in _LINKS

    @model_validator(mode="before")
    @classmethod
    def _a_name_is_no_mapping(cls, raw: Any) -> Any:
        if raw in get_args(FamilyName):
            raise ValueError(f'write {{"family": "{raw}"}}.')
        return raw

    @model_validator(mode="before")
    @classmethod
    def _success_may_be_true(cls, raw: Any) -> Any:
        given = isinstance(raw, Mapping) and type(raw.get("success")).__name__ == "bool"
        return {**raw, "success": str(raw["success"])} if given else raw

    @model_validator(mode="after")
    def _keys_suit_the_family(self) -> Self:
        for key, family in _OWN_KEYS.items():
            if self.family != family and getattr(self, key) is not None:
                raise ValueError(f"`{key}` belongs to `family: {family}`.")
        if self.family == "binomial" and self.trials is None:
            raise ValueError(
                "`binomial` needs `trials`, the column with each row's trials. For a yes/no "
                "response, use `bernoulli`."
            )
        if self.link and self.link not in _LINKS.get(self.family, ()):
            raise ValueError(f"`family: {self.family}` cannot have the link `{self.link}`.")
        if not self.is_normal and (self.spread or self.ar1):
            raise ValueError("`spread` and `ar1` need `family: normal`.")
        return self
