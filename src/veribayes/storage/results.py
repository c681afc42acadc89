"""The stored results of one analysis, comparison or study, read when first asked for."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.config.analyses import Interval
from veribayes.storage import layout, store

_NAMES = (
    "analysis",
    "member",
    "term",
    "terms",
    "group",
    "level",
)  # columns in which 007 and nan are names


class Parameter(NamedTuple):
    """A parameter as `model.json` describes it."""

    label: str
    variable: str
    entry: str | None
    role: str
    support: str
    name: str
    title: str


class Results:
    """Only the listed files are seen, so that leftovers of an earlier config never are."""

    def __init__(self, name: str, files: Iterable[str | Path]) -> None:
        self.name = name
        self._files = {_key(path): path for path in map(Path, files)}
        self._read: dict[str, Any] = {}

    def __contains__(self, file: str) -> bool:
        return file in self._files

    def record(self, file: str) -> dict[str, Any]:
        if file not in self._read:
            self._read[file] = store.read_json(self._files[file])
        return dict(self._read[file])

    def table(self, file: str, nrows: int | None = None) -> pd.DataFrame:
        table = store.read_csv(self._files[file], dtype=dict.fromkeys(_NAMES, str), nrows=nrows)
        return table.fillna(dict.fromkeys(_NAMES, "nan"))

    @property
    def model(self) -> dict[str, Any]:
        return self.record("model.json")

    @property
    def views(self) -> dict[str, Any]:
        return self.record("views.json")

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """By label."""
        pairs = zip(self.model["parameters"], self.model["parameter_details"], strict=True)
        return {label: Parameter(label, **details) for label, details in pairs}

    @cached_property
    def summaries(self) -> dict[str, pd.DataFrame]:
        """By parameter, from each source that this analysis has. The most precise is first."""
        files = {"Exact": "exact.csv", "Reference": "reference.csv", "MCMC": "mcmc.csv"}
        tables = {source: self.table(file) for source, file in files.items() if file in self}
        return {source: one.set_index("parameter") for source, one in tables.items() if len(one)}

    @property
    def best_summary(self) -> pd.DataFrame:
        return next(iter(self.summaries.values()))

    @cached_property
    def draws(self) -> dict[str, Array]:
        """MCMC draws as (chain, draw), by parameter, and `diverging`. Empty without a sampler."""
        if "posterior.nc" not in self:
            return {}
        tree = store.read_draws(self._files["posterior.nc"])
        arrays = {name: values.to_numpy() for name, values in tree["posterior"].data_vars.items()}
        # Each variable's entries are stored in the order of the parameters.
        entries = {name: iter(np.moveaxis(np.atleast_3d(a), 2, 0)) for name, a in arrays.items()}
        named = {label: next(entries[one.variable]) for label, one in self.parameters.items()}
        return named | {"diverging": tree["sample_stats"]["diverging"].to_numpy()}

    def member_parameters(self, most: int) -> list[str]:
        """The labels of many fits' parameters, in order. Slopes are kept if not all can be."""
        roles = {label: role for label, (_, role) in self.record("each.json")["parameters"].items()}
        kept = sorted(roles, key=lambda label: roles[label] != "slope")[:most]
        return [label for label in roles if label in kept]

    @property
    def names_used(self) -> str:
        """The user's names that a figure may print."""
        if "each.json" in self:
            record = self.record("each.json")
            return f"{record['parameters']} {[one['name'] for one in record['members']]}"
        if "model.json" in self:
            levels = [self.views["levels"]]
            if "groups.csv" in self:
                levels.append(self.table("groups.csv")["level"].unique().tolist())
            names = [self.model[key] for key in ("formula", "parameters", "likelihood", "weights")]
            return f"{names} {levels}"
        return "".join(
            self.table(file).iloc[:, 0].to_string() for file in self._files if file.endswith(".csv")
        )

    @property
    def interval_name(self) -> str:
        interval = (self.record("each.json") if "each.json" in self else self.model)["interval"]
        return Interval.parse(interval).heading


def _key(path: Path) -> str:
    """A comparison's files bear the user's name for it, which may be `model` or `check`."""
    if path.parent.match(str(layout.COMPARISONS)):
        return f"comparison{path.suffix}"
    # So does a question's, which goes by its folder too.
    return "/".join(path.parts[3:]) if path.is_relative_to(layout.ANALYSES) else path.name
