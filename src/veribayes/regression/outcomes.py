"""A response's column as numbers: two labels become 0 and 1."""

import json
from typing import Any

import pandas as pd

from veribayes.config.likelihood import Likelihood
from veribayes.errors import InputError, listing
from veribayes.regression.formula import Expression
from veribayes.regression.formula.categories import match_levels
from veribayes.tables import origin

_SAME = {"yes": "true", "no": "false"}  # YAML may read a bare yes as true


def coded(
    table: pd.DataFrame, response: Expression, likelihood: Likelihood
) -> tuple[pd.DataFrame, str | None]:
    """The table with a response of numbers, and for a yes/no response what counts as 1."""
    if likelihood.success is not None:
        return _with_success(table, response, likelihood.success)
    for name, role in response.uses():
        if role != "label" and table[name].dtype.kind not in "biufM":
            raise InputError(_not_numbers(table, name, likelihood))
    if likelihood.family != "bernoulli":
        return table, None
    is_truth = not response.is_column or table[response.columns[0]].dtype.kind == "b"
    return table, "true" if is_truth else "1"


def _with_success(
    table: pd.DataFrame, response: Expression, success: str
) -> tuple[pd.DataFrame, str]:
    if not response.is_column:
        raise InputError("With `success`, the formula's left side must be one column's name.")
    values = table[name := response.columns[0]]
    labels = values.unique().tolist()
    if len(labels) > 2:
        raise InputError(
            f"A yes/no response has two values, but '{name}' holds {_named(labels)}. Correct the "
            "data, or keep two of them with `where`."
        )
    meant = list(match_levels([success], labels).values())
    meant = meant or [label for label in labels if _plain(label) == _plain(success)]
    if len(meant) != 1:
        raise InputError(f"`success` is '{success}', but '{name}' holds {_named(labels)}.")
    if len({_plain(label) for label in labels}) < len(labels):
        raise InputError(
            f"The values {_named(labels)} of '{name}' mean the same. Correct the data."
        )
    return table.assign(**{name: (values == meant[0]).astype(float)}), _text(meant[0])


def _not_numbers(table: pd.DataFrame, name: str, likelihood: Likelihood) -> str:
    labels = table[name].unique().tolist()
    success = next((one for one in labels if _plain(one) == "true"), max(labels, key=str))
    success = json.dumps(str(success), ensure_ascii=False)
    if likelihood.family == "bernoulli":
        return (
            f"'{name}' holds {_named(labels)}. Say which one counts as 1, as in "
            f"`success: {success}`."
        )
    how = f"use `likelihood: {{family: bernoulli, success: {success}}}`."
    return (
        f"The response '{name}' in {origin.source(table)} must hold numbers, but holds "
        f"{_named(labels)}. For a yes/no outcome, {'keep two labels and ' * (len(labels) > 2)}{how}"
    )


def _named(labels: list[Any]) -> str:
    return listing(map(repr, labels), 4)


def _plain(label: Any) -> str:
    text = str(label).strip().lower()
    return _SAME.get(text, text)


def _text(label: Any) -> str:
    if isinstance(label, str):
        return label
    return str(label).lower() if isinstance(label, bool) else str(label).removesuffix(".0")
