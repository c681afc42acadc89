import numpy as np
import pymc as pm
import pytest
from support import half_normal, normal, prior, random_table, versicolor

import veribayes as vb


@pytest.mark.slow
@pytest.mark.parametrize("parameterization", ["fast", "plain"])
@pytest.mark.parametrize("engine", ["nutpie", "pymc", "numpyro"])
def test_each_engine_passes_the_same_check(engine, parameterization):
    formula, table = random_table(0, 60)
    regression = vb.Model(formula, table, prior(normal(5), half_normal(5)), weights="w")
    settings = {"engine": engine, "parameterization": parameterization, "draws": 2000}
    draws = regression.fit(seed=1, cores=1, chains=2, **settings)
    assert regression.check(draws).verdict == "pass"
    assert set(draws.posterior.data_vars) == {"coef", "sigma"}
    assert np.isfinite(draws.sample_stats["energy"]).all()


def test_plain_nuts_on_three_flowers_does_not_pass():
    regression = versicolor(rows=[40, 7, 1])
    check = regression.check(regression.fit(seed=1, parameterization="plain"))
    assert check.verdict != "pass"
    assert check.statistics["divergences"] > 0


@pytest.mark.slow
def test_the_check_takes_draws_that_the_user_made_with_pymc():
    regression = vb.Model(*random_table(0, 60))
    with regression.to_pymc():
        draws = pm.sample(2000, chains=2, cores=1, random_seed=1, nuts_sampler="pymc", quiet=True)
    assert regression.check(draws).verdict == "pass"
