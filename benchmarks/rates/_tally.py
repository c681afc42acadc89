"""Verdicts on a sampler's draws, as they are and with a fault put into them."""

import sys
from collections import Counter, defaultdict

import numpy as np
from tables import heading, row

VERDICTS = ("pass", "unverified", "warn", "fail")


def tally(make_model, runs, faults, kind_of=lambda model: "Correct", faulty_runs=400):
    """Each of `faults` changes a copy of the draws in place. Doubts go to standard error."""
    verdicts = defaultdict(Counter)
    for run in range(runs):
        if run and run % 100 == 0:
            so_far = {name: dict(counts) for name, counts in verdicts.items()}
            print(f"After {run} runs:", so_far, file=sys.stderr)
        random = np.random.default_rng([7, run])
        model = make_model(random)
        draws = model.fit(random.integers(2**32), cores=1)
        check = model.check(draws)
        verdicts[kind_of(model)][check.verdict] += 1
        if check.verdict != "pass":
            size = f"{len(model.design)} x {len(model.parameters)}"
            print(run, size, check.verdict, *check.messages, file=sys.stderr)
        elif run < faulty_runs:
            for name, fault in faults.items():
                fault(random, faulty := draws.copy(deep=True))
                verdicts[name][model.check(faulty).verdict] += 1
    heading("Draws", "Runs", *VERDICTS)
    for name, counts in verdicts.items():
        row(name, counts.total(), *(counts[verdict] for verdict in VERDICTS))


def shift_a_coefficient(random, draws):
    coefficients = draws.posterior["coef"].values
    values = coefficients[..., random.integers(coefficients.shape[2])]
    values += random.choice([-0.2, 0.2]) * values.std()
