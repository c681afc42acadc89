"""A methods paragraph, from what really ran, with all that it takes to repeat the fit."""

import json
from itertools import groupby
from typing import Any

from veribayes.config.analyses import Analysis, Interval, Sampler
from veribayes.config.priors import PriorSpec
from veribayes.errors import counted, listing
from veribayes.report.names import Names
from veribayes.report.outcome import Outcome
from veribayes.storage.results import Results

_SOURCE_KEYS = {"builtin", "path", "url", "sha256", "simulate"}
_IN_WORDS = {
    "auto": "the weakly informative default, auto, which is a joint normal scaled to the data,",
    "ridge": "a normal around 0, whose sd on the standardised scale is sd(ridge),",
}


def methods(results: Results, names: Names, analysis: Analysis, provenance: dict[str, Any]) -> str:
    describe = _members if analysis.has_members else _one_fit
    start, *model = describe(results, names, analysis)
    interval = Interval(**provenance["config"]["interval"])
    sentences = [
        f"{start}, using veribayes {provenance['versions']['veribayes']}.",
        _dataset(analysis.data, provenance),
        *_selection(analysis),
        *(f"The levels of {name} were {levels}." for name, levels in names.levels.items()),
        *model,
        *([_sampling(results.name, analysis.sampler, provenance)] if analysis.sampler else []),
        *(_checks(results) if "mcmc.csv" in results else []),
        f"Intervals are {interval.in_words} credible intervals.",
    ]
    return " ".join(sentences)


def _one_fit(results: Results, names: Names, analysis: Analysis) -> list[str]:
    model, rows = results.model, results.model["rows"]
    dropped = rows["selected"] - rows["used"]
    return [
        f"We fitted the Bayesian regression {model['formula']}, with {model['family']['title']}"
        + (f" and precision weights {model['weights']}" if model["weights"] else "")
        + f", to {counted(rows['used'], 'row')} of the dataset {analysis.data}"
        + (f", after dropping {dropped:,} with missing values" if dropped else ""),
        *map(_effect, model["effects"]),
        *_noise(model),
        *_link(model, Outcome.of(results, names)),
        *model["conventions"],
        _priors(model),
        model["account"],
    ]


def _members(results: Results, names: Names, analysis: Analysis) -> list[str]:
    each = [f"for each value of {listing(analysis.by)}"] * bool(analysis.by)
    responses = listing(analysis.responses, len(analysis.responses))
    each += [f"to each of the responses {responses}"] * bool(responses)
    keys = {"likelihood", "prior", "weights", "missing"}
    settings = analysis.model_dump(mode="json", include=keys, exclude_none=True)
    usual = PriorSpec().model_dump(mode="json", exclude_none=True)
    changed = {key: one for key, one in settings.pop("prior").items() if one != usual.get(key)}
    settings |= {"prior": changed} if changed else {}
    return [
        f"We fitted the Bayesian regression {analysis.formula}, with "
        f"{results.record('each.json')['family']}, to the dataset {analysis.data}, separately "
        f"{listing(each)}",
        f"Every fit had {_settings(settings)}.",
        f"{'Any other prior was' if changed else 'The priors were'} the default, auto, which takes "
        "its scale from each fit's own rows.",
    ]


def _settings(settings: dict[str, Any]) -> str:
    """As a config would spell them."""
    texts = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items())
    return listing(texts, len(settings))


def _dataset(name: str, provenance: dict[str, Any]) -> str:
    record, settings = provenance["datasets"][name], provenance["config"]["datasets"][name]
    if simulation := settings.get("simulate"):
        seeded = simulation | {"seed": provenance["seeds"][f"datasets/{name}"]}
        return f"That dataset was simulated with {_settings(seeded)}."
    reading = {key: value for key, value in settings.items() if key not in _SOURCE_KEYS}
    return (
        f"That dataset has {counted(record['rows'], 'row')}, from {record['source']} (SHA-256 "
        f"{record['sha256']})" + (f", read with {_settings(reading)}." if reading else ".")
    )


def _selection(analysis: Analysis) -> list[str]:
    steps = [f"the rows where {analysis.where}"] * bool(analysis.where)
    if analysis.rows:
        runs = [
            [row for _, row in run]
            for _, run in groupby(enumerate(analysis.rows), lambda pair: pair[1] - pair[0])
        ]
        places = [p for run in runs for p in ([f"{run[0]} to {run[-1]}"] if run[2:] else run)]
        steps.append(
            f"the rows at positions {listing(places, len(places))} (from 0, and in that order)"
        )
    return [f"We kept {', and of those '.join(steps)}."] if steps else []


