"""The tables of an analysis's estimates, priors and checks."""

import pandas as pd

from veribayes.report.digits import (
    aligned,
    as_given,
    cells_of,
    chance,
    with_interval,
)
from veribayes.report.formats import Column, Table, words
from veribayes.report.names import Names
from veribayes.report.outcome import Outcome
from veribayes.storage.results import Results

_MOST_VARIED = 12
_FIGURES = ["mean", "sd", "lower", "median", "upper", "p_positive"]
_SOURCES = {"Exact": "the exact posterior", "Reference": "the reference posterior, without MCMC"}
_SYMBOLS = {
    "noise": "{} is the scale of the noise.",
    "shape": "{} is its degrees of freedom: the fewer, the heavier its tails.",
    "dispersion": "{} is the dispersion: a count with mean μ has the variance μ + ({} μ)².",
}


_KINDS = {
    "sd": "sd(…) is how widely effects vary, as a standard deviation.",
    "cor": "cor(…) is the correlation of two effects between levels.",
    "spread": "spread(…) is a slope of the log of the noise's sd.",
    "rho": "ρ is the correlation of the noise in rows one step apart.",
}


def estimate_cells(summary: pd.DataFrame) -> dict[str, list[str]]:
    return cells_of(summary, ["mean", "sd"])


def summary_columns(summary: pd.DataFrame, interval: str) -> list[Column]:
    cells = estimate_cells(summary)
    headings = {"mean": "Mean", "sd": "SD", "interval": interval}
    return [Column(heading, cells[key]) for key, heading in headings.items()]


def estimates(results: Results, names: Names) -> Table:
    """From the most precise source. Its data hold every source."""
    summary, truth = results.best_summary, results.model["truth"]
    outcome, parameters = Outcome.of(results, names), results.parameters
    described = [parameters[label] for label in summary.index]
    columns = [words("Parameter", names.parameters(summary.index))]
    columns += summary_columns(summary, results.interval_name)
    signed = zip(described, summary["p_positive"], strict=True)
    columns.append(Column("P(> 0)", [chance(p) * (one.support != "positive") for one, p in signed]))
    parts = [
        part[_FIGURES].add_prefix(f"{source.lower()}_")
        for source, part in results.summaries.items()
    ]
    notes = [
        _SYMBOLS[one.role].replace("{}", one.name) for one in described if one.role in _SYMBOLS
    ]
    notes += [text for kind, text in _KINDS.items() if kind in {one.variable for one in described}]
    slopes = [one.label for one in described if one.role == "slope"]
    if outcome.ratio and slopes and _slopes_are_differences(results):
        ratios = outcome.ratios(summary.loc[slopes])
        cells = dict(zip(slopes, with_interval(ratios), strict=True))
        heading = f"{outcome.ratio.capitalize()} ({results.interval_name})"
        columns.append(Column(heading, [cells.get(label, "") for label in summary.index]))
        notes.insert(0, _about_ratios(outcome.ratio, results))
        parts.append(ratios.add_prefix("ratio_"))
    if outcome.line != outcome.subject or outcome.line != outcome.mean:
        notes.insert(0, f"Coefficients are on the scale of {outcome.line}.")
    data = pd.concat(parts, axis=1)
    if truth:
        data["truth"] = pd.Series(truth)
        columns.append(Column("Truth", as_given(data["truth"])))
    source = _SOURCES.get(next(iter(results.summaries)), "the MCMC draws")
    note = " ".join(filter(None, [names.references, *notes]))
    return Table(
        f"Estimates, from {source}.", columns, data.rename_axis("parameter").reset_index(), note
    )


def _about_ratios(ratio: str, results: Results) -> str:
    interacts = any(parts[1:] for parts in results.model["wording"]["parts"].values())
    return f"Each {ratio} is a median, for one unit or against the reference level." + (
        f" That of an interaction is a ratio of two {ratio}s." * interacts
    )


