"""What the whole report holds, whether it becomes a page, a Word file or text."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from veribayes.config.project import Project
from veribayes.errors import listing
from veribayes.report.formats import Table, words
from veribayes.report.methods import methods
from veribayes.report.sections import Section, side_by_side
from veribayes.report.tables import estimate_cells
from veribayes.report.tally import totals
from veribayes.storage import layout

_FIGURES = ["mean", "lower", "upper"]
_ALERTS = {
    "fail": ("The check failed for {}.", "Do not rely on those MCMC draws."),
    "warn": ("The check has doubts about {}.", "Read its message before you use those draws."),
    "unverified": (
        "Unverified: {}.",
        "The diagnostics are clean, but there was no independent answer to hold the draws to.",
    ),
}


@dataclass(frozen=True)
class Document:
    project: Project
    provenance: dict[str, Any]
    """`versions`, `seeds`, `datasets` and the resolved `config`."""

    @cached_property
    def sections(self) -> dict[str, Section]:
        found: dict[str, Section] = {}
        for name in layout.sections(self.project):
            found[name] = Section(self.project, name, found)
        return found

    @cached_property
    def judged(self) -> list[Section]:
        """The sections that have a verdict, failures first."""
        judged = (one for one in self.sections.values() if one.verdict)
        return sorted(judged, key=lambda one: one.urgency)

    @property
    def comparisons(self) -> list[Section]:
        return [self.sections[name] for name in self.project.comparisons]

    @property
    def tally(self) -> str:
        verdicts = Counter(one.verdict for one in self.judged if one.check)
        return totals(verdicts, sum(len(one.warnings) for one in self.judged))

    @property
    def alerts(self) -> list[tuple[str, str, str]]:
        """For each verdict but `pass` that occurs: itself, who has it, and what to do."""
        return [
            (verdict, who.format(listing(names, len(names))), advice)
            for verdict, (who, advice) in _ALERTS.items()
            if (names := [one.name for one in self.judged if one.verdict == verdict])
        ]

    @cached_property
    def side_by_side(self) -> dict[str, Table]:
        """Those that the config's `report` asks for."""
        return {
            name: side_by_side([self.sections[one] for one in analyses])
            for name, analyses in self.project.report.side_by_side.items()
        }

    @cached_property
    def tables(self) -> dict[str, Table]:
        """The tables that belong to no one section."""
        overview = [
            (one.name, one.verdict, len(one.warnings), *estimate)
            for one in self.judged
            for estimate in _estimates(one) or [("", "", "", *[math.nan] * len(_FIGURES))]
        ]
        datasets = [
            (name, record["source"], record["rows"], record["sha256"])
            for name, record in self.provenance["datasets"].items()
        ]
        keys, texts = ["Name", "Verdict", "Warnings", "Parameter"], ["Mean", "Interval"]
        cells = pd.DataFrame(overview, columns=[*keys, *texts, *_FIGURES])
        columns = [words(name, cells[name]) for name in [*keys, *texts]]
        seeds, versions = (list(self.provenance[key].items()) for key in ("seeds", "versions"))
        return {
            "overview": Table(
                "Every estimate of every single fit.", columns, cells[keys + _FIGURES]
            ),
            "datasets": Table.of_words("Data.", ["Dataset", "Source", "Rows", "SHA-256"], datasets),
            "seeds": Table.of_words("Seeds.", ["For", "Seed"], seeds),
            "versions": Table.of_words("Software.", ["Package", "Version"], versions),
            **{layout.side_by_side(name): table for name, table in self.side_by_side.items()},
        }

    def methods(self, section: Section) -> str:
        analysis = self.project.analyses[section.name]
        return methods(section.results, section.names, analysis, self.provenance)


def _estimates(section: Section) -> list[tuple[object, ...]]:
    """Each parameter's name, and its mean and interval both as text and in full."""
    if section.kind != "analysis":
        return []
    summary = section.results.best_summary
    names, cells = section.names.parameters(summary.index), estimate_cells(summary)
    return list(
        zip(names, cells["mean"], cells["interval"], *summary[_FIGURES].to_numpy().T, strict=True)
    )
