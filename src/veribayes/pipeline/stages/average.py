"""Weigh every subset of an analysis's terms."""

from typing import Any

from veribayes.pipeline.stages.inputs import rebuild, under_key
from veribayes.storage import layout, store

_MODELS_KEPT = 4096  # all those of 12 terms


def run(name: str, model: dict[str, Any]) -> None:
    folder, regression = layout.ANALYSES / name, rebuild(model)
    with under_key("average"):
        average = regression.average()
    store.write_csv(folder / "average" / "terms.csv", average.terms)
    store.write_csv(folder / "average" / "models.csv", average.best(_MODELS_KEPT))
    store.write_csv(folder / "average" / "summary.csv", average.summary())
    store.write_json(
        folder / "average.json", {"models": len(average), "conclusions": average.conclusions}
    )
