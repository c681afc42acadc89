"""Workbooks and Parquet files."""

import zipfile
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from veribayes import InputError, Model, ModelWarning, read_table
from veribayes.tables.frames import as_frame
from veribayes.tables.origin import locate

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [["x", "y"], [1, 2.5], [3, 4.5]]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "trees.XLSX")
        return tmp_path / "trees.XLSX"

    return workbook


def test_an_untidy_sheet(workbook):
    rows = [
        [],
        [None, "Trees"],
        [None, " day ", "age", "height", "alive", "plot"],
        [None, date(2024, 3, 1), 1, 1.234, True, "a"],
        [],
        [None, date(2024, 3, 2), "2", "2,5", False, 7],
        [None, date(2024, 3, 3), 4, "#DIV/0!", True, "b"],
        [None, "Total", 7],
    ]
    with pytest.warns(ModelWarning, match="Left out row 8"):
        frame = read_table(workbook(data=rows))
    expected = {
        "day": pd.date_range("2024-03-01", periods=3),
        "age": [1, 2, 4],
        "height": [1.234, 2.5, np.nan],
        "alive": [True, False, True],
        "plot": ["a", "7", "b"],
    }
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))
    assert locate(as_frame(workbook(data=rows)), [1]) == "row 6 of trees.XLSX"


def test_a_number_that_became_a_date_is_named(workbook):
    with pytest.warns(ModelWarning, match="'2024-05-01' in row 4"):
        read_table(workbook(data=[*ROWS, [5, date(2024, 5, 1)]]))


def test_the_only_sheet_with_a_table_is_read(workbook):
    frame = as_frame(workbook(cover=[["About"], ["By", "Ana"]], empty=[], data=ROWS))
    assert frame["y"].tolist() == [2.5, 4.5]
    assert locate(frame, [0]) == "row 2 of trees.XLSX (sheet 'data')"


def test_several_tables_need_a_choice(workbook):
    path = workbook(old=ROWS, new=[*ROWS, [5, 6]])
    with pytest.raises(InputError, match=r"'old' and 'new'\. Set `sheet`"):
        read_table(path)
    with pytest.raises(InputError, match="Did you mean 'new'"):
        read_table(path, sheet="neww")
    assert [len(read_table(path, sheet=sheet)) for sheet in (1, 2, "2", "NEW")] == [2, 3, 3, 3]


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"PAR1"])
def test_a_damaged_file_is_refused(tmp_path, start):
    (tmp_path / "trees").write_bytes(start + b"cut short")
    with pytest.raises(InputError, match="be read"):
        read_table(tmp_path / "trees")


def test_parquet_from_elsewhere(tmp_path):
    written = {
        "x": ["1.5", "?"],
        "n": pd.array([1, None], "Int64"),
        "price": [Decimal("1.25"), Decimal("2.50")],
        "g": pd.Categorical(["b", "a"], ["b", "a"]),
    }
    pd.DataFrame(written, pd.Index([7, 9], name="id")).to_parquet(tmp_path / "t.parquet")
    frame = as_frame(tmp_path / "t.parquet")
    expected = written | {"x": [1.5, None], "n": [1, None], "price": [1.25, 2.5], "id": [7, 9]}
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))
    assert locate(frame, [1]) == "row 2 of t.parquet"


def test_parquet_columns_are_contiguous_and_writable(tmp_path):
    values = np.arange(300.0).reshape(100, 3)
    pd.DataFrame(values, columns=list("abc")).to_parquet(tmp_path / "t.parquet", row_group_size=30)
    frame = read_table(tmp_path / "t.parquet")
    np.testing.assert_equal(frame.to_numpy(), values)
    assert all(frame[name].to_numpy().flags.c_contiguous for name in frame)
    frame.loc[0, "a"] = -1


def test_rows_stored_in_another_order_lose_their_old_lines(workbook, tmp_path):
    read_table(workbook(data=ROWS)).iloc[::-1].to_parquet(tmp_path / "t.parquet")
    assert locate(as_frame(tmp_path / "t.parquet"), [0]) == "row 1 of t.parquet"


def test_durations_are_days(workbook):
    rows = [["t", "y"], [timedelta(hours=36), 1], [timedelta(hours=6), 2]]
    assert read_table(workbook(data=rows))["t"].tolist() == [1.5, 0.25]


@pytest.mark.parametrize("years", [pd.RangeIndex(2001, 2007), [2001, 2003, 2004, 2007, 2011, 2012]])
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ year"])
def test_parquet_gives_the_model_of_its_dataframe(tmp_path, years, formula):
    frame = pd.DataFrame(
        {"g": list("bababb"), "k": pd.Categorical([3, 1, 2, 3, 1, 2]), "y": [2, 3, 7, 6, 11, 12]},
        pd.Index(years, name="year"),
    )
    table = pa.Table.from_pandas(frame)
    pq.write_table(table.set_column(0, "g", table["g"].dictionary_encode()), tmp_path / "t")
    stored, direct = (Model(formula, data).exact().summary() for data in (tmp_path / "t", frame))
    pd.testing.assert_frame_equal(stored, direct)


def test_a_folder_of_parquet_files(tmp_path):
    frame = pd.DataFrame({"y": [1.5, 2.5, 3.5], "site": ["01", "1", "2"]})
    frame.to_parquet(tmp_path / "parts", partition_cols=["site"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    pd.testing.assert_frame_equal(read_table(tmp_path / "parts"), frame)
    (tmp_path / "parts" / "more.csv").write_text("y\n1\n")
    with pytest.raises(InputError, match=r"only Parquet files.*more\.csv"):
        read_table(tmp_path / "parts")


def test_a_zip_of_one_table(workbook, tmp_path):
    for name, content in (
        ("t.csv", "x,y\n1,2.5\n3,4.5\n"),
        ("t.xlsx", workbook(a=ROWS).read_bytes()),
    ):
        with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
            archive.writestr(f"data/{name}", content)
            archive.writestr(f"__MACOSX/data/._{name}", "")
        assert read_table(tmp_path / "t.zip")["y"].tolist() == [2.5, 4.5]
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("other.csv", "x\n1\n")
    with pytest.raises(InputError, match=r"t\.xlsx and other\.csv"):
        read_table(tmp_path / "t.zip")
