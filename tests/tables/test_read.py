"""Text files: each gives the clean file's table, or a message that names the cause."""

import bz2
import gzip

import numpy as np
import pandas as pd
import pytest

from veribayes import InputError, ModelWarning, read_table
from veribayes.storage import store
from veribayes.tables.columns import column
from veribayes.tables.frames import as_frame
from veribayes.tables.origin import locate

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = "site,age,height\nnorth,1,1.5\nsouth,2,2.25\nnorth,4,1234.5\n"
TABLE = {"site": ["north", "south", "north"], "age": [1, 2, 4], "height": [1.5, 2.25, 1234.5]}
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def read(content, name="trees.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return read


UNTIDY = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "hint": "sep=;\n" + SEMICOLONS,
    "title": "Trees\n\n" + CLEAN,
    "titles with commas": "Trees, by site\nOslo, Norway\nMay, June\n" + SEMICOLONS,
    "padded title": "Trees,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-05\nBy,Ana\n" + CLEAN,
    "comment": "# site, age, and height\n" + CLEAN,
    "group names": "where,tree,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n  \n,,\n,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": CLEAN.replace("5\n", "5,\n"),
    "trailing separator in header": CLEAN.replace("height", "height,"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "space before quote": CLEAN.replace(",1.5", ', "1.5"'),
    "gzip": gzip.compress(CLEAN.encode()),
    "fast bzip2": bz2.compress(CLEAN.encode(), compresslevel=1),
}


@pytest.mark.parametrize("content", UNTIDY.values(), ids=UNTIDY)
def test_untidy_file_gives_the_clean_table(read, content):
    pd.testing.assert_frame_equal(read(content, "trees.CSV"), pd.DataFrame(TABLE))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("x;y\n1,5;2,25\n", {}, {"x": [1.5], "y": [2.25]}),
        ("h, cm;w, kg\n1,5;2,25\n", {}, {"h, cm": [1.5], "w, kg": [2.25]}),
        ("x;y\n1,234;2,5\n", {}, {"x": [1.234], "y": [2.5]}),
        ("x,y\n1.234,2.500\n", {}, {"x": [1.234], "y": [2.5]}),
        ("x;y\n1.234;2,5\n", {"decimal": ","}, {"x": [1234], "y": [2.5]}),
        ('x,y\n"1,234",1\n', {"thousands": ","}, {"x": [1234], "y": [1]}),
        ('x,y\n"1,234",1\n', {"decimal": ","}, {"x": [1.234], "y": [1]}),
        ("By,Ana\nRows,1\n\nx,y\n1,2\n", {}, {"x": [1], "y": [2]}),
        ("Trees,2024\nx,y\n1,2\n", {}, {"x": [1], "y": [2]}),
        ("y\n1,5\n2,5\n", {}, {"y": [1.5, 2.5]}),
        ("tree height\n1\n\n2\n", {}, {"tree height": [1, 2]}),
        ("x,y\n−1,１２\n", {}, {"x": [-1], "y": [12]}),
        ("tags,y\na;b,1\nc;d,2\n", {}, {"tags": ["a;b", "c;d"], "y": [1, 2]}),
        ("id,2019,2020\na,1,2\n", {}, {"id": ["a"], "2019": [1], "2020": [2]}),
        ("1,2\n3,4\n", {"header_row": 1}, {"1": [3], "2": [4]}),
        (",y\n0,5\n1,6\n", {}, {"column 1": [0, 1], "y": [5, 6]}),
        ('"tree\nage",y\n1,2\n', {}, {"tree age": [1], "y": [2]}),
        ("g,y\nNA,1\nEU,2\n", {"missing_values": []}, {"g": ["NA", "EU"], "y": [1, 2]}),
        ("g,y\nNA,1\n", {"missing_values": []}, {"g": ["NA"], "y": [1]}),
        ("g,y\nTRUE,1\nfalse,2\n", {}, {"g": [True, False], "y": [1, 2]}),
        ("g,y\ngood,1\nbad,2\naverage,7\n", {}, {"g": ["good", "bad", "average"], "y": [1, 2, 7]}),
        ("g,y\nBP,1\nTotal,1\n", {"last_row": 3}, {"g": ["BP", "Total"], "y": [1, 1]}),
        ("x,y\n1,2\nrubbish\n", {"last_row": 2}, {"x": [1], "y": [2]}),
        (
            "x,y\n-999.0,2\n3,ND\n",
            {"missing_values": [-999, "ND"]},
            {"x": [None, 3], "y": [2, None]},
        ),
    ],
)
def test_values(read, content, options, expected):
    pd.testing.assert_frame_equal(read(content, **options), pd.DataFrame(expected))


