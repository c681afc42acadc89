"""The report as a Word file: its findings, tables, figures and methods, to edit and to quote."""

import io
import re
from collections import Counter
from pathlib import Path

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph

from veribayes.report.document import Document
from veribayes.report.formats import Table
from veribayes.report.paper import Panel, panels
from veribayes.report.sections import Picture, Section

_TEXT_WIDTH, _TALLEST_FIGURE = 6.25, 7.5  # inches: they fit both A4 and US Letter
_TABLE_POINTS = 9
_RULE = 'w:val="single" w:sz="{}" w:color="000000"'
_TABLE_STYLE = f"""
<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="Results">
  <w:name w:val="Results"/><w:basedOn w:val="TableNormal"/>
  <w:tblPr><w:tblBorders>
    <w:top {_RULE.format(8)}/><w:bottom {_RULE.format(8)}/>
  </w:tblBorders><w:tblCellMar>
    <w:left w:w="50" w:type="dxa"/><w:right w:w="50" w:type="dxa"/>
  </w:tblCellMar></w:tblPr>
  <w:tblStylePr w:type="firstRow"><w:rPr><w:b/></w:rPr>
    <w:tcPr><w:tcBorders><w:bottom {_RULE.format(4)}/></w:tcBorders></w:tcPr>
  </w:tblStylePr>
</w:style>"""
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ROWS_KEPT_TOGETHER = 25


def write_docx(document: Document, path: Path) -> None:
    word = _Writer(document.project.title)
    word.paragraph(document.tally).runs[0].bold = True
    for _, who, advice in document.alerts:
        word.paragraph(f"{who} {advice}")
    for section in document.comparisons:
        word.paragraph(f"{section.name}: {section.findings[0]}")
    for section in document.sections.values():
        _section(word, document, section)
    for name, table in document.side_by_side.items():
        word.paragraph(name, "Heading 1")
        word.table(table)
    word.paragraph("Provenance", "Heading 1")
    for name in ("datasets", "versions", "seeds"):
        word.table(document.tables[name])
    word.file.save(str(path))


def _section(word: "_Writer", document: Document, section: Section) -> None:
    analysis = document.project.analyses.get(section.name)
    word.paragraph(section.name, "Heading 1")
    word.paragraph(" ".join(section.findings))
    texts = [analysis.description] if analysis else section.conclusions[1:]
    if section.check:
        texts.append(" ".join([f"Sampler check: {section.verdict}.", *section.messages]))
    texts += [f"Model warning. {warning}" for warning in section.warnings]
    for text in filter(None, texts):
        word.paragraph(text)
    if analysis:
        word.paragraph("Methods", "Heading 2")
        word.paragraph(document.methods(section))
    if section.sensitivity:
        word.paragraph("Prior sensitivity", "Heading 2")
    for text in section.sensitivity:
        word.paragraph(text)
    word.paragraph("Tables and figures", "Heading 2")
    for table in section.tables.values():
        if table.rows:
            word.table(table)
    for picture in section.pictures.values():
        word.picture(picture)


class _Writer:
    def __init__(self, title: str) -> None:
        self.file, self._counts = docx.Document(), Counter[str]()
        self.file.core_properties.title = _clean(title)[:255]
        self.file.core_properties.author = self.file.core_properties.comments = ""
        page = self.file.sections[0]
        page.left_margin = page.right_margin = Inches((8.5 - _TEXT_WIDTH) / 2)
        styles = self.file.styles
        styles.element.append(parse_xml(_TABLE_STYLE))
        styles["Caption"].font.bold, styles["Caption"].font.color.rgb = False, RGBColor(0, 0, 0)
        sides = {"Words": WD_ALIGN_PARAGRAPH.LEFT, "Numbers": WD_ALIGN_PARAGRAPH.RIGHT}
        for name, side in sides.items():
            style = styles.add_style(f"Table {name}", styles["Normal"].type)
            style.font.size, look = Pt(_TABLE_POINTS), style.paragraph_format
            look.alignment, look.line_spacing = side, 1
            look.space_before = look.space_after = Pt(1.5)
        self._cell_styles = {name == "Numbers": styles[f"Table {name}"].style_id for name in sides}
        self.paragraph(title, "Title")

    def paragraph(self, text: str, style: str | None = None) -> Paragraph:
        return self.file.add_paragraph(_clean(re.sub(r"`([^`]+)`", r"\1", text)), style)

    def table(self, table: Table) -> None:
        caption = self._caption("Table", table.caption).paragraph_format
        caption.keep_with_next, caption.space_before, caption.space_after = True, Pt(12), Pt(4)
        *first, last = panels(table)
        for panel in first:
            self._panel(panel)
            self.paragraph("", "Table Words")  # tables that touch would merge
        self._panel(last)
        self.paragraph(table.footer, "Table Words")

    def picture(self, picture: Picture) -> None:
        across, down = picture.size
        paragraph = self.paragraph("")
        paragraph.paragraph_format.keep_with_next = True
        width = Inches(min(_TEXT_WIDTH, _TALLEST_FIGURE * across / down))
        shape = paragraph.add_run().add_picture(io.BytesIO(picture.png), width)
        shape._inline.docPr.set("descr", _clean(picture.alt))  # python-docx has no way to say it
        self._caption("Figure", picture.caption)

    def _caption(self, kind: str, text: str) -> Paragraph:
        self._counts[kind] += 1
        return self.paragraph(f"{kind} {self._counts[kind]}. {text}", "Caption")

    def _panel(self, panel: Panel) -> None:
        table = self.file.add_table(0, len(panel.columns), "Results")
        table.autofit = False
        # Word's type is wider than a book face, and its page has the room.
        gap = panel.size.gap
        em = min(Pt(1.3 * _TABLE_POINTS), Inches(_TEXT_WIDTH) / (panel.width + gap))
        for column, width in zip(table.columns, panel.widths, strict=True):
            column.width = Pt((width + gap) * em / Pt(1))
        lines = list(zip(*([one.heading, *one.cells] for one in panel.columns), strict=True))
        for number, texts in enumerate(lines):
            row = table.add_row()
            settings = row._tr.get_or_add_trPr()
            for flag in ["cantSplit", *["tblHeader"] * (number == 0)]:
                settings.append(parse_xml(f"<w:{flag} {nsdecls('w')}/>"))
            for cell, text, column in zip(row.cells, texts, panel.columns, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self._cell_styles[column.numeric]  # by name it is a search
                paragraph.add_run(_clean(text))
                if len(lines) <= _ROWS_KEPT_TOGETHER:
                    paragraph.paragraph_format.keep_with_next = True


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
