"""Codes, amounts and NA, from a file, the pipeline's copy of it, and a DataFrame."""

import json

import numpy as np
import pandas as pd
import pytest

import veribayes as vb
from veribayes.config.datasets import Reading
from veribayes.storage import store
from veribayes.tables.columns import column
from veribayes.tables.frames import as_frame
from veribayes.tables.origin import locate, notes

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["strings", "file", "stored"])
def table(request, saved, tmp_path):
    def table(cells):
        if request.param == "strings":
            return as_frame({"g": cells})
        frame = as_frame(saved("y,g\n" + "".join(f'1.5,"{cell}"\n' for cell in cells)))
        if request.param == "stored":
            store.write_parquet(tmp_path / "stored.parquet", frame)
            frame = as_frame(tmp_path / "stored.parquet")
        return frame

    return table


@pytest.mark.parametrize(
    "cells",
    [
        ["1.1", "1.10", "1.2"],
        ["1.10", "1.20"],
        ["01", "1", "2"],
        ["007", "012"],
        ["1", "1.0"],
        ["1000", "1e3"],
        ["1,1", "1,10"],
        ["12345678901234567890", "12345678901234567891"],
        ["12345678901234567", "12345678901234568", ""],
        ["5%", "10%"],
    ],
)
def test_categories_keep_their_text(table, cells):
    levels = column(table(cells), "g", categorical=True)
    assert levels.astype("str").fillna("").tolist() == cells
    if not cells[0].startswith("0"):
        assert column(table(cells), "g").dtype.kind in "if"


@pytest.mark.parametrize(
    "cells", [["01", "1"], ["10", "02", ""], [" 01", " 02"], ["001.1", "250.0"]]
)
def test_leading_zeros_are_no_quantity(table, cells):
    with pytest.raises(vb.InputError, match=r"'0.*(row|line).*C\(\)"):
        column(table(cells), "g")


def test_codes_survive_read_table_and_numbers_stay_numbers(saved):
    frame = vb.read_table(saved("g,x,z\n1.1,1.50,0.00\n1.10,2.25,-0.00\n1.1,1.50,0.50\n"))
    assert frame.to_dict("list") == {
        "g": ["1.1", "1.10", "1.1"],
        "x": [1.5, 2.25, 1.5],
        "z": [0, 0, 0.5],
    }


def test_long_integers_with_a_gap_stay_apart():
    frame = pd.DataFrame({"g": pd.array([2**60, 2**60 + 1, None], "Int64")})
    assert column(frame, "g", categorical=True).nunique() == 2


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["$1,200.50", "-$3", "", "$-4"], [1200.5, -3, np.nan, -4], "$"),
        (["$1,200", "$950"], [1200, 950], "$"),
        (["5%", "12.5 %"], [0.05, 0.125], "%"),
        (["1.200,50 €", "3 €"], [1200.5, 3], "€"),
    ],
)
def test_one_symbol_throughout_is_a_unit(table, cells, expected, unit):
    frame = table(cells)
    np.testing.assert_array_equal(column(frame, "g"), expected)
    assert f"The {unit} in 'g' is taken for a unit" in notes(frame)[0]


@pytest.mark.parametrize("cells", [["$5", "€7"], ["5%", "7"], ["7", "5%"], ["$5", "($7)"]])
def test_mixed_symbols_are_refused(table, cells):
    with pytest.raises(vb.InputError, match="same symbol"):
        column(table(cells), "g")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ('g,y\n"EU",1\n"NA",NA\n', {}, ["EU", "NA"]),
        ('g,y\n"EU",1\n"NA",2\nNA,3\n', {}, ["EU", "NA", "gap"]),
        ('"g" "y"\n"EU" 1\n"NA" 2\nNA 3\n', {}, ["EU", "NA", "gap"]),
        ('g,y\n"EU",1\nNA,2\n', {}, ["EU", "gap"]),
        ("g,y\nEU,NA\nNA,2\n", {}, ["EU", "gap"]),
        ("g,y\nEU,1\nNA,2\n", {"missing_values": ["NA"]}, ["EU", "gap"]),
        ("g,y\nEU,NA\nNA,2\n", {"missing_values": []}, ["EU", "NA"]),
    ],
)
def test_the_file_shows_what_na_is(saved, text, options, expected):
    frame = vb.read_table(saved(text), **options)
    assert column(frame, "g").fillna("gap").tolist() == expected