def test_floats_keep_every_bit(read):
    values = np.random.default_rng(0).normal(size=500) * 10.0 ** np.arange(-250, 250)
    assert read("x\n" + "\n".join(map(str, values)))["x"].tolist() == values.tolist()


@pytest.mark.parametrize("mark", ["", "?", "n/a", "NA", "#DIV/0!", "NaN", "-", ".", "NULL"])
def test_missing_marks_leave_a_column_numeric(read, mark):
    np.testing.assert_equal(read(f"x,y\n1,{mark}\n2,3\n4,5\n")["y"].to_numpy(), [np.nan, 3, 5])


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("Title\n\n\nx,y\n1,2\n\n,\n3,4\n5,6\n", "lines 5, 8 and 9"),
        ("Title\r\n\r\nx,y\r\n1,2\r\n\r\n3,4\r\n5,6\r\n", "lines 4, 6 and 7"),
        ('x,y\n"a\nb\nc",2\nd,4\n\ne,6\n', "lines 2, 5 and 7"),
    ],
)
def test_rows_keep_their_lines(saved, content, lines):
    assert locate(as_frame(saved(content)), [0, 1, 2]) == f"{lines} of trees.csv"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,1\nca. 2,2\n3,3\n", r"'ca. 2' in line 3 of trees.csv.*`missing_values`"),
        ('x,y\n"1,234",1.5\n"12,500",2.5\n', r"lines 2 and 3.*`decimal.*`thousands"),
        ("x;y\n1.234;1,5\n12;2,5\n", r"'1.234' in line 2.*`decimal.*`thousands"),
        ("x;y\n1,5;1\n2.5;2\n3,5;3\n", r"'2.5' in line 3"),
        ("x,y\n5%,1\n$7,2\n", r"'5%' and '\$7'"),
        ("x,y\n01/02/2024,1\n03/04/2024,2\n", r"line.*`date_format`"),
        ("x,y\n2024-02-01,1\n2024-02-30,2\n", r"'2024-02-30' in line 3"),
        ("x,y\n13/01/2024,1\n01/13/2024,2\n", r"`date_format`"),
        ("x,y,x\n1,2,3\n", r"Columns 1 and 3 of trees.csv are each named 'x'"),
    ],
)
def test_a_doubtful_column_blocks_only_its_users_even_after_storing(
    read, tmp_path, content, message
):
    with pytest.warns(ModelWarning, match=message):
        read(content)
    first = as_frame(tmp_path / "trees.csv")
    store.write_parquet(tmp_path / "stored.parquet", first)
    second = as_frame(tmp_path / "stored.parquet")
    pd.testing.assert_frame_equal(first, second)
    for frame in first, second:
        assert column(frame, "y").dtype.kind in "if"
        assert locate(frame, [0]) == "line 2 of trees.csv"
        with pytest.raises(InputError, match=message):
            column(frame, "x")


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (("2024-03-01", "2024-05-25"), {}),
        (("2024-03-01T01:00+01:00", "2024-05-25T00:00Z"), {}),
        (("01/03/2024", "25/05/2024"), {}),
        (("3/1/2024", "5/25/2024 12:00 AM"), {}),
        (("1.3.2024", "25.5.2024"), {}),
        (("2024/3/1", "2024年5月25日"), {}),
        (("1 March 2024", "25-May-2024"), {}),
        (("Mar 1, 2024", "May 25, 2024"), {}),
        (("01/03/24", "25/05/24"), {"date_format": "%d/%m/%y"}),
        (("20240301", "20240525"), {"date_format": "%Y%m%d"}),
    ],
)
def test_dates(read, cells, options):
    frame = read("day;y\n{};123456\n{};234567\n".format(*cells), **options)
    assert frame["day"].tolist() == [pd.Timestamp(2024, 3, 1), pd.Timestamp(2024, 5, 25)]
    assert frame["y"].tolist() == [123456, 234567]


