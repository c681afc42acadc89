"""A methods paragraph, from what really ran."""

from typing import Any

from veribayes.config.analyses import Analysis
from veribayes.errors import counted, listing
from veribayes.storage.results import Results, short_name

_EXACT = {
    "known": "With σ known, the posterior is normal, and was computed in closed form.",
    "conjugate": "The posterior is Normal-Inverse-Gamma, and was computed in closed form.",
    "quadrature": "The exact posterior was computed by integrating numerically over σ.",
    None: "This model has no exact posterior, so estimates come from the draws.",
}


def methods(results: Results, analysis: Analysis, seed: int, versions: dict[str, str]) -> str:
    model, rows = results.model, results.model["rows"]
    noise = "normal" if analysis.likelihood.gaussian else "Student-t"
    if analysis.likelihood.nu:
        noise += f" (ν = {analysis.likelihood.nu:g})"
    sentences = [
        f"We fitted the Bayesian linear regression {model['formula']}, with {noise} noise"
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
        _EXACT[model["method"]],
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
                f"In {check['tests']:,} tests, we found {outcome} with the exact posterior."
            )
    kind = "highest-density" if model["interval"]["kind"] == "hdi" else "equal-tailed"
    sentences.append(
        f"Intervals are {model['interval']['probability'] * 100:g}% {kind} credible intervals."
    )
    return " ".join(sentences)


def _priors(model: dict[str, Any]) -> str:
    prior = model["prior"]
    *coefficients, (sigma, sigma_prior) = prior["text"].items()
    users: dict[str, list[str]] = {}
    for (name, text), family in zip(coefficients, prior["families"], strict=True):
        automatic = "a weakly informative joint normal, scaled to the data,"
        users.setdefault(automatic if family == "auto" else text, []).append(short_name(name))
    parts = [
        f"{text} for {'the coefficients' if len(users) == 1 else listing(names, 6)}"
        for text, names in users.items()
    ]
    known = prior["sigma"].get("value")
    parts += [] if known else [f"{sigma_prior} for {sigma}"]
    parts += [f"{model['nu_prior']} for ν"] * ("nu" in model["parameters"])
    return f"The priors were {listing(parts)}." + (
        f" The noise scale σ was fixed at {known:g}." if known else ""
    )
