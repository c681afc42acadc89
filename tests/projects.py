"""Run the real workflow in a scratch folder."""

import json
import os
import re
import subprocess
import sys
import time

import pandas as pd
from support import ROOT, half_normal, normal, prior, random_table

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
        return set(re.findall(r"log: results/logs/(.*)\.log", self.run("--dry-run", *arguments)))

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


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found
