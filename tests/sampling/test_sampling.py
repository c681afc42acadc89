import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from support import IRIS, half_normal, known, model, normal, prior, random_table, versicolor

import veribayes as vb
from veribayes.config.analyses import Sampler
from veribayes.regression.trees import to_tree
from veribayes.sampling.nuts import sample
from veribayes.sampling.problem import Problem


def test_iris_mixes_better_than_independent_draws():
    regression = versicolor()
    draws = regression.fit(seed=1)
    check = regression.check(draws)
    assert check.verdict == "pass"
    assert check.table["ess_bulk"].min() >= 4000
    assert dict(draws.posterior["coef"].sizes) == {"chain": 4, "draw": 1000, "term": 2}
    assert set(draws.children) == {"posterior", "sample_stats"}


def test_three_flowers_do_not_diverge():
    regression = versicolor(rows=[40, 7, 1])
    diverged = [bool(regression.fit(seed).sample_stats["diverging"].any()) for seed in range(20)]
    assert sum(diverged) <= 1


def test_both_modes_are_found():
    conflicted = model("y ~ 1", prior(normal(2), half_normal(10)), y=[9.8, 10.1, 10.3, 9.9])
    assert conflicted.check(conflicted.fit(seed=1)).statistics["agrees"]


def test_a_wrong_preconditioner_costs_only_speed():
    regression = versicolor()
    right = regression.exact().guide
    directions = replace(
        right.directions,
        offset=right.directions.offset + np.array([0.5, -0.1]),
        basis=right.directions.basis @ np.array([[2, 0.3], [0, 0.5]]),
    )
    wrong = replace(right, directions=directions, quantiles=right.quantiles * 1.3)
    draws, _ = sample(Problem(regression.regression, wrong), Sampler(draws=4000), seed=1)
    assert regression.check(to_tree(draws, regression.design)).verdict == "pass"


def test_draws_depend_on_the_seed_and_not_on_cores():
    def fit(seed, cores):
        return versicolor().fit(seed, cores=cores, draws=50, thin=3).posterior["coef"]

    assert fit(1, 1).equals(fit(1, 4))
    assert not fit(1, 1).equals(fit(2, 1))
    assert fit(1, 1).sizes["draw"] == 50


@pytest.mark.parametrize(
    ("rows", "predictors", "unit"), [(2, 5, 1), (100_000, 3, 1e9), (200, 60, 1e-9)]
)
def test_one_compiled_density_serves_every_shape_and_scale(rows, predictors, unit):
    formula, table = random_table(0, rows, predictors)
    table["y"] *= unit
    regression = vb.Model(formula, table, prior(normal(3 * unit), half_normal(2 * unit)))
    assert regression.check(regression.fit(seed=1)).verdict == "pass"


def test_a_later_process_neither_compiles_nor_imports_pymc():
    versicolor().fit(seed=1, draws=10)
    script = f"""
import sys, veribayes as vb
assert "pandas" not in sys.modules
model = vb.Model("petal_width ~ species", {str(IRIS)!r}, {prior(normal(1), half_normal(1))})
model.exact().summary()
assert "numba" not in sys.modules
model.fit(seed=1)
assert not {{"pymc", "arviz", "matplotlib"}} & set(sys.modules)
import arviz, nutpie
assert sys.modules["nutpie.sample"].arviz.from_dict is arviz.from_dict
"""
    assert subprocess.run([sys.executable, "-c", script], env=os.environ).returncode == 0


def test_progress_is_shown_on_request(capsys):
    versicolor().fit(seed=1, progress=True)
    assert capsys.readouterr().err.endswith("Sampling: 100%\n")


def test_too_many_draws_are_refused():
    with pytest.raises(vb.InputError, match="past the limit"):
        versicolor(prior(normal(1), known(1))).fit(draws=20_000_000)
