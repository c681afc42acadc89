"""Panels of residuals. Each returns its sentence of the caption."""

from typing import Any

from matplotlib.axes import Axes

from veribayes.report.figures.predictors import label_predictor
from veribayes.report.figures.style import ALERT, EXACT, GUIDE_LINE, Style, dots, numbers


def explained(view: dict[str, Any], model: dict[str, Any]) -> str:
    if not view["unit"]:
        return (
            "A quantile residual is a row's place among the outcomes that the model expects for "
            "it, as a normal score, with ties broken at random."
        )
    scale = "the noise's scale σ" if view["unit"] == "σ" else "its own row's noise sd"
    carried = ", and is what its previous row left unexplained" * bool(model["ar1"])
    return f"Each residual is divided by {scale}{carried}."


def against_fitted(axes: Axes, view: dict[str, Any], model: dict[str, Any]) -> str:
    axes.plot(view["fitted"], view["residual"], **dots(len(view["fitted"])))
    axes.axhline(0, **GUIDE_LINE)
    fitted = {"number": "value", "proportion": "chance", "count": "mean"}[model["outcome"]["kind"]]
    axes.set(xlabel=f"Fitted {fitted}", ylabel=_name(view))
    return "Against the fitted values, residuals should show no curve and no funnel."


def against_expected(axes: Axes, view: dict[str, Any]) -> str:
    axes.plot(view["expected"], view["ordered"], **dots(len(view["ordered"]) // 3))
    axes.axline((0, 0), slope=1, **GUIDE_LINE)
    axes.set(xlabel="Expected", ylabel="Sorted residual")
    return "Sorted, they should follow the diagonal."


def in_order(axes: Axes, view: dict[str, Any], style: Style, width: float) -> str:
    order, running = view["order"], view["order"]["running"]
    axes.plot(order["x"], view["residual"], **dots(len(order["x"])))
    axes.axhline(0, **GUIDE_LINE)
    label_predictor(axes, order, style, width)
    axes.set_ylabel(_name(view))
    if any(mean is not None for mean in running["mean"]):
        label = f"Running mean of {running['rows']:,} residuals"
        axes.plot(running["x"], numbers(running["mean"]), color=EXACT, label=label)
    along = style.name(order["name"]) if order["in_time"] else "the rows"
    return (
        f"In the order of {along} (last panel) they should not drift or come in waves: that "
        "would mean that neighbours share their noise"
        + ("." if order["in_time"] else ", or that the table is sorted by the response.")
    )


def influence(axes: Axes, view: dict[str, Any]) -> str:
    axes.plot(view["row"], numbers(view["k"]), **dots(len(view["k"])))
    axes.axhline(view["limit"], color=ALERT, linewidth=1, label="Limit of reliable leave-one-out")
    axes.set(xlabel="Row", ylabel="Influence (Pareto k)")
    return (
        f"A row whose Pareto k is above {view['limit']} sways the fit so much that its "
        "leave-one-out score is unreliable."
    )


def _name(view: dict[str, Any]) -> str:
    return f"Residual / {view['unit']}" if view["unit"] else "Quantile residual"
