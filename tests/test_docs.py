"""The manual's code runs and prints what it shows, its tables hold, and its links land."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from manual import agree, blocks, follow, tables
from projects import Project
from support import IRIS, ROOT

import veribayes as vb
from veribayes.config import project
from veribayes.config.analyses import Analysis

PAGES = ["README.md", "config/README.md"]
PAGES += sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))
WITH_TREES = ["docs/tutorial.md", "docs/python.md"]
WITH_CODE = [page for page in PAGES if any(block[0] == "python" for block in blocks(page))]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A working folder with the tables where a clone has them."""
    for path in (ROOT / "config/examples", IRIS):
        link = tmp_path / path.relative_to(ROOT)
        link.parent.mkdir(parents=True)
        link.symlink_to(path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in WITH_CODE if page not in WITH_TREES])
def test_a_page_prints_what_it_shows(page, clone):
    follow(page)


def test_the_tutorial_and_the_api_page(clone):
    names = [follow(page) for page in WITH_TREES][-1]
    predictions = pd.read_csv("trees/results/analyses/by_site/predictions.csv")
    assert list(predictions["extrapolated"]) == [False, True]
    assert names["check"].verdict == "pass"
    assert names["model"].check(names["combined"]).verdict == "fail"


def test_other_words_or_numbers_do_not_agree():
    assert agree("a leads by 0.21", "a  leads\nby 0.22")
    for printed in ("a leads by 0.23", "a leads by -0.21", "b leads by 0.21", "a leads by 0.21 0"):
        assert not agree("a leads by 0.21", printed)


def test_the_configs_run(clone):
    """As one project, without the sampler and the figures, which other tests cover."""
    config = {}
    for page in set(PAGES) - set(WITH_TREES):
        for text in (text for kind, file, text, _ in blocks(page) if kind == "yaml" and file):
            for section, entries in yaml.safe_load(text).items():
                assert not entries.keys() & config.setdefault(section, {}).keys()
                config[section] |= entries
    for analysis in config["analyses"].values():
        analysis |= {"sampler": False, "figures": [], "sensitivity": False}
    run = Project(clone, config)
    run.run(cores=2)
    records = {name: run.record(f"analyses/{name}/model.json") for name in config["analyses"]}
    assert [name for name in records if records[name]["warnings"]] == ["parallel"]

    shown = re.search("0 +drug - control.*", (ROOT / "docs/guides/yes-no.md").read_text())[0]
    (answer,) = run.table("analyses/recovery/questions/risk_difference.csv").itertuples()
    assert agree(shown, "0 {} {} {} {} {} {} {}".format(*answer))
    assert run.table("comparisons/slopes_differ.csv").index[0] == "own_slopes"
    assert (run.results / "report.docx").exists()


@pytest.mark.parametrize("page", PAGES)
def test_parts_of_configs_are_valid(page):
    for text in (text for kind, file, text, _ in blocks(page) if kind == "yaml" and not file):
        part = yaml.safe_load(text)
        if "datasets" in part:
            project.Project.parse(part)
            continue
        for analysis in part["analyses"].values() if "analyses" in part else [part]:
            Analysis.parse({"data": "table", "formula": "y ~ x"} | analysis)


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x, k = random.normal(size=48), random.binomial(10, 0.4, 48)
    columns = {"x": x, "y": x + random.normal(size=48), "k": k, "n": 10, "won": k > 4}
    times = {"g": list("abcdef") * 8, "t": np.arange(48) // 6, "a": ["u"] * 24 + ["v"] * 24}
    return pd.DataFrame(columns | times)


def test_the_spellings_for_r_users(table):
    def ours(heading):
        rows = tables("docs/guides/from-r.md", heading)[1:]
        return [re.match("`(.*?)`", row[-1])[1] for row in rows]

    for formula in ours("Terms"):
        vb.Model(formula, table)
    model, other = (
        vb.Model(f"won ~ {terms}", table, likelihood={"family": "bernoulli"})
        for terms in ("x + a + (1 | g)", "x")
    )
    names = {"vb": vb, "d": table, "new": table[:2], "model": model, "other": other}
    names |= {"posterior": model.reference(), "draws": model.reference().sample(1)}
    for code in ours("Models") + ours("Results"):
        eval(code, names)


@pytest.mark.parametrize(
    ("column", "response", "likelihood"),
    [
        ("Plain normal", "y", {}),
        ("Normal with structure", "y", {"ar1": {}}),
        ("Student-t", "y", {"family": "student_t"}),
        ("With a link", "k", {"family": "poisson"}),
    ],
)
def test_what_works_with_what(table, column, response, likelihood):
    def build(terms="", prior=None, weights=None, **more):
        return vb.Model(f"{response} ~ x + a{terms}", table, prior, likelihood | more, weights)

    model, ridge = build(), {"coefficients": {"family": "ridge"}}
    posterior = model.reference()
    attempts = {
        "Group effects": [lambda: build("+ (1 | g) + s(t)", ridge)],
        "`spread`": [lambda: build(spread="a"), lambda: build(ar1={})],
        "`weights`": [lambda: build(weights="n")],
        "`offset()`": [lambda: build("+ offset(log(n))")],
        "`reference()`": [model.sensitivity],
        "`exact()`": [model.exact],
        "`predict()`": [
            *(posterior.predict, posterior.means, posterior.loo, model.to_pymc),
            lambda: model.to_arviz(posterior.sample(1, draws=10)),
        ],
        "`loo(by=...)`": [lambda: posterior.loo(by="g")],
        '`scale="sigma"` in a question': [lambda: posterior.contrasts("a", scale="sigma")],
        "`ratios()`": [posterior.ratios],
        "`update()`": [lambda: posterior.update(table[:1]), model.sequential, model.average],
    }
    heading, *rows, bayes_factors = tables("docs/models.md", "What works with what")
    at = heading.index(column)
    for row in (row for row in rows if row[at]):
        for attempt in attempts[row[0].split(",")[0]]:
            if row[at].startswith("Yes"):
                attempt()
            else:
                with pytest.raises(vb.InputError):
                    attempt()
    compared = vb.compare({"small": model, "large": build("+ t")})
    assert compared["log_bayes_factor"].notna().all() == (bayes_factors[at] == "Yes")


def test_ci_runs_the_readmes_test_command():
    command = [text for kind, _, text, _ in blocks("README.md") if kind == "sh"][1]
    assert command in (ROOT / ".ci/run").read_text().splitlines(keepends=True)


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    text = (ROOT / page).read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = ROOT / Path(page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_readme_lists_every_page():
    assert all(f"]({page})" in (ROOT / "README.md").read_text() for page in PAGES[1:])
