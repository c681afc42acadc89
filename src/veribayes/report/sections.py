"""What the report says about each analysis, comparison and study."""

import base64
import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from veribayes.config.project import Project
from veribayes.errors import counted
from veribayes.report import answers, groups, members, tables
from veribayes.report.formats import Table
from veribayes.storage import layout, store
from veribayes.storage.results import Results

_URGENCY = {"fail": 0, "warn": 1, "unverified": 2}
_MAIN_ESTIMATES = 5


@dataclass(frozen=True)
class Picture:
    source: str
    width: int
    height: int
    caption: str
    alt: str


class Section:
    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name = project, name
        self.results = Results(name, layout.reported(project, name))
        if name in project.analyses:
            self.kind = "each" if project.analyses[name].has_members else "analysis"
        else:
            self.kind = layout.figure_names(project, name)[0]
        self.check = self.results.record("check.json") if "check.json" in self.results else {}

    @property
    def verdict(self) -> str:
        if self.check or self.name not in self.project.analyses:
            return str(self.check.get("verdict", ""))
        return "exact only" if self.project.analyses[self.name].exact else "reference only"

    @property
    def warnings(self) -> list[str]:
        file = {"analysis": "model.json", "each": "each.json"}.get(self.kind)
        return list(self.results.record(file)["warnings"]) if file else []

    @property
    def tally(self) -> str:
        """How many members there are, and how many of them were fitted."""
        everyone = self.results.record("each.json")["members"]
        unfitted = sum("problem" in one for one in everyone)
        return counted(len(everyone), "member") + f", {unfitted:,} not fitted" * bool(unfitted)

    @property
    def urgency(self) -> tuple[int, bool]:
        return _URGENCY.get(self.verdict, len(_URGENCY)), not self.warnings

    @property
    def conclusions(self) -> list[str]:
        if self.kind == "calibration":
            return list(self.check["messages"])
        file = "sweep.json" if self.kind == "sweep" else "comparison.json"
        return list(self.results.record(file)["conclusions"])

    @cached_property
    def tables(self) -> dict[str, Table]:
        if self.kind == "each":
            return {"each": members.each(self.results)}
        if self.kind != "analysis":
            return {"summary": getattr(tables, self.kind)(self.results)}
        names = layout.table_names(self.project, self.name)
        makers = tables.OF_AN_ANALYSIS | {"variance": groups.variance, "levels": groups.levels}
        found = {name: make(self.results) for name, make in makers.items() if name in names}
        return found | answers.tables_of(self.results, self.project.analyses[self.name])

    @cached_property
    def estimates(self) -> list[tuple[str, str, str]]:
        """Each parameter's name, mean and interval, from the most precise source."""
        summary = self.results.best_summary
        cells = tables.estimate_cells(summary)
        return list(
            zip(self.results.names(summary.index), cells["mean"], cells["interval"], strict=True)
        )

    @property
    def main_estimates(self) -> list[tuple[str, str, str]]:
        return self.estimates[:_MAIN_ESTIMATES] if self.kind == "analysis" else []

    def picture(self, figure: str) -> Picture | None:
        if figure not in layout.figure_names(self.project, self.name):
            return None
        png = (layout.FIGURES / self.name / f"{figure}.png").read_bytes()
        caption = store.read_caption(layout.caption_of(layout.FIGURES / self.name / figure))
        subject = self.results.model["formula"] if self.kind == "analysis" else self.name
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        width, height = struct.unpack(">II", png[16:24])
        alt = f"Chart for {subject}. {caption.split('. ')[0]}."
        return Picture(source, width, height, caption, alt)

    @property
    def slider(self) -> dict[str, Any]:
        """What the page needs to draw every sequential step."""
        view, model = self.results.record("sequential.json"), self.results.model
        labels, names = self.project.figures.labels, model["parameters"][: len(view["terms"])]
        steps = [
            {key: value for key, value in step.items() if key not in {"posterior", "likelihood"}}
            for step in view["steps"]
        ]
        return {
            "steps": _shortened(steps),
            "axis": _shortened(view["axis"]),
            "xLabel": labels.get(view["axis"]["name"], view["axis"]["name"]),
            "yLabel": labels.get(model["response"], model["response"]),
            "names": [labels.get(name, self.results.parameters[name].title) for name in names],
            "truth": [model["truth"].get(name) for name in names],
        }


def _shortened(value: Any) -> Any:
    """A list's numbers, to the digits that a picture of their range can show."""
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if len(value) > 20 and all(isinstance(item, float) for item in value):
        spread, size = max(value) - min(value), max(map(abs, value))
        if spread > 0.02 * size:
            return [float(f"{item:.5g}") for item in value]
    return [_shortened(item) for item in value]