@pytest.mark.parametrize(
    "footer",
    [
        "Total,7,1238.25\n",
        ",7,1238.25\n",
        "Mean,2.33,412.75\nSD,1.53,711.7\n",
        "\nSource: a survey, 2024\n",
        "Total,,1238.25\n\nMeasured by Ana\n",
    ],
)
def test_notes_and_totals_are_left_out_aloud(read, footer):
    with pytest.warns(ModelWarning, match="Left out line.*`last_row`"):
        pd.testing.assert_frame_equal(read(CLEAN + footer), pd.DataFrame(TABLE))


@pytest.mark.parametrize(
    "content",
    ["x,y\n1,2\n2,5\n4,1\n7,8\n", "g,y\na,1\na,2\na Total,3\nb,5\n"],
)
def test_possible_totals_are_kept_aloud(read, content):
    with pytest.warns(ModelWarning, match="may be totals in line [45]"):
        assert len(read(content)) == 4


def test_units_in_brackets_are_left_out_aloud(read):
    with pytest.warns(ModelWarning, match="Left out line 2"):
        frame = read(CLEAN.replace("height\n", "height\n-,(years),[m]\n"))
    pd.testing.assert_frame_equal(frame, pd.DataFrame(TABLE))


@pytest.mark.parametrize("month", ["2024-03", "Mar 2024"])
def test_a_month_is_its_first_day(read, month):
    assert read(f"month,y\n{month},1\n")["month"].tolist() == [pd.Timestamp(2024, 3, 1)]


def test_a_last_row_with_missing_values_is_data(read):
    assert read(CLEAN + "west,,\n")["site"].tolist() == ["north", "south", "north", "west"]


def test_values_past_the_last_name_draw_a_warning(read):
    with pytest.warns(ModelWarning, match="no name, but has values in line 3"):
        read("x,y,\n1,2,\n1,5,2\n")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN + "west,1,2,5\n", {}, "3 fields, but line 5 of trees.csv has 4"),
        (CLEAN + "west,1\n", {}, "line 5 of trees.csv has 2"),
        (CLEAN + "west\n", {}, "line 5 of trees.csv has 1"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", {}, "2 fields, but lines 2 and 3"),
        ('y,g\n1,a\n2,"b\n3,c\n', {}, "quotation mark in line 3"),
        (CLEAN + "Total,99,99\n", {}, "line 5.*`last_row`"),
        ("1,2\n3,4\n", {}, "`header_row`"),
        (CLEAN, {"header_row": 9}, "`header_row` is 9"),
        ("x,y\n1,2\n\nx,y,z\n1,2,3\n4,5,6\n", {}, "another table.*`header_row`"),
        ("g,y\na,2\n\ng,y\nb,3\n", {}, "another table.*`header_row`"),
        ("", {}, "is empty"),
        ("x,y\n", {}, "no rows of data"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "cannot be read"),
        (CLEAN, {"encoding": "klingon"}, "not an encoding"),
        (CLEAN, {"seperator": ";"}, "Did you mean 'separator'"),
        (CLEAN, {"date_format": "dd/mm/yyyy"}, "strptime"),
    ],
)
def test_refusals_name_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp932", "体重"), ("latin-1", "é"), ("utf-16", "é")]
)
@pytest.mark.parametrize("plain_rows", [0, 5000])
def test_other_encodings_are_asked_for(read, encoding, word, plain_rows):
    content = ("g,y\n" + "a,1\n" * plain_rows + f"{word},2\n").encode(encoding)
    with pytest.raises(InputError, match="`encoding`"):
        read(content)
    assert read(content, encoding=encoding).iloc[-1].tolist() == [word, 2]


def test_a_mistyped_path_gets_a_suggestion(read, tmp_path):
    read(CLEAN)
    with pytest.raises(InputError, match=r"Did you mean 'trees\.csv'"):
        read_table(tmp_path / "tres.csv")
