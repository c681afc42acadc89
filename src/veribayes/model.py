"""The one door to a regression, for notebooks and pipeline stages alike."""

import secrets
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from veribayes import display
from veribayes.arrays import Array
from veribayes.checks.model_warnings import warnings_about
from veribayes.config.analyses import PLAIN_ONLY, Call, Interval, ModelSpec, Sampler
from veribayes.errors import InputError, ModelWarning, counted
from veribayes.posterior.base import Columns, Posterior
from veribayes.posterior.loo import LeaveOneOut
from veribayes.posterior.sampled import SampledPosterior
from veribayes.reference.base import NoReference, Reference
from veribayes.reference.exact import sequential
from veribayes.reference.exact.posterior import ExactPosterior
from veribayes.reference.exact.solution import Solution
from veribayes.reference.gaussian.posterior import is_exact
from veribayes.reference.solvers import posterior_of, solver_for
from veribayes.regression.regression import Regression
from veribayes.regression.trees import from_tree, to_tree
from veribayes.studies import comparison
from veribayes.studies.arviz_groups import with_arviz_groups
from veribayes.studies.averaging import Average
from veribayes.studies.comparable import require_comparable
from veribayes.studies.sensitivity import Sensitivity, prior_sensitivity
from veribayes.tables.frames import Data, as_frame

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

    from veribayes.checks.verdict import Check

type Settings = Mapping[str, Any]


class Model:
    """A Bayesian regression: a formula, its rows, and a prior resolved to numbers.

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
        self.regression = Regression.build(self.spec, as_frame(data))
        self.design, self.prior = self.regression.design, self.regression.prior
        self._solver = solver_for(self.regression, self.interval)
        self._issued: set[str] = set()
        self._issue(self.design.notes)

    @property
    def parameters(self) -> list[str]:
        """The labels of everything that is estimated."""
        return self.prior.labels

    @cached_property
    def warnings(self) -> list[str]:
        """Doubts about the data, the prior and the design, in plain words."""
        return warnings_about(self.regression, self._solver.linear_solution, self._solver.mode)

    def reference(self) -> Reference:
        """The posterior without MCMC. Raises `InputError` if there is none that can be trusted."""
        self._issue(self.warnings)
        if isinstance(self._reference, NoReference):
            raise NoReference(f"{self._reference} Only the sampler can fit this model.")
        return self._reference

    def exact(self) -> Reference:
        """The reference of a model for which that is exact."""
        if not self.spec.likelihood.is_normal or not is_exact(self.prior):
            raise InputError(
                "An exact posterior needs a normal likelihood, and no scale but sigma to estimate. "
                "This model has `reference()` and `fit()`."
            )
        return self.reference()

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
        from veribayes.sampling.nuts import problem_for, sample

        settings = Sampler.parse(sampler)
        settings.check_size(len(self.parameters) + self.design.effect_count)
        call = Call.parse({"seed": secrets.randbits(32) if seed is None else seed, "cores": cores})
        guide = self._solver.guide  # an improper posterior stops here
        self._issue(self.warnings)
        problem = problem_for(
            self.regression, guide if settings.parameterization == "fast" else None
        )
        draws, statistics = sample(problem, settings, call.seed, call.cores, progress)
        tree = to_tree(draws, self.design, statistics)
        tree.attrs |= {"seed": call.seed, **settings.model_dump()}
        return tree

    def posterior(self, draws: "xr.DataTree") -> SampledPosterior:
        """What `reference` answers, from any sampler's draws of this model."""
        arrays = from_tree(draws, self.prior, self.design)
        posterior = posterior_of(self.regression, arrays, self.interval)
        posterior.diverging = _diverging(draws, len(arrays))
        return posterior

    def check(self, draws: "xr.DataTree", *, fits: int = 1) -> "Check":
        """Hold any sampler's draws of this model to the reference and the diagnostics.

        If this is one of many `fits`, their number keeps chance from failing some of them.
        """
        from veribayes.checks.verdict import check_draws

        posterior = self.posterior(draws)
        check = check_draws(posterior, int(posterior.diverging.sum()), self._reference, fits)
        return replace(check, warnings=self.warnings)

    def predict(
        self, draws: "xr.DataTree", new: Data | None = None, *, groups: bool = True
    ) -> pd.DataFrame:
        """Short for `posterior(draws).predict(new)`."""
        return self.posterior(draws).predict(new, groups=groups)

    def loo(self, draws: "xr.DataTree", by: Columns | None = None) -> LeaveOneOut:
        """Short for `posterior(draws).loo()`, which is by Pareto-smoothed importance sampling."""
        return self.posterior(draws).loo(by)

    def sequential(self, steps: Sequence[int] | None = None) -> "xr.Dataset":
        """The posterior after each row: `mean`, `sd`, `log_score` and `proper`. n = 0 is the prior.

        By default every step is kept, except that a long table whose model needs quadrature gets
        log-spaced steps. `steps` chooses them.
        """
        import xarray as xr

        if not self.spec.exact:
            raise InputError(f"`sequential` {PLAIN_ONLY}")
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
        """How the reference moves as the prior is widened and narrowed."""
        return prior_sensitivity(self.reference())

    def average(self) -> Average:
        """Weigh every subset of the formula's terms, under the Zellner-Siow prior."""
        average = Average(self.regression, self.interval)
        self._issue(self.warnings)
        return average

    def to_arviz(self, draws: "xr.DataTree", seed: int = 0) -> "xr.DataTree":
        """A copy of the draws, with the groups that ArviZ's checks and comparisons need.

        They are `log_likelihood`, `posterior_predictive`, `observed_data`, `log_prior` and `prior`.
        """
        points, seed = self.posterior(draws).points, Call.parse({"seed": seed}).seed
        tree = with_arviz_groups(draws, self.regression, points, seed)
        if not self.prior.proper:
            self._issue(
                [
                    "The prior is improper, so it has no draws: there is no `prior` group, and "
                    "`log_prior` is right only up to a constant."
                ]
            )
        return tree

    def to_pymc(self) -> "pm.Model":
        """The plain PyMC model on the raw rows, to read or extend."""
        from veribayes.sampling.textbook import textbook_model

        return textbook_model(self.regression)

    @cached_property
    def _reference(self) -> Reference | NoReference:
        try:
            reference = self._solver.reference
        except NoReference as reason:
            return reason
        if isinstance(reference, ExactPosterior):
            reference.review = self._review
        return reference

    def _review(self, regression: Regression, solution: Solution) -> None:
        """Warn of whatever further rows bring, as a refit would."""
        self._issue(warnings_about(regression, solution, solution.mode), stacklevel=4)

    def _issue(self, messages: list[str], stacklevel: int = 3) -> None:
        for message in messages:
            if message not in self._issued:
                self._issued.add(message)
                warnings.warn(message, ModelWarning, stacklevel=stacklevel)

    @property
    def _heading(self) -> str:
        rows = counted(len(self.design), "row")
        return f"Model {self.spec.formula}: {rows}, {self.regression.family.title}"

    def _repr_html_(self) -> str:
        priors = {one.label: one.prior for one in self.prior.statements()}
        table = pd.DataFrame({"prior": priors})
        return display.as_html([self._heading, table, *self.design.conventions])

    def __repr__(self) -> str:
        lines = [f"  {one.label} ~ {one.prior}" for one in self.prior.statements()]
        return "\n".join([self._heading, *lines])


