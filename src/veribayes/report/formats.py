"""A table for the page, for LaTeX and for a spreadsheet. In each, text stays text."""

import csv
import re
from dataclasses import dataclass, field
from itertools import groupby

import pandas as pd

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # after a line break they would be its options
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
    '"': r'\texttt{"}', "'": r"\textquotesingle{}", "\n": " ", "\r": " ",
    "σ": r"$\sigma$", "ν": r"$\nu$", "α": r"$\alpha$", "ξ": r"$\xi$", "∞": r"$\infty$",
    "ρ": r"$\rho$", "β": r"$\beta$", "τ": r"$\tau$", "γ": r"$\gamma$", "≥": r"$\geq$",
    "≤": r"$\leq$", "λ": r"$\lambda$", "μ": r"$\mu$", "±": r"$\pm$", "…": r"\ldots{}",
    "−": "$-$", "×": r"$\times$", "²": "$^2$", "–": r"\textendash{}",
}  # fmt: skip


@dataclass(frozen=True)
class Table:
    """`shown` is for reading, and `data` holds the same at full precision."""

    caption: str
    shown: dict[str, list[str]]
    """Cells by heading. "Group/Heading" puts a heading under a spanning one."""
    data: pd.DataFrame
    text_columns: int = 1
    """How many columns, from the left, hold words and not numbers."""
    grouped: bool = field(default=False, kw_only=True)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each spanning heading, and the number of columns under it."""
        tops = (heading.rpartition("/")[0] for heading in self.shown if self.grouped)
        return [(top, len(list(same))) for top, same in groupby(tops)]

    @property
    def headings(self) -> list[str]:
        return [name.rpartition("/")[2] if self.grouped else name for name in self.shown]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.shown.values(), strict=True))

    def to_latex(self) -> str:
        """A booktabs tabular, to \\input into a table environment."""

        def line(cells: list[str] | tuple[str, ...]) -> str:
            return " & ".join(map(latex_text, cells)) + r" \\"

        alignment = ("l" * self.text_columns).ljust(len(self.shown), "r")
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
        if self.groups:
            spans, rules, first = [], "", 1
            for top, width in self.groups:
                spans.append(rf"\multicolumn{{{width}}}{{c}}{{{latex_text(top)}}}")
                rules += rf"\cmidrule(lr){{{first}-{first + width - 1}}}" if top else ""
                first += width
            lines += [" & ".join(spans) + r" \\", rules]
        lines += [line(self.headings), r"\midrule", *map(line, self.rows)]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])

    def to_csv(self) -> str:
        safe = self.data.map(_inert).rename(columns=_inert)
        return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def latex_text(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", text.translate(str.maketrans(_LATEX)))


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless a quote comes first."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell
