"""What the page needs to draw every sequential step."""

from typing import Any

from veribayes.report.digits import ENDS, cells_of
from veribayes.report.names import Names
from veribayes.storage.results import Results


def slider(results: Results, names: Names) -> dict[str, Any]:
    view, model = results.record("sequential.json"), results.model
    labels = model["parameters"][: len(view["terms"])]
    return {
        "steps": [_shortened(step) | {"cells": _cells(step)} for step in view["steps"]],
        "axis": _shortened(view["axis"]),
        "xLabel": names.column(view["axis"]["name"]),
        "yLabel": names.column(model["response"]),
        "names": names.parameters(labels),
        "titles": [names.in_prose(label).removeprefix("the ") for label in labels],
        "truth": [model["truth"].get(label) for label in labels],
    }


def _cells(step: dict[str, Any]) -> list[tuple[str, str]]:
    """Each coefficient's estimate and interval, as text. There are none while it is improper."""
    if "estimate" not in step:
        return []
    cells = cells_of(
        dict(zip(ENDS, [step["estimate"], *step["interval"]], strict=True)), ["median"]
    )
    return list(zip(cells["median"], cells["interval"], strict=True))


def _shortened(value: Any) -> Any:
    """A list's numbers, to the digits that a picture of their range can show."""
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if len(value) > 20 and all(isinstance(item, float) for item in value):
        spread, size = max(value) - min(value), max(map(abs, value))
        if spread > 0.02 * size:
            return [float(f"{item:.5g}") for item in value]
    return [_shortened(item) for item in value]
