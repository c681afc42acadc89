"""Whether a new row lies outside the rows that were fitted."""

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.regression.design import Design, blocks

_MARGIN = 1.2  # a new row is often a little further out than the furthest fitted one
_SAMPLE = 20_000
_ENOUGH_SPARE_ROWS = 8  # fewer say too little about the spread within a category's levels


class Cloud:
    """The fitted rows' numeric predictors: their ranges, and the ellipsoids that hold them.

    One ellipsoid holds all rows, and one for each category holds them around their levels' means.
    """

    def __init__(self, design: Design) -> None:
        self._encoder = encoder = design.right
        self._names = [name for name in encoder.variables if name not in encoder.levels]
        table = encoder.numeric(design.table)
        self._ranges = {name: (table[name].min(), table[name].max()) for name in self._names}
        sample = table
        if len(table) > _SAMPLE:
            sample = table.iloc[np.random.default_rng(0).choice(len(table), _SAMPLE, replace=False)]
        spare = {name: len(sample) - len(levels) for name, levels in encoder.levels.items()}
        categories = [
            k for k, rows in spare.items() if rows >= len(self._names) + _ENOUGH_SPARE_ROWS
        ]
        groupings = [None, *categories] if self._names else []
        self._ellipsoids = [_Ellipsoid(sample, self._names, name) for name in groupings]

    def excludes(self, table: pd.DataFrame) -> Array:
        table, outside = self._encoder.numeric(table), np.zeros(len(table), dtype=bool)
        for name, (low, high) in self._ranges.items():
            outside |= ~table[name].between(low, high).to_numpy()
        for ellipsoid in self._ellipsoids:
            for rows in blocks(len(table), _SAMPLE):
                outside[rows] |= ellipsoid.distance(table.iloc[rows]) > _MARGIN * ellipsoid.radius
        return outside


class _Ellipsoid:
    def __init__(self, table: pd.DataFrame, names: list[str], category: str | None) -> None:
        self._names, self._category = names, category
        self._means = table[names].groupby(self._levels(table)).mean()
        sd = table[names].to_numpy().std(axis=0)
        unit = np.where(sd > 0, sd, np.inf)
        centred = self._centred(table) / unit
        variances, axes = np.linalg.eigh(centred.T @ centred / len(table))
        # A direction in which the rows do not vary at all still allows for rounding.
        self._whitening = axes / np.sqrt(np.maximum(variances, 1e-10)) / unit[:, None]
        self.radius = max(self.distance(table).max(), 1)

    def distance(self, table: pd.DataFrame) -> Array:
        whitened = self._centred(table) @ self._whitening
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", whitened, whitened)))

    def _levels(self, table: pd.DataFrame) -> Array:
        if self._category is None:
            return np.zeros(len(table), dtype=int)
        return table[self._category].astype(str).to_numpy()

    def _centred(self, table: pd.DataFrame) -> Array:
        """nan for a level that the sample of a long table lacks, which is then not judged."""
        means = self._means.reindex(self._levels(table)) if self._category else self._means
        return np.asarray(table[self._names].to_numpy() - means.to_numpy())
