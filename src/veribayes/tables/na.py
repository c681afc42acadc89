"""Whether NA in a column of text is a gap or a level, such as North America."""

import pandas as pd

from veribayes.tables import cells
from veribayes.tables.doubt import Doubt
from veribayes.tables.grid import QUOTED_NA, Grid
from veribayes.tables.origin import Origin

_ADVICE = (
    "That could be a gap or a level. Set `missing_values: [NA]` if it is a gap, "
    "or `missing_values: []` if it is a level."
)


def restore_quoted_na(grid: Grid) -> dict[object, pd.Index]:
    """Restore each quoted NA in the grid, and give their lines for each column's label."""
    lines: dict[object, pd.Index] = {}
    if QUOTED_NA.encode() in grid.quoting:
        for label, column in grid.body.items():
            lines[label] = column.index[column == QUOTED_NA]
            grid.body[label] = column.str.replace(QUOTED_NA, "NA", regex=False)
    return lines


def settle_na(
    columns: dict[str, pd.Series],
    written: dict[str, pd.Series],
    quoted: dict[object, pd.Index],
    grid: Grid,
    origin: Origin,
) -> None:
    """Blank each NA that the file shows to be a gap, and record those that it leaves open."""
    for name in origin.problems:  # mostly numbers or dates, though C() may take them as levels
        columns[name] = columns[name].mask(columns[name] == "NA")
    texts = [name for name in origin.text if name not in origin.problems]
    if not (holding := [name for name in texts if (columns[name] == "NA").any()]):
        return
    bare = {}
    for name, column in written.items():
        if name in origin.text or columns[name].hasnans:
            lines = column.index[cells.as_text(column) == "NA"]
            bare[name] = lines.difference(quoted.get(column.name, lines[:0]))
    among_numbers = any(len(lines) for name, lines in bare.items() if name not in texts)
    for name in holding:
        values = columns[name]
        others = values[values != "NA"].dropna()
        gaps = among_numbers or _quoted(others, grid) or len(quoted.get(written[name].name, []))
        if others.empty:  # a column of nothing else goes by the file's other text
            gaps = gaps or any(_quoted(columns[other].dropna(), grid) for other in texts)
        if len(bare[name]) and gaps:
            columns[name] = values.mask(values.index.isin(bare[name]))
        elif len(bare[name]) or not any(map(len, bare.values())):
            origin.ambiguous[name] = (["NA"], _ADVICE)
            doubt = Doubt(values[values == "NA"], _ADVICE)
            origin.problems[name] = doubt.explain(name, origin.place)


def _quoted(text: pd.Series, grid: Grid) -> bool:
    """Whether these cells stand in quotes that nothing in them calls for."""
    marks = {str(grid.separator).strip(), '"', "\n"}
    plain = [cell for cell in text.unique()[:20] if not marks.intersection(cell)]
    return bool(plain) and all(f'"{cell}"'.encode() in grid.quoting for cell in plain)
