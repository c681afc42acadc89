"""A question to a fitted model: its means, contrasts, slopes, or a hypothesis."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from veribayes.config.base import Section

KINDS = ("means", "contrasts", "slopes", "hypothesis")


def _as_list(raw: Any) -> Any:
    """One value stands for a list of one. NumPy's values and dates become plain ones."""
    several = isinstance(raw, Iterable) and not isinstance(raw, str | Mapping)
    return [_plain(value) for value in (raw if several else [raw])]


def _plain(value: Any) -> Any:
    if isinstance(value, datetime.date) or type(value).__name__ == "datetime64":
        return str(value)
    return value.item() if hasattr(value, "item") else value


type Columns = Annotated[list[str], BeforeValidator(_as_list, str | list[str])]
type Value = bool | int | float | str
type Values = Annotated[
    list[Value], Field(min_length=1), BeforeValidator(_as_list, Value | list[Value])
]


class Question(Section):
    """One question, which has exactly one of `means`, `contrasts`, `slopes` and `hypothesis`."""

    means: Columns | None = None
    """The expected response at each combination of these columns."""
    contrasts: Columns | None = None
    """The difference between each pair of these columns' values."""
    slopes: str | None = None
    """The change in the response for one unit of this column."""
    hypothesis: str | None = None
    """A linear claim about the coefficients, such as `age - 2 * dose > 0.5`."""
    by: Columns = []
    """Answer separately at each combination of these columns."""
    at: dict[str, Values] = {}
    """The values to give a column, such as `{age: [10, 20]}`."""
    over: Literal["rows", "levels"] = "rows"
    """Average over the fitted rows, or over equally weighted levels with numbers at their means."""
    rope: list[float] | None = None
    """A region of practical equivalence, `[low, high]`. Adds the probability of lying in it."""
    scale: Literal["response", "link", "sigma"] = "response"
    """`link` gives the line's own scale, with odds or rate ratios. `sigma` gives contrasts and
    slopes in units of the noise's scale."""

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @field_validator("rope")
    @classmethod
    def _rope_is_a_range(cls, rope: list[float] | None) -> list[float] | None:
        if rope is not None and (len(rope) != 2 or rope[0] >= rope[1]):
            raise ValueError("write the lower end, then the upper one, such as [-1, 1].")
        return rope

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError(
                "A question needs exactly one of `means`, `contrasts`, `slopes` and `hypothesis`."
            )
        if self.contrasts == []:
            raise ValueError("`contrasts` needs a column whose values it compares.")
        if self.kind == "hypothesis" and (self.by or self.at or self.over != "rows"):
            raise ValueError(
                "A hypothesis is about coefficients, so it takes no `by`, `at` or `over`."
            )
        if self.scale == "sigma" and self.kind not in ("contrasts", "slopes"):
            raise ValueError("`scale: sigma` is for contrasts and slopes.")
        return self
