"""What each figure draws."""

import html

import jinja2
import numpy as np
import pandas as pd
import pytest
from docutils.core import publish_parts
from drawn import config_of, drawn, faulty_labels, labelled, texts
from matplotlib.colors import rgb_to_hsv, to_hex, to_rgb
from numpy.testing import assert_allclose
from scipy import stats

from veribayes.report.figures.style import EXACT, MCMC, TRUTH
from veribayes.storage import layout, store


def test_fit_shows_the_data_the_mean_and_every_sampled_line(examples):
    figure, results = drawn(
        examples, "versicolor", "fit", labels={"sepal_length": "Length"}, size=(5, 2)
    )
    bands, lines = figure.axes
    flowers = pd.read_parquet(examples.results / "data/iris.parquet")[50:100]
    assert_allclose(labelled(bands, "Data").get_xydata(), flowers[["sepal_length", "sepal_width"]])
    x, y = labelled(bands, "Posterior mean").get_data()
    assert_allclose(y, 0.8704234 + 0.3200073 * x, atol=1e-6)
    segments = np.array(labelled(lines, "4,000 MCMC draws").get_segments())
    assert_allclose(segments[0, :, 0], [4.8, 7.1])
    assert_allclose(
        np.diff(segments[..., 1])[:, 0] / 2.3, results.draws["coef[sepal_length]"].ravel()
    )
    assert (bands.get_xlabel(), *figure.get_size_inches()) == ("Length", 5, 2)


def test_posterior_lays_the_exact_density_over_the_draws(examples):
    figure, _ = drawn(examples, "line", "posterior")
    exact, draws, truth = (
        labelled(figure.axes[1], name) for name in ("Exact density", "MCMC draws", "Truth")
    )
    assert_allclose(
        exact.get_ydata(), stats.norm.pdf(exact.get_xdata(), 0.518660, 0.047659), rtol=1e-3
    )
    heights, edges, _ = draws.get_data()
    assert heights @ np.diff(edges) == pytest.approx(1, abs=0.003)
    assert truth.get_xdata()[0] == 0.5
    colours = exact.get_color(), draws.get_facecolor(), truth.get_color()
    assert [to_hex(colour).upper() for colour in colours] == [EXACT, MCMC, TRUTH]


def test_steps_and_paths_follow_the_rows(examples):
    path = examples.table("analyses/line/sequential.csv").pivot(columns="parameter", values="mean")
    figure, _ = drawn(examples, "line", "steps")
    titles = [axes.get_title() for axes in figure.axes]
    image = figure.axes[titles.index("After 10 rows") - 1].images[0]
    row, column = np.argwhere(image.get_array() == 100).mean(axis=0) / 150
    left, right, bottom, top = image.get_extent()
    assert_allclose(
        [left + column * (right - left), bottom + row * (top - bottom)], path.loc[10], atol=0.01
    )
    seen = [len(labelled(axes, "Data").get_xdata()) for axes in figure.axes[2::3]]
    assert seen == [0, 1, 2, 10, 50]
    figure, _ = drawn(examples, "line", "paths")
    assert_allclose(
        labelled(figure.axes[1], "Posterior mean").get_ydata(), path["coef[x]"], atol=1e-12
    )
    assert figure.get_suptitle() == (
        "Noise sd σ = 0.2, signal-to-noise ratio S/N = 1.484, precision ratio ξ = 0.004"
    )


def test_diagnostics_draw_the_stored_numbers(examples):
    figure, results = drawn(examples, "versicolor", "trace")
    assert_allclose(figure.axes[4].lines[2].get_ydata(), results.draws["sigma"][2])
    figure, _ = drawn(examples, "line", "predictive")
    rows = pd.read_parquet(examples.results / "data/line.parquet")
    assert_allclose(
        figure.axes[1].lines[0].get_ydata(),
        (rows["y"] + 0.269706 - 0.51866 * rows["x"]) / 0.2,
        atol=0.02,
    )
    figure, _ = drawn(examples, "prior_and_noise", "sweep")
    cells = examples.table("studies/prior_and_noise/summary.csv").query("n == 3 and sigma == 0.2")
    assert_allclose(np.asarray(figure.axes[0].lines[0].get_ydata(), float), cells["mse"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "size"), [("examples", (13.3, 5.7)), ("examples", (3.4, 2.2)), ("awkward", (7, 3))]
)
def test_no_label_is_clipped_or_overlaps_another(run, size, request):
    run = request.getfixturevalue(run)
    config, faults = config_of(run), []
    for name in layout.sections(config):
        for kind in layout.figure_names(config, name):
            figure, _ = drawn(run, name, kind, size=size)
            faults += [(name, kind, fault) for fault in faulty_labels(figure)]
            faults += [(name, kind, text) for text in texts(figure) if "coef[" in text]
    assert faults == []


def test_users_text_is_not_mathematics(awkward):
    figure, _ = drawn(awkward, "names", "fit")
    labels = [axes.xaxis.label for axes in figure.axes]
    assert {"$a_b$", "体重", "<script>"} < {label.get_text() for label in labels}
    assert not any(label.get_parse_math() for label in labels)


def test_a_caption_describes_the_figure_that_was_drawn(examples):
    def caption(name, figure):
        return store.read_caption(examples.results / "figures" / name / f"{figure}.rst")

    alone, several = caption("versicolor", "fit"), caption("versicolor_with_petals", "fit")
    assert "4,000 MCMC draws" in alone
    assert "The points are the data" in alone
    assert "partial" not in alone
    assert "Petal width (cm) = 1.3" in several
    assert "partial residuals, not the data" in several
    assert "second panel" not in several
    assert "histogram" in caption("versicolor", "posterior")
    assert "histogram" not in caption("line_ridge", "posterior")
    assert "forest" not in caption("versicolor", "posterior")
    assert "Pareto" not in caption("versicolor", "predictive")
    assert "ivergence" not in caption("versicolor", "trace")
    assert "Darker" in caption("line", "steps")
    assert "Darker" not in caption("sine", "steps")
    assert several in (examples.results / "report.html").read_text()


def test_a_caption_stays_text_in_snakemakes_report(tmp_path):
    text = "Against {{ 7 * 7 }}, {% if %}, *a*, `b`_, c_, |d|, \\e, http://example.org and <i>."
    store.write_caption(tmp_path / "fit.rst", text)
    assert store.read_caption(tmp_path / "fit.rst") == text
    rendered = jinja2.Template((tmp_path / "fit.rst").read_text()).render()
    assert publish_parts(rendered, writer="html")["body"] == f"<p>{html.escape(text)}</p>\n"


def test_chains_have_colours_that_differ_in_hue(examples):
    figure, _ = drawn(examples, "versicolor", "trace")
    hues = sorted(rgb_to_hsv(to_rgb(line.get_color()))[0] for line in figure.axes[0].lines)
    assert np.diff([*hues, hues[0] + 1]).min() > 0.15


def test_a_pdf_embeds_its_font_once(examples):
    pdf = (examples.results / "figures/versicolor/sensitivity.pdf").read_bytes()
    assert pdf.count(b"/FontFile2") == 1  # its labels have Greek letters, and "ffi"


def test_a_calibration_names_levels_as_the_tables_do(small):
    figure, _ = drawn(small, "sbc", "calibration", labels={"species": "Kind"})
    assert [axes.get_title() for axes in figure.axes[1:3]] == [
        "Kind: versicolor",
        "Kind: virginica",
    ]
