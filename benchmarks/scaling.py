"""Does ten times the work cost about ten times the time and memory?

    uv run python benchmarks/scaling.py [WORD ...]

Each job runs at two sizes, in a process of its own. Words choose the jobs whose names hold one.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from datasets import correlated, yes_or_no
from tables import heading, row

import veribayes as vb

BERNOULLI = {"family": "bernoulli"}


def grouped(rows, levels, make=correlated):
    table, random = make(rows, 3, seed=5), np.random.default_rng(5)
    table["g"], table["arm"] = random.integers(levels, size=rows), random.choice(["a", "b"], rows)
    if make is correlated:
        table["y"] += random.standard_normal(levels)[table["g"]]
    return table


def questions(rows, **settings):
    table = grouped(rows, 4, yes_or_no if settings else correlated)
    posterior = vb.Model("y ~ x0 * arm + x1 + C(g)", table, **settings).reference()
    return lambda: (posterior.contrasts(of="arm", by=["g"]), posterior.slopes(of="x0", by=["arm"]))


def levels(count):
    table = grouped(20 * count, count)
    return lambda: vb.Model("y ~ x0 + (1 | g)", table).reference().groups()


def loo_by_group(count):
    posterior = vb.Model("y ~ x0 + (1 | g)", grouped(20 * count, count)).reference()
    return lambda: posterior.loo(by="g")


def logistic_loo(rows):
    return vb.Model("y ~ .", yes_or_no(rows, 3), likelihood=BERNOULLI).reference().loo


def shaped(rows):
    table, likelihood = grouped(rows, 4), {"spread": "arm", "ar1": {}}
    return lambda: vb.Model("y ~ s(x0) + x1", table, likelihood=likelihood).reference().summary()


def reading(suffix):
    def prepare(rows):
        import pyreadstat
        import rdata

        table, file = correlated(rows, 10), f"table.{suffix}"
        {
            "dta": lambda: pyreadstat.write_dta(table, file),
            "sav": lambda: pyreadstat.write_sav(table, file),
            "xpt": lambda: pyreadstat.write_xport(table, file),
            "rds": lambda: rdata.write_rds(file, table),
            "zip": lambda: table.to_csv(
                file, index=False, compression={"method": "zip", "archive_name": "t.csv"}
            ),
        }[suffix]()
        return lambda: vb.read_table(file)

    return prepare


def workflow(table, analyses, **more):
    table.to_parquet("rows.parquet")
    config = {"datasets": {"rows": {"path": "rows.parquet"}}, "analyses": analyses, **more}
    Path("config.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "veribayes", "run", "--configfile", "config.yaml"]
    return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def group_workflow(rows):
    vb.Model("y ~ x0 + (1 | g)", grouped(100, 10)).fit(1)  # which compiles
    analysis = {"data": "rows", "formula": "y ~ x0 + x1 + arm + (1 | g)"}
    return workflow(grouped(rows, rows // 100), {"main": analysis})


def word_report(count):
    analysis = {"data": "rows", "formula": "y ~ x0 + arm", "sampler": False, "figures": ["fit"]}
    analyses = {f"model_{index}": analysis for index in range(count)}
    return workflow(grouped(200, 4), analyses, report={"formats": ["html", "docx"]})


JOBS = {
    "Questions, linear": (questions, 10**5, "rows"),
    "Questions, logistic": (lambda rows: questions(rows, likelihood=BERNOULLI), 10**4, "rows"),
    "Level effects, 20 rows each": (levels, 1000, "levels"),
    "LOO by group": (loo_by_group, 1000, "levels"),
    "LOO, logistic": (logistic_loo, 10**4, "rows"),
    "`s()`, `spread` and `ar1` together": (shaped, 1000, "rows"),
    **{
        f"Reading `.{one}`": (reading(one), 10**4, "rows")
        for one in ("dta", "sav", "xpt", "rds", "zip")
    },
    "Workflow with sampler, 100 rows a level": (group_workflow, 10**5, "rows"),
    "Workflow with a Word report": (word_report, 2, "analyses"),
}


def measured(name, size):
    """Seconds of the job, and GB of the largest process, which also prepares it."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, Path(__file__).resolve(), "--one", name, str(size), scratch]
        return json.loads(subprocess.check_output(command).splitlines()[-1])


if __name__ == "__main__":
    warnings.simplefilter("ignore", vb.ModelWarning)
    if sys.argv[1:2] == ["--one"]:
        os.chdir(sys.argv[4])
        job = JOBS[sys.argv[2]][0](int(sys.argv[3]))
        start = time.perf_counter()
        job()
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        peak = max(resource.getrusage(one).ru_maxrss for one in whose)
        sys.exit(print(json.dumps([time.perf_counter() - start, peak / 1e6])))
    heading("Job", "Size", "Seconds", "At ten times the size", "GB", "At ten times the size")
    for name, (_, size, unit) in JOBS.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            small, large = measured(name, size), measured(name, 10 * size)
            row(name, f"{size:,} {unit}", small[0], large[0], small[1], large[1])
