"""How often 95% intervals hold the true fixed slopes, with `auto` priors and varying slopes.

It needs no sampler: each interval is the reference's.
"""

import numpy as np
import pandas as pd
from tables import heading, row

import veribayes as vb
from veribayes.config.datasets import Simulation
from veribayes.regression.simulate import simulate

DATASETS = 400
GROUPS = (6, 10, 20, 50)


def trial(run):
    """The slope of x1 varies between the groups, from hardly at all to more than the noise."""
    random, levels = np.random.default_rng([9, run]), GROUPS[run % len(GROUPS)]
    sds = np.exp(random.uniform(np.log(0.1), np.log(3), 2))
    groups = {"levels": levels, "sd": list(sds), "correlation": random.uniform(-0.7, 0.7)}
    rows, true, low = levels * random.integers(4, 16), random.normal(size=3), random.uniform(-2, 1)
    settings = {"n": int(rows), "coefficients": list(true), "sigma": 1, "groups": groups}
    settings |= {"x_range": [low, low + 3], "correlation": 0.3}
    table = simulate(Simulation.parse(settings), random.integers(2**32)).table
    try:
        slopes = vb.Model("y ~ x1 + x2 + (x1 | group)", table).reference().summary()[1:3]
    except vb.InputError:
        return levels, np.nan, np.nan
    return levels, *((slopes["lower"] < true[1:]) & (true[1:] < slopes["upper"])).astype(float)


def measure(share):
    trials = pd.DataFrame(map(trial, range(round(share * DATASETS))))
    heading("Groups", "Datasets", "No reference", "Varying slope covered", "Common slope covered")
    for groups, some in [*trials.groupby(0), ("All", trials)]:
        row(groups, len(some), some[1].isna().sum(), *(f"{some[k].mean():.1%}" for k in (1, 2)))
