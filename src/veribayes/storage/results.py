"""The stored results of one analysis, comparison or study, read when first asked for."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.storage import store


class Results:
    """Only the listed files are seen, so that leftovers of an earlier config never are."""

    def __init__(self, name: str, files: Iterable[str | Path]) -> None:
        self.name = name
        self._files = {Path(file).name: Path(file) for file in files}
        self._read: dict[str, Any] = {}

    def __contains__(self, file: str) -> bool:
        return file in self._files

    def record(self, file: str) -> dict[str, Any]:
        if file not in self._read:
            self._read[file] = store.read_json(self._files[file])
        return dict(self._read[file])

    def table(self, file: str, nrows: int | None = None) -> pd.DataFrame:
        table = store.read_csv(self._files[file], dtype={"analysis": str}, nrows=nrows)
        return table.fillna({"analysis": "nan"})  # there it is a name

    @property
    def model(self) -> dict[str, Any]:
        return self.record("model.json")

    @property
    def views(self) -> dict[str, Any]:
        return self.record("views.json")

    @cached_property
    def summaries(self) -> dict[str, pd.DataFrame]:
        """The "Exact" and the "MCMC" summary by parameter, whichever exist, the exact first."""
        files = {"Exact": "exact.csv", "MCMC": "mcmc.csv"}
        return {
            source: self.table(file).set_index("parameter")
            for source, file in files.items()
            if file in self
        }

    @property
    def best_summary(self) -> pd.DataFrame:
        return next(iter(self.summaries.values()))

    @cached_property
    def draws(self) -> dict[str, Array]:
        """MCMC draws as (chain, draw), by parameter, and `diverging`. Empty without a sampler."""
        if "posterior.nc" not in self:
            return {}
        tree = store.read_draws(self._files["posterior.nc"])
        posterior = tree["posterior"]
        scalars = [posterior[name].to_numpy() for name in ("sigma", "nu") if name in posterior]
        values = [*np.moveaxis(posterior["coef"].to_numpy(), 2, 0), *scalars]
        named = dict(zip(self.model["parameters"], values, strict=True))
        return named | {"diverging": tree["sample_stats"]["diverging"].to_numpy()}

    @property
    def names_used(self) -> str:
        """The user's names that a figure may print."""
        if "model.json" in self:
            levels = [effect["levels"] for effect in self.views["effects"]]
            return f"{self.model['response']} {self.model['terms']} {levels}"
        return "".join(
            self.table(file).iloc[:, 0].to_string() for file in self._files if file.endswith(".csv")
        )

    @property
    def interval_name(self) -> str:
        interval = self.model["interval"]
        kind = "HDI" if interval["kind"] == "hdi" else "interval"
        return f"{interval['probability'] * 100:g}% {kind}"


def standalone_name(parameter: str) -> str:
    """A parameter's name where it could be taken for its column's."""
    slope = parameter.startswith("coef[") and parameter != "coef[Intercept]"
    return ("β of " if slope else "") + short_name(parameter)


def short_name(parameter: str) -> str:
    """A parameter for a reader: without `coef[]`, or the options inside a C()."""
    if not parameter.startswith("coef["):
        return {"sigma": "σ", "nu": "ν"}.get(parameter, parameter)
    return re.sub(r"\bC\((`[^`]+`|\w+),.*?\)(?=\[[^\]]*\](:|$))", r"\1", parameter[5:-1])
