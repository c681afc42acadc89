"""The Word file, as a reader of the format finds it."""

import docx
import pytest
from projects import mixed_project

import veribayes as vb
from veribayes.config.project import Project
from veribayes.storage import layout


def opened(project):
    document = docx.Document(project.results / "report.docx")
    tables = [[[cell.text for cell in row.cells] for row in one.rows] for one in document.tables]
    return document, [paragraph.text for paragraph in document.paragraphs], tables


def test_it_holds_the_findings_methods_tables_and_figures(mixed):
    document, paragraphs, tables = opened(mixed)
    assert paragraphs[1].startswith("1 of 4 passed, 1 failed")
    assert sum(text.startswith("We fitted") for text in paragraphs) == len(mixed.config["analyses"])
    assert any("Model warning. 119 of 120 rows" in text for text in paragraphs)
    assert len(document.inline_shapes) == len(list(mixed.results.glob("figures/*/*.png")))
    filled = [
        path for path in mixed.results.glob("tables/*/*.csv") if path.read_text().count("\n") > 1
    ]
    assert sum(text.startswith("Table ") for text in paragraphs) == len(filled) - 1  # the overview

    slope = mixed.table("analyses/relapse/reference.csv").loc["coef[age]"]
    (row,) = (dict(zip(tables[0][0], row, strict=True)) for row in tables[0] if "Age" in row[0])
    assert float(row["Mean"]) == pytest.approx(slope["mean"], abs=1e-3)


def test_nothing_is_wider_than_the_page(mixed):
    document = opened(mixed)[0]
    page = document.sections[0]
    widths = [sum(column.width for column in table.columns) for table in document.tables]
    widths += [shape.width for shape in document.inline_shapes]
    assert max(widths) <= 1.001 * (page.page_width - page.left_margin - page.right_margin)


def test_users_text_stays_text(awkward):
    _, paragraphs, tables = opened(awkward)
    assert paragraphs[0] == "</title><b>R&D</b>"
    assert "<img src=x onerror=alert(1)> " in paragraphs
    assert {"<script>", "体重", "=1+1"} < {row[0] for row in tables[0]}


def test_it_is_written_only_on_request(tmp_path):
    config = mixed_project(tmp_path).config
    assert layout.WORD_REPORT in layout.report_files(Project.parse(config))
    assert layout.WORD_REPORT not in layout.report_files(Project.parse(config | {"report": {}}))
    with pytest.raises(vb.InputError, match=r"side_by_side\.both: 'shorts'.*mean 'short'"):
        Project.parse(config | {"report": {"side_by_side": {"both": ["shorts", "line"]}}})
