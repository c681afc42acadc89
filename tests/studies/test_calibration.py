from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import FLAT, STUDENT, half_normal, normal, prior, random_table, versicolor

import veribayes as vb
from veribayes.config.analyses import Sampler
from veribayes.config.priors import Known
from veribayes.studies.calibration import POINTS, judge, simultaneous_band
from veribayes.studies.replicates import rank_replicates


def ranks(regression, replicates, truth=None):
    sampler = Sampler(tune=200, thin=4)
    return rank_replicates(regression.regression, sampler, 1, replicates, truth)


@pytest.mark.slow
def test_iris_is_calibrated():
    result = judge(ranks(versicolor(), range(1000)))
    assert result.verdict == "pass"
    assert list(result.summary.index) == [*versicolor().parameters, "log_likelihood"]


@pytest.mark.slow
def test_student_t_is_calibrated():
    robust = vb.Model(*random_table(0, 30, 1), prior(normal(5), half_normal(2)), STUDENT)
    assert judge(ranks(robust, range(1000))).verdict == "pass"


def test_a_wrong_model_fails():
    regression = versicolor(prior(normal(1), half_normal(1)), rows=list(range(5)))
    wider = regression.prior.replacing(regression.prior.coefficients.widened(3))
    assert judge(ranks(regression, range(200), wider)).verdict == "fail"


def test_the_split_does_not_matter():
    parts = [ranks(versicolor(), range(3)), ranks(versicolor(), range(3, 7))]
    assert pd.concat(parts, ignore_index=True).equals(ranks(versicolor(), range(7)))


def test_failed_replicates_are_counted():
    regression = versicolor()
    noiseless = regression.prior.replacing(
        replace(regression.prior.noise, prior=Known(value=1e-200))
    )
    mixed = pd.concat(
        [ranks(regression, range(30)), ranks(regression, range(30, 32), noiseless)],
        ignore_index=True,
    )
    result = judge(mixed)
    assert result.verdict == "fail"
    assert "2 of 32 replicates failed. The first: The posterior is improper" in result.messages[0]


def test_the_band_has_its_level():
    lower, upper = simultaneous_band(400, 0.05)
    below = np.random.default_rng(0).multinomial(400, [0.05] * 20, 40_000).cumsum(axis=1)
    outside = ((below[:, : len(POINTS)] < lower) | (below[:, :-1] > upper)).any(axis=1)
    assert outside.mean() == pytest.approx(0.05, abs=0.005)


def test_an_improper_prior_is_refused():
    with pytest.raises(vb.InputError, match="draws from the prior"):
        ranks(versicolor(prior(FLAT, half_normal(1))), range(1))
