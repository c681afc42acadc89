"""A run loses nothing, touches only its own files, and says why it failed."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from projects import Project, wait_for
from support import random_table

from veribayes.pipeline.plan import checksum

KEPT = ("data", "analyses", "comparisons", "figures", "tables")


def quick_project(folder):
    """Its comparison has the name of an analysis's record."""
    exact = {"data": "mine", "sampler": False, "figures": [], "sensitivity": False}
    config = {
        "datasets": {"mine": {"path": "mine.csv"}},
        "analyses": {"a": exact | {"formula": "y ~ x0 + x1"}, "b": exact | {"formula": "y ~ x0"}},
        "comparisons": {"model": ["a", "b"]},
    }
    project = Project(folder, config)
    random_table(0, 40)[1].to_csv(folder / "mine.csv", index=False)
    return project


@pytest.fixture
def project(once, tmp_path):
    finished = once("quick", quick_project)
    return Project(shutil.copytree(finished.folder, tmp_path / "copy"), finished.config)


@pytest.mark.slow
def test_two_failed_runs_lose_nothing_and_success_tidies_up(project):
    before, report = project.contents(*KEPT), (project.results / "report.html").read_bytes()
    data = project.folder / "mine.csv"
    data.rename(data.with_name("away"))
    assert "earlier results are kept" in project.run(succeeds=False)
    assert project.contents(*KEPT) == {}
    data.with_name("away").rename(data)
    for mistake in ("y ~ x00", "y ~ x11"):  # each run also writes a table that the next outdates
        project.config["analyses"]["a"]["formula"] = mistake
        project.config["datasets"]["mine"]["missing_values"] = [mistake]
        project.save()
        project.run("results/analyses/a/exact.csv", succeeds=False)
    kept = project.contents("outdated")
    assert {name: kept[f"outdated/{name}"] for name in before} == before
    assert (project.results / "outdated-report.html").read_bytes() == report
    assert (project.results / "outdated-2/data/mine.parquet").exists()

    (project.results / "outdated/notes.txt").write_text("precious")
    project.config["analyses"]["a"]["formula"] = "y ~ x1"
    project.save()
    project.run()
    assert [path.name for path in project.results.glob("outdated*/*")] == ["notes.txt"]
    assert not (project.results / "outdated-report.html").exists()


@pytest.mark.parametrize("path", ["data/mine.parquet", "figures/model/comparison.png"])
def test_a_users_file_in_a_new_project_stops_the_run(tmp_path, path):
    project = quick_project(tmp_path)
    (project.results / path).parent.mkdir(parents=True)
    (project.results / path).write_text("precious")
    assert f"would overwrite results/{path}" in project.run(succeeds=False)
    assert (project.results / path).read_text() == "precious"


@pytest.mark.slow
def test_a_missing_output_comes_back_beside_a_users_file(project):
    before = project.contents(*KEPT)
    drawing = project.results / "figures/model/comparison.svg"
    drawing.write_text("precious")
    for path in ("tables/a/estimates.tex", "report.html", "figures/model/comparison.pdf"):
        (project.results / path).unlink()
        assert "report" in project.due()
    project.run()
    assert project.contents(*KEPT) == before | {"figures/model/comparison.svg": b"precious"}
    assert (project.results / "report.html").exists()


def test_a_truncated_result_is_named_with_the_remedy(project):
    os.truncate(project.results / "analyses/a/model.json", 50)
    output = project.run(succeeds=False)
    assert "edited or damaged: results/analyses/a/model.json" in output
    assert "run again" in output


@pytest.mark.slow
def test_a_profile_cannot_hide_an_edit(project):
    (project.folder / "profile").mkdir()
    (project.folder / "profile/config.yaml").write_text("rerun-triggers: mtime\n")
    assert project.due("--profile", "profile") == set()
    random_table(1, 40)[1].to_csv(project.folder / "mine.csv", index=False)
    assert {"fetch/mine", "posterior/a", "report"} <= project.due("--profile", "profile")
    assert "Leave them out" in project.run("--drop-metadata", succeeds=False)


def test_bad_input_is_not_tried_again(project):
    (project.folder / "mine.csv").unlink()
    assert "Trying to restart" not in project.run("--retries", "2", succeeds=False)


@pytest.mark.slow
def test_a_killed_job_is_tried_again_and_its_end_is_explained(project, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "import os, sys\nif 'veribayes.pipeline.stages' in sys.orig_argv: os.kill(os.getpid(), 9)"
    )
    paths = [str(tmp_path / "site"), *sys.path]
    project.environment["PYTHONPATH"] = os.pathsep.join(paths)
    output = project.run("--retries", "1", "--forcerun", "report", succeeds=False)
    assert "Trying to restart" in output
    assert "Error in report: The job was stopped from outside" in output


@pytest.mark.slow
def test_fit_after_a_kill_says_what_to_do(tmp_path):
    quick_project(tmp_path)
    program = [sys.executable, "-m", "veribayes"]
    command = [*program, "fit", "mine.csv", "y ~ x0", "--out", "out", "--exact-only"]
    running = subprocess.Popen(command, cwd=tmp_path, start_new_session=True)
    wait_for((tmp_path / "out/results/logs/fetch/data.log").exists)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    again = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "veribayes run --unlock --directory out" in again.stderr
    subprocess.run([*program, "run", "--unlock", "--directory", "out"], cwd=tmp_path, check=True)
    subprocess.run(command, cwd=tmp_path, check=True)


def test_an_unquoted_date_and_nested_overrides(tmp_path):
    (tmp_path / "dated.yaml").write_text(
        "title: 2024-01-03\ndatasets: {d: {builtin: iris}}\n"
        "analyses: {a: {data: d, formula: petal_width ~ 1, figures: []}}\n"
    )
    project, override = Project(tmp_path), "analyses={a: {sampler: false, description: 1.10}}"
    project.run("--configfile", "dated.yaml", "--config", override)
    config = project.record("provenance.json")["config"]
    assert config["title"] == "2024-01-03"
    assert config["analyses"]["a"]["sampler"] is False
    assert config["analyses"]["a"]["description"] == "1.10"


def test_a_folders_checksum_follows_its_parts_and_their_names(tmp_path):
    (tmp_path / "year=1").mkdir()
    (tmp_path / "year=1/part.parquet").write_text("a")
    first = checksum(tmp_path)
    (tmp_path / "_SUCCESS").touch()
    assert checksum(tmp_path) == first
    (tmp_path / "year=1").rename(tmp_path / "year=2")
    renamed = checksum(tmp_path)
    (tmp_path / "year=2/part.parquet").write_text("b")
    assert len({first, renamed, checksum(tmp_path)}) == 3
