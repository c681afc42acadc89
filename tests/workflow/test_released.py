"""A project that version 0.1.0 stored still opens, and reruns to the same numbers."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from projects import Project

import veribayes as vb
from veribayes.config import project as config

STORED = Project(Path(__file__).with_name("released"))


@pytest.mark.parametrize("name", ["sites", "robust"])
def test_its_config_and_draws_open(name):
    config.Project.parse(STORED.record("provenance.json")["config"])
    analysis = config.read_config(STORED.folder / "config/config.yaml")["analyses"][name]
    trees = pd.read_csv(STORED.folder / "trees.csv")
    model = vb.Model(analysis["formula"], trees, likelihood=analysis.get("likelihood"))
    draws = xr.load_datatree(STORED.results / f"analyses/{name}/posterior.nc")
    check, means = model.check(draws), STORED.table(f"analyses/{name}/mcmc.csv")["mean"]
    assert check.verdict == "pass"
    assert_allclose(check.table["mean"], means, rtol=1e-9)
    predicted = model.predict(draws, pd.DataFrame({"age": [10.0], "site": ["south"]}))
    expected = means["coef[Intercept]"] + 10 * means["coef[age]"] + means["coef[site[T.south]]"]
    assert_allclose(predicted["mean"], expected, rtol=1e-9)


@pytest.mark.slow
def test_it_reruns_over_its_own_files_and_spares_the_users(tmp_path):
    project = Project(shutil.copytree(STORED.folder, tmp_path / "copy"))
    drawing = project.results / "figures/ranking/comparison.svg"
    drawing.write_text("precious")
    project.run()
    assert drawing.read_text() == "precious"
    assert not list(project.results.glob("outdated*"))
    for path in ("analyses/sites/exact.csv", "analyses/age/exact.csv", "comparisons/ranking.csv"):
        # `auto` no longer gives the Bayes factors.
        old = STORED.table(path).select_dtypes("number")
        old = old.drop(columns="log_bayes_factor", errors="ignore")
        assert_allclose(project.table(path)[old.columns], old, rtol=1e-9, atol=1e-12)
    assert set(project.table("comparisons/ranking.csv")["bayes_factor_prior"]) == {"Zellner-Siow"}