def _slopes_are_differences(results: Results) -> bool:
    """Without an intercept, the coefficients of a category are heights, and give no ratio."""
    roles = {one.role for one in results.parameters.values()}
    return "intercept" in roles or not results.model["wording"]["levels"]


def draws(results: Results, names: Names) -> Table:
    summaries = dict(reversed(results.summaries.items()))
    together = pd.concat(summaries, names=["source"]).reset_index()
    together = together.set_index("parameter").loc[results.best_summary.index].reset_index()
    columns = [
        words("Parameter", names.parameters(together["parameter"])),
        words("Source", together["source"]),
        *summary_columns(together[_FIGURES], results.interval_name),
    ]
    caption = "The sampler's estimates" + ", each above the one without MCMC" * (len(summaries) > 1)
    return Table(f"{caption}.", columns, together[["parameter", "source", *_FIGURES]])


def priors(results: Results, names: Names) -> Table:
    blocks = results.model["prior"]["blocks"]
    lines = pd.DataFrame([one for block in blocks for one in block["statements"]])
    titles = map(names.parameter, lines["label"], lines["name"])
    joint = any("auto" in block["families"] for block in blocks)
    return Table(
        "Priors.",
        [words("Parameter", titles), words("Prior", lines["prior"])],
        lines[["label", "prior"]].set_axis(["parameter", "prior"], axis=1),
        "Automatic normal priors are joint, scaled to the data, and shown as marginals." * joint,
    )


def diagnostics(results: Results, names: Names) -> Table:
    figures = pd.DataFrame(results.record("check.json")["parameters"], dtype=float).T
    formats = {
        "r_hat": ("R-hat", 0.001),
        "ess_bulk": ("Bulk ESS", 1),
        "ess_tail": ("Tail ESS", 1),
        "mcse_mean": ("MCSE of mean", figures.get("mcse_mean", 1) / 10),
        "location_error": ("Location error", 0.1),
        "spread_error": ("Spread error", 0.1),
    }
    data = figures[[key for key in formats if key in figures]]
    columns = [words("Parameter", names.parameters(data.index))]
    columns += [
        Column(formats[key][0], aligned(data[key], formats[key][1])) for key in data.columns
    ]
    note = (
        "R-hat is near 1 if the chains agree. ESS is the effective sample size, and MCSE the Monte "
        "Carlo standard error."
    )
    if "location_error" in data:
        note += f" Errors are against the {results.model['source'].lower()} posterior, in units "
        note += "of Monte Carlo error."
    return Table("Sampler diagnostics.", columns, data.rename_axis("parameter").reset_index(), note)


def sensitivity(results: Results, names: Names) -> Table:
    data = results.table("sensitivity.csv")
    if data.empty:
        return Table(results.model["sensitivity"][0], [words("Prior", [])], data)
    data, every = data[data["factor"].isin([0.1, 1, 10])], data["parameter"].unique()
    data = data[data["parameter"].isin(every[:_MOST_VARIED])]
    chosen = data[data["factor"] == 1]
    columns = [
        words("Prior varied", chosen["varied"]),
        words("Parameter", names.parameters(chosen["parameter"])),
    ]
    headings = {0.1: "10 times narrower", 1: "As chosen", 10: "10 times wider"}
    keys = chosen[["varied", "parameter"]]
    stacked = pd.concat(keys.merge(data[data["factor"] == one], how="left") for one in headings)
    cells = with_interval(stacked)
    for at, heading in enumerate(headings.values()):
        columns.append(Column(heading, cells[at * len(keys) : (at + 1) * len(keys)]))
    omitted = (
        f"These are the first {_MOST_VARIED} of {len(every):,} parameters. "
        f"analyses/{results.name}/sensitivity.csv has all."
    )
    caption = f"Median and {results.interval_name} under other priors."
    return Table(caption, columns, data, omitted=omitted * (len(every) > _MOST_VARIED))
