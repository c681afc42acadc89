import csv
import shutil
import subprocess

import pandas as pd
import pytest
import xarray as xr

from veribayes.report.digits import rounded
from veribayes.report.formats import Table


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


def test_the_methods_say_what_ran(awkward):
    page = (awkward.results / "report.html").read_text()
    assert "after dropping 1 with missing values" in page
    assert "10 warm-up steps and 10 kept draws" in page
    assert "90% highest-density" in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
def test_every_table_compiles(examples, awkward, tmp_path):
    hostile = [r"\input{/x}", "[a]", "*b", "50% & up_#~^$", "--"]
    tables = [Table("", {"Name": hostile}, pd.DataFrame()).to_latex()]
    for project in (examples, awkward):
        tables += [path.read_text() for path in project.results.glob("tables/*/*.tex")]
    # Japanese needs XeLaTeX or LuaLaTeX, and is left as typed.
    body = "\n\n".join(tables).replace("体重", "").replace("日本語", "")
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{preamble}\n{body}\\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "all.tex"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout[-1000:]
