"""Chosen steps, their GIF, and the picture of one parameter's update."""

import numpy as np
import pandas as pd
import pytest
from drawn import labelled
from numpy.testing import assert_allclose
from PIL import Image, ImageSequence
from projects import Project
from scipy import stats
from support import FLAT, JEFFREYS, normal, prior

import veribayes as vb
from veribayes.config.analyses import Analysis
from veribayes.errors import InputError

Y = np.array([2.1, 3.4, 1.7, 2.9, 3.3, 2.2, 4.0, 2.6])
KINDS = ["Prior: the step before", "× likelihood of the new rows", "→ posterior"]


def update(posterior, title):
    axes = next(one for one in posterior.plot("steps").axes if one.get_title() == title)
    return labelled(axes, KINDS[0]).get_xdata(), [labelled(axes, k).get_ydata() for k in KINDS]


def assert_same_shape(drawn, density):
    assert_allclose(drawn, density / density.max(), atol=1e-4)


def test_one_parameter_shows_prior_times_likelihood():
    known = prior(normal(3), {"family": "known", "value": 0.8})
    posterior = vb.Model("y ~ 1", pd.DataFrame({"y": Y}), known).exact()
    x, (before, likelihood, after) = update(posterior, "Adding rows 5 to 8")
    for curve, n in ((before, 4), (after, 8)):
        precision = 1 / 9 + n / 0.64
        assert_same_shape(curve, stats.norm.pdf(x, Y[:n].sum() / 0.64 / precision, precision**-0.5))
    assert_same_shape(likelihood, stats.norm.pdf(Y[4:, None], x, 0.8).prod(axis=0))


def test_an_unknown_sigma_is_integrated_out_of_the_update():
    posterior = vb.Model("y ~ 1", pd.DataFrame({"y": Y}), prior(FLAT, JEFFREYS)).exact()
    title = next(t for axes in posterior.plot("steps").axes if (t := axes.get_title())[-2:] == " 8")
    x, (before, likelihood, after) = update(posterior, title)
    assert_same_shape(after, stats.t.pdf(x, 7, Y.mean(), stats.sem(Y)))
    product = np.multiply(before, likelihood)
    assert_allclose(product / product.max(), after, atol=2e-3)


@pytest.mark.parametrize(("written", "on"), [(True, True), ("yes", True), ({}, True), (0, False)])
def test_sequential_is_a_switch_or_has_settings(written, on):
    analysis = Analysis.parse({"data": "d", "formula": "y ~ x", "sequential": written})
    assert bool(analysis.sequential) == on


@pytest.mark.parametrize("written", [{"steps": [-1]}, {"steps": []}, {"step": [1]}, "often"])
def test_bad_settings_of_sequential_name_their_key(written):
    with pytest.raises(InputError, match=r"^sequential"):
        Analysis.parse({"data": "d", "formula": "y ~ x", "sequential": written})


def test_the_config_chooses_the_steps_and_asks_for_a_gif(tmp_path):
    chosen = {"steps": [20, 0, 3], "gif": True}
    analysis = {"data": "iris", "formula": "sepal_width ~ sepal_length", "sampler": False}
    analysis |= {"sensitivity": False, "figures": [], "sequential": chosen}
    config = {"datasets": {"iris": {"builtin": "iris"}}, "analyses": {"a": analysis}}
    project = Project(tmp_path, config)
    project.run("figures")
    assert list(project.table("analyses/a/sequential.csv").index.unique()) == [0, 3, 20]
    view = project.record("analyses/a/sequential.json")
    assert [[step["n"] for step in view[key]] for key in ("steps", "pictures")] == [[0, 3, 20]] * 2
    with Image.open(project.results / "figures/a/steps.gif") as gif:
        frames = [np.array(frame.convert("L")) for frame in ImageSequence.Iterator(gif)]
    left = [frame[: len(frame) // 2, : frame.shape[1] // 4].min() for frame in frames]
    assert [darkest < 255 for darkest in left] == [False, True, True]  # a prior has no likelihood

    chosen["steps"] = [151]
    project.save()
    assert "has 150 rows, so there is no step 151" in project.run("figures", succeeds=False)
