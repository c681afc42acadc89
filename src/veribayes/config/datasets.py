"""Where a table comes from, and how to read it."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from veribayes.config import limits
from veribayes.config.base import Count, Positive, Section, Seed
from veribayes.config.likelihood import FamilyName, Likelihood


class Reading(Section):
    """How to read a file. Whatever is left out is worked out from the file, or asked for."""

    encoding: str | None = None
    """Text encoding, such as `cp932` or `latin-1`. Default: UTF-8."""
    separator: Annotated[str, Field(min_length=1)] | None = None
    """The character between fields."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    thousands: Literal[",", ".", " ", "'"] | None = None
    """The mark between groups of three digits."""
    header_row: Count | None = None
    """The line or sheet row of the column names, counted from 1."""
    first_row: Count | None = None
    """The first line or sheet row of data, counted from 1. Further header rows are ignored."""
    last_row: Count | None = None
    """The last line or sheet row of data, counted from 1. Whatever follows it is ignored."""
    names: Annotated[list[str], Field(min_length=1)] | None = None
    """The columns' names, in order, for a file with no header or with repeated names."""
    sheet: Count | str | None = None
    """A workbook's sheet, or one of an R file's tables, by name or counted from 1."""
    missing_values: list[str] | None = None
    """Further cells that mean "missing", such as `-999`. `[]` says that a text `NA` is a level."""
    date_format: str | None = None
    """How dates are written, such as `%d/%m/%Y`."""

    @field_validator("names", mode="before")
    @classmethod
    def _listed(cls, names: object) -> object:
        return names.split(",") if isinstance(names, str) else names  # from a command line

    @field_validator("names")
    @classmethod
    def _distinct(cls, names: list[str] | None) -> list[str] | None:
        names = names and [name.strip() for name in names]
        if names and (len(set(names)) < len(names) or not all(names)):
            raise ValueError("give each column a name of its own.")
        return names

    @field_validator("missing_values")
    @classmethod
    def _written_out_empty(cls, marks: list[str] | None) -> list[str] | None:
        return [] if marks in ([""], ["[]"]) else marks  # from a command line

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"'{encoding}' is not an encoding. Try cp1252 or cp932.") from None
        return encoding

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        separator = "\t" if separator in ("tab", r"\t") else separator
        if separator and (len(separator) > 1 or separator in '"\r\n'):
            raise ValueError("write one character, such as ';', or `tab`.")
        return separator

    @field_validator("date_format")
    @classmethod
    def _known_directives(cls, date_format: str | None) -> str | None:
        codes = [part[:1] for part in (date_format or "%Y").split("%")[1:]]
        if not codes or len(set(codes)) < len(codes) or set(codes) - set("aAbBdfGHIjmMpSuUVwWyYzZ"):
            raise ValueError("write it with strptime's codes, each once, such as '%d/%m/%Y'.")
        return date_format

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError("`decimal` and `thousands` must differ.")
        if self.first_row and self.first_row <= (self.header_row or (0 if self.names else 1)):
            raise ValueError(
                "`first_row` must lie below the header. If there is none, set `names`."
            )
        if self.last_row and self.last_row <= (self.header_row or (0 if self.names else 1)):
            raise ValueError("`last_row` must lie below the header.")
        if self.last_row and self.last_row < (self.first_row or 1):
            raise ValueError("`last_row` must not lie above `first_row`.")
        return self


class SimulatedGroups(Section):
    """Groups of rows whose coefficients differ from the true ones by normal effects."""

    levels: Annotated[int, Field(ge=2, le=limits.GROUP_LEVELS)]
    """Number of groups. The rows take turns among them."""
    sd: Annotated[
        list[Annotated[float, Field(ge=0, allow_inf_nan=False)]],
        Field(min_length=1, max_length=limits.DESIGN_COLUMNS),
    ]
    """The effects' sds, in the order of `coefficients`. With 0 or none, one does not vary."""
    correlation: Annotated[float, Field(gt=-1, lt=1)] = 0.0
    """Correlation between each pair of one group's effects."""
    column: Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")] = "group"
    """The name of the table's column for the group."""

    @field_validator("sd", mode="before")
    @classmethod
    def _one_for_the_intercept(cls, sd: object) -> object:
        return [sd] if isinstance(sd, int | float) else sd

    @model_validator(mode="after")
    def _possible(self) -> Self:
        varying = sum(map(bool, self.sd))
        if self.correlation and varying < 2:
            raise ValueError("`correlation` needs two sds above 0.")
        if self.correlation * (varying - 1) <= -1:
            raise ValueError(f"{varying} effects cannot all correlate by {self.correlation}.")
        return self