@pytest.mark.parametrize("options", [{}, {"missing_values": [-999]}])
@pytest.mark.parametrize(
    "text", ["g,y\nEU,1\nNA,2\n", 'g,y\n"EU",1\n"NA",2\n', '"g","y"\n"Korea, South",1\nNA,2\n']
)
def test_an_na_that_could_be_either_is_refused(saved, text, options):
    message = r"`missing_values: \[NA\]`.*`missing_values: \[\]`"
    with pytest.warns(vb.ModelWarning, match=f"line 3.*{message}"):
        frame = vb.read_table(saved(text), **options)
    for data in frame, saved(text):
        for categorical in False, True:
            with pytest.raises(vb.InputError, match=message):
                column(as_frame(data), "g", categorical=categorical)
    assert column(frame.replace("NA", "America"), "g")[1] == "America"


def test_a_quote_far_down_a_file_counts(saved):
    frame = vb.read_table(saved("g,y\n" + "EU,1\n" * 300 + '"NA",NA\n'))
    assert frame["g"].iloc[-1] == "NA"


def test_na_among_mixed_codes_is_a_gap(saved):
    frame = as_frame(saved("g,y\n1,1\nNA,2\n3a,3\n4,5\n"))
    assert column(frame, "g", categorical=True).isna().tolist() == [False, True, False, False]


def test_empty_missing_values_differ_from_none_in_json():
    for marks in [], None:
        dump = Reading(missing_values=marks).model_dump_json(exclude_none=True)
        assert Reading.parse(json.loads(dump)).missing_values == marks


EDITS = {
    "sorted": (lambda frame: frame.sort_values("y", ignore_index=True), "row 1"),
    "sorted with labels": (lambda frame: frame.sort_values("y"), "row 1 (index 2)"),
    "converted": (lambda frame: frame.convert_dtypes(), "row 3"),
    "filtered": (lambda frame: frame[frame.y != 5], "row 2 (index 2)"),
    "labelled": (lambda frame: frame.set_axis(list("abcd")), "row 3 (index 'c')"),
}


@pytest.mark.parametrize(("edit", "place"), EDITS.values(), ids=EDITS)
def test_a_table_is_judged_as_it_now_stands(saved, tmp_path, edit, place):
    with pytest.warns(vb.ModelWarning, match="line 6"):
        frame = edit(vb.read_table(saved("Trees\nx,y\n1,5\n\n2,4\nabout 3,1\n4,9\n")))
    with pytest.raises(vb.InputError) as caught:
        column(as_frame(frame), "x")
    assert f"'about 3' in {place}." in str(caught.value)
    frame["x"] = frame["x"].replace("about 3", "3")
    assert column(as_frame(frame), "x").sum() in (9, 10)
    frame.to_parquet(tmp_path / "mine.parquet", index=False)
    assert locate(as_frame(tmp_path / "mine.parquet"), [0]) == "row 1 of mine.parquet"


def test_a_table_that_is_passed_on_untouched_keeps_its_lines(saved):
    frame = as_frame(saved("Trees\nx,y\n1,5\n2,4\n"))
    assert locate(as_frame(frame), [0]) == "line 3 of trees.csv"
    assert locate(as_frame(frame.sort_values("y", ignore_index=True)), [0]) == "row 1"


def test_a_doubt_that_only_the_file_showed_lasts_as_long_as_its_cells(saved):
    with pytest.warns(vb.ModelWarning, match="`thousands"):
        frame = vb.read_table(saved("x;y\n1.234;2,5\n12;1,5\n"))
    with pytest.raises(vb.InputError, match=r"'1.234' in row 2\."):
        column(as_frame(frame.sort_values("y", ignore_index=True).convert_dtypes()), "x")
    assert column(frame.replace("1.234", "1234"), "x").tolist() == [1234, 12]


def test_a_repeated_name_is_settled_by_dropping_its_twin(saved):
    with pytest.warns(vb.ModelWarning, match="each named 'x'"):
        frame = vb.read_table(saved("x,y,x\n1,2,3\n"))
    assert column(frame.iloc[:, :2], "x").tolist() == [1]


def test_a_table_stored_by_the_first_release_opens(tmp_path):
    frame = pd.DataFrame({"x": ["1.234", "12"], "y": [1.5, 2.5]})
    frame.attrs["veribayes"] = json.dumps(
        {"file": "t.csv", "unit": "line", "rows": 2, "runs": [[0, 4]], "text": ["x"]}
        | {"problems": {"x": "Set `thousands`."}, "repeats": {}, "notes": []}
    )
    store.write_parquet(tmp_path / "t.parquet", frame)
    stored = as_frame(tmp_path / "t.parquet")
    assert locate(stored, [1]) == "line 5 of t.csv"
    with pytest.raises(vb.InputError, match="`thousands`"):
        column(stored, "x")
