"""The tables of an analysis's questions, effect sizes and model average."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from veribayes.config.analyses import Analysis
from veribayes.errors import listing
from veribayes.report.digits import ABSENT, aligned, chance, prefixed, significant, with_interval
from veribayes.report.formats import Column, Table, words
from veribayes.report.names import Names
from veribayes.report.outcome import Outcome
from veribayes.report.tables import summary_columns
from veribayes.storage.results import Results

_MODELS_SHOWN = 10
_NOTHING = Table("", [words("Nothing applies", [])], pd.DataFrame(columns=["mean"]))
_CHANCES = {"p_positive": "P(> 0)", "p_rope": "P(in ROPE)", "probability": "P(hypothesis)"}
# An answer's notes name the columns of its file. The page has headings instead.
_HEADINGS_IN_NOTES = {
    "p_rope is the probability of lying": "P(in ROPE) is the probability of lying in the region "
    "of practical equivalence,",
    "The response_ columns undo": "The untransformed figures undo",
    "`per` gives": "Per gives",
    "The ratio_ columns give": "The last figures give",
}


def tables_of(results: Results, names: Names, analysis: Analysis) -> dict[str, Table]:
    unasked, found = results.views["unasked"], {"standardised": _NOTHING}
    if sizes := unasked["standardised"]:
        table = _answer(results, names, sizes)
        terms = words("Term", map(names.term, sizes["labels"]["term"]))
        found["standardised"] = replace(table, columns=[terms, *table.columns[1:]])
    if analysis.questions:
        for name, record in results.record("questions.json")["answers"].items():
            found[f"question-{name}"] = _answer(results, names, record, name)
    else:
        for kind in ("means", "contrasts"):
            records = [record for record in unasked["answers"] if record["kind"] == kind]
            found[kind] = _joined(results, names, records, kind) if records else _NOTHING
    if analysis.average:
        found |= {"terms": _terms(results, names), "models": _models(results, names)}
        found["averaged"] = _averaged(results, names)
    return found


def _answer(results: Results, names: Names, record: dict[str, Any], question: str = "") -> Table:
    labels, figures = record["labels"], pd.DataFrame(record["figures"]).astype(float)
    own = {"contrast": "Contrast", "hypothesis": "Hypothesis", "per": "Per"}
    columns = [words(own.get(name, names.column(name)), cells) for name, cells in labels.items()]
    columns += summary_columns(figures, results.interval_name)
    signless = record.get("kind") == "means" or "probability" in figures
    for key, heading in _CHANCES.items():
        if key in figures and not (signless and key == "p_positive"):
            columns.append(Column(heading, list(map(chance, figures[key]))))
    ratio = (Outcome.of(results, names).ratio or "ratio").capitalize()
    scales = {"response_": "Untransformed", "ratio_": ratio, "in_sigma_": "In units of σ"}
    for prefix, heading in scales.items():
        if f"{prefix}median" in figures:
            columns.append(Column(heading, with_interval(prefixed(figures, prefix))))
    if "estimable" in figures:
        figures["estimable"] = figures["estimable"] != 0
        columns.append(words("estimable", figures["estimable"]))
    note = " ".join([*map(names.in_title, record["notes"][:1]), *record["notes"][1:]])
    for column, heading in _HEADINGS_IN_NOTES.items():
        note = note.replace(column, heading)
    if "in_sigma_median" in figures:
        note += " Sizes in units of σ, the noise's scale, are medians with their intervals."
    if "ratio_median" in figures and results.model["outcome"]["link"]:
        note += f" Each {ratio.lower()} compares rows that are otherwise alike."
        note += " There is none where it depends on an averaged column." * bool(
            figures["ratio_median"].isna().any()
        )
    omitted = (
        f"These are the first {len(figures)} of {record['rows']:,} rows. "
        f"analyses/{results.name}/questions/{question}.csv has all."
    ) * (len(figures) < record["rows"])
    data = pd.concat([pd.DataFrame(labels), figures], axis=1)
    return Table(f"{names.in_title(record['title'])}.", columns, data, note, omitted)


def _joined(results: Results, names: Names, records: list[dict[str, Any]], kind: str) -> Table:
    """Answers of one kind as one. A column takes the place of each first note, on averaging."""
    rows = [
        (
            " × ".join(map(names.column, one["of"])),
            ", ".join(cells),
            listing(map(names.column, one["averaged_over"]), 3) or ABSENT,
        )
        for one in records
        for cells in zip(*one["labels"].values(), strict=True)
    ]
    headings = ["Of", "Level" if kind == "means" else "Contrast", "Averaged over"]
    labels, notes = pd.DataFrame(rows, columns=headings), []
    if any(one["averaged_over"] for one in records):
        notes = ["The other columns are averaged over as they occur in the fitted rows."]
    else:
        del labels["Averaged over"]
    subject = Outcome.of(results, names).mean
    record = {
        "kind": kind,
        "title": f"Means of {subject}" if kind == "means" else f"Differences in {subject}",
        "notes": notes + list(dict.fromkeys(note for one in records for note in one["notes"][1:])),
        "rows": len(rows),
        "labels": labels.to_dict("list"),
        "figures": pd.concat([pd.DataFrame(one["figures"]) for one in records], ignore_index=True),
    }
    return _answer(results, names, record)


def _terms(results: Results, names: Names) -> Table:
    data = results.table("average/terms.csv")
    columns = [
        words("Term", map(names.formula_term, data["term"])),
        Column("Prior inclusion", list(map(chance, data["prior_inclusion"]))),
        Column("Inclusion", list(map(chance, data["inclusion"]))),
        Column("Log Bayes factor", aligned(data["log_bayes_factor"], 0.01)),
        words("Odds", map(_odds, data["log_bayes_factor"])),
    ]
    note = (
        "A term's Bayes factor compares the models that hold its parts, and no interaction that "
        "needs it."
    )
    return Table("The probability that each term belongs in the model.", columns, data, note)


def _odds(log_odds: float) -> str:
    huge = abs(log_odds) > math.log(1e6)
    size = "over a million" if huge else significant([math.exp(abs(log_odds))])[0]
    return f"{size} to 1 {'for' if log_odds >= 0 else 'against'}"


def _models(results: Results, names: Names) -> Table:
    data = results.table("average/models.csv", nrows=_MODELS_SHOWN)
    columns = [
        words(
            "Terms", (" + ".join(map(names.formula_term, t.split(" + "))) for t in data["terms"])
        ),
        Column("Probability", list(map(chance, data["probability"]))),
        Column("Log Bayes factor", aligned(data["log_bayes_factor"], 0.01)),
        Column("R²", aligned(data["r2"], 0.01)),
    ]
    total = results.record("average.json")["models"]
    omitted = (
        f"These are {len(data)} of {total:,} models. analyses/{results.name}/average/models.csv "
        "has more."
    ) * (len(data) < total)
    note = "Bayes factors are against `1`, the intercept alone."
    return Table("The most probable models.", columns, data, note, omitted)


def _averaged(results: Results, names: Names) -> Table:
    data = results.table("average/summary.csv")
    columns = [words("Parameter", names.parameters(data["parameter"]))]
    columns += summary_columns(data, results.interval_name)
    note = f"A coefficient is 0 in the models that lack it. {names.references}"
    return Table("Estimates averaged over the models.", columns, data, note)
