"""CSV and its relatives as a grid of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import batched, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from veribayes.config.datasets import Reading
from veribayes.errors import InputError
from veribayes.tables import header
from veribayes.tables.archive import Opener
from veribayes.tables.grid import QUOTED_NA, Grid

# The comma comes late, since it also turns up inside numbers and names.
_SEPARATORS = "\t;|, "
_NO_SEPARATOR = "\x1f"


def read_delimited(stream: Opener, reading: Reading, file: str) -> Grid:
    """The names, and every line below them."""
    if reading.encoding:
        stream = partial(pa.BufferReader, stream().read().decode(reading.encoding).encode())
    with io.TextIOWrapper(stream(), "utf-8-sig", newline="") as lines:
        head = list(islice(lines, header.searched_rows(reading)))
    if "\0" in "".join(head[:1]):
        raise UnicodeError
    separator = _separator(head, reading)
    rows = _rows(head, separator)
    line = header.header_line(rows, reading, file)
    skipped = line + sum(name.count("\n") for name in rows.get(line, []))
    skipped = reading.first_row - 1 if reading.first_row else skipped
    below = {at: row for at, row in rows.items() if at > skipped}
    names = reading.names or _names(rows[line], below, head, separator)
    width = _width(names, list(below.values()))

    # Arrow knows neither aligned columns nor a space before an opening quote.
    simple = separator != " " and f'{separator} "' not in "".join(head) and not reading.last_row
    regular = partial(_regular_body, separator=separator, skipped=skipped, width=width)
    unquoted = '"' not in "".join(head[skipped:])
    if simple and unquoted and (body := regular(stream(), quotes=False)) is not None:
        return Grid(names, body, separator)
    # Both parsers drop quotes, which are all that tells R's level "NA" from its gap.
    content = stream().read().replace(b'"NA"', f'"{QUOTED_NA}"'.encode())
    if simple and (body := regular(pa.BufferReader(content), quotes=True)) is not None:
        return Grid(names, body, separator, quoting=content)
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
    records = _records(islice(lines, skipped, reading.last_row), separator, skipped, file)
    body, fields = _any_body(records, width)
    return Grid(names, body, separator, fields[fields != width], content)


def _names(names: list[str], below: header.Rows, head: list[str], separator: str) -> list[str]:
    """The header without a comment mark, and with a blank above R's row names."""
    first, *rest = names
    widths = set(map(len, below.values()))
    if first.startswith("#"):
        if not first.strip("#") and (separator == " " or widths == {len(rest)}):
            return rest
        return [re.sub(r"^#++ *+(?!of )", "", first), *rest]
    if widths == {len(names) + 1} and any(row[-1] for row in below.values()):
        labels = [row[0] for row in below.values()]
        quoted = all(head[at - 1].startswith('"') for at in below)
        counting = separator != "," and labels == [str(n + 1) for n in range(max(len(labels), 3))]
        if counting or (quoted and len(set(labels)) == len(labels)):
            return ["", *names]
    return names


def _separator(head: list[str], reading: Reading) -> str:
    hint = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', head[0], re.IGNORECASE) if head else None
    if hint:
        head[0] = "\n"
    if stated := reading.separator or (hint and hint[1]):
        return stated

    def merit(separator: str) -> tuple[bool, int]:
        rows = _rows(head, separator)
        if reading.names and (even := sum(len(row) == len(reading.names) for row in rows.values())):
            return 2 * even >= len(rows), len(head) + even
        line = reading.header_row or (header.likely_header(rows) if rows else 0)
        names = rows.get(line, [])
        below = [row for at, row in rows.items() if at > line]
        if len(names) < 2 or header.values_in(names) == header.filled(names):
            return False, 0
        even = sum(len(row) >= len(names) - (names[0] == "#") for row in below)
        if separator == " " and not (even and any(map(header.values_in, below))):
            return False, 0
        return separator != " " and 2 * even >= len(below), 1 + even

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    if merits[best][1]:
        return best
    # One column, unless the file has separators and merely lacks names.
    first = next((line for line in head if line.strip()), "")
    plain = _SEPARATORS if header.values_in(first.split()) > 1 else _SEPARATORS[:-1]
    return next((separator for separator in plain if separator in first), _NO_SEPARATOR)


def _rows(head: list[str], separator: str) -> header.Rows:
    rows = ((line, [cell.strip() for cell in row]) for line, row in _records(head, separator))
    return {line: row for line, row in rows if any(row)}


def _records(
    lines: Iterable[str], separator: str, skipped: int = 0, strict_file: str | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the line on which it starts."""
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(strict_file))
    line = skipped + 1
    try:
        for row in reader:
            yield line, row
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if strict_file:
            raise InputError(
                f"A quotation mark in line {line} of {strict_file} is not closed at the end of "
                f"its cell ({error}). Close it, or remove it."
            ) from None


def _width(names: list[str], below: list[list[str]]) -> int:
    """The fields that a row must have. Names and rows may differ in trailing separators."""
    named = max((index for index, name in enumerate(names, 1) if name), default=0)
    widths = Counter(len(row) for row in below if len(row) >= named and not any(row[len(names) :]))
    return max([len(names), *widths], key=widths.__getitem__)


def _regular_body(
    stream: pa.NativeFile, separator: str, skipped: int, width: int, *, quotes: bool
) -> pd.DataFrame | None:
    """The fast way, if each line is one row of `width` fields, and any quotes were expected."""
    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            stream,
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skipped),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quotes else False,
                newlines_in_values=quotes,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except ValueError:
        return None
    texts = (bytes(chunk.buffers()[2] or b"") for cells in table for chunk in cells.chunks)
    unfit = [b"\n", b"\r"] if quotes else [b'"']
    if any(mark in text for text in texts for mark in unfit):
        return None
    body: pd.DataFrame = table.to_pandas()
    return body.set_axis(pd.RangeIndex(skipped + 1, skipped + 1 + len(body)))


def _any_body(
    records: Iterable[tuple[int, list[str]]], width: int
) -> tuple[pd.DataFrame, pd.Series]:
    """Rows cut or padded to `width`, and the number of fields that each had."""
    lines: list[int] = []
    chunks, kind = [], pa.list_(pa.large_string())
    for batch in batched((record for record in records if record[1]), 500):
        lines += [line for line, _ in batch]
        chunks.append(pa.array([row for _, row in batch], kind))
    rows = pa.chunked_array(chunks, kind)
    padded = pc.list_slice(rows, 0, width, return_fixed_size_list=True)
    table = pa.table({str(index): pc.list_element(padded, index) for index in range(width)})
    index = pd.Index(lines, dtype="int64")
    return table.to_pandas().set_axis(index), pd.Series(np.array(pc.list_value_length(rows)), index)
