"""Time veribayes beside its peers, in one run, and print the tables of docs/performance.md.

    uv run --group peers python benchmarks/peers.py [PART ...]

Run it on an idle machine. It takes about 25 minutes, nearly all of them the peers'. The parts
`groups` and `families` need `Rscript` with rstanarm, which also has their tables.
"""

import io
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from datasets import correlated, formula, yes_or_no
from fit_once import PRIOR
from tables import heading, row, seconds

import veribayes as vb

ROOT = Path(__file__).resolve().parent.parent
PEERS = {"bambi": "Bambi", "pymc": "PyMC", "nutpie": "PyMC + nutpie", "numpyro": "NumPyro"}
# Seconds. A peer that needs longer, or fails, is credited with 4,000 effective draws in that time.
PATIENCE = 240


def typical(action, repeats=3):
    action()
    return median(seconds(action) for _ in range(repeats))


def iris():
    flowers = vb.read_table(ROOT / "src/veribayes/tables/iris.csv").query("species == 'versicolor'")
    return pd.DataFrame({"x": flowers["sepal_length"], "y": flowers["sepal_width"]})


def process(tool, table, *flags, environment=None):
    """Seconds of the whole process, seconds of its last fit, and the smallest bulk ESS."""
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch, "table.csv"), Path(scratch, "draws.npz")
        table.to_csv(file, index=False)
        command = [sys.executable, ROOT / "benchmarks/fit_once.py", tool, file, out, *flags]
        if tool == "rstanarm":
            command = ["Rscript", ROOT / "benchmarks/fit_once.R", file, out, *flags[1:]]
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, env=environment, start_new_session=True, **quiet) as running:
            try:
                running.wait(PATIENCE)
            except subprocess.TimeoutExpired:
                os.killpg(running.pid, 9)
                return PATIENCE, PATIENCE, 4000
        if running.returncode:
            print(f"{tool} ended with status {running.returncode}", file=sys.stderr)
            return PATIENCE, PATIENCE, 4000
        whole = time.perf_counter() - start
        if tool == "rstanarm":
            return whole, whole, array_stats.ess(np.fromfile(out).reshape(-1, 4, 1000), 1, 2).min()
        saved = np.load(out)
        return whole, float(saved["last_fit"]), array_stats.ess(saved["draws"], 0, 1).min()


def warm_process(tool, table, *flags):
    """The median of three runs with warm caches. One run has to do for a slow peer."""
    first = process(tool, table, *flags)
    return (
        first
        if first[0] > 40
        else np.median([process(tool, table, *flags) for _ in range(3)], axis=0)
    )


def sampling(*jobs):
    heading("Smallest bulk ESS per second", "veribayes", *PEERS.values(), "Ratio to the best")
    for name, table, flags, peers in jobs:
        rates, cells = {}, dict.fromkeys(["veribayes", *PEERS], "")
        for tool in ["veribayes", *peers]:
            whole, last, ess = warm_process(tool, table, *flags)
            taken = last if "--twice" in flags else whole
            rates[tool] = ess / taken
            cells[tool] = f"{rates[tool]:,.0f} ({taken:.3g} s)" if taken < PATIENCE else "no result"
        row(name, *cells.values(), rates.pop("veribayes") / max(rates.values()))


def short_tables():
    sampling(
        ("Iris, whole process", iris(), [], PEERS),
        ("Iris, a second fit", iris(), ["--twice"], ["bambi", "nutpie"]),
        ("10⁴ × 10, whole process", correlated(10**4, 10), [], ["bambi", "numpyro"]),
    )


def long_tables():
    sampling(
        ("10⁵ × 20, whole process", correlated(10**5, 20), [], ["bambi"]),
        ("Student-t, 10⁴ × 10", correlated(10**4, 10, nu=4), ["--student"], ["bambi"]),
    )


def from_r(table, package):
    code = f"data({table}, package = '{package}'); write.csv({table}, row.names = FALSE)"
    return pd.read_csv(io.BytesIO(subprocess.check_output(["Rscript", "-e", code])))


def with_default_priors(jobs):
    """Each job is a table, a formula and a family. Gives the faster peer's seconds for each."""
    heading("Smallest bulk ESS per second", "veribayes", "Bambi", "rstanarm", "Ratio to the best")
    fastest = {}
    for name, (table, *model) in jobs.items():
        results = []
        for tool in ("veribayes", "bambi", "rstanarm"):
            if tool == "veribayes" or (tool == "bambi" and len(table) < 5000):
                process(tool, table, "--formula", *model, "--compile" * (len(table) > 5000))
            too_slow = tool == "rstanarm" and len(table) > 5000 and "|" in model[0]  # over 240 s
            results.append(
                (PATIENCE,) * 3 if too_slow else process(tool, table, "--formula", *model)
            )
        rates = [ess / whole if whole < PATIENCE else 0 for whole, _, ess in results]
        cells = [
            f"{rate:,.1f} ({whole:.3g} s)" if rate else "no result"
            for rate, (whole, _, _) in zip(rates, results, strict=True)
        ]
        row(name, *cells, rates[0] / max(rates[1:]))
        fastest[name] = min(whole for whole, _, _ in results[1:])
    return fastest


