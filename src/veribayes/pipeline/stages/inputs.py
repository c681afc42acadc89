"""What several stages read."""

from typing import Any

from veribayes.model import Model
from veribayes.storage import layout, store


def rebuild(model: dict[str, Any]) -> Model:
    """The model, from its dataset's table and its settings. That is cheap, and needs no pickle."""
    arguments: dict[str, Any] = model | {"data": layout.table_of(model["data"])}
    return Model(**arguments)


def dataset_record(model: dict[str, Any]) -> dict[str, Any]:
    return store.read_json(layout.DATA / f"{model['data']}.json")
