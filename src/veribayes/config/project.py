"""The whole config, and the references between its parts."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from veribayes.config import limits
from veribayes.config.analyses import Analysis, Interval
from veribayes.config.base import Name, Section, Seed
from veribayes.config.datasets import Dataset
from veribayes.config.studies import Calibration, Study, Sweep
from veribayes.errors import InputError, did_you_mean

FigureFormat = Literal["png", "pdf", "svg"]
type Width = Annotated[float, Field(ge=3, le=30)]
type Height = Annotated[float, Field(ge=1.5, le=30)]


class Figures(Section):
    """How figures look. Changing this refits nothing."""

    formats: Annotated[list[FigureFormat], Field(min_length=1)] = ["png", "pdf"]
    """File formats. The report shows PNG, so that is always written."""
    size: tuple[Width, Height] = (7.0, 3.0)
    """Inches across, and down for one row of panels. Text shrinks to fit a small figure."""
    dpi: Annotated[int, Field(ge=50, le=600)] = 150
    """Resolution of PNG files."""
    style: Literal["ticks", "white", "whitegrid", "dark", "darkgrid"] = "ticks"
    """The seaborn style."""
    labels: dict[str, str] = {}
    """Axis labels by column or parameter, such as `{sepal_width: Sepal width (cm)}`."""


class Report(Section):
    """What is written beside the page. Changing this refits nothing."""

    formats: Annotated[list[Literal["html", "docx"]], Field(min_length=1)] = ["html"]
    """`docx` also writes `report.docx`, for Word. The page is always written."""
    side_by_side: dict[Name, Annotated[list[str], Field(min_length=2)]] = {}
    """Lists of analyses, by name, to set in one table. Each comparison has such a table anyway."""


class Project(Section):
    """A veribayes project."""

    format_version: Literal[1] = 1
    """The version of this file's format."""
    title: str = "Bayesian regression"
    """The report's title."""
    seed: Seed = 42
    """The seed of the whole project. Each entry's own seed is made from this and its name."""
    interval: Interval = Interval()
    """The probability and the kind of all credible intervals."""
    datasets: dict[Name, Dataset] = {}
    """Tables, by name."""
    analyses: dict[Name, Analysis] = {}
    """Regressions, by name."""
    comparisons: dict[Name, Annotated[list[str], Field(min_length=2)]] = {}
    """Lists of analyses of the same rows, to rank by leave-one-out prediction."""
    studies: dict[Name, Study] = {}
    """Sweeps and calibrations, by name."""
    figures: Figures = Figures()
    """How figures look."""
    report: Report = Report()
    """A Word file, and tables of several models."""

    def seed_for(self, name: str) -> int:
        """A seed that adding, removing or reordering other entries cannot change."""
        return int.from_bytes(hashlib.sha256(f"{self.seed}/{name}".encode()).digest()[:4])

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.datasets:
            raise ValueError("datasets: list at least one.")
        _distinct("datasets", list(self.datasets))
        # These share results/figures and results/tables.
        _distinct(
            "analyses, comparisons and studies", [*self.analyses, *self.comparisons, *self.studies]
        )
        for name, analysis in self.analyses.items():
            _refers(f"analyses.{name}.data", analysis.data, self.datasets)
            _distinct(f"analyses.{name}.questions", list(analysis.questions))
            if analysis.predict is not None:
                _refers(f"analyses.{name}.predict", analysis.predict, self.datasets)
        _distinct("report.side_by_side", list(self.report.side_by_side))
        lists = {"comparisons": self.comparisons, "report.side_by_side": self.report.side_by_side}
        for key, named in lists.items():
            for name, members in named.items():
                _distinct(f"{key}.{name}", members)
                for member in members:
                    self._check_single(f"{key}.{name}", member)
        for name, study in self.studies.items():
            if study.sweep:
                self._check_sweep(f"studies.{name}.sweep", study.sweep)
            if study.calibrate:
                self._check_calibration(f"studies.{name}.calibrate", study.calibrate)
        return self

    def _check_single(self, key: str, name: str) -> None:
        _refers(key, name, self.analyses)
        if self.analyses[name].has_members:
            raise ValueError(
                f"{key}: '{name}' has `by` or `responses`, so it is many fits. Name a single one."
            )

    def _check_sweep(self, key: str, sweep: Sweep) -> None:
        _refers(f"{key}.data", sweep.data, self.datasets)
        simulation = self.datasets[sweep.data].simulate
        if simulation is None:
            raise ValueError(f"{key}.data: a sweep needs a simulated dataset, to know the truth.")
        if simulation.sigma is None:
            raise ValueError(f"{key}.data: a sweep needs normal or Student-t noise.")
        if simulation.groups:
            raise ValueError(f"{key}.data: a sweep fits plain lines, so cannot go with `groups`.")
        if sweep.replicates * max(sweep.n or [simulation.n]) > limits.SWEEP_ROWS:
            raise ValueError(f"{key}: replicates × n is past the limit of {limits.SWEEP_ROWS:,}.")

    def _check_calibration(self, key: str, calibration: Calibration) -> None:
        self._check_single(f"{key}.analysis", calibration.analysis)
        if not self.analyses[calibration.analysis].sampler:
            raise ValueError(f"{key}.analysis: '{calibration.analysis}' has no sampler to test.")


def _refers(key: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise ValueError(f"{key}: '{name}' is not defined. {did_you_mean(name, known)}")


def _distinct(key: str, names: list[str]) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:  # some file systems ignore case
            raise ValueError(f"{key}: the name '{name}' is used twice.")
        seen.add(name.casefold())


def read_config(path: Path) -> dict[str, Any]:
    """Read YAML 1.2, in which `1e-3` is a number, `no` is text and a repeated key is an error."""
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
    from ruamel.yaml.error import YAMLError

    class DatesAsText(SafeConstructor):
        """No key takes a date, so an unquoted one is a title, a name or a cell."""

    DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_scalar)
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = DatesAsText
    try:
        raw = yaml.load(path)
    except DuplicateKeyError as error:
        line = error.problem_mark.line + 1
        problem = error.problem.split(" with value")[0]
        raise InputError(f"{path}, line {line}: {problem}. Give each key once.") from None
    except (YAMLError, OSError, UnicodeError) as error:
        hint = (
            "\nPut a formula that starts with a backtick in quotes." if "'`'" in str(error) else ""
        )
        raise InputError(f"Cannot read {path}: {error}{hint}") from None
    if not isinstance(raw, dict):
        raise InputError(f"{path} must hold keys such as `datasets:` and `analyses:`.")
    return raw
