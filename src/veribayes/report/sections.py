"""What the report says about each analysis, comparison and study."""

import struct
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from veribayes.config.project import Project
from veribayes.errors import counted
from veribayes.report import answers, findings, groups, members, predictions, studies, tables
from veribayes.report.formats import Table
from veribayes.report.names import Names
from veribayes.report.slider import slider
from veribayes.storage import layout, store
from veribayes.storage.results import Results

_URGENCY = {"fail": 0, "warn": 1, "unverified": 2}
_FAILED_DRAWS = "These estimates come from draws that failed the check, so do not rely on them."
_PRIOR_MATTERS = "The results depend on the prior: see Prior sensitivity."
_TABLES = {
    "estimates": tables.estimates,
    "draws": tables.draws,
    "priors": tables.priors,
    "diagnostics": tables.diagnostics,
    "sensitivity": tables.sensitivity,
    "predictions": predictions.predictions,
    "variance": groups.variance,
    "levels": groups.levels,
}


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str
    alt: str
    other_formats: list[Path]

    @property
    def size(self) -> tuple[int, int]:
        """In pixels, across and down."""
        return struct.unpack(">II", self.png[16:24])


class Section:
    def __init__(self, project: Project, name: str, analyses: "dict[str, Section]") -> None:
        """A comparison or a study takes the names of its parameters from the `analyses`."""
        self.project, self.name, self._analyses = project, name, analyses
        self.results = Results(name, layout.reported(project, name))
        if name in project.analyses:
            self.kind = "each" if project.analyses[name].has_members else "analysis"
        else:
            self.kind = layout.figure_names(project, name)[0]
        self.check = self.results.record("check.json") if "check.json" in self.results else {}

    @cached_property
    def names(self) -> Names:
        if (study := self.project.studies.get(self.name)) and study.calibrate:
            return self._analyses[study.calibrate.analysis].names
        return Names(self.results, self.project.figures.labels)

    @property
    def verdict(self) -> str:
        if self.check or self.name not in self.project.analyses:
            return str(self.check.get("verdict", ""))
        return "exact only" if self.project.analyses[self.name].exact else "reference only"

    @property
    def messages(self) -> list[str]:
        """Those of the check."""
        return [self.names.in_prose(text) for text in self.check.get("messages", [])]

    @cached_property
    def warnings(self) -> list[str]:
        file = {"analysis": "model.json", "each": "each.json"}.get(self.kind)
        return list(map(self.names.in_prose, self.results.record(file)["warnings"])) if file else []

    @property
    def sensitivity(self) -> list[str]:
        record = self.results.model if self.kind == "analysis" else {}
        return [self.names.in_prose(text) for text in record.get("sensitivity", [])]

    @property
    def tally(self) -> str:
        """How many members there are, and how many of them were fitted."""
        everyone = self.results.record("each.json")["members"]
        unfitted = sum("problem" in one for one in everyone)
        return counted(len(everyone), "member") + f", {unfitted:,} not fitted" * bool(unfitted)

    @property
    def urgency(self) -> tuple[int, bool]:
        return _URGENCY.get(self.verdict, len(_URGENCY)), not self.warnings

    @cached_property
    def findings(self) -> list[str]:
        """What the section opens with. The first sentence can stand alone."""
        if self.kind == "analysis":
            found = findings.of_analysis(self.results, self.names)
            if self.verdict == "fail" and list(self.results.summaries) == ["MCMC"]:
                found.insert(0, _FAILED_DRAWS)
            return found + [_PRIOR_MATTERS] * (self.results.model["depends_on_prior"] == "yes")
        if self.kind == "each":
            same_units = not self.project.analyses[self.name].responses
            return findings.of_members(self.results, self.names, same_units)
        if self.kind == "calibration":
            answer = {"pass": "is", "fail": "is not"}.get(self.verdict, "may not be")
            return [f"The sampler {answer} right across this model's whole prior."]
        return self.conclusions[:1]

    @property
    def conclusions(self) -> list[str]:
        """All that a comparison or a sweep has to say."""
        file = {"sweep": "sweep.json", "comparison": "comparison.json"}.get(self.kind)
        return list(self.results.record(file)["conclusions"]) if file else []

    @cached_property
    def tables(self) -> dict[str, Table]:
        results = self.results
        if self.kind == "each":
            return {"each": members.each(results, self.names)}
        if self.kind == "sweep":
            return {"summary": studies.sweep(results)}
        if self.kind == "calibration":
            titles = {
                key: self.names.parameter(key, name) for key, name in self.check["names"].items()
            }
            return {"summary": studies.calibration(results, titles)}
        if self.kind == "comparison":
            compared = [self._analyses[name] for name in self.project.comparisons[self.name]]
            return {"summary": studies.comparison(results), "estimates": side_by_side(compared)}
        wanted = layout.table_names(self.project, self.name)
        found = {name: _TABLES[name](results, self.names) for name in wanted if name in _TABLES}
        found |= answers.tables_of(results, self.names, self.project.analyses[self.name])
        return {name: found[name] for name in wanted}

    @cached_property
    def pictures(self) -> dict[str, Picture]:
        subject = self.results.model["formula"] if self.kind == "analysis" else self.name
        files, found = layout.figure_files(self.project, self.name), {}
        for png in (path for path in files if path.suffix == ".png"):
            caption = store.read_caption(layout.caption_of(png))
            alt = f"Chart for {subject}. {caption.split('. ')[0].removesuffix('.')}."
            others = [path for path in files if path.stem == png.stem and path != png]
            found[png.stem] = Picture(png.read_bytes(), caption, alt, others)
        return found

    @property
    def animations(self) -> list[Path]:
        return layout.animation_files(self.project, self.name)

    @property
    def slider(self) -> dict[str, Any]:
        return slider(self.results, self.names)


def side_by_side(sections: list[Section]) -> Table:
    return studies.side_by_side([(one.results, one.names) for one in sections])
