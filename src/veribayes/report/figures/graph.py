"""The model as a directed graph, drawn without Graphviz.

Across, places run from 0 to 1. Upwards they count tiers: the response, the line, the coefficients
and effects, and the sds that those share.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch
from matplotlib.text import Text

from veribayes.errors import counted, listing
from veribayes.report.figures.style import DATA, MUTED, Style

MOST_EFFECTS = 4
_RESPONSE, _LINE, _EFFECTS, _SDS = 0, 1, 2.35, 3.4
_LEFT, _MIDDLE, _RIGHT = 0.11, 0.4, 0.87
_SUBSCRIPTS = "₁₂₃₄"


def is_wide(model: dict[str, Any]) -> bool:
    """Whether the graph needs a figure's whole width."""
    return bool(model["effects"] or model["spread"])


def describe_graph(model: dict[str, Any]) -> list[str]:
    """Sentences for a caption, which name the symbols that this graph has."""
    symbols = ["X holds the predictors", "β their coefficients"]
    if model["effects"]:
        kinds = {"level" if effect["grouped"] else "spline" for effect in model["effects"]}
        symbols += [f"u the {listing(sorted(kinds))} effects", "Z their columns", "τ their sds"]
    if any(effect["correlations"] for effect in model["effects"]):
        symbols.append("R their correlations")
    symbols += ["o the offset"] * bool(model["offsets"])
    symbols += ["w the weights"] * bool(model["weights"])
    symbols += ["n the trials"] * bool(model["outcome"]["trials"])
    symbols += ["S the columns that the noise's sd follows"] * bool(model["spread"])
    return [
        "The model as a graph. Rounded nodes are random, square ones are determined, shaded ones "
        "are given, and a frame repeats as often as it says.",
        f"{listing(symbols)}.",
    ]


def draw_graph(axes: Axes, model: dict[str, Any], style: Style) -> None:
    """Rounded nodes are random, square ones deterministic, and shaded ones given."""
    crowded = is_wide(model) and style.letters(100) < 80
    graph = _Graph(axes, text_size="small" if crowded else "medium")
    coefficients, *others = model["prior"]["blocks"]
    blocks = {block["key"]: block for block in others}
    for effect in model["effects"]:
        del blocks[effect["block"]]
    _rows(graph, model, style)
    place = _effects(graph, model["effects"], style) if model["effects"] else _MIDDLE
    graph.block("coefficients", place, _EFFECTS, coefficients, to="line")
    if model["prior"]["scaled_by_sigma"]:
        graph.block("sigma", _RIGHT, _EFFECTS, blocks.pop("sigma"), to="response")
        graph.arrow("sigma", "coefficients")
    elif unit := model["prior"]["unit"]:
        graph.block(unit, place, _SDS, blocks.pop(unit), to="coefficients")
    heights = np.linspace(_LINE + 0.2 * (len(blocks) > 2), _RESPONSE - 0.2, len(blocks))
    for (key, block), height in zip(blocks.items(), heights, strict=True):
        sets_scale = model["spread"] and block["role"] in ("noise", "spread", None)
        graph.block(key, _RIGHT, height, block, to="scale" if sets_scale else "response")
    top = max(node.get_position()[1] for node in graph.nodes.values())
    axes.set(xlim=(0, 1), ylim=(_RESPONSE - 0.75, top + 0.4))
    axes.set_axis_off()


def _rows(graph: "_Graph", model: dict[str, Any], style: Style) -> None:
    """The plate of rows, with all that is in it."""
    response = (
        f"{style.upright(style.name(model['response']), 20)} ~\n{model['family']['distribution']}"
    )
    graph.node("response", _MIDDLE, _RESPONSE, response, random=True, given=True)
    line = "μ = Xβ" + " + Zu" * bool(model["effects"]) + " + o" * bool(model["offsets"])
    if link := model["outcome"]["link"]:
        line = line.replace("μ = ", f"{link} μ =" + (" " if line.endswith("β") else "\n"))
    graph.node("line", _MIDDLE, _LINE, line, to="response")
    graph.node("X", _LEFT, _LINE, "X, Z" if model["effects"] else "X", given=True, to="line")
    if model["offsets"]:
        graph.node("offset", _LEFT, (_LINE + _RESPONSE) / 2, "o", given=True, to="line")
    if symbol := "w" * bool(model["weights"]) or "n" * bool(model["outcome"]["trials"]):
        graph.node("weights", _LEFT, _RESPONSE, symbol, given=True, to="response")
    if model["spread"]:
        graph.node("scale", 0.63, 0.6, "σ exp(Sγ)", to="response")
    rows = counted(model["rows"]["used"], "row")
    graph.plate(0.02, 0.74 if model["spread"] else 0.67, _RESPONSE - 0.68, _LINE + 0.33, rows)


