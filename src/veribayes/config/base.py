"""What every section of the config shares: strictness, and errors that name the key."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from veribayes.errors import InputError, did_you_mean

type Positive = Annotated[float, Field(gt=0)]
type Count = Annotated[int, Field(ge=1)]
type Seed = Annotated[int, Field(ge=0, lt=2**32)]


def _safe_as_folder(name: str) -> str:
    plain = name.replace("_", "a").replace("-", "a").replace(".", "a").isalnum()
    if not plain or name[0] in "._-" or len(name.encode()) > 120:
        raise ValueError(
            "a name becomes a folder, so use letters, digits, '_', '-' and '.', "
            "start with a letter or a digit, and stay under 120 bytes"
        )
    return name


type Name = Annotated[str, AfterValidator(_safe_as_folder)]


class Section(BaseModel):
    """An immutable mapping from the config, in which unknown keys are errors."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, raw: object) -> Self:
        """Validate what a user wrote, or raise an `InputError` with each bad key's path."""
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            raise InputError("\n".join(_explain(found, raw) for found in error.errors())) from None

    @classmethod
    def takes_true(cls, key: str) -> bool:
        return cls.model_fields[key].annotation is bool

    @model_validator(mode="before")
    @classmethod
    def _keys_make_sense(cls, raw: Any) -> Any:
        for key, value in raw.items() if isinstance(raw, Mapping) else ():
            if key not in cls.model_fields:
                problem = f"unknown key. {did_you_mean(str(key), cls.model_fields)}"
            elif value is True and not cls.takes_true(key):
                problem = "true is not a value for this key."  # pydantic would take it for 1
            else:
                continue
            raise PydanticCustomError("bad_key", "{problem}", {"key": key, "problem": problem})
        return raw


def _explain(error: ErrorDetails, raw: Any) -> str:
    context, given = error.get("ctx", {}), error["input"]
    path = []
    # A location also holds the tags of unions, which the user never wrote.
    step: Any
    for step in error["loc"]:
        if (isinstance(raw, Mapping) and step in raw) or (
            isinstance(raw, list) and isinstance(step, int)
        ):
            path.append(step)
            raw = raw[step]
    match error["type"]:
        case "bad_key":
            path, text = [*path, context["key"]], error["msg"]
        case "missing":
            path, text = [*path, error["loc"][-1]], "this key is required."
        case "literal_error" | "union_tag_invalid":
            word = str(context.get("tag", given))
            choices = context.get("expected_tags") or context["expected"]
            text = f"'{word}' is not a choice. {did_you_mean(word, choices.split("'")[1::2])}"
        case "union_tag_not_found" | "model_attributes_type":
            text = "write a mapping with a `family`, such as {family: auto}."
        case "model_type":
            text = f"write a mapping of keys and values, not {given!r}."
        case "value_error":
            text = str(context["error"])
        case _:
            text = f"{error['msg']}, not {given!r}."
    return f"{'.'.join(map(str, path))}: {text}" if path else text
