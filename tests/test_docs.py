"""The manual's snippets run, and its links land."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def follow(page, folder):
    """Save each block that names a file, and run each `console` and `python` block."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    names = {}
    for kind, file, text in re.findall(r"```(\w+) ?(.*)\n((?s:.*?))```", (ROOT / page).read_text()):
        if file:
            (folder / file).write_text(text)
        elif kind == "console":
            subprocess.run(text.removeprefix("$ "), shell=True, check=True, env=environment)
        elif kind == "python":
            exec(text, names)
    return names


def test_the_tutorial_the_api_page_and_the_readme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("docs/tutorial.md", tmp_path)
    predictions = pd.read_csv("trees/results/analyses/by_site/predictions.csv")
    assert list(predictions["extrapolated"]) == [False, True]
    names = follow("docs/python.md", tmp_path)
    assert names["check"].verdict == "pass"
    assert names["model"].check(names["combined"]).verdict == "fail"
    assert list(follow("docs/comparing.md", tmp_path)["table"]["analysis"]) == ["additive", "whole"]

    (tmp_path / "readme").mkdir()
    pd.read_csv("trees.csv").dropna().to_csv("readme/trees.csv", index=False)
    monkeypatch.chdir("readme")
    follow("README.md", tmp_path / "readme")
    assert Path("trees/results/report.html").exists()


def test_the_page_on_groups(tmp_path):
    posterior = follow("docs/groups.md", tmp_path)["posterior"]
    assert list(posterior.variance_shares().index) == ["subject", "fixed terms", "noise"]


def test_ci_runs_the_readmes_test_command():
    command = re.findall(r"```sh\n(.*)\n```", (ROOT / "README.md").read_text())[1]
    assert (ROOT / ".ci/run").read_text().endswith(f"{command}\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            assert anchor.replace("-", " ") in re.findall(
                r"^#+ (.*)", target.read_text().lower(), re.MULTILINE
            )
