"""What a run tells the person who waits for it."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import xarray as xr
from projects import Project, heed_interrupts, small_project, wait_for
from support import IRIS, normal

import veribayes as vb

FORMULA = "petal_width ~ petal_length + species"
FIT = [sys.executable, "-m", "veribayes", "fit", IRIS, FORMULA, "--out", "out"]


@pytest.fixture
def project(small, tmp_path):
    folder = shutil.copytree(small.folder, tmp_path / "copy")
    return Project(folder, small_project(tmp_path / "config").config)


def start(command, folder, output=subprocess.PIPE, **environment):
    """As a shell would: in a process group of its own, which Ctrl-C reaches as a whole."""
    return subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | environment,
        stdout=output,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=heed_interrupts,
    )


def read_until(running, text):
    said = ""
    while text not in said:
        said += (line := running.stdout.readline())
        assert line, said
    return said


def interrupt(running, folder):
    """Press Ctrl-C twice, and return the rest of the output."""
    for _ in range(2):
        os.killpg(running.pid, signal.SIGINT)
        time.sleep(0.02)
    said = running.communicate()[0]
    assert running.returncode in (128 + signal.SIGINT, -signal.SIGINT)
    assert said.endswith("Interrupted. Run again to go on.\n")
    assert not re.search("Traceback|Error|Failed|Report:", said), said
    assert not list(folder.glob("**/.snakemake/locks/*"))
    return said


def test_a_dry_run_says_what_is_due_and_why(project):
    project.config["analyses"]["a"]["sampler"]["draws"] = 500
    project.save()
    (project.results / "analyses/b/exact.csv").unlink()
    lines = project.run("--dry-run").splitlines()
    sampling = lines.index("Sampling 'a': its settings, data, code or libraries changed")
    assert sampling < lines.index("Drawing 'a': an earlier job is due")
    assert "Solving 'b' without MCMC: its results are missing" in lines
    assert not any("'c'" in line or line.startswith("Report:") for line in lines)


@pytest.mark.slow
def test_the_full_output_is_one_flag_away_and_quiet_hides_no_error(project):
    assert "localrule verdict:" in project.run("--verbose", "--forcerun", "verdict")
    assert "pass" not in project.run("--quiet", "all", "--forcerun", "verdict")
    assert "no/such.csv" in project.run("no/such.csv", "--quiet", "all", succeeds=False)


def test_a_target_gets_no_verdict_that_may_be_stale(project):
    project.config["analyses"]["a"]["prior"]["coefficients"] = normal(0.01)
    project.save()
    output = project.run("results/analyses/c/check.json")
    assert output.endswith("Results so far:\nc: pass\n")


def test_a_failed_check_is_in_the_tally_and_has_the_last_word(awkward):
    lines = awkward.output.splitlines()
    verdict = lines.index("hasty: fail")
    assert lines.index("names: pass") < verdict
    assert lines[verdict + 1].strip() == awkward.record("analyses/hasty/check.json")["messages"][0]
    assert re.search(r"^1 of 2 passed, 1 failed; \d+ model warnings\.$", awkward.output, re.M)
    assert lines[-2].startswith("Error in verdict: A check failed")
    assert "Report: " in awkward.output


@pytest.mark.parametrize("noise", [[], ["--robust"]])
@pytest.mark.slow
def test_estimates_come_before_the_compiler_which_ctrl_c_stops(tmp_path, noise):
    cache = tmp_path / "cache"
    running = start([*FIT, *noise], tmp_path, VERIBAYES_CACHE=str(cache))
    said = read_until(running, "σ")
    assert not list(cache.glob("compiled/density*"))
    assert "coef[" not in said
    assert ("Reading 'data'" in said) == bool(noise)  # an exact model waits for no job
    likelihood = {"family": "student_t"} if noise else None
    expected = vb.Model(FORMULA, IRIS, likelihood=likelihood).reference().summary()
    mean = float(re.search(r"^petal_length +(\S+)", said, re.M)[1])
    assert mean == pytest.approx(expected["mean"]["coef[petal_length]"], abs=1e-3)
    wait_for((cache / "pytensor").exists)  # the compiler's own process has begun
    interrupt(running, tmp_path)


def test_ctrl_c_while_the_command_loads(tmp_path):
    running = start([sys.executable, "-X", "importtime", *FIT[1:]], tmp_path)
    read_until(running, "pydantic")
    interrupt(running, tmp_path)


@pytest.mark.slow
def test_a_long_fit_shows_its_progress_and_stops_on_ctrl_c(small, tmp_path):
    project = small_project(tmp_path)
    project.config["analyses"]["a"]["sampler"] = {"tune": 900_000, "parameterization": "plain"}
    project.save()
    command = [*FIT[:3], "run", "results/analyses/a/posterior.nc", "--configfile", "mine.yaml"]
    running = start(command, tmp_path)
    assert "... Sampling 'a' (" in read_until(running, "% done")
    interrupt(running, tmp_path)
    assert not (project.results / "analyses/a/posterior.nc").exists()


@pytest.mark.slow
def test_on_a_terminal_the_status_line_is_wiped_and_early_estimates_change_no_draw(tmp_path):
    ours, theirs = pty.openpty()
    running, said = start([*FIT, "--robust"], tmp_path, output=theirs), b""
    os.close(theirs)
    with suppress(OSError):  # the end of a terminal's output
        while part := os.read(ours, 4096):
            said += part
    assert running.wait() == 0
    shown = [line.rpartition("\r\x1b[K")[2] for line in said.decode().split("\r\n")]
    assert not any("... " in line for line in shown)
    assert sum(line.startswith("Estimates") for line in shown) == 1
    draws = xr.load_datatree(tmp_path / "out/results/analyses/main/posterior.nc")
    again = vb.Model(FORMULA, IRIS, likelihood={"family": "student_t"}).fit(draws.attrs["seed"])
    xr.testing.assert_allclose(again.posterior.dataset, draws.posterior.dataset)
