import csv
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from veribayes.report.digits import aligned, as_given, rounded
from veribayes.report.formats import Column, Table, words
from veribayes.report.latex import to_latex
from veribayes.report.paper import panels


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.870423, 0.009, "0.870"),
        (-0.00004, 0.01, "0.00"),
        (-3482258.63, 20000, "−3480000"),
        (1.23456e-12, 1e-14, "1.23e−12"),
        (float("inf"), 1, "∞"),
        (float("nan"), 1, "–"),
    ],
)
def test_digits_follow_the_precision(value, unit, text):
    assert rounded(value, unit) == text


@pytest.mark.parametrize("seed", range(20))
def test_a_column_has_one_number_of_decimals_and_loses_no_row(seed):
    random = np.random.default_rng(seed)
    units = 10 ** random.uniform(-1, 1, 6) * 10 ** (random.uniform(-12, 12, 6) * random.random())
    values = units * random.normal(0, 300, 6)
    cells = aligned(values, units)
    assert len({len(re.sub(r"^[^.]*|e.*", "", cell)) for cell in cells}) == 1
    read = np.array([float(cell.replace("−", "-")) for cell in cells])
    assert (np.abs(read - values) <= units / 2).all()


def test_settings_keep_their_digits():
    assert as_given([0.1, 5.88, 50, np.nan]) == ["0.10", "5.88", "50.00", "–"]
    assert as_given([3, 500]) == ["3", "500"]


def test_names_appear_as_typed(awkward):
    terms = xr.load_datatree(awkward.results / "analyses/names/posterior.nc").posterior["term"]
    assert {"<script>", "$a_b$", "体重", "sigma", "dose (mg/kg)"} < set(terms.values)
    assert "cost $ &amp; &lt;tax&gt;_1" in (awkward.results / "report.html").read_text()
    assert r"50\% \& up" in (awkward.results / "tables/names/estimates.tex").read_text()


def test_no_cell_is_a_spreadsheet_formula(awkward):
    cells = [
        cell
        for path in awkward.results.glob("tables/*/*.csv")
        for row in csv.reader(path.read_text().splitlines())
        for cell in row
    ]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_csv_keeps_full_precision(examples):
    stored, table = (
        examples.table(f"{folder}/versicolor/{name}.csv")
        for folder, name in (("analyses", "exact"), ("tables", "estimates"))
    )
    assert table["exact_mean"].equals(stored["mean"])


def test_the_overview_has_every_parameter(awkward):
    rows = awkward.table("tables/_project/overview.csv").loc["wide"]
    assert len(rows) == 61
    assert list(rows["mean"]) == list(awkward.table("analyses/wide/exact.csv")["mean"])


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("wide/sensitivity", "first 12 of 61 parameters"),
        ("names/predictions", "first 30 of 48 rows and the first 6 of 8 given columns"),
    ],
)
def test_every_format_says_what_is_left_out(awkward, table, said):
    for path in ("report.html", f"tables/{table}.csv", f"tables/{table}.tex"):
        assert said in (awkward.results / path).read_text()


def test_a_publication_table_has_the_labels_and_one_set_of_estimates(examples):
    text = (examples.results / "tables/versicolor/estimates.tex").read_text()
    slope = examples.table("analyses/versicolor/exact.csv").loc["coef[sepal_length]"]
    row = "Sepal length (cm) & {mean:.3f} & {sd:.3f} & {lower:.3f} to {upper:.3f} &"
    assert row.format(**slope) in text
    assert text.count("Mean") == 1


def test_compared_models_stand_side_by_side(examples):
    table = examples.table("tables/sepal_models/estimates.csv")
    for name in ("versicolor", "versicolor_conjugate", "versicolor_with_petals"):
        own = examples.table(f"analyses/{name}/exact.csv")
        assert_allclose(table.loc[name, "median"], own["median"])
    lines = (examples.results / "tables/sepal_models/estimates.tex").read_text().splitlines()
    assert next(line for line in lines if "Petal width" in line).count("&  &  &") == 1


def sprawling():
    cells = ["−1234.5 (−2345.6 to −123.4)"] * 90
    columns = [Column(f"model_with_a_long_name_{at}", cells) for at in range(9)]
    names = words("Parameter", [f"{'W' * 40} number {row}" for row in range(90)])
    return Table("", [names, *columns], pd.DataFrame(), note="a/" * 60)


def test_a_table_that_must_be_split_keeps_every_column_beside_its_names():
    table = sprawling()
    headings = [[column.heading for column in panel.columns] for panel in panels(table)]
    assert {some[0] for some in headings} == {"Parameter"}
    assert [one for some in headings for one in some[1:]] == [c.heading for c in table.columns[1:]]
    assert to_latex(table).count("1234.5") == 9 * 90


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_every_table_compiles_and_fits_an_article_page(examples, awkward, tmp_path, size):
    hostile = [r"\input{/x}", "[a]", "*b", "50% & up_#~^$", "--", "a\n\nb", "χ"]
    made = [Table("x\n}", [words("Name", hostile)], pd.DataFrame(), "%}"), sprawling()]
    tables = list(map(to_latex, made))
    for project in (examples, awkward):
        tables += [path.read_text() for path in project.results.glob("tables/*/*.tex")]
    # Japanese needs XeLaTeX or LuaLaTeX, and is left as typed.
    body = re.sub("[体重日本語]", "", "\n\n\\noindent".join(["", *tables]))
    preamble = rf"\documentclass[{size}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "all.tex").write_text(f"{preamble}\n{body}\\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-draftmode", "all.tex"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout[-1000:]
    assert re.findall("Overfull.*", done.stdout) == []
