"""Questions, model averages and predictions, from the config to the report."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from projects import PRIOR, SEEDLINGS, Project, factorial_project
from support import FLAT, JEFFREYS, STUDENT, prior

import veribayes as vb

FORMULA = "height ~ feed * C(waterings) + field"
END = {"report", "verdict"}


def seedlings(folder, analyses, **more):
    analyses = {name: {"data": "d", "figures": []} | one for name, one in analyses.items()}
    return Project(
        folder, {"datasets": {"d": {"path": str(SEEDLINGS)}}, "analyses": analyses} | more
    )


def test_the_factorial_example_finds_what_was_simulated(factorial):
    compost = pd.read_csv(factorial.results / "analyses/growth/questions/compost.csv")
    assert list(compost["contrast"]) == ["compost - none"] * 3
    assert (abs(compost["mean"] - [6, 3, 0]) < 3 * compost["sd"]).all()
    model = vb.Model(FORMULA, SEEDLINGS)
    cells = pd.read_csv(factorial.results / "analyses/growth/questions/cells.csv")
    pd.testing.assert_frame_equal(cells, pd.DataFrame(model.exact().means(["feed", "waterings"])))
    terms = factorial.table("analyses/growth/average/terms.csv")
    pd.testing.assert_frame_equal(terms, model.average().terms)
    assert terms["inclusion"]["field"] < 0.5 < terms["inclusion"]["feed:C(waterings)"]
    page = (factorial.results / "report.html").read_text()
    for words in ("Averaged over field", "In units of σ", "P(in ROPE)", "Which terms matter"):
        assert words in page
    assert page.count("<section") == 3  # two entries and the provenance


@pytest.mark.slow
def test_changing_a_question_refits_nothing_even_after_a_slip(factorial, tmp_path):
    project = factorial_project(shutil.copytree(factorial.folder, tmp_path / "copy"))
    growth = project.config["analyses"]["growth"]
    growth["questions"] = {"fields": {"means": "feild"}}
    project.save()
    assert "Did you mean 'field'?" in project.run(succeeds=False)
    growth["questions"] = {"fields": {"means": "field"}}
    project.save()
    assert project.due() == {"questions/growth"} | END
    project.run()
    assert list(project.contents("analyses/growth/questions")) == [
        "analyses/growth/questions/fields.csv"
    ]
    assert project.contents("figures") == factorial.contents("figures")
    del growth["questions"], growth["average"]
    project.save()
    assert project.due() == END


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"questions": {"q": {"hypothesis": "watering > 0"}}}, "Did you mean 'waterings'?"),
        (
            {"questions": {"q": {"means": "feed", "at": {"feed": "compots"}}}}
            | {"likelihood": STUDENT},
            "questions.q: 'feed' has no level 'compots'. Did you mean 'compost'?",
        ),
        ({"average": True, "prior": PRIOR}, "average: Model averaging needs"),
    ],
)
@pytest.mark.slow
def test_a_slip_stops_the_run_before_any_fit_however_many_cores(tmp_path, keys, message):
    plain = {"formula": "height ~ feed + waterings"}
    project = seedlings(tmp_path, {"good": plain, "bad": plain | keys})
    assert message in project.run(cores=16, succeeds=False)
    assert not list(project.results.glob("logs/fit/*"))
    assert project.contents("analyses/bad") == {}


@pytest.mark.slow
def test_models_that_drop_different_rows_are_not_fitted_and_the_rest_can_go_on(tmp_path):
    table = pd.read_csv(SEEDLINGS)
    table.assign(leaves=table["leaves"].mask(table.index < 3)).to_csv(tmp_path / "gaps.csv")
    analyses = {
        "with": {"formula": "height ~ leaves", "missing": "drop"},
        "without": {"formula": "height ~ 1"},
        "apart": {"formula": "height ~ feed"},
    }
    project = seedlings(tmp_path, analyses, comparisons={"both": ["with", "without"]})
    project.config["datasets"]["d"]["path"] = "gaps.csv"
    project.save()
    assert "this `where`: leaves.notna()" in project.run("--keep-going", succeeds=False)
    assert [log.stem for log in project.results.glob("logs/fit/*")] == ["apart"]
    assert project.record("analyses/apart/check.json")["against"] == "exact"


def test_means_come_unasked_and_predictions_keep_their_rows_own_columns(tmp_path):
    flat = {"formula": "height ~ feed * C(waterings)", "prior": prior(FLAT, JEFFREYS)}
    project = seedlings(tmp_path, {"a": flat | {"sampler": False, "predict": "new"}})
    project.config["datasets"]["new"] = {"path": "new.csv"}
    project.save()
    new = "id,feed,waterings,mean,sown,dose\n007,none,1,1.10,31/01/2024,2\n08,compost,3,,,0.5\n"
    (tmp_path / "new.csv").write_text(new)
    project.run()

    cells = pd.read_csv(SEEDLINGS).groupby(["feed", "waterings"])["height"].mean()
    means = pd.read_csv(project.results / "tables/a/means.csv")
    assert_allclose(means["mean"][means["Of"] == "feed × waterings"], cells)
    contrasts = pd.read_csv(project.results / "tables/a/contrasts.csv").set_index("Contrast")
    difference = cells["none"].mean() - cells["compost"].mean()
    assert contrasts["mean"]["none - compost"] == pytest.approx(difference)
    assert "none - compost" in (project.results / "report.html").read_text()

    file = project.results / "analyses/a/predictions.csv"
    assert_allclose(pd.read_csv(file)["mean"], [cells["none", 1], cells["compost", 3]])
    own = pd.read_csv(file, dtype=str, keep_default_na=False).loc[:, "id":]
    assert own.to_csv(index=False) == new.replace("mean", "mean (column)")


@pytest.mark.slow
def test_student_t_with_a_reference_and_without_one(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 61))).add_prefix("x")
    table["y"] = table["x0"] + random.standard_t(5, 300)
    table.to_parquet(tmp_path / "wide.parquet")
    robust = {"likelihood": STUDENT, "questions": {"slope": {"slopes": "x0"}}}
    narrow = robust | {"formula": "y ~ x0", "sampler": False, "sensitivity": False}
    project = seedlings(tmp_path, {"wide": robust | {"formula": "y ~ ."}, "narrow": narrow})
    project.config["datasets"]["d"]["path"] = "wide.parquet"
    project.save()
    assert "0 of 1 passed, 1 unverified" in project.run()

    assert project.record("verdicts.json")["verdicts"] == {"wide": "unverified"}
    assert project.record("analyses/wide/check.json")["against"] == "none"
    summary, page = ((project.results / f).read_text() for f in ("summary.txt", "report.html"))
    assert "wide: unverified" in summary
    assert "narrow: reference only" in summary
    assert "Unverified: wide." in page
    assert "pass" not in summary
    assert 'class="badge pass"' not in page

    reference = project.table("analyses/narrow/reference.csv")
    assert list(reference) == ["mean", "sd", "lower", "median", "upper", "p_positive", "error"]
    assert not {"posterior.nc", "exact.csv", "check.json"} & {
        path.name for path in project.results.glob("analyses/narrow/*")
    }
    for name, file in (("narrow", "reference.csv"), ("wide", "mcmc.csv")):
        slope = pd.read_csv(project.results / f"analyses/{name}/questions/slope.csv")["mean"]
        assert_allclose(slope, project.table(f"analyses/{name}/{file}")["mean"]["coef[x0]"])

    project.config["analyses"]["wide"]["questions"] = {"slope": {"slopes": "x1"}}
    project.save()
    assert project.due() == {"validate/wide", "questions/wide"} | END
