"""Comparisons, sweeps and calibrations."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from veribayes.errors import counted
from veribayes.report.figures.axes import few_ticks, grid_shape, log_axis, panels
from veribayes.report.figures.style import (
    ALERT,
    DATA,
    GUIDE_LINE,
    MCMC,
    MUTED,
    Drawing,
    Style,
    numbers,
    showing,
)
from veribayes.report.names import slope_title
from veribayes.storage.results import Results

MOST_SIZES, MOST_QUANTITIES = 4, 12


def comparison(results: Results, style: Style) -> Drawing:
    everyone = results.table("comparison.csv")
    table = everyone[np.isfinite(everyone["elpd_loo"])]
    figure = style.figure(0.4 + 0.1 * len(table))
    axes, rows = few_ticks(figure.add_subplot(), 6), np.arange(len(table))
    for errors, width in ((2, 0.8), (1, 2.2)):
        low, high = [table["elpd_diff"] + side * errors * table["diff_se"] for side in (-1, 1)]
        axes.hlines(
            rows,
            low,
            high,
            DATA,
            linewidth=width,
            label=f"± {counted(errors, 'standard error')}",
        )
    axes.plot(table["elpd_diff"], rows, "o", color=DATA, markersize=6)
    axes.axvline(0, **GUIDE_LINE)
    axes.set_yticks(rows, [style.label(name, 40, lines=2) for name in table["analysis"]])
    across = "Expected log predictive density (elpd), less the highest"
    axes.set(ylim=(len(table) - 0.5, -0.5), xlabel=style.fold(across, 58))
    caption = [
        "How well each model predicts a row that was left out, as the expected log predictive "
        "density (elpd) of all rows, less that of the model that scores highest. Further right is "
        "better. Where a bar reaches the grey line, the data cannot tell that model from the "
        "highest."
    ]
    some = showing(len(table), len(everyone), "models: the rest have no finite score")
    return style.finish(figure, caption, some)


def sweep(results: Results, style: Style) -> Drawing:
    import seaborn as sns  # slow to load

    table = results.table("summary.csv")
    words = {
        "precision": "Prior precision α",
        "assumed_sigma": "Assumed noise sd σ",
        "sigma": "True noise sd σ",
        "n": "Rows",
    }
    honest = (table["assumed_sigma"] == table["sigma"]).all()
    varied = [
        key for key in words if table[key].nunique() > 1 and not (honest and key == "assumed_sigma")
    ]
    across, *others = varied or ["precision"]
    sizes = sorted(set(table["n"])) if "n" in others else [None]
    shown = [
        sizes[index]
        for index in np.unique(
            np.linspace(0, len(sizes) - 1, style.columns(MOST_SIZES)).astype(int)
        )
    ]
    keys = [key for key in others if key != "n"]
    figure = style.figure(1.35)
    grid = figure.subplots(2, len(shown), squeeze=False, sharey="row")
    for (error, coverage), size in zip(grid.T, shown, strict=True):
        cells = table if size is None else table[table["n"] == size]
        groups = list(cells.groupby(keys or (lambda _: 0)))
        colours = sns.color_palette("flare", len(groups))
        for index, (_, line) in enumerate(groups):
            line = line.sort_values(across)
            symbols = {"sigma": "noise sd σ", "assumed_sigma": "assumed σ"}
            label = (
                ", ".join(f"{symbols[key]} = {line[key].iloc[0]:g}" for key in keys)
                or "Mean over replicates"
            )
            look = {"color": colours[index], "marker": "osD^v"[index % 5]}
            error.errorbar(line[across], line["mse"], 2 * line["mse_se"], label=label, **look)
            coverage.plot(line[across], line["coverage"], **look)
        coverage.axhline(
            results.record("sweep.json")["probability"], **GUIDE_LINE, label="Nominal coverage"
        )
        few_ticks(coverage).set_xlabel(style.fold(words[across], 80 / len(shown)))
        coverage.yaxis.set_major_formatter(PercentFormatter(1))
        error.set_title("" if size is None else counted(size, "row"))
        values = np.unique(table[across])
        for axes in (error, coverage):
            log_axis(axes, "x", values[:: -(-len(values) // 4)])
    low, high = np.log10([table["mse"].min(), table["mse"].max()])
    log_axis(
        grid[0, 0],
        "y",
        None if high - low > 2 else [float(f"{tick:.2g}") for tick in np.logspace(low, high, 4)],
    )
    grid[0, 0].set_ylabel("Squared error")
    grid[1, 0].set_ylabel("Coverage")
    figure.align_ylabels()
    caption = [
        "Above: the squared error of the posterior mean, summed over the coefficients, with two "
        "standard errors. Lower is better. Below: how often the intervals hold the truth, which "
        "should be near the grey line.",
        "The prior precision α is one over the prior's variance, so the prior narrows to the right."
        * (across == "precision"),
    ]
    return style.finish(figure, caption, showing(len(shown), len(sizes), "sizes"))


def calibration(results: Results, style: Style) -> Drawing:
    summary = results.table("summary.csv").set_index("quantity")
    record, labels = results.record("check.json"), style.settings.labels
    slopes = {key: slope_title(parts, labels) for key, parts in record["parts"].items() if parts}
    titles = record["names"] | slopes
    worst = summary["largest_gap"].nlargest(MOST_QUANTITIES).index
    names = [name for name in summary.index if name in worst]
    curves = {key: np.pad(numbers(values), 1) for key, values in record["curves"].items()}
    curves["point"][-1] = 1
    rows, columns = grid_shape(len(names), style.columns(4))
    figure = style.figure(0.25 + 0.5 * rows)
    axes = panels(figure, len(names), columns)
    for panel, name in zip(axes, names, strict=True):
        inside = summary.loc[name, "inside_band"]
        panel.fill_between(
            curves["point"],
            curves["lower"],
            curves["upper"],
            color=MUTED,
            alpha=0.22,
            linewidth=0,
            label="Band for a correct sampler",
        )
        panel.plot(
            curves["point"],
            curves[name],
            color=MCMC if inside else ALERT,
            linestyle="-" if inside else "--",
            label="Ranks" if inside else "Ranks that leave the band",
        )
        panel.set(
            title=style.label(labels.get(name, titles[name]), 80 / columns),
            xticks=[0, 0.5, 1],
        )
    for panel in axes[::columns]:
        panel.set_ylabel("Excess share below")
    for panel in axes[-columns:]:
        panel.set_xlabel("Rank of the truth")
    strayed = not summary["inside_band"].all()
    caption = [
        "Where the true value ranks among the draws, over datasets simulated from the prior. Each "
        "curve is the share of ranks below a point, less the share expected. A correct sampler "
        "keeps every curve inside its band" + ("." if strayed else ", as here."),
        "A hump means bias, and an S-shape a posterior that is too wide or too narrow." * strayed,
    ]
    some = showing(len(names), len(summary), "quantities: the least uniform")
    return style.finish(figure, caption, some)
