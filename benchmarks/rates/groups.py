"""Group models: varying intercepts and slopes, crossed and nested, with 3 to 40 uneven levels."""

import numpy as np
import pandas as pd
from rates._tally import tally
from rates.normal import FLAT, SIGMAS, WIDE

import veribayes as vb

FITS = 1000
TERMS = ["(1 | g)"] * 4 + ["(x | g)", "(x | g)", "(1 + x || g)", "(1 | g) + (1 | h)", "(1 | h/g)"]


def varied_model(random):
    """The true group sds run from none at all to five times the noise."""
    levels = int(np.exp(random.uniform(np.log(3), np.log(41))))
    g = np.repeat(np.arange(levels), 1 + random.poisson(random.uniform(2, 12), levels))
    x, h = random.normal(random.uniform(0, 3), 1, len(g)), random.integers(4, size=len(g))
    sds, terms = random.choice([0, 0.3, 1, 5], 3), random.choice(TERMS)
    y = 1 + x + random.normal(size=len(g)) + random.normal(0, sds[0], levels)[g]
    y += ("x" in terms) * random.normal(0, sds[1] / 2, levels)[g] * x
    y += ("h" in terms) * random.normal(0, sds[2], 4)[h]
    table = pd.DataFrame({"x": x, "y": y, "g": g, "h": g % 3 if "/" in terms and levels > 5 else h})
    prior = {
        "coefficients": random.choice([{"family": "auto"}, {"family": "auto"}, WIDE, FLAT]),
        "sigma": random.choice([SIGMAS[0], *SIGMAS]),
        "groups": {"sd": random.choice([SIGMAS[0], SIGMAS[0], *SIGMAS[2:5]])},
    }
    return vb.Model(f"y ~ x + {terms}", table, prior)


def scale_a_group_sd(random, draws):
    sds = draws.posterior["sd"].values
    sds[..., random.integers(sds.shape[2])] *= random.choice([0.85, 1.15])


def measure(share):
    tally(varied_model, round(share * FITS), {"One group sd off by 15%": scale_a_group_sd})
