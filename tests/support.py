"""Small models and priors that many tests share."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import veribayes as vb

ROOT = Path(__file__).parent.parent
IRIS = ROOT / "src" / "veribayes" / "tables" / "iris.csv"
FLAT, JEFFREYS = {"family": "flat"}, {"family": "jeffreys"}
STUDENT = {"family": "student_t"}
PROPER_SIGMAS = [
    {"family": "half_normal", "scale": 2.0},
    {"family": "half_cauchy", "scale": 0.7},
    {"family": "half_student_t", "nu": 3, "scale": 1.5},
    {"family": "exponential", "rate": 0.8},
    {"family": "inverse_gamma", "shape": 2.5, "scale": 1.2},
]


def normal(sd, mean=0):
    return {"family": "normal", "mean": mean, "sd": sd}


def known(value):
    return {"family": "known", "value": value}


def half_normal(scale):
    return {"family": "half_normal", "scale": scale}


def inverse_gamma(shape, scale):
    return {"family": "inverse_gamma", "shape": shape, "scale": scale}


def prior(coefficients, sigma, **more):
    return {"coefficients": coefficients, "sigma": sigma, **more}


def model(formula, priors=None, options=None, **columns):
    return vb.Model(formula, pd.DataFrame(columns), prior=priors, **options or {})


def versicolor(priors=None, **options):
    priors = priors or prior(normal(10), half_normal(10))
    where = 'species == "versicolor"'
    return vb.Model("sepal_width ~ sepal_length", IRIS, priors, where=where, **options)


def random_table(seed, rows, predictors=2):
    """Columns x0, x1, ..., a response y and weights w, and the formula that uses every x."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, predictors)) + random.normal(size=(rows, 1)) + 1
    table = pd.DataFrame(x, columns=[f"x{index}" for index in range(predictors)])
    formula = "y ~ " + " + ".join(table.columns)
    y = 1 + x @ random.normal(size=predictors) + random.normal(size=rows)
    return formula, table.assign(y=y, w=random.uniform(0.5, 2, rows))


def reference_folder():
    """Published answers, which are other people's data and so not in this repository."""
    if "VERIBAYES_REFERENCE" not in os.environ:
        pytest.skip("VERIBAYES_REFERENCE does not name a folder of published answers")
    return Path(os.environ["VERIBAYES_REFERENCE"])
