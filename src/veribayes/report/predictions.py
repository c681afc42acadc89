"""The table of predictions for new rows."""

import pandas as pd

from veribayes.errors import listing
from veribayes.report.digits import aligned, cells_of, prefixed, significant, spans, with_interval
from veribayes.report.formats import Column, Table, words
from veribayes.report.names import Names
from veribayes.report.outcome import Outcome
from veribayes.storage.results import Results

_MOST_PREDICTORS = 6


def predictions(results: Results, names: Names) -> Table:
    record = results.record("predictions.json")
    data = results.table("predictions.csv", nrows=record["shown"])[record["columns"]]
    predictors = dict(list(record["predictors"].items())[:_MOST_PREDICTORS])
    columns = [words("Row", range(1, len(data) + 1))]
    columns += [words(names.column(name), values) for name, values in predictors.items()]
    columns += _predicted(data, results)
    flags = data.filter(["extrapolated", "new_level"]).rename(columns={"new_level": "new level"})
    if flags.to_numpy(bool).any():
        columns.append(words("Note", (", ".join(flags.columns[r]) for r in flags.to_numpy(bool))))
    subject = Outcome.of(results, names).mean
    if results.model["outcome"]["trials"] and "lower" in data:
        subject += ", and of the number of successes"
    caption = f"Predictions of {subject}"
    caption += "." if record["groups"] else " in the population, without level effects."
    counts = {
        "Rows outside the data": record["extrapolated"],
        "With a new level, whose effect is unknown": record["new_levels"],
        "Left empty for missing values": record["empty"],
    }
    note = " ".join(f"{what}: {count:,}." for what, count in counts.items() if count)
    cuts = {
        f"the first {len(data)} of {record['rows']:,} rows": len(data) < record["rows"],
        f"the first {len(predictors)} of {len(record['predictors']):,} given columns": (
            len(predictors) < len(record["predictors"])
        ),
    }
    cut = listing(what for what, made in cuts.items() if made)
    omitted = cut and f"These are {cut}. analyses/{results.name}/predictions.csv has all."
    return Table(
        caption, columns, pd.concat([pd.DataFrame(predictors), data], axis=1), note, omitted
    )


def _predicted(data: pd.DataFrame, results: Results) -> list[Column]:
    interval, outcome, columns = results.interval_name, results.model["outcome"], []
    if outcome["trials"]:
        cells = with_interval(prefixed(data, "probability_").assign(median=data["probability"]))
        columns.append(Column(f"Chance ({interval})", cells))
        if "lower" not in data:  # the new rows have no trials to count successes in
            return columns
    line = cells_of(prefixed(data, "mean_").assign(mean=data["mean"]), ["mean"])
    if outcome["success"]:  # a new value is just a yes or a no
        return [Column("Chance", line["mean"]), Column(interval, line["interval"])]
    columns += [Column("Mean", line["mean"]), Column(f"{interval} of the mean", line["interval"])]
    if "lower" in data:
        cells = cells_of(data[["lower", "upper"]], [])["interval"]
        if outcome["link"]:  # whole numbers
            cells = spans(aligned(data["lower"], 1), aligned(data["upper"], 1))
        columns.append(Column(f"{interval} of a new value", cells))
    if "response_lower" in data:
        cells = with_interval(prefixed(data, "response_"))
        columns.append(Column(f"New value, untransformed: median ({interval})", cells))
    elif "response_median" in data:
        columns.append(Column("Median, untransformed", significant(data["response_median"])))
    return columns
