"""Bad input and interruptions lose nothing, and never look like success."""

import functools
import hashlib
import http.server
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import threading

import pytest
from projects import PRIOR, Project, heed_interrupts, small_project, wait_for
from support import IRIS, normal

RESULTS = ("analyses", "comparisons", "studies")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_an_interrupted_run_keeps_its_work_and_finishes_alike(small, tmp_path, stop):
    project = small_project(tmp_path)
    running = project.start(cores=1, start_new_session=True, preexec_fn=heed_interrupts)
    wait_for(lambda: list(project.results.glob("logs/fit/*.log")))
    os.killpg(running.pid, stop)
    output = running.communicate()[0]
    assert running.returncode != 0
    if stop is signal.SIGKILL:
        project.run("--unlock")
    else:
        assert output.endswith("Interrupted. Run again to go on.\n")
        assert not re.search("Traceback|Error|Failed", output), output
    assert not project.due() & {"fetch/mine", "posterior/a"}
    project.run()
    assert project.contents(*RESULTS) == small.contents(*RESULTS)


@pytest.mark.slow
def test_a_write_that_the_disk_refuses(small, tmp_path):
    def limit():  # the draws are the only file above this size
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    project, target = small_project(tmp_path), "results/analyses/a/posterior.nc"
    assert "File too large" in project.run(target, succeeds=False, preexec_fn=limit)
    assert project.contents("analyses") == {}
    project.run(target)
    assert project.contents("analyses").items() < small.contents("analyses").items()


@pytest.mark.slow
def test_an_edit_during_the_run_reaches_no_job(small, tmp_path):
    project, target = small_project(tmp_path), "results/analyses/a/exact.csv"
    running = project.start(target)
    wait_for((project.results / "logs/fetch/mine.log").exists)
    project.config["analyses"]["a"]["prior"]["coefficients"] = normal(0.01)
    project.save()
    running.communicate()
    assert project.table("analyses/a/exact.csv").equals(small.table("analyses/a/exact.csv"))
    assert project.due(target) == {"posterior/a"}


def test_one_bad_analysis_stops_no_other_and_leaves_nothing_outdated(small, tmp_path):
    project = Project(
        shutil.copytree(small.folder, tmp_path / "copy"), small_project(tmp_path).config
    )
    project.config["analyses"]["a"]["formula"] = "y ~ x00"
    project.config["analyses"]["b"]["formula"] = "y ~ x1"
    project.save()
    output = project.run("--keep-going", succeeds=False)
    assert output.count("no column 'x00' in my data.csv. Did you mean 'x0'?") == 1
    assert "Traceback" not in output
    assert "coef[x1]" in project.table("analyses/b/exact.csv").index
    assert project.contents("analyses/a", "figures/a") == {}
    assert not (project.results / "report.html").exists()


def test_a_failed_check_fails_the_run_after_the_report_and_again(awkward, tmp_path):
    assert "A check failed" in awkward.output
    copy = Project(shutil.copytree(awkward.folder, tmp_path / "copy"), awkward.config)
    copy.run(succeeds=False)
    page = (copy.results / "report.html").read_text()
    assert (
        page.index("The check failed for hasty")
        < page.index('href="#entry-hasty"')
        < page.index('href="#entry-names"')
    )


def test_model_warnings_reach_the_terminal_the_log_the_check_and_the_report(awkward):
    warning = "47 of 48 rows are used"
    assert awkward.output.count(warning) == 1
    for path in ("logs/posterior/names.log", "analyses/names/check.json", "report.html"):
        assert warning in (awkward.results / path).read_text()


def test_a_config_error_stops_the_parse_without_a_traceback(tmp_path):
    project = small_project(tmp_path)
    project.config["analyses"]["a"]["sampler"] = {"drwas": 10}
    project.save()
    output = project.run(succeeds=False)
    assert "analyses.a.sampler.drwas: unknown key. Did you mean 'draws'?" in output
    assert "Traceback" not in output


@pytest.mark.slow
def test_a_download(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=IRIS.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/iris.csv?token=secret"
        project = Project(tmp_path, {"datasets": {"iris": {"url": url, "sha256": "0" * 64}}})
        assert "checksum" in project.run(succeeds=False)
        assert project.contents("data") == {}
        project.config["datasets"]["iris"]["sha256"] = hashlib.sha256(IRIS.read_bytes()).hexdigest()
        project.save()
        project.run()
        server.shutdown()
    assert project.record("data/iris.json")["rows"] == 150
    assert not any(b"secret" in content for content in project.contents(".").values())


@pytest.mark.slow
def test_eight_fits_start_at_once_on_an_empty_cache_without_a_writable_home(tmp_path):
    # Permissions do not bind root, but nobody can write below a file.
    (tmp_path / "home").touch()
    inherited = {k: v for k, v in os.environ.items() if "CACHE" not in k and k != "PYTENSOR_FLAGS"}
    environment = inherited | {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    script = f"""
import sys, veribayes as vb
started = []
sys.addaudithook(lambda event, details: event == "subprocess.Popen" and started.append(details))
draws = vb.Model("petal_width ~ species", {str(IRIS)!r}, {PRIOR}).fit(seed=1)
print(float(draws.posterior["sigma"].mean()), "sampling.compiler" in str(started))
"""
    command = [sys.executable, "-c", script]
    fits = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(8)]
    means, compiled = zip(*(fit.communicate()[0].split() for fit in fits), strict=True)
    assert len(set(means)) == 1
    assert compiled.count(b"True") == 1


@pytest.mark.parametrize("path", ["results/data/mine.parquet", "results/report.html"])
def test_a_users_file_among_the_results_is_not_overwritten(tmp_path, path):
    project = small_project(tmp_path)
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text("precious")
    if path.endswith("parquet"):
        project.config["datasets"]["mine"]["path"] = path
        project.save()
    assert "would overwrite" in project.run(succeeds=False)
    assert (tmp_path / path).read_text() == "precious"


def test_more_steps_than_memory_holds_are_refused(tmp_path):
    project = small_project(tmp_path)
    project.config["analyses"]["a"]["sampler"] = {"draws": 1_000_000}
    project.save()
    assert "past the limit of 4,000,000" in project.run(succeeds=False)
