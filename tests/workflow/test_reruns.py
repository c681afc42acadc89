"""Each edit makes exactly the right jobs due."""

import os
import shutil
import subprocess

import pytest
from projects import PRIOR, Project, small_project
from support import ROOT, normal

END = {"report", "verdict"}
FIT_A = {"fit/a", "check/a", "figures/a"}
AB = {"comparison/ab", "figures/ab"}
SBC = {"replicates/sbc/0-9", "replicates/sbc/10-19", "calibration/sbc", "figures/sbc"}
FITS = FIT_A | SBC | {"fit/c", "check/c"} | END
FIGURES = {"figures/a", "figures/ab", "figures/sbc"} | END
RESULTS = ("data", "analyses", "comparisons", "studies", "figures", "tables")


@pytest.fixture
def project(small, tmp_path):
    folder = shutil.copytree(small.folder, tmp_path / "copy")
    return Project(folder, small_project(tmp_path / "config").config)


@pytest.fixture
def package(project, tmp_path):
    """The workflow runs on a fresh copy of the package, with new modification times."""
    project.environment["PYTHONPATH"] = str(tmp_path / "src")
    return shutil.copytree(ROOT / "src", tmp_path / "src", copy_function=shutil.copy) / "veribayes"


def test_nothing_that_changes_no_content_reruns(project, package):
    with (project.folder / "mine.yaml").open("a") as config:
        config.write("\n# a comment\n")
    (project.folder / "my data.csv").touch()
    assert project.due() == set()


@pytest.mark.parametrize(
    ("path", "value", "due"),
    [
        ("analyses.a.prior.coefficients", normal(3), {"posterior/a"} | FIT_A | AB | END),
        (
            "analyses.c.prior.coefficients",
            normal(3),
            {"posterior/c", "fit/c", "check/c"} | SBC | END,
        ),
        ("analyses.a.sampler", {"draws": 400, "tune": 900}, FIT_A | END),
        ("analyses.a.description", "Reworded", END),
        ("figures", {"dpi": 100}, FIGURES),
        (
            "analyses.d",
            {"data": "iris", "formula": "petal_width ~ 1"},
            {"posterior/d", "fit/d", "check/d", "figures/d"} | END,
        ),
        (
            "studies.sbc.calibrate.replicates",
            30,
            {"replicates/sbc/20-29", "calibration/sbc", "figures/sbc"} | END,
        ),
    ],
)
def test_config_edits(project, path, value, due):
    *parents, key = path.split(".")
    section = project.config
    for parent in parents:
        section = section[parent]
    section[key] = value
    project.save()
    assert project.due() == due


def test_a_changed_cell_with_an_older_modification_time(project):
    file = project.folder / "my data.csv"
    file.write_text(file.read_text().replace("1", "2", 2).replace("x2", "x1"))
    os.utime(file, (0, 0))
    assert project.due() == {"fetch/mine", "posterior/a", "posterior/b"} | FIT_A | AB | END


@pytest.mark.parametrize(
    ("file", "due"),
    [
        ("report/figures/fit.py", FIGURES),
        ("sampling/graph.py", FITS),
        ("studies/calibration.py", SBC | END),
        ("report/templates/report.css", END),
    ],
)
@pytest.mark.slow
def test_code_edits(project, package, file, due):
    with (package / file).open("a") as source:
        source.write("\n")
    assert project.due() == due


@pytest.mark.slow
def test_a_pymc_upgrade(project, package):
    (package.parent / "pymc-99.0.dist-info").mkdir()
    (package.parent / "pymc-99.0.dist-info" / "METADATA").write_text("Name: pymc\nVersion: 99.0\n")
    assert project.due() == FITS


def test_nothing_outdated_stays_beside_a_new_result(project):
    project.config["analyses"]["a"] |= {"formula": "y ~ x1", "sampler": False, "figures": ["fit"]}
    project.save()
    project.run("results/analyses/a/exact.csv")
    assert project.contents("figures/a", "tables/a") == {}
    assert not (project.results / "analyses/a/check.json").exists()


def test_touch_deletes_nothing(project, small):
    project.config["seed"] = 1
    project.save()
    project.run("--touch")
    assert project.contents(*RESULTS) == small.contents(*RESULTS)


def test_losing_snakemakes_records_leaves_nothing_stale(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert project.due() >= FITS | {"posterior/a", "posterior/b"}


@pytest.mark.slow
def test_a_removed_analysis_leaves_the_report(project):
    del project.config["analyses"]["c"], project.config["studies"]
    project.save()
    assert project.due() == END
    project.run()
    assert "petal_width" not in (project.results / "report.html").read_text()


@pytest.mark.slow
def test_results_do_not_depend_on_cores_or_on_other_analyses(small, tmp_path):
    other = small_project(tmp_path)
    added = {"data": "iris", "formula": "petal_width ~ 1", "prior": PRIOR, "figures": []}
    other.config["analyses"] = {"added": added} | other.config["analyses"]
    other.save()
    other.run(cores=1)
    ours, theirs = other.contents(*RESULTS), small.contents(*RESULTS)
    assert len(theirs) > 50
    assert [name for name in theirs if ours[name] != theirs[name] and "_project" not in name] == []


@pytest.mark.slow
def test_planning_many_analyses_imports_neither_pymc_nor_matplotlib(tmp_path):
    analyses = {f"a{index}": {"data": "iris", "formula": "petal_width ~ 1"} for index in range(200)}
    project = Project(tmp_path, {"datasets": {"iris": {"builtin": "iris"}}, "analyses": analyses})
    project.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    output = project.run("--dry-run", "--quiet", "rules", stdin=subprocess.DEVNULL)
    imported = {line.split("|")[-1].strip() for line in output.splitlines()}
    assert "veribayes.pipeline.plan" in imported
    assert not imported & {"pymc", "matplotlib", "scipy"}
