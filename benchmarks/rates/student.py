"""Student-t noise, on data with outliers and bad leverage points."""

import numpy as np
import pandas as pd
from rates._tally import shift_a_coefficient, tally
from rates.normal import FLAT, SIGMAS, WIDE
from scipy import special, stats
from tables import heading, row

import veribayes as vb

FITS, GRIDS = 1000, 100


def dirty_table(random, rows, predictors):
    """A third are clean, a third have up to 15% outliers, and a third up to 10% bad leverage."""
    x = random.standard_normal((rows, predictors))
    x += random.uniform(0, 1.5) * random.standard_normal((rows, 1)) + random.uniform(0, 3)
    noise = random.uniform(0.2, 1) * random.standard_t(random.choice([2, 4, 10, 1000]), rows)
    y, fault = 1 + x @ random.normal(0, 1.5, predictors) + noise, random.integers(3)
    if fault == 1:
        bad = random.integers(1, 2 + 0.15 * rows)
        y[:bad] += random.normal(random.uniform(0, 10), random.uniform(1, 10), bad)
    if fault == 2:
        bad = random.integers(1, 2 + 0.1 * rows)
        x[:bad, 0] += random.normal(random.uniform(5, 15), 0.5, bad)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def varied_model(random):
    predictors = int(np.exp(random.uniform(0, np.log(11))))
    rows = int(np.exp(random.uniform(np.log(15 + 3 * predictors), np.log(500))))
    prior = {
        "coefficients": random.choice([{"family": "auto"}, {"family": "auto"}, WIDE, FLAT]),
        "sigma": random.choice([SIGMAS[0], *SIGMAS]),
    }
    likelihood = {"family": "student_t", "nu": random.choice([None, None, None, 4])}
    return vb.Model("y ~ .", dirty_table(random, rows, predictors), prior, likelihood)


def grid_means(table, summary, points):
    """Means of the intercept, slope, sigma and nu, on axes that widen away from the centre."""
    x, y = table["x0"].to_numpy(), table["y"].to_numpy()
    steps = np.linspace(-3.4, 3.4, points)
    a, b, s, v = np.meshgrid(*[steps] * 4, indexing="ij", sparse=True)
    (mean_a, mean_b, mean_s, _), (_, sd_b, sd_s, _) = summary[["median", "sd"]].to_numpy().T
    slope = mean_b + sd_b * np.sinh(b)
    intercept = mean_a - (slope - mean_b) * x.mean() + 1.5 * mean_s / len(x) ** 0.5 * np.sinh(a)
    sigma = mean_s * np.exp(0.5 * sd_s / mean_s * np.sinh(s))
    excess = np.exp(np.log(summary["median"]["nu"]) + 0.6 * np.sinh(v))
    nu = 0.5 + excess
    log_mass = sum(np.log(np.cosh(axis)) for axis in (a, b, s, v)) + np.log(sigma * excess)
    log_mass += stats.norm.logpdf(intercept, 0, 10) + stats.norm.logpdf(slope, 0, 10)
    log_mass += stats.halfnorm.logpdf(sigma, scale=5) + stats.gamma.logpdf(nu, 2, scale=10)
    log_mass += len(y) * (stats.t.logpdf(0, nu) - np.log(sigma))
    for one_x, one_y in zip(x, y, strict=True):
        log_mass -= (nu + 1) / 2 * np.log1p(((one_y - intercept - slope * one_x) / sigma) ** 2 / nu)
    weights = special.softmax(log_mass)
    return np.array([(weights * values).sum() for values in (intercept, slope, sigma, nu)])


def honesty(datasets):
    """A grid counts only if a coarser one agrees with it to 0.001 sd."""
    own, stated, refused = [], [], 0
    for run in range(datasets):
        random = np.random.default_rng([8, run])
        table = dirty_table(random, int(random.integers(12, 40)), 1)
        prior = {"coefficients": WIDE, "sigma": SIGMAS[2]}
        try:
            reference = vb.Model("y ~ x0", table, prior, {"family": "student_t"}).reference()
        except vb.InputError:
            refused += 1
            continue
        summary = reference.summary()
        coarse, fine = (grid_means(table, summary, points) for points in (27, 36))
        if (np.abs(coarse - fine) < 0.001 * summary["sd"]).all():
            miss = np.abs(summary["mean"] - fine) / summary["sd"]
            own += list(miss / reference.errors)
            stated += list(miss / reference.error)
    heading("Means held to a grid", "Within 2.5 of their own errors", "Within 2.5 × `error`")
    row(len(own), *(f"{np.mean(np.array(misses) < 2.5):.1%}" for misses in (own, stated)))
    heading("Datasets", "With no reference", "With no settled grid")
    row(datasets, refused, datasets - refused - len(own) // 4)


def kind_of(model):
    try:
        reference = model.reference()
    except vb.InputError:
        return "No reference"
    visits = reference.visits(reference.draws(0))
    return "A second mode holds 1% or more" if visits and visits.mass.max() < 0.99 else "One mode"


def measure(share):
    faults = {"One mean off by 0.2 sd": shift_a_coefficient}
    honesty(round(share * GRIDS))
    tally(varied_model, round(share * FITS), faults, kind_of)
