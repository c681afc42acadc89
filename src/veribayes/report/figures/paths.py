"""Each estimate as the rows arrive."""

import numpy as np

from veribayes.report.figures.axes import grid_shape, log_axis, panels
from veribayes.report.figures.style import EXACT, TRUE_LINE, Drawing, Style, dots, numbers, showing
from veribayes.storage.results import Results

_MOST_ON_A_PLAIN_AXIS = 200  # beyond it, steps are log-spaced


def paths(results: Results, style: Style) -> Drawing:
    view, model = results.record("sequential.json"), results.model
    proper = [step for step in view["steps"] if "estimate" in step]
    n = numbers([step["n"] for step in proper])
    estimates, ends = (numbers([step[key] for step in proper]) for key in ("estimate", "interval"))
    names = model["parameters"][: estimates.shape[1]]
    rows, columns = grid_shape(len(names) + 1, style.columns(3))
    figure = style.figure(0.3 + 0.55 * rows)
    *axes, score = every = panels(figure, len(names) + 1, columns)
    for index, (panel, name) in enumerate(zip(axes, names, strict=True)):
        low, high = ends[:, 0, index], ends[:, 1, index]
        panel.plot(
            n,
            estimates[:, index],
            color=EXACT,
            marker=("." if len(n) < 12 else ""),
            label="Posterior mean",
        )
        panel.fill_between(
            n, low, high, color=EXACT, alpha=0.2, linewidth=0, label=results.interval_name
        )
        # The prior's interval can be a hundred times the last one.
        settled = slice(min(5, len(n) // 2), None)
        shown = [
            *low[settled],
            *high[settled],
            *estimates[1:, index],
            model["truth"].get(name, low[-1]),
        ]
        panel.set(ylim=np.add([min(shown), max(shown)], np.ptp(shown) * np.array([-0.08, 0.08])))
        panel.set_title(style.fold(style.title(results, name), 78 / columns))
        if name in model["truth"]:
            panel.axhline(model["truth"][name], **TRUE_LINE)
    score.plot(
        [step["n"] for step in view["steps"]],
        numbers(view["log_score"]),
        **dots(len(view["steps"])),
    )
    score.set_title(style.fold("Log score of the newest row", 84 / columns))
    for panel in every:
        if n[-1] > max(len(view["steps"]), _MOST_ON_A_PLAIN_AXIS):
            log_axis(panel, "x", 10.0 ** np.arange(0, np.log10(n[-1]) + 0.01, 1 + (n[-1] > 1e4)))
            panel.set_xlim(1, n[-1])
    for panel in every[-columns:]:
        panel.set_xlabel("Rows seen")
    facts = {
        "Noise sd σ": model["prior"]["sigma"].get("value"),
        "signal-to-noise ratio S/N": model.get("signal_to_noise"),
        "precision ratio ξ": model.get("xi"),
    }
    known = ", ".join(f"{name} = {value:.4g}" for name, value in facts.items() if value)
    if known:
        figure.suptitle(style.fold(known[0].upper() + known[1:], 96), size="medium")
    caption = [
        f"Each coefficient's mean and {results.interval_name} as the rows arrive. The last panel "
        "scores the newest row by its log density before it was seen, so a dip is a surprise.",
        "The signal-to-noise ratio is the sd of the true line over that of the noise."
        * bool(model.get("signal_to_noise")),
        "The precision ratio is the prior's precision over the noise's." * bool(model.get("xi")),
    ]
    return style.finish(figure, caption, showing(len(names), len(model["terms"]), "coefficients"))
