import json

import numpy as np
import pytest
from scipy import stats

import veribayes as vb
from veribayes.config.datasets import Simulation
from veribayes.config.project import Project
from veribayes.pipeline.stages import simulate as stage
from veribayes.regression.simulate import simulate
from veribayes.report.views.record import describe
from veribayes.storage import layout


def table(seed=0, **settings):
    return simulate(Simulation.parse({"n": 20_000, "sigma": 0.5, **settings}), seed).table


def test_correlated_predictors_and_heavy_tails():
    rows = table(coefficients=[1, 2, -1, 0], correlation=0.7, x_range=[0, 4], nu=3)
    assert rows["x1"].corr(rows["x2"]) == pytest.approx(0.7, abs=0.02)
    assert stats.kstest(rows["x3"], stats.uniform(0, 4).cdf).pvalue > 0.001
    noise = (rows["y"] - 1 - 2 * rows["x1"] + rows["x2"]) / 0.5
    assert stats.kstest(noise, stats.t(3).cdf).pvalue > 0.001


def test_a_basis_formula_and_seeds():
    settings = {"coefficients": [2], "formula": "0 + sin(2 * pi * x)"}
    rows = table(**settings)
    assert (rows["y"] - 2 * np.sin(2 * np.pi * rows["x"])).std() == pytest.approx(0.5, abs=0.01)
    assert rows.equals(table(**settings))
    assert not rows.equals(table(1, **settings))


def test_one_coefficient_for_each_column():
    with pytest.raises(vb.InputError, match="needs one for each of Intercept and x"):
        table(coefficients=[1, 2, 3], formula="x")


def test_group_effects_have_the_stated_sds_and_correlation_and_change_nothing_else():
    groups = {"levels": 2000, "sd": [2, 0, 0.5], "correlation": -0.6, "column": "site"}
    rows, plain = table(coefficients=[1, 2, 3], groups=groups), table(coefficients=[1, 2, 3])
    assert rows[["x1", "x2"]].equals(plain[["x1", "x2"]])
    added = rows.assign(y=rows["y"] - plain["y"]).groupby("site")
    slopes, intercepts = np.array([np.polyfit(one["x2"], one["y"], 1) for _, one in added]).T
    assert [intercepts.std(), slopes.std()] == pytest.approx([2, 0.5], rel=0.06)
    assert np.corrcoef(intercepts, slopes)[0, 1] == pytest.approx(-0.6, abs=0.06)


def test_the_true_scales_are_recorded_under_the_models_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    groups = {"levels": 12, "sd": [2, 0.5], "correlation": 0.3}
    stage.run("made", {"n": 60, "coefficients": [1, 2], "sigma": 1, "groups": groups, "seed": 0})
    truth = json.loads((layout.DATA / "made.json").read_text())["truth"]
    model = vb.Model("y ~ x + (x | group)", layout.table_of("made"))
    assert truth["groups"]["sds"] | truth["groups"]["correlations"] == dict(
        zip(model.parameters[3:], [2, 0.5, 0.3], strict=True)
    )


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ({"levels": 30_000, "sd": 1}, "more levels than there are rows"),
        ({"levels": 5, "sd": [1] * 4}, "more sds"),
        ({"levels": 5, "sd": 1, "correlation": 0.5}, "two sds"),
        ({"levels": 5, "sd": [1] * 3, "correlation": -0.5}, "cannot all correlate"),
        ({"levels": 5, "sd": 1, "column": "y"}, "already has"),
    ],
)
def test_impossible_groups(groups, cause):
    with pytest.raises(vb.InputError, match=cause):
        table(coefficients=[1, 2, 3], groups=groups)


def test_a_sweep_refuses_groups():
    made = {"n": 60, "coefficients": [1, 2], "sigma": 1, "groups": {"levels": 5, "sd": 1}}
    study = {"sweep": {"data": "made", "precision": [1]}}
    with pytest.raises(vb.InputError, match="cannot go with `groups`"):
        Project.parse({"datasets": {"made": {"simulate": made}}, "studies": {"s": study}})


def test_a_model_is_shown_the_truth_only_on_the_scale_that_it_was_simulated_on(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    counts = {"family": "negative_binomial"}
    stage.run("made", {"n": 60, "coefficients": [1, 0.5], "dispersion": 0.4, "seed": 1, **counts})
    dataset = json.loads((layout.DATA / "made.json").read_text())

    def truth(likelihood):
        model = vb.Model("y ~ x", layout.table_of("made"), likelihood=likelihood)
        return describe(model.reference(), dataset)["truth"]

    assert truth(counts) == {"coef[Intercept]": 1, "coef[x]": 0.5, "dispersion": 0.4}
    with pytest.warns(vb.ModelWarning, match="looks like counts"):
        assert truth({"family": "normal"}) == {}
