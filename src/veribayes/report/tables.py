"""Every table of the report."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from veribayes.report.digits import ABSENT, chance, rounded, significant
from veribayes.report.formats import Table
from veribayes.storage.results import Results

_MOST_VARIED = 12


def estimates(results: Results) -> Table:
    names, truth = results.best_summary.index, results.model["truth"]
    shown = {"Parameter": results.names(names)}
    for source, summary in results.summaries.items():
        cells = estimate_cells(summary)
        shown |= {f"{source}/Mean": cells["mean"], f"{source}/SD": cells["sd"]}
        shown[f"{source}/{results.interval_name}"] = cells["interval"]
        if summary is results.best_summary:
            shown[f"{source}/P(> 0)"] = [
                chance(value) if results.parameters[str(name)].support != "positive" else ""
                for name, value in summary["p_positive"].items()
            ]
    columns = ["mean", "sd", "lower", "median", "upper", "p_positive"]
    parts = [
        part[columns].add_prefix(f"{source.lower()}_") for source, part in results.summaries.items()
    ]
    data = pd.concat(parts, axis=1)
    if truth:
        shown["Truth"] = [
            f"{truth[name]:g}".replace("-", "−") if name in truth else "" for name in names
        ]
        data["truth"] = pd.Series(truth)
    caption = "Estimates. MCMC figures stop at the digit that Monte Carlo error reaches."
    return Table(
        caption if "MCMC" in results.summaries else "Estimates.",
        shown,
        data.reset_index(),
        grouped=True,
    )


def estimate_cells(summary: pd.DataFrame) -> dict[str, list[str]]:
    units = (summary["upper"] - summary["lower"]) / 200
    if "mcse_mean" in summary:
        units = units.clip(lower=summary["mcse_mean"])
    if "error" in summary:
        units = units.clip(lower=(summary["error"] * summary["sd"]).replace(math.inf, 0))
    cells = {
        key: list(map(rounded, summary[key], units)) for key in ("mean", "sd", "lower", "upper")
    }
    ends = zip(cells["lower"], cells["upper"], strict=True)
    return cells | {"interval": [a if a == b == ABSENT else f"{a} to {b}" for a, b in ends]}


def priors(results: Results) -> Table:
    model = results.model
    lines = pd.DataFrame([one for block in model["prior"]["blocks"] for one in block["statements"]])
    shown = {"Parameter": list(lines["name"]), "Prior": list(lines["prior"])}
    caption = "Priors."
    if any("auto" in block["families"] for block in model["prior"]["blocks"]):
        caption += " Automatic normal ones are joint, scaled to the data, and shown as marginals."
    return Table(
        caption, shown, lines[["label", "prior"]].set_axis(["parameter", "prior"], axis=1), 2
    )


def diagnostics(results: Results) -> Table:
    figures = pd.DataFrame(results.record("check.json")["parameters"], dtype=float).T
    formats: dict[str, tuple[str, Callable[[float], str]]] = {
        "r_hat": ("R-hat", lambda value: rounded(value, 0.001)),
        "ess_bulk": ("Bulk ESS", lambda value: rounded(value, 1)),
        "ess_tail": ("Tail ESS", lambda value: rounded(value, 1)),
        "mcse_mean": ("MCSE of mean", lambda value: significant(value, 2)),
        "location_error": ("Location error", lambda value: rounded(value, 0.1)),
        "spread_error": ("Spread error", lambda value: rounded(value, 0.1)),
    }
    data = figures[[key for key in formats if key in figures]]
    shown = {"Parameter": results.names(data.index)}
    shown |= {formats[key][0]: list(map(formats[key][1], data[key])) for key in data.columns}
    caption = "Sampler diagnostics."
    if "location_error" in data:
        caption += f" Errors are against the {results.model['source'].lower()} posterior, in units "
        caption += "of Monte Carlo error."
    return Table(caption, shown, data.rename_axis("parameter").reset_index())


def sensitivity(results: Results) -> Table:
    data = results.table("sensitivity.csv")
    if data.empty:
        return Table(results.model["sensitivity"][0], {"Prior": []}, data)
    data = data[data["factor"].isin([0.1, 1, 10])]
    data = data[data["parameter"].isin(data["parameter"].unique()[:_MOST_VARIED])]
    units = ((results.best_summary["upper"] - results.best_summary["lower"]) / 200).to_dict()
    chosen = data[data["factor"] == 1]
    shown = {
        "Prior varied": list(chosen["varied"]),
        "Parameter": results.names(chosen["parameter"]),
    }
    for factor, heading in {0.1: "10 times narrower", 1: "As chosen", 10: "10 times wider"}.items():
        rows = chosen[["varied", "parameter"]].merge(data[data["factor"] == factor], how="left")
        shown[heading] = [
            "{} ({} to {})".format(*(rounded(value, units[name]) for value in values))
            for name, *values in rows[["parameter", "median", "lower", "upper"]].to_numpy()
        ]
    cut = f", for the first {_MOST_VARIED} parameters" if len(units) > _MOST_VARIED else ""
    return Table(f"Median and {results.interval_name} under other priors{cut}.", shown, data, 2)


def predictions(results: Results) -> Table:
    record = results.record("predictions.json")
    data = results.table("predictions.csv", nrows=record["shown"])[record["columns"]]
    units, interval = (data["mean_upper"] - data["mean_lower"]) / 200, results.interval_name

    def span(prefix: str, units: "pd.Series[float]" = units) -> list[str]:
        ends = (map(rounded, data[f"{prefix}{end}"], units) for end in ("lower", "upper"))
        return list(map("{} to {}".format, *ends))

    predictors = dict(list(record["predictors"].items())[:6])
    shown = {"Row": [str(row + 1) for row in range(len(data))]}
    shown |= {f"{name} ": values for name, values in predictors.items()}  # apart from our headings
    shown["Mean"] = list(map(rounded, data["mean"], units))
    shown[f"{interval} of the mean"] = span("mean_")
    if "lower" in data:
        shown[f"{interval} of a new value"] = span("")
    if "response_median" in data:
        shown["Median, untransformed"] = list(map(significant, data["response_median"]))
    if "response_lower" in data:
        wide = (data["response_upper"] - data["response_lower"]) / 200
        shown["Median, untransformed"] = list(map(rounded, data["response_median"], wide))
        shown[f"{interval}, untransformed"] = span("response_", wide)
    flags = data.filter(["extrapolated", "new_level"]).rename(columns={"new_level": "new level"})
    shown["Note"] = [", ".join(flags.columns[row]) for row in flags.to_numpy(bool)]
    caption = f"Predictions of {results.model['response']}"
    caption += "" if record["groups"] else " in the population, without level effects"
    caption += (
        f", for the first {len(data)} of {record['rows']:,} rows"
        if len(data) < record["rows"]
        else ""
    )
    caption += f". Outside the data: {record['extrapolated']:,}"
    if record["new_levels"]:
        caption += f". With a new level, whose effect is unknown: {record['new_levels']:,}"
    caption += f". Left empty for missing values: {record['empty']:,}" if record["empty"] else ""
    return Table(
        f"{caption}.",
        shown,
        pd.concat([pd.DataFrame(predictors), data], axis=1),
        1 + len(predictors),
    )


def comparison(results: Results) -> Table:
    data = results.table("comparison.csv")
    headings = {
        "elpd_loo": "elpd",
        "elpd_se": "SE",
        "elpd_diff": "Difference",
        "diff_se": "SE of difference",
    }
    shown = {"Analysis": list(data["analysis"])}
    shown |= {name: [rounded(value, 0.1) for value in data[key]] for key, name in headings.items()}
    shown["Stacking weight"] = [rounded(value, 0.01) for value in data["stacking_weight"]]
    caption = "Leave-one-out scores, and the weights of the mixture that predicts best."
    for prior in data["bayes_factor_prior"].dropna().unique():
        if prior == "written":
            usable = data["log_evidence"].where(data["log_bayes_factor"].notna())
            shown["Log evidence"] = [rounded(value, 0.1) for value in usable]
        shown["Log Bayes factor"] = [rounded(value, 0.01) for value in data["log_bayes_factor"]]
        caption += f" Bayes factors are against the best model, under the {prior} priors."
    shown["R²"] = [rounded(value, 0.01) for value in data["r2"]]
    return Table(caption, shown, data)


def sweep(results: Results) -> Table:
    data = results.table("summary.csv")
    grid = {"n": "n", "sigma": "σ", "assumed_sigma": "Assumed σ", "precision": "α", "xi": "ξ"}
    shown = {name: [f"{value:g}" for value in data[key]] for key, name in grid.items()}
    shown["S/N"] = list(map(significant, data["signal_to_noise"]))
    shown["Squared error"] = list(map(rounded, data["mse"], data["mse_se"]))
    shown["SE"] = list(map(rounded, data["mse_se"], data["mse_se"]))
    shown["Coverage"] = [f"{value:.1%}" for value in data["coverage"]]
    return Table("Every cell of the sweep.", shown, data, 0)


def calibration(results: Results) -> Table:
    data = results.table("summary.csv")
    shown = {
        "Quantity": [results.record("check.json")["names"][key] for key in data["quantity"]],
        "Largest gap from uniform": [rounded(value, 0.001) for value in data["largest_gap"]],
        "Inside the band": ["yes" if inside else "no" for inside in data["inside_band"]],
    }
    return Table("The ranks of each quantity.", shown, data)


def words(caption: str, headings: list[str], rows: list[tuple[Any, ...]]) -> Table:
    """A table that is the same to read and to store."""
    data = pd.DataFrame(rows, columns=headings)
    shown = {
        name: [ABSENT if row[i] is None else str(row[i]) for row in rows]
        for i, name in enumerate(headings)
    }
    return Table(caption, shown, data, len(headings))


OF_AN_ANALYSIS = {
    table.__name__: table for table in (estimates, priors, diagnostics, sensitivity, predictions)
}
