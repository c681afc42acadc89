"""Whether models can be compared at all, and if not, what to change. It needs no fit."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from veribayes.config.tokens import as_token
from veribayes.errors import InputError, listing
from veribayes.posterior.loo import own_scale
from veribayes.regression.design import Design


def require_comparable(designs: Mapping[str, Design]) -> None:
    """Raise unless these designs, by name, have the same rows and responses on one scale."""
    whole = [name for name, design in designs.items() if design.spec.likelihood.has_link]
    if whole and (others := [name for name in designs if name not in whole]):
        raise InputError(
            f"'{whole[0]}' gives each row a probability and '{others[0]}' gives it a density, so "
            "their scores cannot be compared. Compare families for whole numbers with each other."
        )
    observed = {name: observations(design) for name, design in designs.items()}
    if _differ_only_in_gaps(designs, observed):
        counts = listing(f"'{name}' uses {len(design):,}" for name, design in designs.items())
        raise InputError(
            f"These models drop different rows for missing values, so their scores cannot be "
            f"compared: of {next(iter(designs.values())).rows_selected:,} rows, {counts}. "
            f"{_remedy(designs)}"
        )
    require_alike(observed, {name: own_scale(design)[0] for name, design in designs.items()})


def observations(design: Design) -> "pd.Series[float]":
    """The response's own column, by row of the dataset."""
    return design.left.numeric(design.table)[design.left.variables[0]]


def require_alike(observed: Mapping[str, "pd.Series[float]"], scored: Mapping[str, str]) -> None:
    """`scored` says what each model's densities are of, for the models that have any."""
    ordered = {name: values.sort_index(kind="stable") for name, values in observed.items()}
    for first, second in pairwise(ordered):
        pair = f"'{first}' and '{second}'"
        if not np.array_equal(ordered[first].index, ordered[second].index):
            raise InputError(
                f"{pair} were fitted to different rows, so their scores cannot be compared. Give "
                "them the same `data`, `where` and `rows`, and drop the same missing values."
            )
        if not np.array_equal(ordered[first], ordered[second]):
            raise InputError(f"{pair} have different responses or rows, so cannot be compared.")
    for first, second in pairwise(scored):
        if scored[first] != scored[second]:
            raise InputError(
                f"The responses {scored[first]} and {scored[second]} of '{first}' and '{second}' "
                "cannot be compared: only a column, its log and its square root (without zeros) "
                "share a scale."
            )


def _differ_only_in_gaps(
    designs: Mapping[str, Design], observed: Mapping[str, "pd.Series[float]"]
) -> bool:
    choices = [(one.spec.where, one.spec.rows, one.rows_selected) for one in designs.values()]
    if any(choice != choices[0] for choice in choices):
        return False
    if all(len(design) == design.rows_selected for design in designs.values()):
        return False
    labels = [values.index.sort_values() for values in observed.values()]
    if all(one.equals(labels[0]) for one in labels):
        return False
    unambiguous = [values[~values.index.duplicated(keep=False)] for values in observed.values()]
    shared = pd.concat(unambiguous, axis=1, join="inner").to_numpy()
    return bool((shared == shared[:, :1]).all())


def _remedy(designs: Mapping[str, Design]) -> str:
    tables = [design.table for design in designs.values()]
    spec = next(iter(designs.values())).spec
    used = list(dict.fromkeys(str(name) for table in tables for name in table.columns))
    every_row = tables[0].index.append([table.index for table in tables[1:]]).unique()
    complete = [table for table in tables if every_row.isin(table.index).all()]
    # A column cannot be the cause if every model uses it, or one that kept all the rows does.
    suspects = [
        name
        for name in used
        if not all(name in table for table in tables) and not any(name in one for one in complete)
    ]
    if not suspects:
        return "Give them the same `data`."
    names = listing(f"'{name}'" for name in suspects)
    if any(name.startswith("lag(") for name in used):
        return (
            "A lag looks back only among the chosen rows, so `where` cannot mend that. Put each "
            "lag in the table as an ordinary column, and use that column in the formulas."
        )
    if spec.rows is not None:
        return f"Take the rows that lack a value in any of {names} out of every model's `rows`."
    tests = [f"({spec.where})"] * (spec.where is not None)
    tests += [f"{as_token(name)}.notna()" for name in suspects]
    return f"To fit them to the rows that they share, give each this `where`: {' and '.join(tests)}"
