"""Write the report, each of its tables, and the provenance."""

import warnings
from typing import Any

from veribayes.config.datasets import without_secrets
from veribayes.config.project import Project
from veribayes.errors import ModelWarning
from veribayes.report.document import Document
from veribayes.report.figures.fonts import ADVICE, cjk_family, needs_cjk
from veribayes.report.latex import to_latex
from veribayes.report.page import to_html
from veribayes.report.text import to_text
from veribayes.storage import layout, store


def run(name: str, config: dict[str, Any], seeds: dict[str, int], versions: dict[str, str]) -> None:
    project, datasets = Project.parse(config), {}
    for dataset, settings in config["datasets"].items():
        record = store.read_json(layout.DATA / f"{dataset}.json")
        datasets[dataset] = {key: record[key] for key in ("source", "rows", "sha256")}
        if "url" in settings:
            settings["url"] = without_secrets(settings["url"])
    provenance = {"versions": versions, "seeds": seeds, "datasets": datasets, "config": config}
    document = Document(project, provenance)
    labels = [
        project.figures.labels,
        *(one.results.names_used for one in document.sections.values()),
    ]
    if needs_cjk(str(labels)) and not cjk_family():
        warnings.warn(ADVICE, ModelWarning, stacklevel=1)

    owners = {name: section.tables for name, section in document.sections.items()}
    files = {
        (owner, title): {".csv": table.to_csv(), ".tex": to_latex(table)}
        for owner, tables in (owners | {layout.PROJECT_TABLES: document.tables}).items()
        for title, table in tables.items()
    }
    for (owner, title), formats in files.items():
        for suffix, text in formats.items():
            store.write_text(layout.TABLES / owner / f"{title}{suffix}", text)
    if "docx" in project.report.formats:
        from veribayes.report.word import write_docx  # slow to load

        with store.atomically(layout.WORD_REPORT) as path:
            write_docx(document, path)
    store.write_json(layout.PROVENANCE, provenance)
    store.write_text(layout.SUMMARY, to_text(document))
    store.write_text(layout.REPORT, to_html(document, files))
