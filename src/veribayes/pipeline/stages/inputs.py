"""What several stages read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from veribayes.errors import InputError
from veribayes.model import Model
from veribayes.posterior.base import Posterior
from veribayes.reference.base import NoReference
from veribayes.storage import layout, store


def rebuild(model: dict[str, Any]) -> Model:
    """The model, from its dataset's table and its settings. That is cheap, and needs no pickle."""
    arguments: dict[str, Any] = model | {"data": layout.table_of(model["data"])}
    return Model(**arguments)


def best_posterior(model: Model, name: str, drawn: bool) -> Posterior:
    """The reference. If there is none to trust, the analysis's draws stand in, when it has any."""
    try:
        return model.reference()
    except NoReference:
        if not drawn:
            raise
        return model.posterior(store.read_draws(layout.ANALYSES / name / "posterior.nc"))


@contextmanager
def under_key(key: str) -> Iterator[None]:
    """Say which key of the entry an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def dataset_record(model: dict[str, Any]) -> dict[str, Any]:
    return store.read_json(layout.DATA / f"{model['data']}.json")
