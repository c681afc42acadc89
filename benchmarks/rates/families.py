"""Yes/no and count models: 15 to 500 rows, rare to common events, a third of them with groups."""

import numpy as np
import pandas as pd
from rates._tally import shift_a_coefficient, tally
from scipy import special

import veribayes as vb

FITS = 1000
FAMILIES = ["bernoulli", "binomial", "poisson", "negative_binomial"]


def varied_model(random):
    rows, family = int(np.exp(random.uniform(np.log(15), np.log(500)))), random.choice(FAMILIES)
    x = random.normal(size=(rows, random.integers(1, 6)))
    x[:, 1:2] = x[:, 1:2] > 0.5
    table = pd.DataFrame(x).add_prefix("x").assign(n=random.integers(1, 30, rows))
    line = random.uniform(-2, 2) + x @ random.normal(0, 0.6, x.shape[1])
    terms, likelihood = list(table.columns[:-1]), {"family": str(family)}
    if random.random() < 1 / 3:
        levels = int(np.clip(rows / random.uniform(3, 15), 4, 40))
        table["g"] = np.arange(rows) % levels
        line += random.normal(0, random.choice([0, 0.5, 1.5]), levels)[table["g"]]
        terms.append("(1 | g)")
    if family in FAMILIES[:2]:
        trials = table["n"] if family == "binomial" else 1
        table["y"] = random.binomial(trials, special.expit(line))
        likelihood |= {"trials": "n"} if family == "binomial" else {}
        likelihood["link"] = "probit" if random.random() < 0.2 else "logit"
    else:
        if random.random() < 0.5:
            line += np.log(table["n"])
            terms.append("offset(log(n))")
        shape = random.choice([0.5, 3, 1e4]) if family == "negative_binomial" else 1e9
        table["y"] = random.poisson(random.gamma(shape, np.exp(line) / shape))
    return vb.Model(f"y ~ {' + '.join(terms)}", table, likelihood=likelihood)


def kind_of(model):
    return "Correct, with groups" if model.design.effects else "Correct, without groups"


def measure(share):
    faults = {"One mean off by 0.2 sd": shift_a_coefficient}
    tally(varied_model, round(share * FITS), faults, kind_of, faulty_runs=200)
