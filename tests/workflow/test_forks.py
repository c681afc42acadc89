"""Jobs that are forked from one process behave as those that have their own."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
from projects import Project, small_project, wait_for

from veribayes.errors import InputError
from veribayes.pipeline.jobs import THREADS_VARIABLE
from veribayes.pipeline.sharing import share_out

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")


@pytest.mark.slow
def test_without_a_server_and_on_one_core_the_results_are_the_same(tmp_path):
    analysis = {"data": "iris", "formula": "petal_width ~ species", "figures": ["trace", "fit"]}
    config = {"datasets": {"iris": {"builtin": "iris"}}, "analyses": {"a": analysis}}
    forked, apart = Project(tmp_path / "forked", config), Project(tmp_path / "apart", config)
    (too_long_for_a_socket := tmp_path / ("t" * 120)).mkdir()
    apart.environment["TMPDIR"] = str(too_long_for_a_socket)
    forked.run()
    apart.run(cores=1)
    results = ("data", "analyses", "figures", "tables")
    assert forked.contents(*results) == apart.contents(*results)


@pytest.mark.parametrize("victim", ["fork", "command"])
@pytest.mark.slow
def test_a_job_and_its_command_end_together(small, tmp_path, victim):
    project = small_project(tmp_path)
    project.config["analyses"]["a"]["sampler"] = {"tune": 900_000, "parameterization": "plain"}
    project.save()
    running, log = project.start("results/analyses/a/posterior.nc"), tmp_path / "results/logs/fit"
    wait_for(lambda: any("% done" in path.read_text() for path in log.glob("a.log")))
    family = psutil.Process(running.pid).children(recursive=True)
    servers = [one for one in family if "veribayes.pipeline.fork_server" in one.cmdline()]
    (fork,) = (one for one in servers if one.parent() in servers)
    (command,) = (one for one in family if "veribayes.pipeline.stages" in one.cmdline())
    os.kill((fork if victim == "fork" else command).pid, signal.SIGKILL)
    assert "Error in fit/a: The job was stopped from outside" in running.communicate()[0]
    wait_for(lambda: not any(map(is_alive, family)))
    assert not (project.results / "analyses/a/posterior.nc").exists()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_server_finds_its_modules_and_leaves_no_lazy_jax():
    script = """
import pkgutil, sys
from veribayes.pipeline import fork_server, job, stages
for stage in pkgutil.iter_modules(stages.__path__):
    for module in fork_server._modules(stage.name):
        job.load(module)
sys.modules["veribayes.storage.machine_code"].prepare_loading()
assert not {"jax", "pymc"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_shared_work_is_all_done_and_a_helpers_error_reaches_the_job(tmp_path, monkeypatch):
    def write(piece):
        if piece == "bad":
            raise InputError("It is bad.")
        (tmp_path / piece).write_text(str(os.getpid()))

    monkeypatch.setenv(THREADS_VARIABLE, "2")
    share_out(write, ["a", "b", "c"])
    assert len({(tmp_path / piece).read_text() for piece in "abc"}) == 2
    with pytest.raises(InputError, match="It is bad"):
        share_out(write, ["a", "bad"])
