"""The model as a directed graph, drawn without Graphviz."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from veribayes.report.figures.style import DATA, MUTED, Style


def draw_graph(axes: Axes, model: dict[str, Any], style: Style) -> None:
    """Rounded nodes are random, square ones deterministic, and shaded ones given."""
    prior, family = model["prior"], model["family"]
    coefficients, *others = prior["blocks"]
    response = f"{style.label(model['response'], 20)} ~\n{family['distribution']}"
    nodes = {
        "coefficients": (0.42, 0.88, *_node(coefficients)),
        "x": (0.12, 0.56, "X", False, True),
        "mu": (0.42, 0.56, "μ = Xβ", False, False),
        "y": (0.42, 0.25, response, True, True),
    }
    edges = [("coefficients", "mu"), ("x", "mu"), ("mu", "y")]
    heights = [0.88 if prior["scaled_by_sigma"] else 0.56, 0.25]
    for block, height in zip(others, heights, strict=False):
        nodes[block["key"]] = (0.85, height, *_node(block))
        edges.append((block["key"], "y"))
    if prior["scaled_by_sigma"]:
        edges.append(("sigma", "coefficients"))
    if model["weights"]:
        nodes["w"] = (0.1, 0.25, "w", False, True)
        edges.append(("w", "y"))
    drawn = {}
    for name, (x, y, text, random, given) in nodes.items():
        box = {
            "boxstyle": "round,pad=0.5,rounding_size=1.1" if random else "square,pad=0.5",
            "facecolor": "#e3e3e3" if given else "white",
            "edgecolor": DATA,
            "linewidth": 0.8,
        }
        drawn[name] = axes.text(x, y, text, ha="center", va="center", bbox=box)
    for start, end in edges:
        arrow = {"arrowstyle": "-|>", "color": DATA, "linewidth": 0.8, "shrinkB": 1, "shrinkA": 0}
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        axes.annotate("", nodes[end][:2], nodes[start][:2], arrowprops=arrow | ends).set_in_layout(
            False
        )
    plate = FancyBboxPatch((0.03, 0.05), 0.63, 0.62, "round,pad=0.015", fill=False, color=MUTED)
    axes.add_patch(plate)
    axes.text(0.66, 0.05, f"{model['rows']['used']:,} rows", ha="right", va="bottom", color=DATA)
    axes.set(xlim=(0, 1), ylim=(0, 1), box_aspect=0.8)
    axes.set_axis_off()


def _node(block: dict[str, Any]) -> tuple[str, bool, bool]:
    """A block of parameters: its text, whether it is random, and whether it is given."""
    symbol, size = block["symbol"], block["size"]
    if not size:
        return f"{symbol} = {block['distribution']}", False, True
    name = f"{symbol} ({size})" if size > 1 else symbol
    return f"{name} ~\n{block['distribution']}", True, False
