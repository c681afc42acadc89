"""The integrator, on targets whose answers are known."""

import numpy as np
import pytest
from scipy import stats

from veribayes.reference.base import NoReference
from veribayes.reference.importance import AIM, Integral, distrust, integrate
from veribayes.reference.proposal import Basin, Component, Proposal


def around(*centres):
    return Proposal(
        tuple(Basin(Component(np.array(one, float), np.eye(len(one)))) for one in centres)
    )


def itself(free):
    return free


def test_the_stated_errors_are_honest_on_skewed_targets():
    scores = []
    for seed in range(25):
        random = np.random.default_rng(seed)
        target = stats.loggamma(random.uniform(1, 6, 4), scale=random.uniform(0.3, 3, 4))
        _, integral = integrate(
            lambda x, t=target: t.logpdf(x).sum(axis=1), around([0] * 4), itself
        )
        errors = integral.moment_errors(integral.free)[0]
        assert errors.max() <= AIM
        assert integral.log_normaliser == pytest.approx(0, abs=0.01)
        scores.append((integral.weights @ integral.free - target.mean()) / target.std() / errors)
    assert 0.7 < np.std(scores) < 1.4


def test_a_light_and_distant_mode_gets_its_weight():
    def target(x):
        near, far = (stats.norm.logpdf(x, centre, 0.5).sum(axis=1) for centre in (0, 100))
        return np.logaddexp(near, far + np.log(1e-4))

    _, integral = integrate(target, around([1, 0], [99, 100]), itself)
    assert integral.weights @ (integral.free[:, 0] > 50) == pytest.approx(1e-4, rel=0.03)


def test_a_target_that_no_proposal_fits_is_refused():
    def thin_ring(x):
        return -(((np.linalg.norm(x, axis=1) - 1) / 1e-5) ** 2)

    with pytest.raises(NoReference, match="cannot be trusted"):
        integrate(thin_ring, around([0, 0]), itself, budget=4096)


@pytest.mark.parametrize("k", [0.3, 0.9])
def test_pareto_k_is_that_of_the_weights(k):
    log_ratios = -k * np.log((np.arange(100_000) + 0.5) / 100_000)
    integral = Integral(np.zeros((100_000, 1)), log_ratios, np.arange(100_000) % 16, 100_000)
    assert integral.pareto_k == pytest.approx(k, abs=0.03)
    assert bool(distrust(integral, itself)) == (k > 0.7)