class Simulation(Section):
    """Seeded synthetic data: predictors `x` (or `x1`, `x2`, ...) and a response `y`."""

    n: Annotated[int, Field(ge=1, le=limits.SIMULATED_ROWS)]
    """Number of rows."""
    coefficients: Annotated[list[float], Field(min_length=1, max_length=limits.DESIGN_COLUMNS)]
    """True coefficients, one per design column, the intercept first."""
    family: FamilyName = "normal"
    """How the response is drawn. For Student-t noise, giving `nu` is enough."""
    sigma: Positive | None = None
    """Scale of the noise, for `normal` and `student_t`."""
    link: Literal["logit", "probit", "log"] | None = None
    """As in a `likelihood`. The coefficients are on its scale."""
    trials: Count | None = None
    """Trials in each row, for `binomial`. They go into the column `trials`."""
    dispersion: Positive | None = None
    """For `negative_binomial`."""
    x_range: tuple[float, float] = (-1.0, 1.0)
    """Each predictor is uniform on this range."""
    formula: str | None = None
    """The true basis, such as `0 + sin(2 * pi * x)`. Default: an intercept and each predictor."""
    predictors: Annotated[int, Field(ge=1, le=limits.DESIGN_COLUMNS)] | None = None
    """Number of predictors. Default: 1 with a `formula`, else one per slope."""
    correlation: Annotated[float, Field(gt=-1, lt=1)] = 0.0
    """Correlation between neighbouring predictors."""
    nu: Positive | None = None
    """Degrees of freedom of Student-t noise. Default: normal noise."""
    groups: SimulatedGroups | None = None
    """Group effects, such as `{levels: 20, sd: [1, 0.3]}` for intercepts and slopes."""
    seed: Seed | None = None
    """Default: derived from the project's seed and the dataset's name."""
    generator: Literal["modern", "legacy"] = "modern"
    """NumPy's `Generator` or `RandomState`. Noise is drawn first, then predictors and groups."""

    @property
    def predictor_names(self) -> list[str]:
        count = self.predictors or (1 if self.formula else max(len(self.coefficients) - 1, 1))
        return ["x"] if count == 1 else [f"x{index + 1}" for index in range(count)]

    @property
    def likelihood(self) -> Likelihood:
        trials = self.trials and "trials"
        family = "student_t" if self.nu and self.family == "normal" else self.family
        return Likelihood.parse(
            {"family": family, "link": self.link, "trials": trials, "nu": self.nu}
        )

    @model_validator(mode="after")
    def _keys_suit_the_family(self) -> Self:
        wanted = {
            "sigma": self.family in ("normal", "student_t"),
            "trials": self.family == "binomial",
            "dispersion": self.family == "negative_binomial",
        } | ({"nu": True} if self.family == "student_t" else {})
        for key, needed in wanted.items():
            if needed != (getattr(self, key) is not None):
                raise ValueError(
                    f"`family: {self.family}` {'needs' if needed else 'has no'} `{key}`."
                )
        _ = self.likelihood
        return self

    @model_validator(mode="after")
    def _feasible(self) -> Self:
        if self.x_range[0] >= self.x_range[1]:
            raise ValueError("`x_range` must run from low to high.")
        if self.n * len(self.predictor_names) > limits.SIMULATED_CELLS:
            raise ValueError(f"rows × predictors is past the limit of {limits.SIMULATED_CELLS:,}.")
        if groups := self.groups:
            if groups.levels > self.n:
                raise ValueError("`groups` has more levels than there are rows.")
            if len(groups.sd) > len(self.coefficients):
                raise ValueError("`groups` lists more sds than there are coefficients.")
            if groups.column in ("y", "trials", *self.predictor_names):
                raise ValueError(f"the table already has a column '{groups.column}'.")
        return self


class Dataset(Reading):
    """One table. Give exactly one of `builtin`, `path`, `url` and `simulate`."""

    builtin: Literal["iris"] | None = None
    """A table that ships with the package."""
    path: str | None = None
    """A data file, or a folder of Parquet files. Relative to the working directory."""
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    """An address to download. Needs `sha256`."""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    """The checksum that the file must have."""
    simulate: Simulation | None = None
    """Synthetic data."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(bool, (self.builtin, self.path, self.url, self.simulate))) != 1:
            raise ValueError("give exactly one of `builtin`, `path`, `url` and `simulate`.")
        if self.url and not self.sha256:
            raise ValueError("a `url` needs its `sha256`, so that a changed file is noticed.")
        return self


def without_secrets(url: str) -> str:
    """An address fit to print: passwords and queries can hold credentials."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
