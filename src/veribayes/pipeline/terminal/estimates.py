"""One analysis's estimates as text: from a job's log as soon as it has them, or else from disk."""

import json
from pathlib import Path

import pandas as pd

from veribayes.config.analyses import Interval
from veribayes.errors import counted
from veribayes.report.digits import chance
from veribayes.report.tables import estimate_cells
from veribayes.storage.results import Results

_MOST_ROWS = 40
_SOURCES = {"Exact": "exact", "Reference": "without MCMC", "MCMC": "from the draws"}


def from_log(line: str, interval: Interval) -> str:
    noted = json.loads(line)
    return _text(pd.DataFrame(noted.pop("summary")).astype(float), interval, **noted)


def from_files(name: str, files: list[Path], interval: Interval) -> str:
    results = Results(name, files)
    model, summary = results.model, results.best_summary
    names = [(one.name, one.support) for one in map(results.parameters.__getitem__, summary.index)]
    source = next(iter(results.summaries))
    return _text(summary, interval, model["formula"], model["rows"]["used"], source, names)


def _text(
    summary: pd.DataFrame,
    interval: Interval,
    formula: str,
    rows: int,
    source: str,
    parameters: list[tuple[str, str]],
) -> str:
    """`parameters` are each one's name and support."""
    cells, (names, supports) = estimate_cells(summary), zip(*parameters, strict=True)
    columns = {"Mean": cells["mean"], "SD": cells["sd"], interval.heading: cells["interval"]}
    columns["P(> 0)"] = [
        "" if support == "positive" else chance(value)
        for support, value in zip(supports, summary["p_positive"], strict=True)
    ]
    with pd.option_context("display.unicode.east_asian_width", True):
        table = pd.DataFrame(columns, index=names).to_string(max_rows=_MOST_ROWS, col_space=8)
    heading = f"Estimates for {formula} ({counted(rows, 'row')}, {_SOURCES[source]})"
    cut = [f"The report has all {len(names):,} parameters."] * (len(names) > _MOST_ROWS)
    return "\n".join(["", heading, *map(str.rstrip, table.splitlines()), *cut])
