"""A forest plot of the fits that one entry stands for."""

import numpy as np

from veribayes.report.figures.axes import few_ticks
from veribayes.report.figures.style import ALERT, EXACT, GUIDE_LINE, MCMC, Drawing, Style, showing
from veribayes.storage.results import Results

MOST_PANELS, MOST_NAMED = 4, 60


def each(results: Results, style: Style) -> Drawing:
    record, table = results.record("each.json"), results.table("each.csv")
    parameters, names = record["parameters"], [one["name"] for one in record["members"]]
    labels, named = results.member_parameters(style.columns(MOST_PANELS)), len(names) <= MOST_NAMED
    figure = style.figure(0.45 + 0.055 * len(names) if named else 1.5)
    panels = figure.subplots(1, len(labels), sharey=True, squeeze=False)[0]
    places = {name: place for place, name in enumerate(names)}
    for axes, label in zip(panels, labels, strict=True):
        rows = table[table["parameter"] == label].sort_values("median", kind="stable")
        heights = rows["member"].map(places).to_numpy() if named else np.arange(len(rows))
        failed, unverified = (rows["verdict"].to_numpy() == one for one in ("fail", "unverified"))
        kinds = {
            f"Median and {results.interval_name}": (~failed & ~unverified, EXACT),
            "From unverified draws": (unverified, MCMC),
            "The sampler's check failed": (failed, ALERT),
        }
        for title, (chosen, colour) in kinds.items():
            if len(some := rows[chosen]):
                at, look = heights[chosen], {"linewidth": 1.5} if named else {"alpha": 0.35}
                axes.hlines(at, some["lower"], some["upper"], colour, label=title, **look)
                axes.plot(some["median"], at, "o", color=colour, markersize=3.5 if named else 1)
        if parameters[label][1] == "slope":
            axes.axvline(0, **GUIDE_LINE)
        title = style.listed(results, label)
        few_ticks(axes).set_xlabel(style.fold(title, 70 / len(labels)))
    if named:
        panels[0].set_yticks(range(len(names)), [style.label(name, 40, 1) for name in names])
    else:
        panels[0].set(yticks=[], ylabel=f"{len(names):,} members, sorted in each panel")
    panels[0].set_ylim(len(names) - 0.4, -0.6)
    caption = [
        "Each member's estimates, from a fit of its own that borrows nothing from the others. "
        "Each panel has its own scale.",
        "An interval that crosses the grey line leaves that member's sign open."
        * any(parameters[label][1] == "slope" for label in labels),
        "Among many members, some intervals miss the truth by chance.",
    ]
    return style.finish(figure, caption, showing(len(labels), len(parameters), "parameters"))
