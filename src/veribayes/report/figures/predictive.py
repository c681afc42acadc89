"""Simulated data beside the real data, before and after the fit, with the model's graph."""

from veribayes.report.figures import residuals, simulated
from veribayes.report.figures.axes import few_ticks, grid_shape
from veribayes.report.figures.graph import describe_graph, draw_graph, is_wide
from veribayes.report.figures.style import Drawing, Style, showing
from veribayes.storage.results import Results


def model(results: Results, style: Style) -> Drawing:
    view = results.views.get("prior_predictive")
    wide = is_wide(results.model)
    rows, columns = grid_shape(2 if view else 1, 1 if wide else style.columns(2))
    heights = [1.25 if results.model["effects"] else 1, 0.7][:rows]
    figure = style.figure(sum(heights))
    axes = figure.subplots(rows, columns, squeeze=False, height_ratios=heights).ravel()
    draw_graph(axes[0], results.model, style)
    if not wide:
        axes[0].set_box_aspect(0.8)
    caption = describe_graph(results.model)
    if view:
        response = style.label(results.model["response"], 80 / columns)
        what = simulated.BEFORE[view["kind"]](few_ticks(axes[1]), view, response)
        caption.append(
            f"{'Below' if rows > 1 else 'Beside'} it is {what} in the data, and in datasets "
            "simulated from the prior. The data should be plausible among them."
        )
    return style.finish(figure, caption)


def predictive(results: Results, style: Style) -> Drawing:
    """Small panels, and then the residuals in order, across what is left of the last row."""
    record, views, columns = results.model, results.views, style.columns(3)
    small = 3 + ("pareto_k" in views)
    rows, width = small // columns + 1, 80 / columns
    figure = style.figure(0.15 + 0.58 * rows)
    grid = figure.add_gridspec(rows, columns)
    check, *rest = (few_ticks(figure.add_subplot(grid[index])) for index in range(small))
    last = few_ticks(figure.add_subplot(grid[-1, small % columns :]))
    response, view = style.label(record["response"], width), views["residuals"]
    replicated = views["posterior_predictive"]
    caption = [
        "Does the model describe the data?",
        simulated.AFTER[replicated["kind"]](check, replicated, response, record),
        f"It uses {replicated['rows']:,} rows, chosen at random."
        * (replicated["rows"] < record["rows"]["used"]),
        residuals.explained(view, record),
        residuals.against_fitted(rest[0], view, record),
        residuals.against_expected(rest[1], view),
        *(residuals.influence(axes, views["pareto_k"]) for axes in rest[2:]),
        residuals.in_order(last, view, style, width * (columns - small % columns)),
    ]
    some = showing(len(view["residual"]), record["rows"]["used"], "rows, with the most extreme")
    return style.finish(figure, caption, some)
