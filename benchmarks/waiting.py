"""Time what a user waits for, beside Bambi and beside a checkout of version 0.1.0.

    git worktree add ../release cc71fd6
    uv run --group peers python benchmarks/waiting.py ../release [PART ...]

Run it on an idle machine. It takes about 5 minutes on 2 cores. A short job's time
is the median of three runs, and a long one is run once.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
from datasets import correlated
from peers import ROOT, iris, process, warm_process
from tables import heading, row

PREDICTING = """
import time, veribayes as vb
from datasets import correlated
model, new = vb.Model("y ~ .", correlated(10**4, 10)), correlated(10**5, 10)
draws = model.fit(seed=1)
model.predict(draws, new[:20_000])
start = time.perf_counter()
model.predict(draws, new)
print(time.perf_counter() - start)
"""


def python(*arguments, folder, checkout=ROOT):
    """The seconds at which each line of standard output came, the line, and the whole time."""
    variables = {"PYTHONPATH": os.pathsep.join([str(checkout / "src"), str(ROOT / "benchmarks")])}
    if checkout != ROOT:
        variables["VERIBAYES_CACHE"] = str(folder.parent / "release's cache")
    command, start = [sys.executable, *arguments], time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        streams = {"stdout": subprocess.PIPE, "stderr": errors, "text": True}
        with subprocess.Popen(command, cwd=folder, env=os.environ | variables, **streams) as run:
            lines = [(time.perf_counter() - start, line) for line in run.stdout]
        if run.returncode:
            errors.seek(0)
            sys.exit(errors.read())
    return lines, time.perf_counter() - start


def fit(folder, table, formula, checkout=ROOT):
    """`veribayes fit` into a new project."""
    table.to_parquet(folder / "rows.parquet")
    arguments = ["fit", "rows.parquet", formula, "--out", tempfile.mkdtemp(dir=folder)]
    return python("-m", "veribayes", *arguments, folder=folder, checkout=checkout)


@cache
def bambi():
    return float(warm_process("bambi", iris())[0])


def beside_bambi(job, seconds):
    row(job, seconds, "One Bambi iris process", bambi(), f"{seconds / bambi():.3g} of its time")


def beside_release(job, seconds, its_seconds):
    row(job, seconds, "Version 0.1.0", its_seconds, f"{its_seconds / seconds:.3g} times as fast")


def small(folder, release):
    beside_bambi("Iris in Python, whole process", float(warm_process("veribayes", iris())[0]))
    runs = [fit(folder, iris(), "y ~ x") for _ in range(4)][1:]
    printed = [next(at for at, line in lines if line.startswith("σ")) for lines, _ in runs]
    beside_bambi("`veribayes fit` on iris, to the estimates", median(printed))
    beside_bambi("`veribayes fit` on iris, to the report", median(whole for _, whole in runs))


def cold(folder, release):
    times = []
    for tool in ("veribayes", "bambi"):
        caches = dict.fromkeys(["NUMBA_CACHE_DIR", "VERIBAYES_CACHE"], str(folder / tool))
        caches["PYTENSOR_FLAGS"] = f"base_compiledir={folder / tool}"
        times.append(process(tool, iris(), environment=os.environ | caches)[0])
    ratio = f"{times[0] / times[1]:.3g} of its time"
    row("Iris in Python, all caches empty", times[0], "Bambi, all caches empty", times[1], ratio)


def default(folder, release):
    run = ["-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "4"]
    python(*run, folder=folder)
    beside_bambi("The default run", python(*run, "--forceall", folder=folder)[1])
    idle = median(python(*run, folder=folder)[1] for _ in range(3))
    beside_bambi("A run with nothing to do", idle)


def members(folder, release):
    fit(folder, iris(), "y ~ x")  # which compiles
    table = correlated(100_000, 2)
    table.assign(site=np.arange(len(table)) // 100).to_parquet(folder / "sites.parquet")
    for how, keys in {"sampled and checked": {}, "`sampler: false`": {"sampler": False}}.items():
        analysis = {"data": "sites", "formula": "y ~ x0 + x1", "by": ["site"], **keys}
        config = {"datasets": {"sites": {"path": "sites.parquet"}}, "analyses": {"each": analysis}}
        (folder / "sites.yaml").write_text(json.dumps(config))
        run = ["-m", "veribayes", "run", "--forceall", "--configfile", "sites.yaml"]
        beside_bambi(f"1,000 members of `by`, 100 rows each, {how}", python(*run, folder=folder)[1])


def predicting(folder, release):
    printed = (python("-c", PREDICTING, folder=folder, checkout=one)[0] for one in (ROOT, release))
    beside_release("Predicting 10⁵ rows from draws", *(float(lines[-1][1]) for lines in printed))


def wide(folder, release):
    times = []
    for checkout in (ROOT, release):
        fit(folder, iris(), "y ~ x", checkout)  # which compiles
        times.append(fit(folder, correlated(5000, 500, seed=2), "y ~ .", checkout)[1])
    beside_release("`veribayes fit` on 5,000 × 500, to the report", *times)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    release, chosen = Path(sys.argv[1]).resolve(), sys.argv[2:]
    heading("Job", "Seconds", "Beside", "Its seconds", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for part in (small, cold, default, members, predicting, wide):
            if part.__name__ in chosen or not chosen:
                (folder := Path(scratch, part.__name__)).mkdir()
                part(folder, release)
