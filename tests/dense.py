"""An oracle for models with scales: the covariance of all their rows, written out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

TERMS = {
    "(1 | g)": [("g", ["Intercept"])],
    "(x | g)": [("g", ["Intercept", "x"])],
    "(1 + x || g)": [("g", ["Intercept", "x"])],
    "(1 | g) + (0 + x + z | g)": [("g", ["Intercept", "x", "z"])],
    "(x + z | g)": [("g", ["Intercept", "x", "z"])],
    "(1 | g) + (z | h)": [("g", ["Intercept"]), ("h", ["Intercept", "z"])],
    "(x | g) + (1 | h)": [("g", ["Intercept", "x"]), ("h", ["Intercept"])],
    "(1 | h/g)": [("h", ["Intercept"]), ("h:g", ["Intercept"])],
    "offset(z)": [],
}
SHAPES = [
    {},
    {},
    {"spread": "z + h"},
    {"ar1": {"time": "t", "by": "g"}},
    {"ar1": {"time": "u"}, "spread": "z"},
]


def random_rows(random, count=36):
    table = pd.DataFrame(random.normal([3, 0, 1], size=(count, 3)), columns=["x", "z", "y"])
    table["g"] = random.choice(list("abcdefg"), count, p=np.arange(1, 8) / 28)
    table["h"], table["w"] = (
        random.permutation(np.resize(list("pqr"), count)),
        random.uniform(0.5, 2, count),
    )
    table["u"] = random.permutation(np.cumsum([1, 1, *random.integers(1, 3, count - 2)]))
    table["t"] = table.groupby("g")["u"].rank().map(lambda rank: rank + rank // 4)
    return table


@dataclass
class Dense:
    """From the table and the printed parameters alone."""

    table: pd.DataFrame
    terms: list
    shape: dict
    values: dict

    def effects(self):
        total = np.zeros((len(self.table),) * 2)
        for factor, names in self.terms:
            columns = self.table.assign(Intercept=1.0)[names].to_numpy()
            sds = np.array([self.values[f"sd[{name} | {factor}]"] for name in names])
            upper = np.array(
                [[self.values.get(f"cor[{a}, {b} | {factor}]", 0) for b in names] for a in names]
            )
            level = self.table[factor.split(":")].sum(axis=1).to_numpy()
            covariance = (np.eye(len(names)) + upper + upper.T) * np.outer(sds, sds)
            total += (level[:, None] == level) * (columns @ covariance @ columns.T)
        return total

    def noise(self):
        table, get = self.table, self.values.get
        log_sd = get("spread[z]", 0) * table["z"] + table["h"].map(
            lambda h: get(f"spread[h[T.{h}]]", 0)
        )
        sd = (self.values["sigma"] * np.exp(log_sd) / np.sqrt(table["w"])).to_numpy()
        correlation = np.eye(len(table))
        if ar1 := self.shape.get("ar1"):
            time, series = (
                table[ar1["time"]].to_numpy(),
                table.get(ar1.get("by"), table["x"] * 0).to_numpy(),
            )
            correlation = (series[:, None] == series) * get("rho") ** np.abs(time[:, None] - time)
        return correlation * np.outer(sd, sd)
