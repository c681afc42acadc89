"""The tables of an analysis's questions, effect sizes and model average."""

import math
from typing import Any

import pandas as pd

from veribayes.config.analyses import Analysis
from veribayes.errors import counted, listing
from veribayes.report.digits import ABSENT, chance, rounded, significant
from veribayes.report.formats import Table
from veribayes.report.tables import estimate_cells
from veribayes.storage.results import Results

_MODELS_SHOWN = 10
_OTHER_SCALES = {"response": "Untransformed", "ratio": "Ratio", "in_sigma": "In units of σ"}
_NOTHING = Table("", {"Nothing applies": []}, pd.DataFrame(columns=["mean"]))


def tables_of(results: Results, analysis: Analysis) -> dict[str, Table]:
    unasked, interval = results.views["unasked"], results.interval_name
    sizes = unasked["standardised"]
    found = {"standardised": _answer(sizes, interval) if sizes else _NOTHING}
    if analysis.questions:
        for name, record in results.record("questions.json")["answers"].items():
            found[f"question-{name}"] = _answer(record, interval)
    else:
        for kind in ("means", "contrasts"):
            records = [record for record in unasked["answers"] if record["kind"] == kind]
            joined = _joined(records, kind, results.model["response"]) if records else None
            found[kind] = _answer(joined, interval) if joined else _NOTHING
    if analysis.average:
        found |= {"terms": _terms(results), "models": _models(results)}
        found["averaged"] = _averaged(results)
    return found


def with_interval(figures: pd.DataFrame) -> list[str]:
    """Cells such as "1.2 (0.8 to 1.5)"."""
    return [
        ABSENT
        if pd.isna(lower)
        else "{} ({} to {})".format(
            *(rounded(v, (upper - lower) / 20) for v in (mid, lower, upper))
        )
        for mid, lower, upper in figures[["median", "lower", "upper"]].to_numpy()
    ]


def _answer(record: dict[str, Any], interval: str) -> Table:
    labels, figures = record["labels"], pd.DataFrame(record["figures"]).astype(float)
    shown = {f"{name} ": cells for name, cells in labels.items()}  # apart from our headings
    shown |= _summary(figures, interval)
    chances = {"p_positive": "P(> 0)", "p_rope": "P(in ROPE)", "probability": "P(hypothesis)"}
    if record.get("kind") == "means" or "probability" in figures:
        del chances["p_positive"]
    shown |= {name: list(map(chance, figures[k])) for k, name in chances.items() if k in figures}
    for prefix, heading in _OTHER_SCALES.items():
        if f"{prefix}_median" in figures:
            ends = {end: figures[f"{prefix}_{end}"] for end in ("median", "lower", "upper")}
            shown[heading] = with_interval(pd.DataFrame(ends))
    if "estimable" in figures:
        figures["estimable"] = figures["estimable"] != 0
        shown["estimable"] = list(map(str, figures["estimable"]))
    caption = [f"{record['title']}.", *record["notes"]]
    if "in_sigma_median" in figures:
        caption.append("Sizes in units of σ are medians, with their intervals.")
    if len(figures) < record["rows"]:
        caption.append(f"These are the first {len(figures)} of {record['rows']:,} rows.")
    data = pd.concat([pd.DataFrame(labels), figures], axis=1)
    return Table(" ".join(caption), shown, data, len(labels))


def _summary(figures: pd.DataFrame, interval: str) -> dict[str, list[str]]:
    cells = estimate_cells(figures)
    return {"Mean": cells["mean"], "SD": cells["sd"], interval: cells["interval"]}


def _joined(records: list[dict[str, Any]], kind: str, response: str) -> dict[str, Any]:
    """Answers of one kind as one. A column takes the place of each first note, on averaging."""
    rows = [
        (" × ".join(one["of"]), ", ".join(cells), listing(one["averaged_over"], 3) or ABSENT)
        for one in records
        for cells in zip(*one["labels"].values(), strict=True)
    ]
    headings = ["Of", "Level" if kind == "means" else "Contrast", "Averaged over"]
    labels, notes = pd.DataFrame(rows, columns=headings), []
    if any(one["averaged_over"] for one in records):
        notes = ["The other columns are averaged over as they occur in the fitted rows."]
    else:
        del labels["Averaged over"]
    return {
        "kind": kind,
        "title": f"Means of {response}" if kind == "means" else f"Differences in {response}",
        "notes": notes + list(dict.fromkeys(note for one in records for note in one["notes"][1:])),
        "rows": len(rows),
        "labels": labels.to_dict("list"),
        "figures": pd.concat([pd.DataFrame(one["figures"]) for one in records], ignore_index=True),
    }


def _terms(results: Results) -> Table:
    data = results.table("average/terms.csv")
    shown = {
        "Term": list(data["term"]),
        "Prior inclusion": list(map(chance, data["prior_inclusion"])),
        "Inclusion": list(map(chance, data["inclusion"])),
        "Log Bayes factor": [rounded(value, 0.01) for value in data["log_bayes_factor"]],
        "Odds": list(map(_odds, data["log_bayes_factor"])),
    }
    caption = (
        "The probability that each term belongs in the model. Its Bayes factor compares the models "
        "that hold its parts, and no interaction that needs it."
    )
    return Table(caption, shown, data)


def _odds(log_odds: float) -> str:
    size = (
        "over a million" if abs(log_odds) > math.log(1e6) else significant(math.exp(abs(log_odds)))
    )
    return f"{size} to 1 {'for' if log_odds >= 0 else 'against'}"


def _models(results: Results) -> Table:
    data = results.table("average/models.csv", nrows=_MODELS_SHOWN)
    shown = {
        "Terms": list(data["terms"]),
        "Probability": list(map(chance, data["probability"])),
        "Log Bayes factor": [rounded(value, 0.01) for value in data["log_bayes_factor"]],
        "R²": [rounded(value, 0.01) for value in data["r2"]],
    }
    total = counted(results.record("average.json")["models"], "model")
    caption = f"The most probable of {total}. Bayes factors are against `1`, the intercept alone."
    return Table(caption, shown, data)


def _averaged(results: Results) -> Table:
    data = results.table("average/summary.csv")
    shown = {"Parameter": results.names(data["parameter"]), **_summary(data, results.interval_name)}
    caption = "Estimates averaged over the models. A coefficient is 0 in those that lack it."
    return Table(caption, shown, data)
