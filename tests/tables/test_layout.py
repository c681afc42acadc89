"""Names, row names and the first row of data."""

import openpyxl
import pandas as pd
import pytest

import veribayes as vb
from veribayes.tables.columns import variables

pytestmark = pytest.mark.filterwarnings("error")

ROWS = "a,5,2.5\nb,1,4.5\nc,7,3.5\nd,2,8.5\n"
NAMES = ["g", "x", "y"]
TABLE = pd.DataFrame({"g": list("abcd"), "x": [5, 1, 7, 2], "y": [2.5, 4.5, 3.5, 8.5]})
CO2 = "2001 1 2001.0 370\n2001 7 2001.5 371\n2002 1 2002.0 373\n2002 7 2002.5 374\n"

LAYOUTS = {
    "no header": (ROWS, "`names`", {"names": NAMES}),
    "names as an argument": (ROWS, "`names`", {"names": "g, x,y"}),
    "three header rows": (
        "g,x,y\nSite,Age,Height\nname,years,m\n" + ROWS,
        "`first_row: 4`",
        {"first_row": 4},
    ),
    "totals first": ("g,x,y\nTotal,15,19\n" + ROWS, "`first_row: 3`", {"first_row": 3}),
    "totals first, by another name": (
        "g,x,y\nWorld,15,19\n" + ROWS,
        "`first_row: 3`",
        {"first_row": 3},
    ),
    "repeated header": (
        "g,x,y\n" + ROWS + "g,x,y\ne,1,1\n",
        "repeated in (line|row) 6",
        {"last_row": 5},
    ),
}


@pytest.mark.parametrize("as_workbook", [False, True])
@pytest.mark.parametrize(("text", "message", "options"), LAYOUTS.values(), ids=LAYOUTS)
def test_one_message_whose_advice_works(saved, text, message, options, as_workbook):
    path = saved(text)
    if as_workbook:
        book = openpyxl.Workbook()
        for line in text.splitlines():
            book.active.append([float(c) if c[0].isdigit() else c for c in line.split(",")])
        book.save(path)
    with pytest.raises(vb.InputError, match=message):
        vb.read_table(path)
    pd.testing.assert_frame_equal(vb.read_table(path, **options), TABLE)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("g,x,x\n" + ROWS, {}),
        ("Trees\n" + ROWS, {}),
        (ROWS.replace(",", "  "), {}),
        (ROWS.replace(",", ";").replace(".", ","), {}),
        ("0,1,2\n" + ROWS, {"header_row": 1}),
        ("0,1,2\n" + ROWS, {"first_row": 2}),
    ],
)
def test_names_replace_a_header_and_never_a_row(saved, text, options):
    pd.testing.assert_frame_equal(vb.read_table(saved(text), names=NAMES, **options), TABLE)


def test_a_first_row_with_gaps_is_kept_under_names(saved):
    assert len(vb.read_table(saved(",,1\n" + ROWS), names=NAMES)) == 5
    assert len(vb.read_table(saved("z,,\n" + ROWS), names=NAMES)) == 5


def test_a_row_that_could_be_names_or_data_is_asked_about(saved):
    with pytest.raises(vb.InputError, match="`first_row`"):
        vb.read_table(saved("z,unknown,1\n" + ROWS), names=NAMES)


def test_repeated_names_offer_names(saved):
    with pytest.raises(vb.InputError, match=r"Columns 2 and 3 .* `names`"):
        vb.Model("x ~ g", saved("g,x,x\n" + ROWS))


@pytest.mark.parametrize(
    "options",
    [
        {"names": ["g", "x"]},
        {"names": ["g", "x", "x"]},
        {"first_row": 1},
        {"first_row": 4, "last_row": 3},
    ],
)
def test_options_that_do_not_fit_are_refused(saved, options):
    with pytest.raises(vb.InputError, match=next(iter(options))):
        vb.read_table(saved("g,x,y\n" + ROWS), **options)


@pytest.mark.parametrize("above", ["", "# Monthly means at one observatory\n"])
def test_a_comment_mark_is_no_name(saved, above):
    names = ["year", "month", "date", "level"]
    short = saved(f"{above}# date co2 level\n{CO2}")
    with pytest.raises(vb.InputError, match="`names`"):
        vb.read_table(short)
    expected = vb.read_table(short, names=names)
    assert expected["level"].tolist() == [370, 371, 373, 374]
    for mark in "# ", "#":
        for separator in " ,\t":
            text = above + mark + f"{' '.join(names)}\n{CO2}".replace(" ", separator)
            pd.testing.assert_frame_equal(vb.read_table(saved(text)), expected)


@pytest.mark.parametrize(
    "text",
    [
        '"","x","y"\n"1",5,2\n"2",3,4\n"3",9,1\n',
        ",x,y\n0,5,2\n1,3,4\n2,9,1\n",
        "#,x,y\n1,5,2\n2,3,4\n3,9,1\n",
        '"x" "y"\n"1" 5 2\n"2" 3 4\n"3" 9 1\n',
        '"x","y"\n"Fiat 128",5,2\n"Valiant",3,4\n"Volvo 142E",9,1\n',
        "x\ty\n1\t5\t2\n2\t3\t4\n3\t9\t1\n",
    ],
)
def test_row_names_are_read_and_are_no_predictor(saved, text):
    frame = vb.read_table(saved(text))
    assert frame[["x", "y"]].to_dict("list") == {"x": [5, 3, 9], "y": [2, 4, 1]}
    assert list(frame) == ["column 1", "x", "y"]
    assert variables(frame) == variables(frame.sort_values("x")) == ["x", "y"]
