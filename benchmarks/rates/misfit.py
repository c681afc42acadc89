"""How often each warning of misfit names a planted cause, and how often right models get one.

A cause is mended by doing what its warning says.
"""

import re
import sys
from collections import Counter

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from scipy import special
from tables import heading, row

import veribayes as vb

RUNS, ROWS = 200, 200
POISSON, BERNOULLI = {"family": "poisson"}, {"family": "bernoulli"}


def predictors(random, rows=ROWS):
    """x is normal, uniform or in even steps. The other columns are there to mislead."""
    x = [random.normal(size=rows), random.uniform(-2, 2, rows), np.linspace(-2, 2, rows)]
    ids = np.arange(rows) // 5
    return pd.DataFrame(
        {
            "x": x[random.integers(3)],
            "id": random.permutation(ids) if random.random() < 0.5 else ids,
            "arm": random.choice(["a", "b"], rows),
            "age": random.integers(20, 60, rows),
            "e": random.normal(size=rows),
        }
    )


def effects(random, table):
    return random.normal(size=len(table))[table["id"]]


def overdispersed(random, mean, ratio):
    return random.poisson(random.gamma(mean / (ratio - 1), ratio - 1))


# Each gives a response from a generator and a table, the likelihood, and what must be advised.
WRONG = {
    "A parabola": (lambda r, t: t.x + 0.5 * t.x**2 + t.e, {}, "s(x)"),
    "A random walk": (lambda r, t: t.x + t.e.cumsum(), {}, "ar1"),
    "Noise in proportion to x": (lambda r, t: t.x + (t.x - t.x.min()) * t.e, {}, "spread"),
    "Noise in proportion to the size of x": (lambda r, t: t.x + t.x * t.e, {}, "spread"),
    "Two groups with sds 1 and 10": (lambda r, t: t.x + t.e * (1 + 9 * (t.arm == "a")), {}, "arm"),
    "A 0/1 response": (lambda r, t: 1 * (t.x + t.e > 0), {}, "bernoulli"),
    "Skewed counts": (lambda r, t: overdispersed(r, np.exp(0.5 + t.x / 2), 2), {}, "binomial"),
    "An unused ID with half the variance": (lambda r, t: t.x + effects(r, t) + t.e, {}, "(1 | id)"),
    "Poisson on three times its variance": (
        lambda r, t: overdispersed(r, np.exp(1 + t.x / 2), 3),
        POISSON,
        "negative_binomial",
    ),
    "Poisson with an unused ID": (
        lambda r, t: r.poisson(np.exp(1 + t.x / 2 + effects(r, t) / 2)),
        POISSON,
        "(1 | id)",
    ),
    "Logistic on a parabola": (
        lambda r, t: r.binomial(1, special.expit(1.5 * t.x**2 - 1.5)),
        BERNOULLI,
        "s(x)",
    ),
}
# Each gives the columns to set, and the model.
RIGHT = {
    "Normal x": (lambda r, t: {"y": t.x + t.e}, "y ~ x + arm", {}),
    "Lognormal x, 30 rows": (
        lambda r, t: {"x": (x := r.lognormal(size=len(t))), "y": x + t.e},
        "y ~ x",
        {},
    ),
    "A rating that is mostly 3": (
        lambda r, t: {"y": r.choice(5, len(t), p=[0.02, 0.07, 0.82, 0.07, 0.02]) + 1},
        "y ~ x",
        {},
    ),
    "Whole numbers with normal noise": (
        lambda r, t: {"y": (40 + 5 * t.x + 8 * t.e).round()},
        "y ~ x",
        {},
    ),
    "Groups": (lambda r, t: {"y": t.x + effects(r, t) + t.e}, "y ~ x + (1 | id)", {}),
    "Student-t": (
        lambda r, t: {"y": t.x + r.standard_t(3, len(t))},
        "y ~ x",
        {"family": "student_t"},
    ),
    "Logistic": (lambda r, t: {"y": r.binomial(1, special.expit(t.x))}, "y ~ x + arm", BERNOULLI),
    "Poisson": (lambda r, t: {"y": r.poisson(np.exp(t.x / 2))}, "y ~ x + arm", POISSON),
    "Negative binomial": (
        lambda r, t: {"y": r.poisson(r.gamma(2, np.exp(1 + t.x / 2) / 2))},
        "y ~ x",
        {"family": "negative_binomial"},
    ),
}


def following(warning, settings):
    """The model's settings, with the line of config that a warning gives."""
    return settings | YAML(typ="safe").load(re.findall(r"Use `(.*?)`[.,]", warning)[-1])


def measure(share):
    runs = round(share * RUNS)
    heading("Cause", "Runs", "Named, and nothing else", "No warning once mended")
    for name, (response, likelihood, remedy) in WRONG.items():
        found = Counter()
        for run in range(runs):
            table = predictors(random := np.random.default_rng([11, run]))
            table = table.assign(y=response(random, table)).drop(columns="e")
            settings = {"formula": "y ~ x", "likelihood": likelihood}
            warnings = vb.Model(data=table, **settings).warnings
            if len(warnings) == 1 and remedy in warnings[0].partition("Use `")[2]:
                found["named"] += 1
                warnings = vb.Model(data=table, **following(warnings[0], settings)).warnings
                found["mended"] += not warnings
            if warnings:
                print(name, run, *warnings, file=sys.stderr)
        row(name, runs, found["named"], found["mended"])
    heading("Right model", "Runs", "Any warning")
    for name, (columns, formula, likelihood) in RIGHT.items():
        warned = 0
        for run in range(2 * runs):
            random = np.random.default_rng([13, run])
            table = predictors(random, 30 if "30 rows" in name else [40, 200, 1000][run % 3])
            table = table.assign(**columns(random, table)).drop(columns="e")
            if warnings := vb.Model(formula, table, likelihood=likelihood).warnings:
                print(name, run, *warnings, file=sys.stderr)
            warned += bool(warnings)
        row(name, 2 * runs, warned)
