"""Run the real workflow in a scratch folder."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
from support import ROOT, half_normal, known, normal, prior, random_table

from veribayes.config.project import read_config

PRIOR = prior(normal(10), half_normal(10))
SEEDLINGS = ROOT / "config/examples/factorial.csv"


class Project:
    def __init__(self, folder, config=None):
        self.folder, self.results, self.environment = folder, folder / "results", {}
        folder.mkdir(parents=True, exist_ok=True)
        self.config = config
        if config:
            self.save()

    def save(self):
        (self.folder / "mine.yaml").write_text(json.dumps(self.config, ensure_ascii=False))

    def start(self, *arguments, cores=4, **options):
        command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
        command += ["--configfile", "mine.yaml"] if self.config else []
        command += ["--cores", str(cores), *arguments]
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=os.environ | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *arguments, succeeds=True, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def due(self, *arguments):
        """The jobs of a dry run, by their logs: "fit/line", "report" and so on."""
        output = self.run("--dry-run", "--printshellcmds", *arguments)
        return set(re.findall(r"log: results/logs/(.*)\.log", output))

    def table(self, path):
        return pd.read_csv(self.results / path, index_col=0)

    def record(self, path):
        return json.loads((self.results / path).read_text())

    def contents(self, *folders):
        """The bytes of every result in these folders."""
        files = [path for folder in folders for path in (self.results / folder).rglob("*.*")]
        return {str(path.relative_to(self.results)): path.read_bytes() for path in files}


def small_project(folder):
    """A file, a built-in table, two sampled analyses, an exact one, a comparison and a study."""
    config = {
        "datasets": {"mine": {"path": "my data.csv"}, "iris": {"builtin": "iris"}},
        "analyses": {
            "a": {
                "data": "mine",
                "formula": "y ~ x0 + x1",
                "prior": PRIOR,
                "figures": ["posterior"],
            }
            | {"sampler": {"draws": 900, "tune": 400}},
            "b": {"data": "mine", "formula": "y ~ x0", "sampler": False, "figures": []},
            "c": {
                "data": "iris",
                "formula": "petal_width ~ species",
                "prior": PRIOR,
                "figures": [],
            },
        },
        "comparisons": {"ab": ["a", "b"]},
        "studies": {"sbc": {"calibrate": {"analysis": "c", "replicates": 20, "shard_size": 10}}},
    }
    project = Project(folder, json.loads(json.dumps(config)))
    random_table(0, 40)[1].to_csv(folder / "my data.csv", index=False)
    return project


def factorial_project(folder):
    """config/examples/factorial.yaml, away from the checkout."""
    config = read_config(ROOT / "config/examples/factorial.yaml")
    config["datasets"]["seedlings"]["path"] = str(SEEDLINGS)
    return Project(folder, config)


def mixed_project(folder):
    """Every verdict, a model warning, predictions, categories, groups and a logistic model."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"arm": ["placebo", "drug"] * 60, "age": random.uniform(20, 70, 120)})
    table["clinic"], table["nurse"] = np.repeat(range(12), 10), random.integers(10, size=120)
    line = 0.1 * (table["age"] - 45) - 2 * (table["arm"] == "drug")
    table["pain"] = 5 + line + random.normal(size=12)[table["clinic"]] + random.normal(size=120)
    table["relapse"] = np.where(line + 1 + random.logistic(size=120) > 0, "yes", "no")
    table["weight"] = np.where(table.index == 3, np.nan, random.normal(70, 10, 120))
    quiet = {"data": "trial", "sensitivity": False, "figures": []}
    logistic = quiet | {"likelihood": {"family": "bernoulli", "success": "yes"}}
    stepwise = quiet | {"rows": [9, 4, 0, 1, 2, 3], "sampler": False, "sequential": True}
    stepwise["prior"] = prior(normal(10), known(2))
    analyses = {
        "relapse": logistic
        | {"formula": "relapse ~ arm + age", "predict": "trial", "figures": ["fit", "predictive"]},
        "robust": quiet
        | {"formula": "pain ~ arm + age + (1 | clinic)", "likelihood": {"family": "student_t"}}
        | {"sampler": {"target_accept": 0.95}},
        "clinics": quiet
        | {"formula": "pain ~ arm + age + (1 | clinic)", "sampler": False, "figures": ["groups"]},
        "short": quiet | {"formula": "pain ~ arm + age", "sampler": {"draws": 75}},
        "hasty": quiet
        | {"formula": "pain ~ arm + weight", "missing": "drop", "figures": ["trace"]}
        | {"sampler": {"draws": 10, "tune": 10, "target_accept": 0.01}},
        "level": stepwise | {"formula": "pain ~ 1", "sequential": {"gif": True}},
        "line": stepwise | {"formula": "pain ~ age", "sensitivity": True},
    }
    config = {
        "datasets": {"trial": {"path": "trial.csv"}},
        "analyses": analyses,
        "comparisons": {"pooling": ["short", "clinics"]},
        "figures": {"labels": {"age": "Age (years)", "arm": "Treatment", "pain": "Pain score"}},
        "report": {"formats": ["html", "docx"], "side_by_side": {"both": ["short", "relapse"]}},
    }
    project = Project(folder, config)
    table.to_csv(folder / "trial.csv", index=False)
    return project


def heed_interrupts():
    """For `preexec_fn`. Tests that run in the background inherit an ignored Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found
