"""The tables that span several fits: comparisons, models side by side, sweeps and calibrations."""

from collections.abc import Sequence

import pandas as pd

from veribayes.errors import counted
from veribayes.report.digits import aligned, as_given, significant, with_interval
from veribayes.report.formats import Column, Table, words
from veribayes.report.names import Names
from veribayes.report.outcome import Outcome
from veribayes.storage.results import Results

_SWEEP_NOTE = (
    "n is the number of rows, and σ the noise's sd. α is the prior precision, 1 / sd² of each "
    "coefficient. ξ is α over the noise precision: how strongly the prior pulls. S/N is the "
    "signal-to-noise ratio: the sd of the true line over σ. SE is the standard error of the "
    "squared error, and coverage is how often an interval holds the truth."
)


def comparison(results: Results) -> Table:
    data = results.table("comparison.csv")
    headings = {"elpd_loo": "elpd", "elpd_se": "SE", "elpd_diff": "Difference"}
    headings["diff_se"] = "SE of difference"
    columns = [words("Analysis", data["analysis"])]
    columns += [Column(heading, aligned(data[key], 0.1)) for key, heading in headings.items()]
    columns.append(Column("Stacking weight", aligned(data["stacking_weight"], 0.01)))
    note = (
        "elpd is the expected log predictive density of left-out rows: higher is better. SE is a "
        "standard error. Differences are from the first row. A stacking weight is a model's share "
        "in the mixture with the highest elpd."
    )
    for prior in data["bayes_factor_prior"].dropna().unique():
        if prior == "written":
            usable = data["log_evidence"].where(data["log_bayes_factor"].notna())
            columns.append(Column("Log evidence", aligned(usable, 0.1)))
        columns.append(Column("Log Bayes factor", aligned(data["log_bayes_factor"], 0.01)))
        note += f" Bayes factors use the {prior} priors, against the model with the most evidence."
    columns.append(Column("R²", aligned(data["r2"], 0.01)))
    note += " R² judges only the fitted means, so it cannot choose a family."
    return Table("Leave-one-out scores.", columns, data, note)


def side_by_side(models: Sequence[tuple[Results, Names]]) -> Table:
    """A column for each model. Coefficients come first, in the order in which they appear."""
    titles: dict[str, str] = {}
    for of_line in (True, False):
        for results, names in models:
            for label, one in results.parameters.items():
                if (one.role in ("intercept", "slope")) == of_line:
                    titles.setdefault(label, names.parameter(label))
    columns, notes, summaries = [words("Parameter", titles.values())], [], {}
    for results, names in models:
        summaries[results.name] = summary = results.best_summary[["median", "lower", "upper"]]
        cells = dict(zip(summary.index, with_interval(results.best_summary), strict=True))
        columns.append(Column(results.name, [cells.get(label, "") for label in titles]))
        model = results.model
        notes.append(
            f"{results.name}: {Outcome.of(results, names).line}, with {model['family']['title']}, "
            f"{counted(model['rows']['used'], 'row')}."
        )
    references = [names.references for _, names in models]
    if len(set(references)) > 1:
        notes = [f"{note} {own}".strip() for note, own in zip(notes, references, strict=True)]
    elif references[0]:
        notes.append(references[0])
    interval = models[0][0].interval_name
    data = pd.concat(summaries, names=["analysis"]).reset_index()
    caption = f"Estimates side by side: the median, and the {interval}."
    return Table(caption, columns, data, " ".join(notes))


def sweep(results: Results) -> Table:
    data = results.table("summary.csv")
    grid = {"n": "n", "sigma": "σ", "assumed_sigma": "Assumed σ", "precision": "α"}
    columns = [Column(heading, as_given(data[key])) for key, heading in grid.items()]
    columns += [
        Column("ξ", significant(data["xi"], 1)),
        Column("S/N", significant(data["signal_to_noise"], 2)),
        Column("Squared error", aligned(data["mse"], data["mse_se"])),
        Column("SE", aligned(data["mse_se"], data["mse_se"])),
        Column("Coverage", [f"{value:.1%}" for value in data["coverage"]]),
    ]
    return Table("Every cell of the sweep.", columns, data, _SWEEP_NOTE)


def calibration(results: Results, titles: dict[str, str]) -> Table:
    data = results.table("summary.csv")
    columns = [
        words("Quantity", map(titles.__getitem__, data["quantity"])),
        Column("Largest gap from uniform", aligned(data["largest_gap"], 0.001)),
        Column("Inside the band", ["yes" if inside else "no" for inside in data["inside_band"]]),
    ]
    return Table("The ranks of each quantity.", columns, data)
