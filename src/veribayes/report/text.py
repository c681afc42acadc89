"""The report's verdicts, findings, estimates and answers, as plain text."""

import pandas as pd

from veribayes.report.document import Document
from veribayes.report.formats import Table
from veribayes.report.sections import Section

_MOST_ROWS = 40


def to_text(document: Document) -> str:
    # A terminal shows the end, so failures come last.
    blocks = ["\n".join(_lines(document, section)) for section in reversed(document.judged)]
    blocks += [f"{one.name}: {one.findings[0]}" for one in document.comparisons]
    return "\n\n".join(blocks) + "\n"


def _lines(document: Document, section: Section) -> list[str]:
    heading, results = f"{section.name}: {section.verdict}", section.results
    if section.kind == "analysis":
        heading += f"    {results.model['formula']}    {results.model['rows']['used']:,} rows"
    elif section.kind == "each":
        heading += f"    {document.project.analyses[section.name].formula}    {section.tally}"
    lines = [heading, *section.findings, *section.messages]
    for name, table in section.tables.items():
        if name in ("estimates", "each"):
            lines += _plain(table)
        elif name.startswith("question-") or name in ("variance", "terms"):
            lines += ["", f"{name.removeprefix('question-')}: {table.caption}", *_plain(table)]
    lines += [f"Warning: {text}" for text in section.warnings[:_MOST_ROWS]]
    if rest := section.warnings[_MOST_ROWS:]:
        lines.append(f"The report has {len(rest):,} more warnings.")
    return lines


def _plain(table: Table) -> list[str]:
    cells = pd.DataFrame(table.rows[:_MOST_ROWS], columns=[one.heading for one in table.columns])
    with pd.option_context("display.unicode.east_asian_width", True):
        text = cells.to_string(index=False, col_space=8)
    rest = len(table.rows) - len(cells)
    return list(
        filter(None, [text, f"The report has {rest:,} more rows." * bool(rest), table.footer])
    )
