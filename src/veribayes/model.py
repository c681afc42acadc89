"""The one door to a regression, for notebooks and pipeline stages alike."""

import secrets
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from veribayes.checks import model_warnings
from veribayes.config.analyses import Call, Interval, ModelSpec, Sampler
from veribayes.errors import InputError, ModelWarning
from veribayes.posterior.draws import Draws, LeaveOneOut
from veribayes.reference.exact import sequential
from veribayes.reference.exact.posterior import ExactPosterior
from veribayes.reference.exact.solution import Solution
from veribayes.reference.exact.stand_in import stand_in
from veribayes.regression.design import Design
from veribayes.regression.priors import resolve_prior
from veribayes.regression.reduction import Reduction
from veribayes.studies.sensitivity import Sensitivity, prior_sensitivity
from veribayes.tables.frames import Data, as_frame

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

    from veribayes.checks.verdict import Check

type Settings = Mapping[str, Any]


class Model:
    """A Bayesian linear regression: a formula, its rows, and a prior resolved to numbers.

    `data` is a DataFrame or a file's path. The other arguments are the config's keys of the same
    names. Bad input raises `InputError`; doubts about the model are issued as `ModelWarning`.
    """

    def __init__(
        self,
        formula: str,
        data: Data,
        prior: Settings | None = None,
        likelihood: Settings | None = None,
        weights: str | None = None,
        missing: str = "error",
        where: str | None = None,
        rows: Sequence[int] | None = None,
        interval: Settings | None = None,
    ) -> None:
        self.spec = ModelSpec.parse(
            {"formula": formula, "prior": prior or {}, "likelihood": likelihood or {}}
            | {"weights": weights, "missing": missing, "where": where, "rows": rows}
        )
        self.interval = Interval.parse(interval or {})
        self.design = Design.build(self.spec, as_frame(data))
        self.reduction = Reduction.of(self.design)
        self.prior = resolve_prior(self.spec.prior, self.design, self.reduction)
        self._issued: set[str] = set()
        self._issue(self.design.notes)

    @property
    def parameters(self) -> list[str]:
        """The labels of everything that is estimated."""
        return self.prior.parameters + ["nu"] * self.spec.likelihood.estimates_nu

    @cached_property
    def warnings(self) -> list[str]:
        """Doubts about the data, the prior and the design, in plain words."""
        if self.spec.likelihood.gaussian:
            return self.design.notes + model_warnings.gaussian_warnings(self.design, self._gaussian)
        found = model_warnings.student_warnings(self.design, self.reduction, self._robust[0])
        return self.design.notes + found

    def exact(self) -> ExactPosterior:
        """The posterior, without sampling. Needs a normal likelihood."""
        self._require_gaussian("An exact posterior")
        self._issue(self.warnings)
        return ExactPosterior(self._gaussian, (self.design,), self.interval)

    def fit(
        self,
        seed: int | None = None,
        *,
        cores: int | None = None,
        progress: bool = False,
        **sampler: Any,
    ) -> "xr.DataTree":
        """Sample with NUTS. Takes the keys of the config's `sampler`.

        The draws depend on `seed`, which is saved in the tree's attributes, and not on `cores`.
        """
        from veribayes.precondition import problem_for
        from veribayes.sampling.nuts import sample

        settings = Sampler.parse(sampler)
        settings.check_size(len(self.parameters))
        call = Call.parse({"seed": secrets.randbits(32) if seed is None else seed, "cores": cores})
        self._issue(self.warnings)  # an improper posterior stops here
        problem = problem_for(self.design, self.reduction, *self._robust, settings.parameterization)
        draws, statistics = sample(problem, settings, call.seed, call.cores, progress)
        tree = draws.to_tree(self.prior, self.spec, statistics)
        tree.attrs = {"formula": self.spec.formula, "seed": call.seed, **settings.model_dump()}
        return tree

    def check(self, draws: "xr.DataTree") -> "Check":
        """Hold any sampler's draws of this model to the exact posterior and the diagnostics."""
        from veribayes.checks.verdict import check_draws

        arrays = self.read_draws(draws)
        divergences = int(np.sum(getattr(getattr(draws, "sample_stats", None), "diverging", 0)))
        exact = self._gaussian if self.spec.likelihood.gaussian else None
        check = check_draws(arrays, divergences, self.design, self.prior, exact, self.interval)
        return replace(check, warnings=self.warnings)

    def predict(self, draws: "xr.DataTree", new: Data) -> pd.DataFrame:
        """The columns of `exact().predict`, from draws."""
        arrays, rows = self.read_draws(draws), as_frame(new)
        predicted = arrays.predict(self.design, rows, self.interval)
        if self._gaussian.noise.tail_index <= 2:  # draws give a number even where there is none
            moments = ["mean", "mean_sd", "sd"]
            exact = ExactPosterior(self._gaussian, (self.design,), self.interval).predict(rows)
            known = exact[moments].to_numpy()
            predicted[moments] = np.where(np.isfinite(known), predicted[moments], known)
        return predicted

    def loo(self, draws: "xr.DataTree") -> LeaveOneOut:
        """Leave-one-out from draws, by Pareto-smoothed importance sampling."""
        from veribayes.checks.psis import psis_loo

        return psis_loo(self.design, self.read_draws(draws))

    def sequential(self, steps: Sequence[int] | None = None) -> "xr.Dataset":
        """The posterior after each row: `mean`, `sd`, `log_score` and `proper`. n = 0 is the prior.

        By default every step is kept, except that a long table whose model needs quadrature gets
        log-spaced steps. `steps` chooses them.
        """
        import xarray as xr

        self._require_gaussian("Sequential learning")
        if steps is None:
            path = sequential.default_path(self.design, self.prior)
        else:
            wanted = sorted(set(Call.parse({"steps": steps}).steps))
            if wanted[-1] > len(self.design):
                raise InputError(f"`steps` must lie between 0 and {len(self.design)}.")
            chosen = sequential.solutions(self.design, self.prior, wanted)
            path = sequential.path_of(chosen, self.prior)
        grid = ("n", "parameter")
        return xr.Dataset(
            {"mean": (grid, path.mean), "sd": (grid, path.sd)}
            | {"log_score": ("n", path.log_score), "proper": ("n", path.proper)},
            {"n": path.n, "parameter": self.parameters},
        )

    def sensitivity(self) -> Sensitivity:
        """How the exact posterior moves as the prior is widened and narrowed."""
        self._require_gaussian("Prior sensitivity")
        return prior_sensitivity(self._gaussian, self.interval)

    def to_pymc(self) -> "pm.Model":
        """The plain PyMC model on the raw rows, to read or extend."""
        from veribayes.sampling.graph import build
        from veribayes.sampling.problem import Problem

        return build(Problem.plain(self.design, self.prior))

    def read_draws(self, draws: "xr.DataTree") -> Draws:
        """A tree's draws as plain arrays, in the order of this model's terms."""
        return Draws.from_tree(draws, self.prior, self.spec)

    @cached_property
    def _gaussian(self) -> Solution:
        solution = Solution(self.reduction, self.prior)
        if solution.noise.tail_index < 0.2:  # its quantiles would overflow
            raise InputError(
                "The posterior is all but improper: too few rows are left to bound sigma under so "
                "vague a prior. Add rows, or use `half_normal` or `known`."
            )
        return solution

    @cached_property
    def _robust(self) -> tuple[Solution, float]:
        return stand_in(self.design, self._gaussian)

    def _require_gaussian(self, feature: str) -> None:
        if not self.spec.likelihood.gaussian:
            raise InputError(
                f"{feature} needs a normal likelihood. Use `fit` for a Student-t model."
            )

    def _issue(self, messages: list[str]) -> None:
        for message in messages:
            if message not in self._issued:
                self._issued.add(message)
                warnings.warn(message, ModelWarning, stacklevel=3)

    def __repr__(self) -> str:
        heading = f"{self.spec.formula}: {len(self.design):,} rows, {self.spec.likelihood.family}"
        lines = [f"  {name} ~ {text}" for name, text in self.prior.describe().items()]
        return "\n".join([f"Model {heading} noise", *lines])
