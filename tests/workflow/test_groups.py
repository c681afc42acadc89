"""config/examples/groups.yaml, with predictions and many fits added."""

import html
import re

import pandas as pd
import pytest
from drawn import config_of, drawn, faulty_labels
from numpy.testing import assert_allclose
from projects import Project
from support import ROOT

import veribayes as vb
from veribayes.config.analyses import Analysis
from veribayes.config.project import read_config
from veribayes.pipeline import resources
from veribayes.storage import layout

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(once):
    def make(folder):
        config = read_config(ROOT / "config/examples/groups.yaml")
        config["datasets"]["well"]["path"] = str(ROOT / "config/examples/well.csv")
        config["datasets"]["new"] = {"path": "new.csv"}
        config["analyses"]["own_lines"] |= {"predict": "new"}
        config["analyses"]["parallel_lines"] |= {"predict": "new", "predict_groups": False}
        config["analyses"]["each"] = {"data": "iris", "formula": "~ sepal_width + (1 | species)"}
        config["analyses"]["each"] |= {"responses": ["petal_width"], "sampler": False}
        project = Project(folder, config)
        (folder / "new.csv").write_text("group,x\ng01,0.5\nanother,0.5\n")
        return project

    return once("groups", make)


def words_of(run, name):
    page = (run.results / "report.html").read_text()
    section = re.search(rf'<section id="[^"]*{name}".*?</section>', page, re.DOTALL)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", section)).split())


def test_the_sampler_passes_and_the_true_model_ranks_first(run):
    assert run.record("verdicts.json")["verdicts"] == {"own_lines": "pass"}
    assert list(run.table("comparisons/pooling.csv").index) == [
        "own_lines",
        "parallel_lines",
        "one_line",
    ]
    assert "sd[Intercept | species]" in set(run.table("analyses/each/each.csv")["parameter"])


def test_only_a_model_with_groups_has_their_file_and_figure(run):
    stored = pd.read_csv(run.results / "analyses/parallel_lines/groups.csv")
    assert " ".join(stored.columns) == "group level term n mean sd lower median upper"
    model = vb.Model("y ~ x + (1 | group)", run.results / "data/lines.parquet")
    pd.testing.assert_frame_equal(stored, model.reference().groups())
    having = {path.parent.name for path in run.results.glob("*/*/groups.*")}
    assert having == {"own_lines", "parallel_lines"}


def test_predictions_flag_a_new_level_or_give_the_population(run):
    by_level, pooled = (
        pd.read_csv(run.results / f"analyses/{name}/predictions.csv")
        for name in ("own_lines", "parallel_lines")
    )
    assert list(by_level["new_level"]) == [False, True]
    assert by_level["mean_sd"][1] > 3 * by_level["mean_sd"][0]
    height, slope = run.table("analyses/parallel_lines/reference.csv")["mean"][:2]
    assert_allclose(pooled["mean"], height + 0.5 * slope)
    with pytest.raises(vb.InputError, match="predict_groups"):
        Analysis.parse(
            {"data": "d", "formula": "y ~ s(x)", "predict": "d", "predict_groups": False}
        )


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("own_lines", ["12 levels of group had correlated effects", "LKJ(eta 2)", "new level"]),
        ("parallel_lines", ["Shares of the variance", "in the population", "g12"]),
        ("curve", ["only the straight part of s(x)", "spline with 20 knots"]),
        ("petals", ["sd was linear in species", "at the means of the spread's columns"]),
        ("depth", ["One step of ar1 is 1 month", "autoregression", "steps from"]),
    ],
)
def test_the_report_describes_each_model(run, name, phrases):
    words = words_of(run, name)
    assert [phrase for phrase in phrases if phrase not in words] == []


def test_a_cluster_is_asked_for_more_where_levels_have_effects(run):
    project = config_of(run)
    for stage in ("posterior", "predict"):
        grouped, plain = (
            resources.estimate(project, stage, [name], input_mb=20).memory(attempt=1)
            for name in ("parallel_lines", "one_line")
        )
        assert plain + 1000 < grouped < 4000
    assert resources.sampling_threads(project, "own_lines") == 4


def test_sensitivity_has_a_curve_for_each_prior(run):
    figure, _ = drawn(run, "own_lines", "sensitivity")
    assert (
        len({(line.get_color(), line.get_label()) for line in figure.legends[0].get_lines()}) == 3
    )


@pytest.mark.parametrize("size", [(7, 3), (3.4, 2.2)])
def test_no_label_is_clipped_or_overlaps_another(run, size):
    faults = {
        (name, kind): faulty_labels(drawn(run, name, kind, size=size)[0])
        for name in ("own_lines", "curve", "petals", "depth")
        for kind in layout.figure_names(config_of(run), name)
    }
    assert {figure: found for figure, found in faults.items() if found} == {}
