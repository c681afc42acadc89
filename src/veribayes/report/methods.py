"""A methods paragraph, from what really ran."""

from typing import Any

from veribayes.config.analyses import Analysis, Interval
from veribayes.errors import counted, listing
from veribayes.storage.results import Results

_IN_WORDS = {
    "auto": "a weakly informative joint normal, scaled to the data,",
    "ridge": "a normal around 0, whose sd on the standardised scale is sd(ridge),",
}


def methods(results: Results, analysis: Analysis, seed: int, versions: dict[str, str]) -> str:
    model, rows = results.model, results.model["rows"]
    sentences = [
        f"We fitted the Bayesian regression {model['formula']}, with {model['family']['title']}"
        + (f" and precision weights {model['weights']}" if model["weights"] else "")
        + f", to {counted(rows['used'], 'row')} of the dataset {analysis.data}"
        + (f" where {analysis.where}" if analysis.where else "")
        + (
            f", after dropping {rows['selected'] - rows['used']:,} with missing values"
            if rows["used"] < rows["selected"]
            else ""
        )
        + f", using veribayes {versions['veribayes']}.",
        *map(_effect, model["effects"]),
        *_noise(model),
        _priors(model),
        model["account"],
    ]
    if sampler := analysis.sampler:
        check, summary = results.record("check.json"), results.summaries["MCMC"]
        engine = (
            "" if sampler.engine == "pymc" else f" and {sampler.engine} {versions[sampler.engine]}"
        )
        sentences += [
            f"We ran {counted(sampler.chains, 'chain')} of NUTS "
            f"with PyMC {versions['pymc']}{engine}"
            + (", in standardised coordinates" if sampler.parameterization == "fast" else "")
            + f", each with {sampler.tune:,} warm-up steps and {sampler.draws:,} kept draws"
            + (f" thinned by {sampler.thin}" if sampler.thin > 1 else "")
            + f" (target acceptance at least {sampler.target_accept:g}, seed {seed}).",
            f"The largest R-hat was {summary['r_hat'].max():.3f}, the smallest bulk and tail "
            f"effective sample sizes were {summary['ess_bulk'].min():,.0f} and "
            f"{summary['ess_tail'].min():,.0f}, "
            f"and {counted(check['divergences'], 'draw')} diverged.",
        ]
        if "tests" in check:
            outcome = "no disagreement" if check["agrees"] else "disagreement"
            sentences.append(
                f"In {check['tests']:,} tests, we found {outcome} with the {check['against']} "
                "posterior."
            )
        elif check["against"] == "none":
            sentences.append("There was no independent answer to verify the draws against.")
    sentences.append(f"Intervals are {Interval(**model['interval']).in_words} credible intervals.")
    return " ".join(sentences)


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


def _noise(model: dict[str, Any]) -> list[str]:
    sentences = []
    if model["spread"]:
        sentences.append(
            f"The log of the noise's sd was linear in {model['likelihood']['spread']}."
        )
    if ar1 := model["ar1"]:
        within = f" within each {ar1['by']}" if ar1["by"] else ""
        sentences.append(
            f"The noise was a stationary first-order autoregression{within}, with correlation ρ "
            f"over a step of {ar1['step']}."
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
            f"{text} for {'the coefficients' if whole else listing(names, 6)}"
            for text, names in users.items()
        ]
        rest += [] if users else block["statements"]
    parts += [f"{one['prior']} for {one['name']}" for one in rest if one["fixed"] is None]
    fixed = [f"{one['name']} at {one['fixed']:g}" for one in rest if one["fixed"] is not None]
    listed = "; ".join(parts[:-1]) + f"; and {parts[-1]}" if parts[2:] else listing(parts)
    return f"The priors were {listed}." + (
        f" We fixed {listing(fixed, len(fixed))}." if fixed else ""
    )
