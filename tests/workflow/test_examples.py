"""The default config, end to end."""

import hashlib
import shutil

import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from projects import Project
from support import IRIS, ROOT, reference_folder

from veribayes.config import project as config
from veribayes.storage import layout

CONFIG = config.Project.parse(config.read_config(ROOT / "config" / "config.yaml"))


@pytest.mark.parametrize(
    ("name", "means", "sds", "evidence", "ratio", "xi"),
    [
        ("line", [-0.269706, 0.518660], [0.028817, 0.047659], -5.996386, 1.484, 0.004),
        ("line_noisy", [-0.178861, 0.573073], [0.115187, 0.190308], -72.541825, 0.371, 0.064),
        ("line_strong_prior", [-0.269644, 0.517886], [0.028807, 0.047621], -4.037495, 1.484, 0.032),
    ],
)
def test_the_lines(examples, name, means, sds, evidence, ratio, xi):
    exact, record = (
        examples.table(f"analyses/{name}/exact.csv"),
        examples.record(f"analyses/{name}/model.json"),
    )
    assert_allclose(
        [*exact["mean"], *exact["sd"], record["log_evidence"]],
        [*means, *sds, evidence],
        rtol=0,
        atol=5e-7,
    )
    assert_allclose([record["signal_to_noise"], record["xi"]], [ratio, xi], rtol=0, atol=5e-4)


def test_the_published_row_by_row_table(examples):
    published = pd.read_csv(reference_folder() / "sequential-line.csv", index_col="n")
    ours = examples.table("analyses/line/sequential.csv").pivot(columns="parameter", values="mean")
    assert len(published) == 50
    assert_allclose(ours.loc[published.index], published, rtol=0, atol=5e-7)


def test_iris(examples):
    assert (
        hashlib.sha256(IRIS.read_bytes()).hexdigest() in (ROOT / "config/config.yaml").read_text()
    )
    for name, sigma in (("versicolor", 0.2769555), ("three_flowers", 1.2748754)):
        assert examples.table(f"analyses/{name}/exact.csv")["mean"]["sigma"] == pytest.approx(
            sigma, abs=5e-8
        )
    ranking = examples.table("comparisons/sepal_models.csv")
    assert ranking["elpd_loo"]["versicolor"] == pytest.approx(-7.427069, abs=5e-7)


def test_petal_width_is_the_measurement_that_matters(examples):
    inclusion = examples.table("analyses/which_measurements/average/terms.csv")["inclusion"]
    assert list(inclusion.index[inclusion > 0.9]) == ["petal_width"]


def test_every_verdict_is_pass_and_nothing_warns(examples):
    verdicts = examples.record("verdicts.json")["verdicts"]
    sampled = [name for name, analysis in CONFIG.analyses.items() if analysis.sampler]
    assert verdicts == dict.fromkeys([*sampled, "sampler_calibration"], "pass")
    assert "Warning" not in examples.output


def test_the_terminal_has_a_line_for_each_job_and_ends_with_a_tally(examples):
    lines = examples.output.splitlines()
    assert len(lines) < 150
    assert max(map(len, lines)) < 300
    finished = [line for line in lines if line.startswith("[")]
    assert len(finished) == len(list(examples.results.glob("logs/**/*.log")))
    named = [line.partition(": ")[0] for line in lines[lines.index(finished[-1]) :]]
    entries = [*CONFIG.analyses, "sepal_models", "sampler_calibration"]
    assert [name for name in named if name in entries] == entries
    assert "10 of 10 passed; no model warnings." in lines
    assert lines[-1] == f"Report: {examples.results / 'report.html'}"


def test_the_stored_formats(examples):
    draws = xr.load_datatree(examples.results / "analyses/versicolor/posterior.nc")
    assert draws.posterior["coef"].dims == ("chain", "draw", "term")
    assert (
        draws.attrs["format_version"] == examples.record("provenance.json")["format_version"] == 1
    )
    columns = [
        "mean",
        "sd",
        "lower",
        "median",
        "upper",
        "mcse_mean",
        "ess_bulk",
        "ess_tail",
        "r_hat",
    ]
    assert list(examples.table("analyses/versicolor/mcmc.csv").columns[:9]) == columns
    assert (examples.results / "report.html").stat().st_size < 10e6


def test_a_second_run_does_nothing_and_figures_are_redrawn_without_refitting(examples, tmp_path):
    copy = Project(shutil.copytree(examples.folder, tmp_path / "copy"))
    idle = copy.run()
    assert "Nothing to be done" in idle
    assert "10 of 10 passed" in idle
    assert idle.endswith(f"Report: {copy.results / 'report.html'}\n")
    assert len(copy.run("--dry-run", "--forceall").splitlines()) < 150
    shutil.rmtree(copy.results / "figures")
    drawn = [name for name in layout.sections(CONFIG) if layout.figure_names(CONFIG, name)]
    assert copy.due("figures") == {f"figures/{name}" for name in drawn}
    copy.run("results/figures/three_flowers/fit.pdf")
    assert copy.contents("figures") == examples.contents("figures/three_flowers")


@pytest.mark.slow
def test_snakemakes_own_report(examples, tmp_path):
    copy = Project(shutil.copytree(examples.folder, tmp_path / "copy"))
    copy.run("--report", "snakemake.html")
    page = (copy.folder / "snakemake.html").read_text()
    assert "How well the chains mix" in page
    assert '"three_flowers"' in page


@pytest.mark.parametrize("example", sorted((ROOT / "config" / "examples").glob("*.yaml")))
@pytest.mark.slow
def test_the_further_examples_plan(example, tmp_path):
    assert "report" in Project(tmp_path, config.read_config(example)).due()
