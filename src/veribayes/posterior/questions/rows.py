"""Rows to average over, and ways to get the same average from fewer of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from veribayes.arrays import Array
from veribayes.regression.rows import distinct_rows

_ATTEMPTS = 12
_MOST_CANCELLING = 100  # shares whose sizes add up to more would magnify rounding error


@dataclass(frozen=True)
class Rows:
    table: pd.DataFrame
    shares: Array
    """They sum to 1. Some can be negative, so they serve for averages of lines only."""

    def __len__(self) -> int:
        return len(self.table)

    @classmethod
    def distinct(cls, table: pd.DataFrame) -> "Rows":
        """Each distinct row once, with its share of all the rows."""
        first, counts = distinct_rows([values for _, values in table.items()], len(table))
        rows = table.iloc[first].reset_index(drop=True)
        rows.attrs = {}
        return cls(rows, counts / len(table))

    @classmethod
    def one_at_a_time(cls, parts: "list[Rows]", typical: pd.DataFrame) -> "Rows":
        """All combinations of parts that share no term: each varies while the rest are held."""
        parts = [part for part in parts if len(part.table.columns)]
        tables = [
            part.table.merge(typical.drop(columns=part.table.columns), how="cross")
            for part in parts
        ]
        shares = np.concatenate([[1.0 - len(parts)], *(part.shares for part in parts)])
        return cls(pd.concat([typical, *tables], ignore_index=True), shares)

    def crossed(self, other: "Rows") -> "Rows":
        """Each of these rows with each of the other's."""
        mine, theirs = np.divmod(np.arange(len(self) * len(other)), len(other))
        parts = (self.table.iloc[mine], other.table.iloc[theirs])
        table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
        return Rows(table, self.shares[mine] * other.shares[theirs])

    def matching(self, features: Array) -> "Rows":
        """A few of the rows, with shares that give each column of `features` the same average.

        Rows are added, from among those that would close the gap, until none is left. Which are
        picked changes the answer by rounding error only. Failing that, all are kept.
        """
        ranges = np.ptp(features, axis=0)
        features = features[:, ranges > 0]
        features -= features[0]  # exactly, so that a nearly constant column is centred too
        features -= self.shares @ features
        features /= ranges[ranges > 0]
        target = np.eye(1, 1 + features.shape[1]).ravel()  # the shares' sum, then the averages
        random, chosen, gap = np.random.default_rng(0), np.zeros(0, dtype=int), target
        for _ in range(_ATTEMPTS):
            use = (gap[0] + features @ gap[1:]) ** 2
            more = random.choice(len(self), 2 * len(target) + 8, p=use / use.sum())
            chosen = np.union1d(chosen, more)
            system = np.vstack([np.ones(len(chosen)), features[chosen].T])
            shares = np.linalg.lstsq(system, target)[0]
            gap = target - system @ shares
            if np.abs(gap).max() < 1e-12 and np.abs(shares).sum() < _MOST_CANCELLING:
                return Rows(self.table.iloc[chosen], shares)
            if not gap.any():
                break
        return self
