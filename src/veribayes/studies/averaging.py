"""Which terms matter: weigh every subset of them, and average over the subsets."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from veribayes import display
from veribayes.config import limits
from veribayes.config.analyses import Interval
from veribayes.errors import InputError, counted, listing
from veribayes.regression.regression import Regression
from veribayes.studies import zellner_siow
from veribayes.studies.averaged_posterior import AveragedPosterior
from veribayes.studies.subsets import Subsets
from veribayes.studies.zellner_siow import NOTABLE
from veribayes.tables.frames import Data

_FEWEST_ROWS = 4  # with fewer, no coefficient has a posterior sd
_MODELS_SHOWN = 5


def _checked_subsets(regression: Regression) -> Subsets:
    design = regression.design
    if lacking := zellner_siow.obstacle(regression):
        raise InputError(f"Model averaging needs {lacking}.")
    if not design.right.has_intercept:
        raise InputError(f"Model averaging needs {zellner_siow.AN_INTERCEPT}.")
    if len(design) < _FEWEST_ROWS:
        raise InputError(f"Model averaging needs at least {_FEWEST_ROWS} rows.")
    count = len(design.right.terms) - 1
    if not count:
        raise InputError(f"'{design.spec.formula}' has no terms to weigh. Add some predictors.")
    if count > limits.AVERAGED_TERMS:
        raise InputError(
            f"The formula has {count:,} terms, past the limit of {limits.AVERAGED_TERMS} for "
            "model averaging, which fits every subset of them. Leave some out."
        )
    subsets = Subsets(regression)
    if subsets.operations > limits.AVERAGING_OPERATIONS:
        raise InputError(
            f"Averaging {len(subsets.models):,} models of up to {len(design.terms):,} columns "
            f"takes about {subsets.operations:.0e} operations, past the limit of "
            f"{limits.AVERAGING_OPERATIONS:.0e}. Leave out some terms, or merge some levels."
        )
    return subsets


class Average(display.Displayed):
    """Every subset of a formula's terms, weighed under the Zellner-Siow prior.

    Each number of terms has the same prior probability, which its models share equally.
    """

    def __init__(self, regression: Regression, interval: Interval) -> None:
        self.regression, self.interval = regression, interval
        self._subsets = subsets = _checked_subsets(regression)
        slopes, unexplained = subsets.fits()
        self._r2, self._log_bayes_factor = 1 - unexplained, np.empty(len(slopes))
        for count in np.unique(slopes):
            self._log_bayes_factor[slopes == count] = zellner_siow.log_bayes_factors(
                len(regression.design), count, unexplained[slopes == count]
            )
        sizes = np.bitwise_count(subsets.models)
        self._prior = 1 / (np.bincount(sizes)[sizes] * (len(subsets.terms) + 1))
        self._log_mass = np.log(self._prior) + self._log_bayes_factor
        self._probability = np.exp(self._log_mass - logsumexp(self._log_mass))

    @cached_property
    def terms(self) -> pd.DataFrame:
        """By term: `prior_inclusion`, `inclusion` and `log_bayes_factor`.

        The Bayes factor is among matched models: those that hold the term's parts, and no
        interaction that needs it.
        """
        subsets, models, lines = self._subsets, self._subsets.models, []
        for index, (parts, wholes) in enumerate(zip(subsets.parts, subsets.wholes, strict=True)):
            holds, matched = models >> index & 1 == 1, models & (parts | wholes) == parts
            with_it, without = (
                logsumexp(self._log_mass[some]) - np.log(self._prior[some].sum())
                for some in (matched & holds, matched & ~holds)
            )
            inclusion = min(self._probability[holds].sum(), 1)
            lines.append((self._prior[holds].sum(), inclusion, with_it - without))
        names = pd.Index([term.name for term in subsets.terms], name="term")
        return pd.DataFrame(lines, names, ["prior_inclusion", "inclusion", "log_bayes_factor"])

    @cached_property
    def models(self) -> pd.DataFrame:
        """The most probable first: `terms`, `log_bayes_factor`, `probability` and `r2`.

        The Bayes factor is against the intercept alone, whose `terms` is "1".
        """
        return self.best(len(self))

    def best(self, count: int) -> pd.DataFrame:
        """The first rows of `models`, without the cost of naming a million of them."""
        order = np.argsort(-self._log_mass, kind="stable")[:count]
        return pd.DataFrame(
            {
                "terms": self._subsets.names(self._subsets.models[order]),
                "log_bayes_factor": self._log_bayes_factor[order],
                "probability": self._probability[order],
                "r2": self._r2[order],
            }
        )

    def summary(self, probability: float | None = None, kind: str | None = None) -> pd.DataFrame:
        """As a posterior's. A coefficient counts as 0 in the models that lack it."""
        return self._posterior.summary(probability, kind)

    def predict(
        self, new: Data | None = None, probability: float | None = None, kind: str | None = None
    ) -> pd.DataFrame:
        """As a posterior's, over all the models."""
        return self._posterior.predict(new, probability, kind)

    @property
    def conclusions(self) -> list[str]:
        """What to make of the terms' Bayes factors, in plain words."""
        evidence, bar = self.terms["log_bayes_factor"], np.log(NOTABLE)
        findings = {
            f"The data favour keeping {{}}, by more than {NOTABLE} to 1.": evidence > bar,
            f"The data favour dropping {{}}, by more than {NOTABLE} to 1.": evidence < -bar,
            "The data say little either way about {}.": evidence.abs() <= bar,
        }
        return [
            sentence.format(listing(evidence.index[which], limits.AVERAGED_TERMS))
            for sentence, which in findings.items()
            if which.any()
        ]

    def __len__(self) -> int:
        return len(self._probability)

    @cached_property
    def _posterior(self) -> AveragedPosterior:
        return AveragedPosterior(self.regression, self.interval, self._subsets, self._probability)

    def _shown(self) -> list[str | pd.DataFrame]:
        return [
            f"Average over {counted(len(self), 'model')} of {self.regression.spec.formula}, "
            f"{len(self.regression.design):,} rows, Zellner-Siow prior",
            self.terms.round(3),
            *self.conclusions,
            "The most probable models:",
            self.best(_MODELS_SHOWN).set_index("terms").round(3),
        ]
