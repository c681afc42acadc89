"""Trace and rank plots."""

from typing import Any

import numpy as np

from veribayes.report.figures.axes import few_ticks
from veribayes.report.figures.style import ALERT, GUIDE_LINE, SERIES, Drawing, Style, showing
from veribayes.storage.results import Results

MOST_ROWS, MOST_CHAINS, MOST_DRAWS, _BINS = 4, 6, 1000, 20
_EVEN = 0.45  # the height of even ranks, where each chain has a lane of 1


def trace(results: Results, style: Style) -> Drawing:
    summary = results.summaries["MCMC"]
    slowest = summary["ess_bulk"].nsmallest(MOST_ROWS).index
    names = [name for name in summary.index if name in slowest]
    diverging = results.draws["diverging"]
    chains, length = diverging.shape
    lanes, edges = np.arange(min(chains, MOST_CHAINS)), np.linspace(0, 1, _BINS + 1)
    kept = np.arange(0, length, -(-length // MOST_DRAWS))
    figure = style.figure(0.3 + 0.4 * len(names))
    grid = figure.subplots(len(names), 2, squeeze=False, width_ratios=[2, 1])
    for (path, ranks), name in zip(grid, names, strict=True):
        drawn = results.draws[name]
        bins = drawn.argsort(axis=None).argsort().reshape(drawn.shape) * _BINS // drawn.size
        for chain, colour in zip(lanes, SERIES, strict=False):
            path.plot(kept, drawn[chain, kept], color=colour, linewidth=0.35, alpha=0.7)
            share = np.bincount(bins[chain], minlength=_BINS) * _BINS / length
            tops, label = np.minimum(_EVEN * share, 0.97) - chain, f"Chain {chain + 1}"
            ranks.stairs(tops, edges, baseline=-chain, fill=True, color=colour, label=label)
        if diverging.any():
            where = np.nonzero(diverging)[1]
            rug: dict[str, Any] = {"transform": path.get_xaxis_transform(), "markeredgewidth": 0.6}
            path.plot(where, 0 * where + 0.04, "|", color=ALERT, label="Divergence", **rug)
        ranks.hlines(_EVEN - lanes, 0, 1, **GUIDE_LINE | {"zorder": 2})
        ranks.set(xlim=(0, 1), ylim=(-lanes[-1], 1), xticks=[0, 0.5, 1], yticks=[])
        ranks.spines["left"].set_visible(False)
        few_ticks(path, 3).set_xlim(0, length)
        path.set_title(style.fold(style.title(results, name), 56))
        r_hat, ess = summary.loc[name, ["r_hat", "ess_bulk"]]
        ranks.set_title(style.fold(f"R-hat {r_hat:.3f}, ESS {ess:,.0f}", 34), size="small")
    for axes in grid[:-1].ravel():
        axes.set_xticks([])
    grid[-1, 0].set_xlabel("Draw")
    grid[-1, 1].set_xlabel(style.fold("Rank among all chains", 28))
    caption = [
        "How well the chains mix. On the left, their draws should overlap as one flat band of "
        "noise. On the right, each chain's bars count its draws by rank, and should stay near "
        "their grey line. R-hat is near 1 where the chains agree, and ESS, the effective sample "
        "size, is the number of independent draws that they are worth.",
        "Ticks along the bottom mark divergences, where the sampler lost its way."
        * bool(diverging.any()),
    ]
    notes = [
        showing(len(names), len(summary), "parameters: the slowest"),
        showing(len(lanes), chains, "chains"),
    ]
    return style.finish(figure, caption, *notes)