def _effects(graph: "_Graph", effects: list[dict[str, Any]], style: Style) -> float:
    """A plate for each factor and spline. Returns the place that is left for the coefficients."""
    shown = effects[:MOST_EFFECTS]
    widths = np.array([0.85, *(1.5 if effect["correlations"] else 1 for effect in shown)])
    edges = np.append(0, widths.cumsum()) / widths.sum()
    for index, effect in enumerate(shown):
        left, right = edges[index + 1 : index + 3]
        middle, half = (left + right) / 2, min((right - left) / 2 - 0.012, 0.16)
        key, mark = effect["block"], _SUBSCRIPTS[index] * (len(effects) > 1)
        own = {"symbol": f"u{mark}", "size": len(effect["columns"]), "distribution": "Normal"}
        graph.block(key, middle, _EFFECTS + 0.08, own, to="line")
        name = style.label(effect["name"], round(130 * half), lines=1)
        count = counted(effect["count"], "level" if effect["grouped"] else "curve")
        graph.plate(
            middle - half, middle + half, _EFFECTS - 0.68, _EFFECTS + 0.48, f"{name}\n{count}"
        )
        sds, apart = effect["sds"] | {"symbol": f"τ{mark}"}, half * bool(effect["correlations"])
        graph.block(f"{key} sds", middle - 0.4 * apart, _SDS, sds, to=key)
        if effect["correlations"]:
            correlations = effect["correlations"] | {"symbol": f"R{mark}"}
            graph.block(f"{key} correlations", middle + 0.62 * apart, _SDS, correlations, to=key)
    if len(shown) < len(effects):
        note = f"Showing {len(shown)} of {len(effects)} factors and splines"
        graph.axes.set_title(note, size="small")
    return float(edges[1] / 2)


class _Graph:
    def __init__(self, axes: Axes, text_size: str) -> None:
        self.axes, self._text_size = axes, text_size
        self.nodes: dict[str, Text] = {}

    def node(
        self,
        key: str,
        x: float,
        y: float,
        text: str,
        *,
        random: bool = False,
        given: bool = False,
        to: str | None = None,
    ) -> None:
        box = {
            "boxstyle": "round,pad=0.5,rounding_size=1.1" if random else "square,pad=0.5",
            "facecolor": "#e3e3e3" if given else "white",
            "edgecolor": DATA,
            "linewidth": 0.8,
        }
        self.nodes[key] = self.axes.text(
            x, y, text, ha="center", va="center", size=self._text_size, bbox=box, gid=key
        )
        if to:
            self.arrow(key, to)

    def block(self, key: str, x: float, y: float, block: dict[str, Any], to: str) -> None:
        """Parameters that share a prior. If none is estimated, their value is given."""
        symbol, size, distribution = block["symbol"], block["size"], block["distribution"]
        name = f"{symbol} ({size})" if size > 1 else symbol
        text = f"{name} ~\n{distribution}" if size else f"{symbol} = {distribution}"
        self.node(
            key, x, y, text.replace(" or ", "\nor "), random=bool(size), given=not size, to=to
        )

    def arrow(self, start: str, end: str) -> None:
        tail, head = self.nodes[start], self.nodes[end]
        look = {"arrowstyle": "-|>", "color": DATA, "linewidth": 0.8, "shrinkB": 1, "shrinkA": 0}
        ends = {"patchA": tail.get_bbox_patch(), "patchB": head.get_bbox_patch()}
        arrow = self.axes.annotate(
            "", head.get_position(), tail.get_position(), arrowprops=look | ends, zorder=4
        )
        arrow.set(in_layout=False, gid=f"{start} → {end}")

    def plate(self, left: float, right: float, bottom: float, top: float, label: str) -> None:
        size = right - left, top - bottom
        self.axes.add_patch(
            FancyBboxPatch((left, bottom), *size, "square,pad=0", fill=False, color=MUTED)
        )
        corner = right - 0.006, bottom + 0.03
        self.axes.text(*corner, label, ha="right", va="bottom", color=DATA, size="small")
