"""Normal noise. Faults are put into the sampler's draws, except the missing Jacobian."""

from collections import Counter

import numpy as np
import pandas as pd
from tables import heading, row

import veribayes as vb

CORRECT_FITS, FAULTY_FITS = 2000, 400
FLAT = {"family": "flat"}
WIDE = {"family": "normal", "mean": 0, "sd": 10}
SIGMAS = [
    {"family": "auto"},
    {"family": "known", "value": 1},
    {"family": "half_normal", "scale": 5},
    {"family": "half_cauchy", "scale": 1},
    {"family": "half_student_t", "nu": 3, "scale": 2},
    {"family": "inverse_gamma", "shape": 2, "scale": 1},
    {"family": "jeffreys"},
    FLAT,
]


def table_of(random, x):
    table = pd.DataFrame(x).add_prefix("x")
    weights = random.uniform(0.5, 2, len(x))
    noise = random.standard_normal(len(x)) / np.sqrt(weights)
    return table.assign(y=1 + x @ random.standard_normal(x.shape[1]) + noise, w=weights)


def varied_model(random, least_rows, most_predictors):
    """Any prior, correlated predictors, and anything from more columns than rows to 3,000 rows."""
    while True:
        rows = int(np.exp(random.uniform(np.log(least_rows), np.log(3000))))
        predictors = int(np.exp(random.uniform(0, np.log(most_predictors + 1))))
        shared = random.uniform(0, 2) * random.standard_normal((rows, 1)) + random.uniform(0, 3)
        table = table_of(random, random.standard_normal((rows, predictors)) + shared)
        prior = {
            "coefficients": random.choice([{"family": "auto"}, WIDE, FLAT]),
            "terms": random.choice([{}, {}, {"x0": FLAT}, {"x0": WIDE | {"sd": 1}}]),
            "sigma": random.choice(SIGMAS),
        }
        prior["scaled_by_sigma"] = bool(prior["sigma"] is SIGMAS[5] and random.integers(2))
        try:
            model = vb.Model("y ~ .", table, prior, weights="w")
            model.exact()
        except vb.InputError:  # improper
            continue
        return model


def shifted_mean(random):
    model = varied_model(random, 20, 9)
    draws = model.fit(random.integers(2**32))
    values = some_parameter(random, draws)
    values += random.choice([-0.15, 0.15]) * values.std()
    return model, draws


def wrong_sd(random):
    model = varied_model(random, 20, 9)
    draws = model.fit(random.integers(2**32))
    values = some_parameter(random, draws)
    values += random.choice([-0.15, 0.15]) * (values - values.mean())
    return model, draws


def some_parameter(random, draws):
    arrays = list(np.moveaxis(draws.posterior["coef"].values, 2, 0))
    arrays += [draws.posterior["sigma"].values] if "sigma" in draws.posterior else []
    return arrays[random.integers(len(arrays))]


def lost_correlation(random):
    """Two slopes have a correlation of 0.5 and the others none, so nothing else gives it away."""
    rows, predictors = int(random.integers(20, 200)), int(random.integers(2, 10))
    x = random.standard_normal((rows, predictors))
    x = np.linalg.qr(x - x.mean(axis=0))[0] * np.sqrt(rows)
    x[:, 1] = -0.5 * x[:, 0] + np.sqrt(0.75) * x[:, 1]
    prior = {"coefficients": random.choice([WIDE, FLAT]), "sigma": random.choice(SIGMAS)}
    model = vb.Model("y ~ .", table_of(random, x).drop(columns="w"), prior)
    draws = model.fit(random.integers(2**32))
    slope = draws.posterior["coef"].values[..., 1]
    slope[:] = np.roll(slope, 1, axis=0)  # another chain's, which keeps its autocorrelation
    return model, draws


def missing_jacobian(random):
    """Without the Jacobian of log sigma, the prior is divided by sigma: shape a becomes a + 1/2."""
    table = table_of(random, random.standard_normal((5, 1)))
    right, wrong = random.choice([(SIGMAS[5], SIGMAS[5] | {"shape": 2.5}), (FLAT, SIGMAS[6])])
    model, sampled = (
        vb.Model("y ~ x0", table, {"coefficients": WIDE, "sigma": sigma})
        for sigma in (right, wrong)
    )
    return model, sampled.fit(random.integers(2**32))


def correct(random):
    model = varied_model(random, 3, 30)
    return model, model.fit(random.integers(2**32))


def measure(share):
    heading("Draws", "Runs", "pass", "warn", "fail")
    for number, case in enumerate(
        [correct, shifted_mean, wrong_sd, lost_correlation, missing_jacobian]
    ):
        runs = round(share * (CORRECT_FITS if case is correct else FAULTY_FITS))
        fits = (case(np.random.default_rng([number, run])) for run in range(runs))
        verdicts = Counter(model.check(draws).verdict for model, draws in fits)
        name = case.__name__.replace("_", " ").capitalize()
        row(name, runs, *(verdicts[verdict] for verdict in ("pass", "warn", "fail")))
