from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import FLAT, JEFFREYS, prior, random_table, versicolor

import veribayes as vb
from veribayes.checks import diagnostics
from veribayes.regression.reduction import Reduction


@pytest.fixture
def regression():
    return vb.Model(*random_table(0, 40, 4))


@pytest.fixture
def draws(regression):
    return regression.exact().sample(seed=1)


def test_exact_draws_pass_whatever_their_tails():
    for seed in range(10):
        heavy = vb.Model(*random_table(seed, 4 + seed), prior(FLAT, JEFFREYS))
        assert heavy.check(heavy.exact().sample(seed)).verdict == "pass"


def test_a_shifted_mean_fails(regression, draws):
    coef = draws.posterior["coef"].values
    coef[..., 2] += 0.15 * coef[..., 2].std()
    check = regression.check(draws)
    assert check.verdict == "fail"
    assert "coef[x1] is too high by 0.1" in check.messages[0]


@pytest.mark.parametrize(("factor", "word"), [(1.15, "wide"), (0.85, "narrow")])
def test_a_wrong_sd_fails(regression, draws, factor, word):
    sigma = draws.posterior["sigma"].values
    sigma[:] = sigma.mean() + factor * (sigma - sigma.mean())
    assert f"sigma is too {word}" in regression.check(draws).messages[0]


def test_a_lost_correlation_fails(regression, draws):
    coef = draws.posterior["coef"].values
    coef[..., 1] = coef[::-1, :, 1].copy()
    check = regression.check(draws)
    assert check.verdict == "fail"
    assert "correlations" in check.messages[0]


def test_a_missing_jacobian_fails_at_five_rows():
    formula, table = random_table(0, 5, 1)
    # Without the Jacobian of log sigma, a flat prior on sigma becomes 1/sigma.
    wrong = vb.Model(formula, table, prior(FLAT, JEFFREYS)).exact().sample(seed=1)
    assert vb.Model(formula, table, prior(FLAT, FLAT)).check(wrong).verdict == "fail"


def test_a_fault_in_the_reduction_fails_though_both_sides_share_it(monkeypatch):
    right = Reduction.of
    monkeypatch.setattr(
        Reduction, "of", lambda rows: replace(right(rows), triangle=right(rows).triangle * 1.01)
    )
    other = vb.Model(*random_table(0, 40, 4))
    check = other.check(other.exact().sample(seed=1))
    assert check.verdict == "fail"
    assert "raw rows" in check.messages[0]


def test_divergences_and_short_runs_warn(regression, draws):
    assert regression.check(draws.isel(draw=slice(80))).verdict == "warn"
    draws.sample_stats["diverging"].values[0, 0] = True
    check = regression.check(draws)
    assert check.verdict == "warn"
    assert "target_accept" in check.messages[0]


@pytest.mark.parametrize("value", [np.nan, -1.0, 1.0])
def test_a_broken_or_stuck_chain_fails(regression, draws, value):
    draws.posterior["sigma"].values[0] = value
    assert regression.check(draws).verdict == "fail"


def test_terms_are_matched_by_label(regression, draws):
    assert regression.check(draws.isel(term=[4, 3, 2, 1, 0], chain=[0])).verdict == "pass"
    with pytest.raises(vb.InputError, match="These draws are of Intercept, x0"):
        versicolor().check(draws.posterior)


def test_hundreds_of_healthy_coefficients_pass_and_one_slow_one_does_not():
    wide = vb.Model(*random_table(0, 1000, 499))
    draws = wide.fit(seed=1)
    check = wide.check(draws)
    assert check.verdict == "pass"
    assert (
        check.statistics["tests"] == 4 * 501 + 2 * 16 + 80 * 79 // 2
    )  # pairs of 80 scores at most
    drifting = draws.posterior["coef"].values[0, :, 7]
    drifting += 0.6 * drifting.std()
    assert any("R-hat" in message for message in wide.check(draws).messages)


def test_rounding_on_timestamps_is_no_failure():
    tick = np.arange(10_000)
    noise = np.random.default_rng(0).normal(0, 1e-3, len(tick))
    clock = vb.Model("y ~ tick", {"tick": tick, "y": 1.7e9 + tick + noise})
    assert clock.check(clock.exact().sample(seed=1)).verdict == "pass"


def test_draws_do_not_invent_a_moment_that_does_not_exist():
    formula, table = random_table(0, 4, 1)
    heavy = vb.Model(formula, table, prior(FLAT, JEFFREYS))
    draws = heavy.exact().sample(seed=1)
    assert np.isinf(heavy.check(draws).table["sd"]).all()
    assert np.isinf(heavy.predict(draws, table)["mean_sd"]).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.fit(seed=-1),
        lambda model: model.fit(cores=0),
        lambda model: model.sequential(steps=5),
        lambda model: model.exact().sample(draws=10**12),
        lambda model: model.exact().predict({"x0": 1}),
    ],
)
def test_bad_arguments(regression, call):
    with pytest.raises(vb.InputError):
        call(regression)


def test_summaries_in_blocks_are_those_of_the_whole(monkeypatch):
    regression = vb.Model(*random_table(0, 40, 6))
    posterior = regression.posterior(regression.exact().sample(seed=1))
    whole = diagnostics.summarise_draws(posterior)
    monkeypatch.setattr(diagnostics, "_VALUES_AT_ONCE", 3 * len(posterior.points))
    pd.testing.assert_frame_equal(diagnostics.summarise_draws(posterior), whole)
    pd.testing.assert_frame_equal(whole[posterior.summary().columns], posterior.summary())
