"""Picking a few ranks of many rows gives just what sorting them would."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support import random_table

import veribayes as vb
from veribayes.posterior.order_statistics import neighbours


@pytest.mark.parametrize("count", [2, 9, 4000])
def test_rows_of_any_shape_and_any_guess_at_it(count):
    random = np.random.default_rng(count)
    shapes = [random.standard_normal, random.standard_cauchy, random.standard_exponential]
    values = np.vstack([draw((40, count)) for draw in shapes])
    values = np.vstack([values, values.round(), np.ones((1, count))])
    centre, scale = values.mean(axis=1), values.std(axis=1)
    centre[5], scale[6], scale[7] = np.nan, np.inf, 0
    ranks = (np.array([0, 0.025, 0.03, 0.5, 1]) * (count - 2)).astype(int)
    for some in (ranks, ranks[[1, 3]]):
        ordered = np.sort(values)
        expected = ordered[:, some], ordered[:, some + 1]
        assert_array_equal(neighbours(values, some, centre, scale), expected)


def test_a_row_is_predicted_alike_among_few_rows_and_many():
    table = random_table(0, 40)[1]
    model = vb.Model("y ~ x0 + x1", table)
    posterior = model.posterior(model.fit(1, draws=200))
    many = posterior.predict(pd.concat([table] * 500))
    pd.testing.assert_frame_equal(many[-40:], posterior.predict(table), rtol=1e-12)
