"""A table as booktabs tabulars that fit an `article` page, and need no other package."""

import math
import re
import unicodedata
from collections.abc import Iterator

from veribayes.report.formats import Table
from veribayes.report.paper import Panel, ems, panels

_LINES_ON_A_PAGE = 36
_LEAST_FOR_NOTES = 24.0  # ems of width, so that a narrow table's note is not a tall column
_LETTERS = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # after a line break they would be its options
    **{
        char: f"$\\{unicodedata.name(char).split()[-1].lower().replace('lamda', 'lambda')}$"
        for char in "αβγδεζηθικλμνξπρστυφχψω"
    },
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
    '"': r'\texttt{"}', "'": r"\textquotesingle{}", "∞": r"$\infty$", "Δ": r"$\Delta$",
    "≥": r"$\geq$", "≤": r"$\leq$", "±": r"$\pm$", "…": r"\ldots{}", "Ω": r"$\Omega$",
    "−": "$-$", "×": r"$\times$", "²": "$^2$", "–": r"\textendash{}",
    **dict.fromkeys(map(chr, [*range(32), 127]), " "),
}  # fmt: skip
_TRANSLATION = str.maketrans(_LETTERS)


def to_latex(table: Table) -> str:
    """To \\input. Too wide or too long a table becomes several, one under the other."""
    parts = [(panel, rows) for panel in panels(table) for rows in _pages(panel)]
    notes = [*[""] * (len(parts) - 1), table.footer.replace("`", "")]
    tabulars = [_tabular(*part, note) for part, note in zip(parts, notes, strict=True)]
    return f"% {latex_text(table.caption)}\n" + "\\par\\medskip\\noindent\n".join(tabulars)


def latex_text(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", text.translate(_TRANSLATION))


def _pages(panel: Panel) -> Iterator[list[tuple[str, ...]]]:
    rows: list[tuple[str, ...]] = []
    lines = 0
    for row in zip(*(column.cells for column in panel.columns), strict=True):
        height = max(map(_height, row, panel.widths))
        if rows and lines + height > _LINES_ON_A_PAGE:
            yield rows
            rows, lines = [], 0
        rows.append(row)
        lines += height
    yield rows


def _height(cell: str, width: float) -> int:
    wrapped = math.ceil(1.2 * ems(cell) / width) if ems(cell) > width + 0.01 else 1
    return cell.count("\n") + wrapped


def _tabular(panel: Panel, rows: list[tuple[str, ...]], note: str) -> str:
    def line(cells: tuple[str, ...], anchor: str) -> str:
        triples = zip(cells, panel.widths, panel.columns, strict=True)
        texts = (_cell(cell, width, column.numeric, anchor) for cell, width, column in triples)
        return " & ".join(texts) + r" \\"

    alignment = "".join("r" if column.numeric else "l" for column in panel.columns)
    lines = [
        rf"{{\{panel.size.name}\setlength{{\tabcolsep}}{{{panel.size.gap / 2:g}em}}%",
        rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
        r"\toprule",
        line(tuple(column.heading for column in panel.columns), "b"),
        r"\midrule",
        *(line(row, "t") for row in rows),
        r"\bottomrule",
    ]
    if note:
        width = max(0.9 * panel.width, min(ems(note), _LEAST_FOR_NOTES))
        shape = rf"{{{len(alignment)}}}{{@{{}}p{{{width:.1f}em}}@{{}}}}"
        text = _breakable(note, _LEAST_FOR_NOTES / 2)
        lines += [
            r"\addlinespace[0.2em]",
            rf"\multicolumn{shape}{{\scriptsize\raggedright {text}}}",
        ]
    return "\n".join([*lines, r"\end{tabular}}%", ""])


def _cell(text: str, width: float, numeric: bool, anchor: str) -> str:
    lines = text.split("\n") if numeric else [text.replace("\n", " ")]
    if len(lines) == 1 and ems(lines[0]) <= width + 0.01:
        return latex_text(text)
    body = r"\\".join(_breakable(line, width) for line in lines)
    side = "left" if numeric else "right"
    return rf"\parbox[{anchor}]{{{width:.2f}em}}{{\ragged{side}\strut {body}\strut}}"


def _breakable(text: str, width: float) -> str:
    """A word that is wider than its column may break after any letter."""
    return " ".join(
        r"\allowbreak{}".join(map(latex_text, word if ems(word) > width + 0.01 else [word]))
        for word in text.split(" ")
    )
