"""Benchmark inputs: neighbouring predictors have correlation 0.7, and non-zero means."""

import numpy as np
import pandas as pd


def correlated(rows, predictors, seed=0, nu=None):
    random = np.random.default_rng(seed)
    latent, columns = random.standard_normal(rows), {}
    for index in range(predictors):
        latent = 0.7 * latent + np.sqrt(1 - 0.7**2) * random.standard_normal(rows)
        columns[f"x{index}"] = latent + random.uniform(1, 3)
    noise = random.standard_t(nu, rows) if nu else random.standard_normal(rows)
    y = 1 + sum(random.normal() * column for column in columns.values()) + noise
    return pd.DataFrame(columns | {"y": y}, copy=False)


def yes_or_no(rows, predictors, seed=0):
    table = correlated(rows, predictors, seed)
    line = 1.5 * (table["y"] - table["y"].mean()) / table["y"].std()
    return table.assign(y=1 * (line > np.random.default_rng(seed).logistic(size=rows)))


def formula(frame):
    return "y ~ " + " + ".join(name for name in frame.columns if name != "y")
