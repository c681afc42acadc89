"""Many fits from one entry."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from projects import PRIOR, SEEDLINGS, Project

import veribayes as vb
from veribayes.config import project as config
from veribayes.pipeline.members import Members
from veribayes.tables.frames import as_frame

FIGURES = ["mean", "sd", "lower", "median", "upper", "p_positive"]


def each(project, name):
    path = project.results / f"analyses/{name}/each.csv"
    return pd.read_csv(path, dtype={"member": str, "problem": str})


def members(formula, by=(), responses=(), data=SEEDLINGS, **keys):
    model = {"formula": formula, "missing": "error"} | keys
    return Members(as_frame(data), model, list(by), list(responses))


def test_each_member_is_the_model_of_its_own_rows_and_response(factorial):
    table = each(factorial, "each_field")
    assert list(table) == ["member", "parameter", *FIGURES, "rows", "verdict", "problem"]
    assert table["member"].nunique() == 8
    for member, rows in table.groupby("member"):
        field, response = member.split(": ")
        alone = vb.Model(f"{response} ~ feed + waterings", SEEDLINGS, where=f"field == '{field}'")
        assert_allclose(rows[FIGURES], alone.exact().summary(), rtol=1e-12)


def test_faults_stay_with_their_members_whatever_the_shards(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"g": np.repeat(["01", "02", "03", "10"], 20), "x": random.normal(size=80)}
    )
    table["y"] = table["x"] + random.normal(size=80)
    table.loc[25, "y"], table.loc[45, "y"] = np.nan, 40
    entry = {"data": "d", "formula": "y ~ .", "by": "g", "prior": PRIOR, "figures": []}
    hasty = {"sampler": {"draws": 10, "tune": 10, "target_accept": 0.01}, "shards": 1}
    settings = {"datasets": {"d": {"path": "d.csv"}}, "analyses": {"a": entry | {"shards": 3}}}
    project = Project(tmp_path, settings)
    table.to_csv(tmp_path / "d.csv", index=False)
    output = project.run()
    found = each(project, "a")
    verdicts = found.groupby("member", sort=False)["verdict"].first().to_dict()
    assert verdicts == {"01": "pass", "02": "not fitted", "03": "pass", "10": "pass"}
    assert set(found["parameter"].dropna()) == {"coef[Intercept]", "coef[x]", "sigma"}
    assert "line 27 of d.csv" in found.set_index("member")["problem"]["02"]
    for text in (output, (project.results / "report.html").read_text()):
        assert "line 27 of d.csv" in text
        assert "line 47 of d.csv" in text  # the outlier, in a warning about its member

    before = project.record("analyses/a/each.json"), project.record("analyses/a/check.json")
    settings["analyses"] = {"a": entry | {"shards": 1}, "hasty": entry | hasty}
    project.save()
    output = project.run(cores=1, succeeds=False)
    assert before == (
        project.record("analyses/a/each.json"),
        project.record("analyses/a/check.json"),
    )
    assert each(project, "a").equals(found)
    assert "A check failed" in output
    assert "The check failed for hasty." in (project.results / "report.html").read_text()

    # A member's draws can be had again from its seed, and were judged as one of four fits.
    first = before[0]["members"][0]
    alone = vb.Model("y ~ x", table.head(20), PRIOR)
    assert alone.check(alone.fit(first["seed"]), fits=4).messages == first["messages"]


def test_a_seed_depends_on_the_name_alone():
    everyone, some = (
        members("height ~ 1", ["field"]),
        members("height ~ 1", ["field"], where="field != 'east'"),
    )
    seeds = {member.name: member.seed(1) for member in everyone.all}
    assert len(set(seeds.values())) == 4
    assert {member.name: member.seed(1) for member in some.all}.items() < seeds.items()


def test_the_dot_leaves_out_the_groups_and_every_response():
    found = members("~ .", ["field", "feed"], ["height", "leaves"])
    assert found.all[1].name == "east, compost: leaves"
    assert {tuple(found.model_of(one).design.terms) for one in found.all} == {
        ("Intercept", "waterings")
    }


def test_a_row_without_a_group_is_missing():
    table = pd.read_csv(SEEDLINGS)
    table.loc[0, "field"] = None
    with pytest.raises(vb.InputError, match="missing in 'field'"):
        members("height ~ 1", ["field"], data=table)
    found = members("height ~ 1", ["field"], data=table, missing="drop")
    assert "47 of 48 rows" in found.notes[0]
    assert list(found.model_of(found.all[0]).design.response) == list(table["height"][1:12])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("height ~ 1", ["feild"]), "Did you mean 'field'"),
        (("~ .", [], ["height", "laeves"]), "Did you mean 'leaves'"),
        (("height ~ fed", ["field"]), "Did you mean 'feed'"),
        (("height ~ C(field)", ["field"]), "'field' is in `by`"),
        (("~ 1", [], ["height", "Height"]), "'height' twice"),
    ],
)
def test_a_slip_in_the_entry_is_no_problem_of_a_member(arguments, message):
    with pytest.raises(vb.InputError, match=message):
        members(*arguments)


@pytest.mark.parametrize(
    ("keys", "others", "message"),
    [
        ({"predict": "d"}, {}, "`predict` is for a single fit"),
        ({"sensitivity": True}, {}, "`sensitivity` is for a single fit"),
        ({"questions": {"q": {"means": "x"}}}, {}, "`questions` is for a single fit"),
        ({"responses": ["y"]}, {}, "leave out the formula's left side"),
        ({"by": [], "shards": 2}, {}, "`shards` needs"),
        ({}, {"comparisons": {"c": ["a", "b"]}}, "comparisons.c: 'a' has `by`"),
        ({}, {"studies": {"s": {"calibrate": {"analysis": "a"}}}}, "analysis: 'a' has `by`"),
    ],
)
def test_keys_that_need_a_single_fit(keys, others, message):
    single = {"data": "d", "formula": "y ~ x"}
    analyses = {"a": single | {"by": "g"} | keys, "b": single}
    with pytest.raises(vb.InputError, match=message):
        config.Project.parse({"datasets": {"d": {"path": "d.csv"}}, "analyses": analyses} | others)
