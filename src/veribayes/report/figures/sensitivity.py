"""Estimates and evidence as the prior is widened and narrowed."""

from itertools import cycle

from matplotlib.figure import Figure

from veribayes.report.figures.axes import grid_shape, log_axis, panels
from veribayes.report.figures.style import DATA, EXACT, GUIDE_LINE, MUTED, Style, legend, showing
from veribayes.storage.results import Results

MOST_PANELS = 5
# The other colours of Okabe and Ito, since orange, green and red have meanings of their own.
_COLOURS = [EXACT, MUTED, "#CC79A7", DATA, "#56B4E9"]
_DASHES = ["-", "--", "-.", ":"]


def sensitivity(results: Results, style: Style) -> Figure:
    table, summary = results.table("sensitivity.csv"), results.best_summary
    if table.empty:
        figure = style.figure(0.2)
        figure.text(0.5, 0.5, results.model["sensitivity"][0], ha="center")
        return figure
    near = table[table["factor"].between(0.099, 10.1)].groupby("parameter")["median"]
    moved = ((near.max() - near.min()) / (summary["upper"] - summary["lower"])).nlargest(
        MOST_PANELS
    )
    names = [name for name in summary.index if name in moved.index]
    rows, columns = grid_shape(len(names) + 1, style.columns(4 if len(names) == 3 else 3))
    figure = style.figure(0.25 + 0.55 * rows)
    *estimates, evidence = axes = panels(figure, len(names) + 1, columns)
    subjects = {block["key"]: block["subject"] for block in results.model["prior"]["blocks"]}
    priors = table.groupby("varied", sort=False)
    for (varied, part), colour, dashes in zip(priors, cycle(_COLOURS), cycle(_DASHES)):
        label = style.label(f"Varying {subjects[varied]}", 70, lines=1)
        alpha = 0.36 / max(len(priors), 2)
        for panel, name in zip(estimates, names, strict=True):
            path = part[part["parameter"] == name]
            panel.plot(path["factor"], path["median"], dashes, color=colour, label=label)
            panel.fill_between(
                path["factor"], path["lower"], path["upper"], color=colour, alpha=alpha, linewidth=0
            )
            panel.set_title(style.parameter(results.parameters[name], 80 // columns))
        evidence.plot(path["factor"], path["log_bayes_factor"], dashes, color=colour)
    # A very narrow prior can lose by thousands, which would flatten the part that matters.
    best = table["log_bayes_factor"].max()
    floor = max(
        table["log_bayes_factor"].min(),
        min(-30, table[table["factor"] > 1]["log_bayes_factor"].min()),
    )
    evidence.set(
        title="Log Bayes factor",
        ylim=(floor - 0.05 * (best - floor), best + 0.05 * (best - floor) + 1e-6),
    )
    for panel in axes:
        log_axis(panel, "x", [0.01, 1, 100])
        panel.axvline(1, **GUIDE_LINE)
    for panel in axes[-columns:]:
        panel.set_xlabel("Prior width / chosen")
    legend(figure, showing(len(names), len(summary), "parameters: those that move most"))
    return figure
