"""The SLURM profile, on a real cluster."""

import os
import subprocess

import pandas as pd
import pytest
from projects import Project, small_project, wait_for
from support import ROOT, normal

from veribayes.config.project import read_config

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        "VERIBAYES_TEST_SLURM" not in os.environ,
        reason="needs a SLURM cluster of one's own: set VERIBAYES_TEST_SLURM=1 to submit to it",
    ),
]
ON_SLURM = ["--profile", ROOT / "workflow/profiles/slurm"]
ON_SLURM += ["--slurm-init-seconds-before-status-checks", "2"]


def test_a_cancelled_job_is_retried_and_the_results_are_those_of_a_local_run(small, tmp_path):
    project = small_project(tmp_path)

    def running_fit():
        queue = ["squeue", "--noheader", "--states=RUNNING", "--format=%i|%k|%Z"]
        for line in subprocess.check_output(queue, text=True).splitlines():
            number, comment, folder = line.split("|")
            if "rule_fit" in comment and folder == str(project.folder):
                return number
        return None

    running = project.start(*ON_SLURM)
    subprocess.run(["scancel", wait_for(running_fit)], check=True)
    # Jobs that start from now on parse the config again, and must not take this edit.
    project.config["analyses"]["a"]["prior"]["coefficients"] = normal(0.01)
    project.save()
    output = running.communicate()[0]
    assert running.returncode == 0, output
    assert "Trying to restart: Sampling" in output
    assert "CANCELLED" in output
    assert len(output.splitlines()) < 60
    (full_log,) = project.folder.glob(".snakemake/log/*.log")
    assert "localrule fetch:" in full_log.read_text()
    results = ("data", "analyses", "comparisons", "studies", "figures", "tables")
    assert project.contents(*results) == small.contents(*results)
    assert {"posterior/a", "fit/a"} <= project.due()
    assert not {"posterior/b", "fit/c"} & project.due()


def test_the_summaries_ask_for_one_core_and_bad_input_is_not_retried(tmp_path):
    analysis = {"data": "iris", "formula": "petal_width ~ absent", "sampler": False}
    analyses = {"a": analysis | {"sequential": True, "predict": "iris"}}
    project = Project(tmp_path, {"datasets": {"iris": {"builtin": "iris"}}, "analyses": analyses})
    output = project.run(*ON_SLURM, succeeds=False)
    assert "no column 'absent'" in output
    queue = ["squeue", "--noheader", "--states=all", "--format=%Z|%C|%l"]
    jobs = [line.split("|") for line in subprocess.check_output(queue, text=True).splitlines()]
    # Four members of two minutes each run one after another.
    assert [job[1:] for job in jobs if job[0] == str(tmp_path)] == [["1", "8:00"]]


def test_the_sites_of_the_cluster_example_scaled_down(tmp_path):
    example = read_config(ROOT / "config/examples/cluster.yaml")
    sites = example["datasets"]["sites"]
    analyses = {name: example["analyses"][name] for name in ("each_site", "all_sites")}
    sites["simulate"]["n"], sites["simulate"]["groups"]["levels"] = 3000, 30
    analyses["each_site"]["shards"] = 2
    project = Project(tmp_path, {"datasets": {"sites": sites}, "analyses": analyses})
    output = project.run(*ON_SLURM)
    assert "Trying to restart" not in output
    assert "each_site: pass" in output
    assert "all_sites: pass" in output
    # With 100 rows for each site, pooling them hardly moves the mean slope.
    each = pd.read_csv(project.results / "analyses/each_site/each.csv")
    slopes = each.loc[each["parameter"] == "coef[x]", "mean"]
    pooled = project.table("analyses/all_sites/mcmc.csv").loc["coef[x]"]
    assert len(slopes) == 30
    assert slopes.mean() == pytest.approx(pooled["mean"], abs=pooled["sd"] / 2)
