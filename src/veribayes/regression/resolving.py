"""From a prior as the user wrote it to numbers, once for every engine, update and study."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from veribayes.arrays import Array
from veribayes.config.priors import (
    Auto,
    Flat,
    GroupPriors,
    KnownCorrelation,
    Normal,
    PriorSpec,
    Ridge,
)
from veribayes.errors import InputError, did_you_mean
from veribayes.regression.auto_priors import AutoPriors
from veribayes.regression.covariances import Autocorrelation, Correlation, Covariance
from veribayes.regression.design import Design
from veribayes.regression.effects import EffectTerm, Grouping
from veribayes.regression.families import Family
from veribayes.regression.parameters import Block, Coefficients, Scale, SpreadSlopes
from veribayes.regression.priors import Prior
from veribayes.regression.reduction import Reduction
from veribayes.regression.spread import Spread

type CoefficientPrior = Auto | Normal | Flat | Ridge


def resolve_prior(spec: PriorSpec, design: Design, reduction: Reduction, family: Family) -> Prior:
    _refuse_unused(spec, design)
    chosen = _by_column(spec, design)
    automatic = AutoPriors(design, reduction, family.typical_line(design))
    if spec.scaled_by_sigma and any(isinstance(one, Auto | Ridge) for one in (*chosen, spec.sigma)):
        raise InputError(
            "`scaled_by_sigma` needs written priors, not `auto` or `ridge`, for sigma and every "
            "coefficient."
        )
    coefficients = _coefficients(chosen, design, automatic, spec.scaled_by_sigma)
    others: list[Block] = [*family.blocks(spec, automatic)]
    others += _covariances(spec.groups, design, automatic)
    if coefficients.unit == "ridge":
        others.append(Scale("ridge", "λ", "sd", automatic.sd(), entry="ridge"))
    if design.spread:
        others.append(_spread_slopes(spec.spread, design.spread))
        automatic.used |= isinstance(spec.spread, Auto)
    if design.series:
        others.append(Autocorrelation())
    return Prior(coefficients, tuple(others), automatic.used, isinstance(spec.sigma, Auto))


def _refuse_unused(spec: PriorSpec, design: Design) -> None:
    if spec.groups != GroupPriors() and not design.effects:
        raise InputError("`prior.groups` is set, but the formula has no term such as (1 | site).")
    if not isinstance(spec.spread, Auto) and not design.spread:
        raise InputError("`prior.spread` is set, but the `likelihood` has no `spread`.")


def _coefficients(
    chosen: list[CoefficientPrior], design: Design, automatic: AutoPriors, scaled_by_sigma: bool
) -> Coefficients:
    auto, flat, ridge = (np.array([isinstance(p, k) for p in chosen]) for k in (Auto, Flat, Ridge))
    mean = np.array([prior.mean if isinstance(prior, Normal) else 0.0 for prior in chosen])
    root = np.diag([1 / prior.width if isinstance(prior, Normal) else 0.0 for prior in chosen])
    families: list[str] = [prior.family for prior in chosen]
    if auto.any():
        auto_mean, auto_root = automatic.coefficients()
        mean[auto] = auto_mean[auto]
        # Eliminating the other columns first leaves the precision of this block's marginal.
        others = (~auto).sum()
        marginal = np.linalg.qr(auto_root[:, np.argsort(auto, kind="stable")], mode="r")
        root[np.ix_(auto, auto)] = marginal[others:, others:]
    if ridge.any():
        if design.right.has_intercept and ridge[0]:
            if flat.any():
                raise InputError("With `ridge` and a flat slope, write the intercept's prior too.")
            mean[0], root[0] = automatic.height(mean)
            ridge[0], families[0] = False, "auto"
        if not ridge.any():
            raise InputError("`ridge` shrinks slopes, but this model has none under it.")
        root[ridge, ridge] = automatic.column_sds(ridge)
    return Coefficients(
        design.terms,
        families,
        mean[~flat],
        root[np.ix_(~flat, ~flat)],
        design.right.has_intercept,
        unit="sigma" if scaled_by_sigma else "ridge" if ridge.any() else None,
        scaled=(ridge | scaled_by_sigma)[~flat],
    )


def _by_column(spec: PriorSpec, design: Design) -> list[CoefficientPrior]:
    own = {name: [index] for index, name in enumerate(design.terms)}
    targets = design.right.terms | own
    named = {
        _meant(key, targets, "prior.terms", "term or design column"): prior
        for key, prior in spec.terms.items()
    }
    chosen = [spec.coefficients] * len(own)
    for name in sorted(named, key=own.__contains__):  # a column's own prior comes last, and wins
        for index in targets[name]:
            chosen[index] = named[name]
    return chosen


def _meant(key: str, known: Iterable[str], section: str, kind: str) -> str:
    """The name that `key` spells, whatever its spaces and quotes and the order of its factors."""

    def spelling(term: str) -> list[list[str]]:
        return [sorted(side.split(":")) for side in re.sub(r"[\s`'\"]", "", term).split("|")]

    names = list(known)
    for name in [key] if key in names else names:
        if spelling(name) == spelling(key):
            return name
    hint = did_you_mean(key, set(names) - {"1"})
    raise InputError(f"{section}.{key}: the model has no such {kind}. {hint}")


def _covariances(spec: GroupPriors, design: Design, automatic: AutoPriors) -> Iterator[Covariance]:
    labels = [label for term in design.effects for label in term.sd_labels]
    written = {_meant(k, labels, "prior.groups.terms", "sd"): v for k, v in spec.terms.items()}
    trials = design.weights if design.spec.likelihood.trials else None
    for term in design.effects:
        default = spec.sd if isinstance(term, Grouping) else Auto()
        chosen = [written.get(label, default) for label in term.sd_labels]
        uncentring, sizes = np.eye(len(chosen)), np.ones(1)
        if isinstance(term, Grouping):
            estimated = not isinstance(spec.correlation, KnownCorrelation)
            automatics = estimated & np.array([isinstance(p, Auto) for p in chosen])
            uncentring = _uncentring(term, automatics, np.average(term.values, 0, trials))
            sizes = np.sqrt(np.average((term.values @ uncentring) ** 2, 0, trials))
        scales = tuple(
            Scale("sd", "τ", "sd", automatic.sd(size) if isinstance(p, Auto) else p, entry=label)
            for label, p, size in zip(term.sd_labels, chosen, sizes, strict=True)
        )
        names = term.names if isinstance(term, Grouping) else [term.name]
        eta, partials = getattr(spec.correlation, "eta", 0), tuple(_partials(spec, term))
        yield Covariance(term.name, names, scales, partials, uncentring, eta, term.shape[0])


def _uncentring(term: Grouping, automatic: Array, means: Array) -> Array:
    """Columns that correlate with an intercept are centred, if all their priors are automatic."""
    uncentring, first = np.eye(len(term.names)), 0
    for encoder in term.encoders:
        tied = term.together == first
        if encoder.has_intercept and automatic[tied].all():
            uncentring[first, tied] = -means[tied]
            uncentring[first, first] = 1
        first += len(encoder.names)
    return uncentring


def _partials(spec: GroupPriors, term: EffectTerm) -> Iterator[Correlation]:
    """An LKJ prior makes partial correlations independent betas (Lewandowski et al., 2009)."""
    for first, second in combinations(range(len(term.together)), 2):
        tied = term.together == term.together[first]
        if not tied[second]:
            yield Correlation(known=0.0)
        elif not isinstance(spec.correlation, KnownCorrelation):
            yield Correlation(spec.correlation.eta + (tied[first:].sum() - 2) / 2)
        elif tied.sum() == 2 or not spec.correlation.value:
            yield Correlation(known=spec.correlation.value)
        else:
            raise InputError(
                f"A `known` correlation is for two columns, but '{term.name}' has {tied.sum()}."
            )


def _spread_slopes(spec: Auto | Normal, spread: Spread) -> SpreadSlopes:
    count, size = spread.values.shape
    means = spread.values.mean(axis=0)
    covariance_root = np.linalg.qr(spread.values - means, mode="r") / np.sqrt(count - 1)
    mean, root = np.zeros(size), covariance_root
    if isinstance(spec, Normal):
        mean, root = mean + spec.mean, np.eye(size) / spec.width
    sds = np.linalg.norm(covariance_root, axis=0)
    return SpreadSlopes(
        spread.names, [spec.family] * size, mean, root, False, centres=means, sds=sds
    )
