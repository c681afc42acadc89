"""Estimates and evidence as the prior is widened and narrowed."""

from itertools import cycle
from typing import Any

from veribayes.report.figures.axes import grid_shape, log_axis, panels
from veribayes.report.figures.style import GUIDE_LINE, SERIES, Drawing, Style, showing
from veribayes.storage.results import Results

MOST_PANELS = 5
_MOVING = ["lower", "median", "upper"]
_DASHES = ["-", "--", "-.", ":"]


def sensitivity(results: Results, style: Style) -> Drawing:
    table, summary = results.table("sensitivity.csv"), results.best_summary
    if table.empty:
        figure = style.figure(0.2)
        reason = results.model["sensitivity"][0]
        figure.text(0.5, 0.5, style.fold(reason, 90), ha="center", va="center")
        return style.finish(figure, [reason])
    near = table[table["factor"].between(0.099, 10.1)].groupby("parameter")[_MOVING]
    reach = (near.max() - near.min()).max(axis=1)
    moved = (reach / (summary["upper"] - summary["lower"])).nlargest(MOST_PANELS)
    names = [name for name in summary.index if name in moved.index]
    rows, columns = grid_shape(len(names) + 1, style.columns(4 if len(names) == 3 else 3))
    figure = style.figure(0.25 + 0.55 * rows)
    *estimates, evidence = axes = panels(figure, len(names) + 1, columns)
    subjects = {block["key"]: block["subject"] for block in results.model["prior"]["blocks"]}
    priors = table.groupby("varied", sort=False)
    for (varied, part), colour, dashes in zip(priors, cycle(SERIES), cycle(_DASHES)):
        label = f"Varying {subjects[varied]}".replace("`", "")
        band: dict[str, Any] = {"facecolor": (colour, 0.2 / len(priors)), "edgecolor": colour}
        for panel, name in zip(estimates, names, strict=True):
            path = part[part["parameter"] == name]
            panel.plot(path["factor"], path["median"], dashes, color=colour, label=label)
            panel.fill_between(
                path["factor"],
                path["lower"],
                path["upper"],
                linestyle=dashes,
                linewidth=0.5,
                **band,
            )
            panel.set_title(style.fold(style.title(results, name), 80 / columns))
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
        panel.margins(x=0)
        panel.axvline(1, **GUIDE_LINE)
    for panel in axes[-columns:]:
        panel.set_xlabel("Prior width / chosen")
    which = "each prior in turn" if len(priors) > 1 else subjects[varied]
    caption = [
        f"The median (thick) and {results.interval_name} (shaded) as {which} is made narrower "
        "or wider. The grey vertical is the prior as chosen: where the median and the interval "
        "are both flat around it, the data decide. The last panel compares each width's evidence "
        "with the chosen one's, and higher is better."
    ]
    some = showing(len(names), len(summary), "parameters: those that move most")
    return style.finish(figure, caption, some)
