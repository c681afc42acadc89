"""What a notebook does with a model: figures, displays and ArviZ's own tools."""

import base64
import io
import sys
from typing import get_args

import matplotlib as mpl
import nbformat
import numpy as np
import pytest
from matplotlib.image import imread
from nbclient import NotebookClient
from numpy.testing import assert_allclose
from scipy import stats
from support import (
    FLAT,
    IRIS,
    JEFFREYS,
    STUDENT,
    inverse_gamma,
    known,
    normal,
    prior,
    random_table,
    versicolor,
)

import veribayes as vb
from veribayes.config.analyses import FigureName

CELLS = {
    "model": f"""
import veribayes as vb
iris = vb.read_table({str(IRIS)!r})
model = vb.Model("sepal_width ~ sepal_length + species", iris)
model""",
    "check": "draws = model.fit(seed=1)\nmodel.check(draws)",
    "first figure": "posterior = model.posterior(draws)\nposterior.plot('fit')",
    "contrast": "posterior.contrasts(of='species')",
    "average": "model.average()",
    "compare": """
simple = vb.Model("sepal_width ~ petal_width + species", iris)
ours = vb.compare({"model": model, "simple": simple})
ours""",
    "loo": """
import arviz as az
tree = model.to_arviz(draws)
loo = az.loo(tree)
assert abs(loo.elpd - model.exact().loo().elpd) < 0.3
loo""",
    "az.compare": """
theirs = az.compare({"model": tree, "simple": simple.to_arviz(simple.exact().sample(1))})
assert list(theirs.index) == list(ours["analysis"])
assert abs(theirs["weight"].to_numpy() - ours["stacking_weight"]).max() < 0.03
theirs""",
    "ppc": "az.plot_ppc_dist(tree);",
    "psense": "az.psense_summary(tree)",
    "later figure": "posterior.plot('trace')",
    "pyplot": "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
}


def test_a_jupyter_kernel_runs_a_whole_analysis(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, CELLS.values())])
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})
    client.create_kernel_manager().kernel_spec.argv[0] = sys.executable
    client.execute()
    shown = {
        name: [output.data for output in cell.outputs if "data" in output]
        for name, cell in zip(CELLS, notebook.cells, strict=True)
    }
    for name in ("first figure", "ppc", "later figure", "pyplot"):
        (output,) = shown[name]
        assert imread(io.BytesIO(base64.b64decode(output["image/png"]))).std() > 0.05
    for name, text in {
        "model": "Exponential",
        "check": "Verdict: pass",
        "contrast": "virginica - setosa",
        "average": "favour keeping sepal_length and species",
        "compare": "Zellner-Siow prior",
        "psense": "coef[sepal_length]",
    }.items():
        (output,) = shown[name]
        assert text in output["text/html"]
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def posteriors():
    model = versicolor()
    return {
        "exact": model.exact(),
        "draws": model.posterior(model.exact().sample(1)),
        "reference": versicolor(likelihood=STUDENT | {"nu": 4}).reference(),
    }


def pixels(figure):
    return imread(io.BytesIO(figure._repr_png_()))


@pytest.mark.parametrize("name", get_args(FigureName))
@pytest.mark.parametrize("kind", ["exact", "draws", "reference"])
def test_each_figure_is_drawn_or_says_where_to_get_it(posteriors, kind, name):
    refused = {
        "exact": ["trace"],
        "draws": ["sensitivity", "steps", "paths"],
        "reference": ["trace", "steps", "paths"],
    }
    if name == "groups":
        with pytest.raises(vb.InputError, match="has no group effects"):
            posteriors[kind].plot(name)
    elif name in refused[kind]:
        with pytest.raises(vb.InputError, match=rf"\.plot\('{name}'\)"):
            posteriors[kind].plot(name)
    else:
        assert pixels(posteriors[kind].plot(name)).std() > 0.05


def test_a_misspelt_figure_and_a_prior_without_a_width(posteriors):
    with pytest.raises(vb.InputError, match="Did you mean 'posterior'"):
        posteriors["exact"].plot("posteriors")
    with pytest.raises(vb.InputError, match="no figure 'sensitivity'"):
        versicolor(prior(FLAT, JEFFREYS)).exact().plot("sensitivity")


