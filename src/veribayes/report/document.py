"""The whole report: as a page, as tables, and as text for a terminal."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape
from ruamel.yaml import YAML

from veribayes.config.project import Project
from veribayes.report import tables
from veribayes.report.digits import rounded
from veribayes.report.formats import Table
from veribayes.report.methods import methods
from veribayes.report.sections import Section
from veribayes.storage import layout

_ROWS_IN_TERMINAL = 40


def _prose(text: str) -> Markup:
    """A message as HTML, with what it quotes in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _plain(table: Table) -> str:
    cells = pd.DataFrame(table.rows, columns=[heading.strip() for heading in table.headings])
    with pd.option_context("display.unicode.east_asian_width", True):
        return cells.to_string(max_rows=_ROWS_IN_TERMINAL, index=False, col_space=8)


@dataclass(frozen=True)
class Document:
    project: Project
    provenance: dict[str, Any]
    """`versions`, `seeds`, `datasets` and the resolved `config`."""

    @cached_property
    def sections(self) -> list[Section]:
        return [Section(self.project, name) for name in layout.sections(self.project)]

    @cached_property
    def judged(self) -> list[Section]:
        """The sections that have a verdict, failures first."""
        return sorted(filter(lambda one: one.verdict, self.sections), key=lambda one: one.urgency)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """The tables that belong to no one section."""
        overview = [
            (one.name, one.verdict, len(one.warnings), *estimate)
            for one in self.judged
            for estimate in one.main_estimates or [("", "", "")]
        ]
        datasets = [
            (name, record["source"], record["rows"], record["sha256"])
            for name, record in self.provenance["datasets"].items()
        ]
        return {
            "overview": tables.words(
                "Overview.",
                ["Name", "Verdict", "Warnings", "Parameter", "Mean", "Interval"],
                overview,
            ),
            "datasets": tables.words("Data.", ["Dataset", "Source", "Rows", "SHA-256"], datasets),
            "seeds": tables.words(
                "Seeds.", ["For", "Seed"], list(self.provenance["seeds"].items())
            ),
            "versions": tables.words(
                "Software.", ["Package", "Version"], list(self.provenance["versions"].items())
            ),
        }

    def methods(self, section: Section) -> str:
        seed, versions = (
            self.provenance["seeds"][f"analyses/{section.name}"],
            self.provenance["versions"],
        )
        return methods(section.results, self.project.analyses[section.name], seed, versions)

    def to_html(self) -> str:
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader("veribayes.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters |= {"rounded": rounded, "count": "{:,}".format, "prose": _prose}
        pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        config, yaml = io.StringIO(), YAML(typ="safe")
        yaml.representer.sort_base_mapping_type_on_output = False
        yaml.dump(self.provenance["config"], config)
        template = pages.get_template("report.html")
        return template.render(document=self, project=self.project, config=config.getvalue())

    def to_text(self) -> str:
        blocks = []
        for section in reversed(self.judged):  # a terminal shows the end, so failures come last
            lines = [f"{section.name}: {section.verdict}"]
            if section.kind == "analysis":
                model, results = section.results.model, section.results
                source = next(iter(results.summaries))
                lines[0] += f"    {model['formula']}    {model['rows']['used']:,} rows"
                shown = section.tables["estimates"].shown
                columns = {
                    key.partition("/")[2]: shown[key] for key in shown if key.startswith(source)
                }
                table = pd.DataFrame(columns, index=shown["Parameter"])
                with pd.option_context("display.unicode.east_asian_width", True):
                    lines.append(table.to_string(max_rows=_ROWS_IN_TERMINAL, col_space=8))
            warnings = [f"Warning: {text}" for text in section.warnings]
            if section.kind == "each":
                lines[0] += f"    {self.project.analyses[section.name].formula}    {section.tally}"
                lines.append(_plain(section.tables["each"]))
                if rest := warnings[_ROWS_IN_TERMINAL:]:
                    warnings[_ROWS_IN_TERMINAL:] = [f"The report has {len(rest):,} more warnings."]
            for name, answer in section.tables.items():
                if name.startswith("question-") or name in ("variance", "terms"):
                    lines += [
                        "",
                        f"{name.removeprefix('question-')}: {answer.caption}",
                        _plain(answer),
                    ]
            blocks.append(
                "\n".join([lines[0], *section.check.get("messages", []), *lines[1:], *warnings])
            )
        blocks += [
            f"{one.name}: {one.conclusions[0]}" for one in self.sections if one.kind == "comparison"
        ]
        return "\n\n".join(blocks) + "\n"
