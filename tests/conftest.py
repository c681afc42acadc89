"""Finished runs that several test files read. Each is made once, whichever worker asks first."""

import os

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from projects import PRIOR, Project, factorial_project, mixed_project, small_project
from support import FLAT, JEFFREYS, prior, random_table

NAMES = ["<script>", "$a_b$", "50% & up", "=1+1", "体重", "sigma", "dose (mg/kg)"]


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def finished(name, make, succeeds=True):
        with FileLock(base / f"{name}.lock"):
            project, log = make(base / name), base / f"{name}.log"
            if not log.exists():
                log.write_text(project.run(succeeds=succeeds))
        project.output = log.read_text()
        return project

    return finished


@pytest.fixture(scope="session")
def examples(once):
    """config/config.yaml, as a newcomer runs it."""
    return once("examples", Project)


@pytest.fixture(scope="session")
def small(once):
    return once("small", small_project)


@pytest.fixture(scope="session")
def factorial(once):
    return once("factorial", factorial_project)


@pytest.fixture(scope="session")
def mixed(once):
    return once("mixed", mixed_project, succeeds=False)


@pytest.fixture(scope="session")
def awkward(once):
    """Hostile and long names, many terms, improper priors, and a sampler that fails."""

    def make(folder):
        random = np.random.default_rng(0)
        table = pd.DataFrame(
            {name: random.normal(size=48) for name in [*NAMES, "cost $ & <tax>_1"]}
        )
        table["g"] = ["=1+1", "</script><script>alert(1)</script>", "$x^$", "[a]\\b"] * 12
        table.loc[1, "体重"] = np.nan
        terms = " + ".join(f"`{name}`" for name in NAMES)
        analyses = {
            "names": {"data": "odd", "formula": f"`cost $ & <tax>_1` ~ {terms} + g", "prior": PRIOR}
            | {"missing": "drop", "predict": "odd", "sequential": True}
            | {
                "questions": {
                    "model": {"contrasts": "g"},
                    "check": {"slopes": "<script>", "by": "g"},
                }
            }
            | {"description": "<img src=x onerror=alert(1)>\a"},
            "日本語": {
                "data": "odd",
                "formula": "`$a_b$` ~ g",
                "sampler": False,
                "sequential": True,
            }
            | {"prior": prior(FLAT, JEFFREYS), "figures": ["fit"]},
            "members": {"data": "odd", "formula": "~ `=1+1`", "by": "g", "sampler": False}
            | {"responses": ["<script>", "体重"]},
            "wide": {
                "data": "wide",
                "formula": "y ~ .",
                "sampler": False,
                "figures": ["posterior"],
            },
            "hasty": {"data": "wide", "formula": "y ~ x0", "prior": PRIOR, "figures": ["trace"]}
            | {"sampler": {"draws": 10, "tune": 10, "target_accept": 0.01}},
        }
        datasets = {"odd": {"path": "odd.csv"}, "wide": {"path": "wide.parquet"}}
        config = {"title": "</title><b>R&D</b>", "datasets": datasets, "analyses": analyses}
        config["report"] = {"formats": ["docx"]}
        project = Project(folder, config | {"interval": {"probability": 0.9, "kind": "hdi"}})
        table.to_csv(folder / "odd.csv", index=False)
        random_table(0, 200, 58)[1].to_parquet(folder / "wide.parquet")
        return project

    return once("awkward 実験", make, succeeds=False)
