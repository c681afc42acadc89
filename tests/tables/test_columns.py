"""Columns of tables that users build themselves, and the words for their rows."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from veribayes import InputError
from veribayes.tables.columns import column, find, look_alikes
from veribayes.tables.frames import as_frame
from veribayes.tables.origin import locate, source

DAY = np.datetime64("2024-03-01")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " ? ", "3"], [1.5, np.nan, 3]),
        ([1.234, "n/a", None, "2"], [1.234, np.nan, np.nan, 2]),
        ([Decimal("1.25"), Decimal("NaN"), None], [1.25, np.nan, np.nan]),
        (pd.array([1, None], "Int64"), [1, np.nan]),
        (pd.array([1, 2], "Int64"), [1, 2]),
        (pd.array([True, False], "boolean"), [True, False]),
        ([True, None], [1, np.nan]),
        (pd.array([1.5, None], "float64[pyarrow]"), [1.5, np.nan]),
        (pd.array(["1", None], pd.ArrowDtype(pa.string())), [1, np.nan]),
        (pd.array(["1", "?", None], "string"), [1, np.nan, np.nan]),
        (pd.arrays.SparseArray([0.0, 2.0]), [0.0, 2.0]),
        (pd.to_timedelta(["36h"]), [1.5]),
        (pd.Series([pd.Timedelta("36h")], dtype=object), [1.5]),
        ([None, None], [np.nan, np.nan]),
        ([date(2024, 3, 1), None], [DAY, np.datetime64("NaT", "D")]),
        (pd.array([date(2024, 3, 1)], "date32[pyarrow]"), [DAY]),
        (pd.to_datetime(["2024-03-01 01:00+01:00"]), [DAY]),
    ],
)
def test_any_storage_gives_numpy_values(cells, expected):
    frame = pd.DataFrame({"x": cells}).set_axis(["same"] * len(cells))
    values = column(frame, "x")
    assert isinstance(values.dtype, np.dtype)
    assert values.dtype.kind == np.array(expected).dtype.kind
    assert values.index.equals(frame.index)
    np.testing.assert_array_equal(values.to_numpy(), np.array(expected))


def test_plain_numbers_are_not_copied():
    frame = pd.DataFrame({0: [1.0, 2.0]})
    assert np.shares_memory(column(frame, "0").to_numpy(), frame[0].to_numpy())


@pytest.mark.parametrize("dtype", [object, "str", "string"])
def test_na_is_a_level_and_a_blank_is_missing(dtype):
    values = column(pd.DataFrame({"g": ["EU ", "NA", " ", None]}, dtype=dtype), "g")
    assert values.fillna("gone").tolist() == ["EU", "NA", "gone", "gone"]


def test_mixed_codes_are_levels_only_on_request():
    frame = pd.DataFrame({"x": [1, 2, "3a"]})
    with pytest.raises(InputError, match=r"'3a' in row 3\..*C\(\)"):
        column(frame, "x")
    assert column(frame, "x", categorical=True).tolist() == ["1", "2", "3a"]


def test_filtering_changes_neither_lines_nor_types(tmp_path):
    (tmp_path / "t.csv").write_text("g,code\na,1\n\nb,2\nc,3a\n7,4\n")
    last = as_frame(tmp_path / "t.csv").iloc[3:]
    assert column(last, "g").tolist() == ["7"]
    assert column(last, "code", categorical=True).tolist() == ["4"]
    assert (locate(last, last.index), source(last)) == ("line 6 of t.csv", "t.csv")


def test_rows_of_a_table_without_a_file():
    frame = pd.DataFrame({"x": range(20)})
    assert (locate(frame, [7]), source(frame)) == ("row 8", "the table")
    assert locate(frame, frame.index).endswith("11, 12 and 8 more")
    assert locate(as_frame(frame.iloc[2:]).iloc[1:], [3]) == "row 2 (index 3)"
    assert locate(as_frame(frame.set_axis(["a"] * 20)), ["a"]) == "rows with the index 'a'"


def test_find():
    frame = pd.DataFrame(columns=["Height ", "ＡＧＥ", "n", "N", "site", "Site", "d", "d", 2019])
    found = [find(frame, name) for name in ("height", "age", "N", "2019", "weight")]
    assert found == ["Height ", "ＡＧＥ", "N", "2019", None]
    for name in "SITE", "d":
        with pytest.raises(InputError, match="could mean"):
            find(frame, name)
    with pytest.raises(InputError, match="Did you mean 'Height '"):
        column(frame, "heigth")


def test_look_alikes():
    levels = ["north", "North", "north.", "south", "São Paulo", "sao_paulo"]
    assert look_alikes(levels) == [["north", "North", "north."], ["São Paulo", "sao_paulo"]]
    assert look_alikes(["A+", "A-", "A", "1.5", "15", "-15", "?", "."]) == []
