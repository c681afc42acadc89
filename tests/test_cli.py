import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import uv
from support import IRIS, ROOT

import veribayes as vb
from veribayes.cli import _config_for, _parser

FORMULA = "petal_width ~ petal_length + species"


def veribayes(folder, *arguments, python=sys.executable):
    command = [python, "-m", "veribayes", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_from_a_spreadsheet_to_a_report_and_a_project_that_reruns(tmp_path):
    pd.read_csv(IRIS).to_excel(
        tmp_path / "花 data.XLSX", index=False, startrow=2, engine="openpyxl"
    )
    arguments = ["fit", "花 data.XLSX", FORMULA, "--out", "my 結果"]
    done, project = veribayes(tmp_path, *arguments), tmp_path / "my 結果"
    assert done.returncode == 0, done.stderr
    assert "main: pass" in done.stdout
    assert done.stdout.startswith(f"Estimates for {FORMULA}")
    assert done.stdout.count("Estimates") == 1
    assert done.stdout.endswith(f"Report: {project / 'results/report.html'}\n")
    exact = pd.read_csv(project / "results/analyses/main/exact.csv", index_col=0)
    pd.testing.assert_frame_equal(exact, vb.Model(FORMULA, IRIS).exact().summary())
    assert "Nothing to be done" in veribayes(project, "run").stderr

    config = project / "config/config.yaml"
    edited = config.read_text() + "seed: 7\n"
    config.write_text(edited)
    assert "has been edited" in veribayes(tmp_path, *arguments).stderr
    assert config.read_text() == edited
    config.write_text(f"{edited}sede: 1\n")
    failed = veribayes(tmp_path, "run", "--directory", "my 結果")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "Did you mean 'seed'" in failed.stderr


@pytest.mark.slow
def test_a_data_error_is_brief_and_a_flag_answers_it(tmp_path):
    (tmp_path / "gaps.csv").write_bytes("größe,x\n1,1\n,2\n3,3\n4,5\n6,6\n".encode("latin-1"))
    arguments = ["fit", "gaps.csv", "größe ~ x", "--out", "out", "--exact-only"]
    for message, answer in (
        ("`encoding`", ["--encoding", "latin-1"]),
        ("line 3 of gaps.csv", ["--drop-missing"]),
    ):
        failed = veribayes(tmp_path, *arguments)
        assert failed.returncode == 1
        assert message in failed.stderr.splitlines()[-1]
        assert len(failed.stderr.splitlines()) < 8
        arguments += answer
    assert "4 of 5 rows are used" in veribayes(tmp_path, *arguments).stdout
    assert not (tmp_path / "out/results/analyses/main/posterior.nc").exists()


def test_lists_of_reading_options_and_a_folder_reach_the_config():
    def dataset(*options):
        arguments = _parser().parse_args(["fit", *options, str(IRIS.parent), "y ~ x", "--out", "o"])
        return _config_for(arguments)["datasets"]["data"]

    found = dataset("--names", "y", "x", "--missing-values", "-999")
    assert (found["names"], found["missing_values"]) == (["y", "x"], ["-999"])
    found = dataset("--missing-values", "--names", "y,x", "--first-row", "2")
    assert (found["names"], found["missing_values"]) == (["y", "x"], [])


def test_init_writes_a_project_and_never_overwrites_it(tmp_path):
    assert "veribayes init" in veribayes(tmp_path, "run").stderr
    assert veribayes(tmp_path, "init", ".").returncode == 0
    assert "already exists" in veribayes(tmp_path, "init", ".").stderr
    assert veribayes(tmp_path, "run", "results/analyses/sepals/exact.csv").returncode == 0
    assert [path.name for path in (tmp_path / "results/analyses").iterdir()] == ["sepals"]
    assert "mem_mb" in veribayes(tmp_path, "run", "--profile", "slurm", "--dry-run").stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_an_installed_package_works_outside_the_checkout(tmp_path, source):
    def call(*command):
        subprocess.run(command, check=True, cwd=tmp_path)

    tool, python = uv.find_uv_bin(), tmp_path / "env" / "bin" / "python"
    if source == "wheel":
        call(tool, "build", "--wheel", "--out-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:
        ignored = shutil.ignore_patterns(".*", "results", "__pycache__")
        copy = shutil.copytree(ROOT, tmp_path / "repository", ignore=ignored)
        git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
            call(*git, *command)
        package = f"git+{copy.as_uri()}"
    call(tool, "venv", "--python", sys.executable, "env")
    call(
        tool,
        "pip",
        "install",
        "--python",
        python,
        "--constraint",
        ROOT / "requirements.txt",
        package,
    )
    shutil.copy(IRIS, tmp_path)
    command = [python.with_name("veribayes"), "fit", "iris.csv", FORMULA, "--out", "out"]
    # Without a bytecode cache, each job would compile every library again.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command += ["--exact-only"] if source == "git" else []
    subprocess.run(command, check=True, cwd=tmp_path, env=environment)
    assert "petal_length" in Path(tmp_path, "out/results/report.html").read_text()
