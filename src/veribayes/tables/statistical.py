"""Data files of Stata, SPSS, SAS and R."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from veribayes.config.datasets import Reading
from veribayes.errors import InputError, listing
from veribayes.tables import cells
from veribayes.tables.origin import Origin

_STARTS = {
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "sav": rb"\$FL[23]",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "rda": rb"RD[XAB][23]\r?\n",
    "rds": rb"X\n\0\0\0",
}


def kind(start: bytes, path: Path) -> str | None:
    """The format of a file that starts with these bytes. Two look like text, and go by suffix."""
    marked = (name for name, mark in _STARTS.items() if re.match(mark, start))
    return next(marked, {".por": "por", ".rds": "rds"}.get(path.suffix.lower()))


def read(kind: str, file: BinaryIO, reading: Reading, origin: Origin) -> list[pd.Series]:
    """The columns, with value labels as levels, and declared missing values as gaps."""
    try:
        if kind in ("rda", "rds"):
            return _from_r(kind, file, reading, origin)
        import pyreadstat

        encoding = {"encoding": reading.encoding} if reading.encoding else {}
        reader = getattr(pyreadstat, f"read_{kind}")
        frame, about = reader(file, dates_as_pandas_datetime=True, **encoding)
    except ImportError as error:
        raise InputError(
            f"Reading {origin.file} needs {error.name}, from the extra `formats`: "
            'pip install "veribayes[formats]".'
        ) from None
    except (InputError, UnicodeError):
        raise
    except Exception as error:  # a damaged file makes these parsers raise anything
        raise InputError(f"{origin.file} cannot be read: {error}") from None
    labels = about.variable_value_labels
    return [_labelled(column, labels.get(name, {}), reading) for name, column in frame.items()]


def _labelled(codes: pd.Series, labels: Mapping[Any, str], reading: Reading) -> pd.Series:
    if not labels:
        return codes
    codes = cells.without_marks(codes, reading)
    used = sorted(codes.dropna().unique().tolist())
    counts = Counter(labels[code] for code in used if code in labels)
    if not counts:
        return codes
    names = {code: str(code).removesuffix(".0") for code in used}
    for code in labels.keys() & used:
        label = labels[code]
        names[code] = label if counts[label] == 1 else f"{label} ({names[code]})"
    # A few labels among numbers, such as 99 for "refused", are stray text for the user to settle.
    if 2 * counts.total() <= len(used):
        return codes.map(names)
    return codes.map(names).astype(pd.CategoricalDtype(list(dict.fromkeys(names.values()))))


def _from_r(kind: str, file: BinaryIO, reading: Reading, origin: Origin) -> list[pd.Series]:
    import rdata

    from veribayes.tables.workbook import chosen

    def labelled(values: Any, attrs: Mapping[str, Any]) -> Any:
        codes, labels = pd.Series(values), attrs.get("labels")
        codes = codes.mask(codes.isin(attrs.get("na_values", [])))
        if "na_range" in attrs:
            codes = codes.mask(codes.between(*attrs["na_range"]))
        named = (
            {} if labels is None else {code: str(name) for name, code in labels.to_series().items()}
        )
        return _labelled(codes, named, reading).array

    classes = dict(rdata.conversion.DEFAULT_CLASS_MAP) | {
        "Date": lambda days, _: pd.to_datetime(pd.Series(days), unit="D").to_numpy(),
        "POSIXct": lambda seconds, _: pd.to_datetime(pd.Series(seconds), unit="s").to_numpy(),
        "haven_labelled": labelled,
        "integer64": lambda bits, _: _integers(np.asarray(bits).view("int64")),
    }
    with warnings.catch_warnings(action="ignore"):  # of classes such as tibble's, which add nothing
        read = getattr(rdata, f"read_{kind}")
        found = read(file, constructor_dict=classes, default_encoding=reading.encoding or "utf-8")
    objects = found if isinstance(found, dict) else {"": found}
    tables = {
        str(name): table for name, table in objects.items() if isinstance(table, pd.DataFrame)
    }
    if not tables:
        raise InputError(f"{origin.file} holds no data frame.")
    if len(tables) > 1 and reading.sheet is None:
        raise InputError(f"{origin.file} has the tables {listing(tables)}. Set `sheet` to one.")
    table = tables[chosen(list(tables), reading.sheet or 1, origin.file)]
    columns = [column.reset_index(drop=True) for _, column in table.items()]
    if not pd.api.types.is_numeric_dtype(table.index):
        columns.insert(0, pd.Series(table.index, name=""))
    return columns


def _integers(values: Any) -> Any:
    return pd.arrays.IntegerArray(values, values == np.iinfo("int64").min)