def _effect(effect: dict[str, Any]) -> str:
    if not effect["grouped"]:
        return (
            f"{effect['name']} was a natural cubic spline with {effect['count'] + 2} knots, whose "
            f"curvature was penalised through sd({effect['name']})."
        )
    kind = "correlated " if effect["correlations"] else "independent " * bool(effect["columns"][1:])
    return (
        f"Each of the {effect['count']:,} levels of {effect['name']} had {kind}effects on "
        f"{listing(effect['columns'])}, drawn from a normal population with mean 0."
    )


def _link(model: dict[str, Any], outcome: Outcome) -> list[str]:
    trials = model["outcome"]["trials"]
    sentences = [f"Each row's number of trials was {trials}."] if trials else []
    return sentences + [f"The linear predictor was {outcome.line}."] * bool(
        model["outcome"]["link"]
    )


def _noise(model: dict[str, Any]) -> list[str]:
    sentences = []
    if model["spread"]:
        sentences.append(
            f"The log of the noise's sd was linear in {model['likelihood']['spread']}."
        )
    if ar1 := model["ar1"]:
        order = f" in {ar1['time']}" if ar1["time"] else " in the rows' order"
        within = f" within each {ar1['by']}" if ar1["by"] else ""
        sentences.append(
            f"The noise was a stationary first-order autoregression{order}{within}, with "
            "correlation ρ over one step."
        )
    return sentences


def _priors(model: dict[str, Any]) -> str:
    parts: list[str] = []
    rest: list[dict[str, Any]] = []
    for index, block in enumerate(model["prior"]["blocks"]):
        users: dict[str, list[str]] = {}
        for statement, family in zip(block["statements"], block["families"], strict=False):
            users.setdefault(_IN_WORDS.get(family, statement["prior"]), []).append(
                statement["name"]
            )
        whole = index == 0 and len(users) == 1
        parts += [
            f"{text} for {'the coefficients' if whole else listing(names, len(names))}"
            for text, names in users.items()
        ]
        rest += [] if users else block["statements"]
    parts += [f"{one['prior']} for {one['name']}" for one in rest if one["fixed"] is None]
    fixed = [f"{one['name']} at {one['fixed']:.15g}" for one in rest if one["fixed"] is not None]
    listed = "; ".join(parts[:-1]) + f"; and {parts[-1]}" if parts[2:] else listing(parts)
    return f"The priors were {listed}." + (
        f" We fixed {listing(fixed, len(fixed))}." if fixed else ""
    )


def _sampling(name: str, sampler: Sampler, provenance: dict[str, Any]) -> str:
    versions, seed = provenance["versions"], provenance["seeds"][f"analyses/{name}"]
    engine = "" if sampler.engine == "pymc" else f" and {sampler.engine} {versions[sampler.engine]}"
    coordinates = "standardised" if sampler.parameterization == "fast" else "the model's own"
    return (
        f"We ran {counted(sampler.chains, 'chain')} of NUTS with PyMC {versions['pymc']}{engine}, "
        f"in {coordinates} coordinates (parameterization: {sampler.parameterization}), each with "
        f"{sampler.tune:,} warm-up steps and {sampler.draws:,} kept draws"
        + (f" thinned by {sampler.thin}" if sampler.thin > 1 else "")
        + f", and a target acceptance of at least {sampler.target_accept:g}. The seed was {seed}, "
        f"which follows from the project's seed, {provenance['config']['seed']}, and the name "
        f"{name}."
    )


def _checks(results: Results) -> list[str]:
    check, summary = results.record("check.json"), results.summaries["MCMC"]
    sentences = [
        f"The largest R-hat was {summary['r_hat'].max():.3f}, the smallest bulk and tail "
        f"effective sample sizes were {summary['ess_bulk'].min():,.0f} and "
        f"{summary['ess_tail'].min():,.0f}, "
        f"and {counted(check['divergences'], 'draw')} diverged."
    ]
    if "tests" in check:
        outcome = "no disagreement" if check["agrees"] else "disagreement"
        sentences.append(
            f"In {check['tests']:,} tests, we found {outcome} with the {check['against']} "
            "posterior, which is the one that we report."
        )
    elif check["against"] == "none":
        sentences.append("There was no independent answer to verify the draws against.")
    return sentences