def _diverging(tree: "xr.DataTree", count: int) -> Array:
    """A flag for each draw, with the chains laid end to end."""
    flags = getattr(getattr(tree, "sample_stats", None), "diverging", None)
    if flags is None:
        return np.zeros(count, dtype=bool)
    return np.asarray(flags.transpose("chain", ...), dtype=bool).ravel()


def compare(models: Mapping[str, Model | Posterior]) -> comparison.Comparison:
    """Rank models of the same rows, by name: the table of `comparisons/<name>.csv`.

    A model that has no reference takes part as `model.posterior(draws)`.
    """
    if not isinstance(models, Mapping) or len({str(name) for name in models}) < max(len(models), 2):
        raise InputError('Give two or more models by name, as in compare({"a": one, "b": other}).')
    for name, one in models.items():
        if not isinstance(one, Model | Posterior):
            raise InputError(
                f"'{name}' must be a model or a posterior, not a {type(one).__name__}. For draws, "
                "give `model.posterior(draws)`."
            )
    require_comparable({str(name): one.regression.design for name, one in models.items()})
    candidates = []
    for name, one in models.items():
        try:
            posterior = one.reference() if isinstance(one, Model) else one
        except NoReference as reason:
            raise InputError(f"'{name}': {reason} Give `model.posterior(model.fit())`.") from None
        candidates.append(comparison.Candidate.of(str(name), posterior))
    return comparison.compare(candidates)