def groups():
    random, many = np.random.default_rng(1), correlated(50_000, 5)
    fixed, many["g"] = formula(many), random.integers(500, size=len(many))
    many["y"] += random.standard_normal(500)[many["g"]]
    radon = from_r("radon", "rstanarm")
    jobs = {
        "`sleepstudy`": (from_r("sleepstudy", "lme4"), "Reaction ~ Days + (Days | Subject)"),
        "`radon`": (radon, "log_radon ~ floor + log_uranium + (1 | county)"),
        "50,000 rows, 500 levels": (many, f"{fixed} + (1 | g)"),
        "`InstEval`": (from_r("InstEval", "lme4"), "y ~ service + (1 | s) + (1 | d)"),
    }
    with_default_priors({name: (*job, "normal") for name, job in jobs.items()})


def families():
    wells, many = from_r("wells", "rstanarm"), yes_or_no(50_000, 10)
    roaches = from_r("roaches", "rstanarm").assign(logs=lambda table: np.log(table["exposure2"]))
    # In hundreds, as rstanarm's examples have them. In the raw units a chain of Bambi's sticks.
    wells["dist"], roaches["roach1"] = wells["dist"] / 100, roaches["roach1"] / 100
    counts = "y ~ roach1 + treatment + senior + offset(logs)"
    seizures = "y ~ lbase * trt + lage + V4 + (1 | subject)"
    jobs = {
        "`wells`, logistic": (wells, "switch ~ dist + arsenic + assoc + educ", "bernoulli"),
        "`roaches`, negative binomial": (roaches, counts, "negative_binomial"),
        "`epil`, Poisson with 59 levels": (from_r("epil", "MASS"), seizures, "poisson"),
        (large := "Logistic, 50,000 × 10"): (many, formula(many), "bernoulli"),
    }
    theirs, likelihood = with_default_priors(jobs)[large], {"family": "bernoulli"}
    ours = seconds(lambda: vb.Model("y ~ .", many, likelihood=likelihood).reference().summary())
    heading("Seconds", "veribayes", "Peer", "Its time", "Ratio")
    compared("`reference().summary()`, logistic, 50,000 × 10", ours, "The faster one", theirs)


def compared(name, ours, peer, theirs):
    row(name, ours, peer, theirs, theirs / ours)


def library():
    from river.linear_model import BayesianLinearRegression
    from simuk import SBC
    from sklearn.linear_model import BayesianRidge
    from statsmodels.regression.recursive_ls import RecursiveLS

    from veribayes.config.analyses import Sampler
    from veribayes.studies.replicates import rank_replicates

    heading("Seconds", "veribayes", "Peer", "Its time", "Ratio")
    table = correlated(10**6, 20)
    x, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    ours = typical(lambda: vb.Model(formula(table), table).exact().summary(), 7)
    compared(
        "Exact summary, 10⁶ × 20",
        ours,
        "BayesianRidge",
        typical(lambda: BayesianRidge().fit(x, y), 7),
    )

    def learn_in_river(rows):
        learner = BayesianLinearRegression()
        for features, target in rows:
            learner.learn_one(features, target)

    known = PRIOR | {"sigma": {"family": "known", "value": 1}}
    for size in (2, 10):
        table = correlated(10**6, size - 1)
        x, y = table.drop(columns="y").assign(one=1.0), table["y"].to_numpy()
        rows = list(zip(x.to_dict("records"), y.tolist(), strict=True))
        peers = {
            "river": seconds(lambda rows=rows: learn_in_river(rows)),
            "RecursiveLS": typical(
                lambda x=x, y=y: RecursiveLS(y, x.to_numpy()).filter(return_ssm=True), 1
            ),
        }
        ours = typical(lambda table=table: vb.Model(formula(table), table, known).sequential())
        best = min(peers, key=peers.get)
        compared(f"`sequential()`, 10⁶ rows, p = {size}", ours, best, peers[best])

    model = vb.Model("y ~ x", iris(), PRIOR)
    ours = typical(
        lambda: rank_replicates(model.regression, Sampler(tune=200, thin=4), 1, range(100)),
        1,
    )
    settings = {"tune": 200, "draws": 400, "chains": 1, "progressbar": False}
    theirs = typical(
        lambda: SBC(
            textbook_iris(), num_simulations=10, sample_kwargs=settings, progress_bar=False
        ).run_simulations(),
        1,
    )
    compared("A calibration replicate", ours / 100, "simuk", theirs / 10)

    short, long = (vb.Model("y ~ .", correlated(rows, 10), PRIOR) for rows in (10**3, 10**6))
    ours, theirs = (typical(lambda model=model: model.fit(seed=1), 9) for model in (long, short))
    row(
        "Sampling, 10⁶ × 10",
        ours,
        "Ours at 10³ rows",
        theirs,
        f"{ours / theirs:.2f} of its time",
    )


def textbook_iris():
    import pymc as pm

    flowers = iris()
    with pm.Model() as model:
        coef = pm.Normal("coef", 0, 10, shape=2)
        mean = coef[0] + coef[1] * flowers["x"].to_numpy()
        pm.Normal("y", mean, pm.HalfNormal("sigma", 10), observed=flowers["y"].to_numpy())
    return model


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    in_r = (groups, families) if shutil.which("Rscript") else ()
    for part in (short_tables, long_tables, *in_r, library):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
