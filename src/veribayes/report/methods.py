"""A methods paragraph, from what really ran."""

from typing import Any

from veribayes.config.analyses import Analysis
from veribayes.errors import counted, listing
from veribayes.storage.results import Results

_AUTOMATIC = "a weakly informative joint normal, scaled to the data,"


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
            + f" (target acceptance {sampler.target_accept:g}, seed {seed}).",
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
    kind = "highest-density" if model["interval"]["kind"] == "hdi" else "equal-tailed"
    sentences.append(
        f"Intervals are {model['interval']['probability'] * 100:g}% {kind} credible intervals."
    )
    return " ".join(sentences)


def _priors(model: dict[str, Any]) -> str:
    coefficients, *others = (block["statements"] for block in model["prior"]["blocks"])
    users: dict[str, list[str]] = {}
    for statement, family in zip(coefficients, model["prior"]["families"], strict=True):
        text = _AUTOMATIC if family == "auto" else statement["prior"]
        users.setdefault(text, []).append(statement["name"])
    parts = [
        f"{text} for {'the coefficients' if len(users) == 1 else listing(names, 6)}"
        for text, names in users.items()
    ]
    rest = [statement for block in others for statement in block]
    parts += [f"{one['prior']} for {one['name']}" for one in rest if one["fixed"] is None]
    fixed = [f"{one['name']} at {one['fixed']:g}" for one in rest if one["fixed"] is not None]
    return f"The priors were {listing(parts)}." + (f" We fixed {listing(fixed)}." if fixed else "")
