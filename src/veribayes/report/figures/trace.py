"""Trace and rank plots."""

from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from veribayes.report.figures.axes import few_ticks
from veribayes.report.figures.style import ALERT, GUIDE_LINE, MCMC, Style, legend, showing
from veribayes.storage.results import Results

MOST_ROWS, MOST_CHAINS, MOST_DRAWS, _BINS = 4, 6, 1000, 20


def trace(results: Results, style: Style) -> Figure:
    summary = results.summaries["MCMC"]
    slowest = summary["ess_bulk"].nsmallest(MOST_ROWS).index
    names = [name for name in summary.index if name in slowest]
    diverging = results.draws["diverging"]
    chains, length = diverging.shape
    colours = sns.blend_palette(["#3d2a00", MCMC, "#f7cd72"], min(max(chains, 2), MOST_CHAINS))
    kept = np.arange(0, length, -(-length // MOST_DRAWS))
    figure = style.figure(0.3 + 0.36 * len(names))
    grid = figure.subplots(len(names), 2, squeeze=False, width_ratios=[2, 1])
    for (path, ranks), name in zip(grid, names, strict=True):
        drawn = results.draws[name]
        bins = drawn.argsort(axis=None).argsort().reshape(drawn.shape) * _BINS // drawn.size
        for chain, colour in zip(range(chains), colours, strict=False):
            path.plot(kept, drawn[chain, kept], color=colour, linewidth=0.35, alpha=0.8)
            share = np.bincount(bins[chain], minlength=_BINS) * _BINS / length
            edges = np.linspace(0, 1, _BINS + 1)
            ranks.stairs(
                share, edges, baseline=None, color=colour, linewidth=1.1, label=f"Chain {chain + 1}"
            )
        if diverging.any():
            where = np.nonzero(diverging)[1]
            rug: dict[str, Any] = {"transform": path.get_xaxis_transform(), "markeredgewidth": 0.6}
            path.plot(where, 0 * where + 0.04, "|", color=ALERT, label="Divergence", **rug)
        ranks.axhline(1, **GUIDE_LINE)
        few_ticks(path, 3).set(
            xlim=(0, length), ylabel=style.parameter(results.parameters[name], 14, lines=3)
        )
        ranks.set(
            xlim=(0, 1), ylim=(0, max(2, ranks.get_ylim()[1])), xticks=[0, 0.5, 1], yticks=[0, 1, 2]
        )
        ranks.set_title(
            f"R-hat {summary.loc[name, 'r_hat']:.3f}, ESS {summary.loc[name, 'ess_bulk']:,.0f}",
            size="small",
        )
    for axes in grid[:-1].ravel():
        axes.set_xticks([])
    grid[-1, 0].set_xlabel("Draw")
    grid[-1, 1].set_xlabel("Rank among all chains")
    figure.align_ylabels()
    legend(figure, showing(len(names), len(summary), "parameters: the slowest"))
    return figure
