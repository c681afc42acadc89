"""The report's figures for a posterior in memory, from the same records that a run stores."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.checks.diagnostics import summarise_draws
from veribayes.config.analyses import FigureName, Sequential
from veribayes.errors import InputError, did_you_mean
from veribayes.posterior.base import Posterior
from veribayes.posterior.loo import LeaveOneOut
from veribayes.posterior.sampled import SampledPosterior
from veribayes.reference.base import Reference
from veribayes.reference.exact.posterior import ExactPosterior
from veribayes.reference.exact.sequential import path_of, solutions, spaced_steps
from veribayes.report.figures.standalone import standalone
from veribayes.report.views.figures import views_of
from veribayes.report.views.record import describe
from veribayes.report.views.steps import step_views
from veribayes.storage import store
from veribayes.storage.results import Results
from veribayes.studies.comparison import score
from veribayes.studies.sensitivity import prior_sensitivity

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(posterior: Posterior, name: str) -> "Figure":
    """One of an analysis's figures, with its `caption`. No file or matplotlib setting changes."""
    return standalone(name, results_for(posterior, name))


def results_for(posterior: Posterior, name: str) -> Results:
    """Just what this figure is drawn from."""
    if name not in get_args(FigureName):
        raise InputError(
            f"There is no figure called {name!r}. {did_you_mean(str(name), get_args(FigureName))}"
        )
    if name == "trace" and isinstance(posterior, Reference):
        raise InputError(
            "The figure 'trace' shows a sampler's chains, and this posterior was found without "
            "one. Use `model.posterior(model.fit()).plot('trace')`."
        )
    contents: dict[str, Any] = {}
    if name == "sensitivity":
        contents["sensitivity.csv"] = _sensitivity(posterior)
    if name == "groups":
        contents["groups.csv"] = posterior.groups()
    if name in ("steps", "paths"):
        contents["sequential.json"] = _sequential(posterior, name)
    # Leaving rows out can take long, and only one figure shows it.
    loo = score(posterior)[0] if name == "predictive" else LeaveOneOut(np.empty(0))
    contents["model.json"] = describe(posterior, {"rows": len(posterior.regression.design)})
    contents["views.json"] = views_of(posterior, loo, seed=0, figures=[name])
    return _InMemory(posterior, contents)


def _sensitivity(posterior: Posterior) -> pd.DataFrame:
    if not isinstance(posterior, Reference):
        raise InputError(
            "The figure 'sensitivity' varies the prior, which draws cannot do. Use "
            "`model.reference().plot('sensitivity')`."
        )
    varied = prior_sensitivity(posterior)
    if varied.table.empty:
        raise InputError(" ".join(["There is no figure 'sensitivity' here.", *varied.conclusions]))
    return varied.table


def _sequential(posterior: Posterior, name: str) -> dict[str, Any]:
    if not isinstance(posterior, ExactPosterior):
        raise InputError(
            f"The figure '{name}' shows the exact posterior after each row, so it needs a model "
            f"that has one: `model.exact().plot('{name}')`."
        )
    design, prior = posterior.regression.design, posterior.prior
    steps = list(solutions(design, prior, spaced_steps(design)))
    views = step_views(posterior, [(n, found) for n, found, _ in steps], Sequential())
    return views | {"log_score": path_of(steps, prior).log_score}


class _InMemory(Results):
    """`contents` stands for the files, by name. Records become what their JSON would give back."""

    def __init__(self, posterior: Posterior, contents: dict[str, Any]) -> None:
        super().__init__(posterior.regression.spec.formula, contents)
        self._posterior, self._contents = posterior, store.plain(contents)

    def record(self, file: str) -> dict[str, Any]:
        return dict(self._contents[file])

    def table(self, file: str, nrows: int | None = None) -> pd.DataFrame:
        return pd.DataFrame(self._contents[file][:nrows])

    @cached_property
    def summaries(self) -> dict[str, pd.DataFrame]:
        sampled = self._sampled
        summary = summarise_draws(sampled) if sampled else self._posterior.summary()
        return {self._posterior.source: summary}

    @cached_property
    def draws(self) -> dict[str, Array]:
        if not (sampled := self._sampled):
            return {}
        points = sampled.points
        named = dict(zip(sampled.prior.labels, map(points.by_chain, points.columns.T), strict=True))
        return named | {"diverging": points.by_chain(sampled.diverging)}

    @property
    def _sampled(self) -> SampledPosterior | None:
        posterior = self._posterior
        if isinstance(posterior, SampledPosterior) and posterior.method == "draws":
            return posterior
        return None
