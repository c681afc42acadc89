"""Effective sample sizes and R-hat, held to ArviZ."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from veribayes.checks.mixing import bulk_sizes_and_r_hats, effective_sizes, tail_sizes


def awkward_chains(count, length):
    """From antithetic to nearly stuck; then with ties, with heavy tails, and apart."""
    noise = np.random.default_rng(length).standard_normal((count, length))
    columns = [lfilter([1], [1, -rho], noise) for rho in (-0.9, -0.3, 0, 0.5, 0.95, 0.999)]
    columns += [columns[3].round(), noise**5, noise + np.arange(count)[:, None]]
    return np.stack(columns, axis=-1)


@pytest.mark.parametrize("length", [8, 11, 75, 1000])
@pytest.mark.parametrize("count", [1, 4])
def test_the_numbers_are_those_of_arviz(count, length):
    chains = awkward_chains(count, length)
    bulk, r_hat = bulk_sizes_and_r_hats(chains)
    assert_allclose(effective_sizes(chains), array_stats.ess(chains, 0, 1, method="mean"), 1e-9)
    assert_allclose(bulk, array_stats.ess(chains, 0, 1), 1e-9)
    tail = array_stats.ess(chains, 0, 1, method="tail", prob=(0.05, 0.95))
    assert_allclose(tail_sizes(chains), tail, 1e-9)
    several = chains if count > 1 else np.stack(np.split(chains[0, length % 2 :], 2))
    assert_allclose(r_hat, array_stats.rhat(several, 0, 1), 1e-9)


def test_chains_that_never_move_have_not_settled():
    stuck = np.stack([np.zeros((4, 100)), np.arange(4.0)[:, None] + np.zeros(100)], axis=-1)
    assert (bulk_sizes_and_r_hats(stuck)[1] > 100).all()
