"""What a wide model's exact posterior does to save time changes no number."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import FLAT, half_normal, normal, prior, random_table

import veribayes as vb


@pytest.mark.parametrize("rows", [5, 40, 2000])
def test_sigmas_quantiles_are_alike_for_few_probabilities_and_many(rows):
    table = random_table(0, rows, 30)[1]
    noise = vb.Model("y ~ .", table, prior(normal(1), half_normal(2))).exact().solution.noise
    levels = np.linspace(1e-9, 1 - 1e-4, 20_000)
    many = noise.quantile(levels)
    assert_allclose(noise.cdf(many[::500]), levels[::500], rtol=1e-9)
    assert_allclose(noise.pdf(many)[::500], noise.pdf(many[::500]), rtol=1e-10)


@pytest.mark.parametrize("scaled", [False, True])
def test_a_widened_prior_gives_what_a_new_model_does(scaled):
    def exact(sd, scale):
        stated = prior(normal(sd), half_normal(scale)) | {"scaled_by_sigma": scaled}
        return vb.Model(
            "y ~ .", random_table(0, 12, 4)[1], stated | {"terms": {"x1": FLAT}}
        ).exact()

    first = exact(1, 1)
    for other in (exact(0.01, 1), exact(1, 3)):
        assert first.solution.spectrum.following(first.prior, other.prior)
        followed = first.under(other.prior)
        assert_allclose(followed.summary(), other.summary(), rtol=1e-9)
        assert followed.log_normaliser == pytest.approx(other.log_normaliser, rel=1e-12)


@pytest.mark.parametrize(
    "terms", ["x0:g + x1 + g:h + I(x0**2) + x2 + h", "0 + x0 + x1", "0 + k + C(k):x0 + yes + g"]
)
def test_bare_columns_keep_their_places_among_other_terms(terms):
    table = random_table(0, 60, 3)[1].assign(g=list("abc") * 20, h=list("uv") * 30)
    table = table.assign(k=np.arange(60) // 20, yes=table["x1"] > 0)
    design = vb.Model(f"y ~ {terms}", table).design
    assert_allclose(design.at(design.table).columns, design.columns, rtol=0)