def test_a_figure_neither_changes_nor_takes_the_callers_settings(posteriors):
    expected = pixels(posteriors["exact"].plot("fit"))
    with mpl.rc_context({"font.size": 30, "xtick.color": "red", "pdf.fonttype": 3}):
        before = dict(mpl.rcParams.copy())
        figure, pdf = posteriors["exact"].plot("fit"), io.BytesIO()
        assert np.array_equal(pixels(figure), expected)
        figure.savefig(pdf, format="pdf")
        assert dict(mpl.rcParams.copy()) == before
    assert b"/Type3" not in pdf.getvalue()


def test_the_trace_marks_divergences():
    model = versicolor()
    draws = model.exact().sample(1)
    draws["sample_stats"]["diverging"][2, 17] = True
    lines = model.posterior(draws).plot("trace").axes[0].lines
    assert [list(line.get_xdata()) for line in lines if line.get_label() == "Divergence"] == [[17]]


def test_users_text_stays_text():
    table = random_table(0, 30)[1].rename(columns={"x0": "<script>$a^$"})
    model = vb.Model("y ~ `<script>$a^$`", table)
    for shown in (model, model.check(model.exact().sample(1)), model.average()):
        assert "&lt;script&gt;" in shown._repr_html_()
        assert "<script>" not in shown._repr_html_()
    assert pixels(model.exact().plot("posterior")).std() > 0.05  # as mathematics, it would raise


def test_arviz_groups_hold_the_textbook_densities():
    table = random_table(0, 25)[1].set_axis(range(100, 125)).eval("y = exp(y)")
    priors = prior(normal(3, mean=1), inverse_gamma(2, 3), scaled_by_sigma=True)
    model = vb.Model("log(y) ~ x0", table, priors, weights="w")
    draws = model.exact().sample(0).isel(draw=slice(None, None, 2))
    before = draws.copy(deep=True)
    tree = model.to_arviz(draws)
    assert draws.identical(before)
    assert tree["posterior"].to_dataset().identical(draws["posterior"].to_dataset())

    coef, sigma = draws.posterior["coef"].to_numpy(), draws.posterior["sigma"].to_numpy()[..., None]
    line = coef[..., :1] + coef[..., 1:] * table["x0"].to_numpy()
    noise = sigma / np.sqrt(table["w"].to_numpy())
    expected = stats.lognorm.logpdf(table["y"], noise, scale=np.exp(line))
    assert_allclose(tree.log_likelihood["y"], expected, atol=1e-10)
    assert_allclose(tree.observed_data["y"].sel(row=table.index), np.log(table["y"]))
    scores = (tree.posterior_predictive["y"].to_numpy() - line) / noise
    assert stats.kstest(scores.ravel(), "norm").pvalue > 0.001
    assert_allclose(tree.log_prior["coef"], stats.norm.logpdf(coef, 1, 3 * sigma).sum(axis=-1))
    variance = stats.invgamma(2, scale=3)
    expected = variance.logpdf(sigma**2) + np.log(2 * sigma)
    assert_allclose(tree.log_prior["sigma"], expected[..., 0], atol=1e-8)
    assert stats.kstest(tree.prior["sigma"].to_numpy().ravel() ** 2, variance.cdf).pvalue > 0.001
    assert tree.to_netcdf(engine="h5netcdf")


def test_the_log_prior_of_nu_and_none_for_a_known_sigma():
    model = versicolor(prior(normal(10), known(0.3)), likelihood=STUDENT)
    tree = model.to_arviz(model.reference().sample(1, draws=50))
    assert set(tree.log_prior.data_vars) == {"coef", "nu"}
    gamma = stats.gamma(2, scale=10)
    expected = gamma.logpdf(tree.posterior["nu"]) - gamma.logsf(0.5)
    assert_allclose(tree.log_prior["nu"], expected, atol=1e-8)


def test_an_improper_prior_has_no_draws():
    model = versicolor(prior(FLAT, JEFFREYS))
    with pytest.warns(vb.ModelWarning, match="no `prior` group"):
        tree = model.to_arviz(model.exact().sample(1))
    assert "prior" not in tree
    assert_allclose(tree.log_prior["sigma"], -np.log(tree.posterior["sigma"]), atol=1e-8)


def test_too_many_rows_times_draws_are_refused():
    model = vb.Model(*random_table(0, 30_000))
    with pytest.raises(vb.InputError, match="past the limit"):
        model.to_arviz(model.exact().sample(1))
