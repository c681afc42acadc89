"""The verdicts and warnings that a run ends with, in the config's order."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from veribayes.config.project import Project
from veribayes.errors import counted
from veribayes.pipeline import jobs
from veribayes.pipeline.logs import marked
from veribayes.pipeline.scheduler import Job
from veribayes.report.tally import totals
from veribayes.storage import layout, store

_MOST_WARNINGS = 10
# The other jobs only repeat the warnings that an analysis has on record.
_WITH_OWN_WARNINGS = {"predict", "comparison", "sweep", "calibration", "figures", "report"}


class Tally:
    def __init__(self, project: Project, covered: list[Job]) -> None:
        """Only the results of the `covered` jobs are known to be current."""
        self._project = project
        self.files = {path for job in covered for path in job.outputs if path.exists()}
        self._logged: dict[str | None, list[str]] = {}
        for job in covered:
            if job.stage in _WITH_OWN_WARNINGS:
                logged = self._logged.setdefault(None if job.stage == "report" else job.name, [])
                logged += marked(job.logs[0], jobs.WARNING_MARK)

    def lines(self) -> list[str]:
        """Each entry, and then the totals. A run that has no report is not summed up."""
        lines, verdicts, warned = [], Counter[str](), 0
        for name in layout.sections(self._project):
            records = self._records(name)
            stored = records.get("model.json", records.get("each.json", {})).get("warnings", [])
            warnings = list(dict.fromkeys([*stored, *self._logged.get(name, [])]))
            if outcome := self._outcome(name, records):
                lines.append(f"{name}: {outcome}")
            elif warnings:
                lines.append(f"{name}:")
            if check := records.get("check.json"):
                verdicts[check["verdict"]] += 1
                lines += [f"  {text}" for text in check["messages"] if check["verdict"] != "pass"]
            lines += [f"  {line}" for line in _warning_lines(warnings)]
            warned += len(warnings)
        lines += _warning_lines(self._logged.get(None, []))
        if layout.REPORT not in self.files:
            return ["Results so far:", *lines] if lines else []
        return [*lines, totals(verdicts, warned)]

    def _records(self, name: str) -> dict[str, dict[str, Any]]:
        def key(path: Path) -> str:
            return "comparison.json" if name in self._project.comparisons else path.name

        wanted = {"model.json", "each.json", "check.json", "comparison.json"}
        current = self.files.intersection(layout.results_of(self._project, name))
        return {
            key(path): store.read_json(path)
            for path in current
            if path.suffix == ".json" and key(path) in wanted
        }

    def _outcome(self, name: str, records: dict[str, dict[str, Any]]) -> str | None:
        if "check.json" in records:
            return str(records["check.json"]["verdict"])
        if "comparison.json" in records:
            finding = str(records["comparison.json"]["conclusions"][0])
            return finding.partition(". ")[0].removesuffix(".")  # its first sentence
        analysis = self._project.analyses.get(name)
        if analysis and records and not analysis.sampler:
            return "exact only" if analysis.exact else "reference only"
        return None


def _warning_lines(warnings: list[str]) -> Iterator[str]:
    yield from (f"Warning: {text}" for text in warnings[:_MOST_WARNINGS])
    if rest := warnings[_MOST_WARNINGS:]:
        yield f"The report has {counted(len(rest), 'more warning')}."
