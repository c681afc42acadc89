"""Random tables, formulas and conditions, against an evaluator in plain NumPy.

VERIBAYES_PROPERTY_SCALE=100 runs a hundred times as many.
"""

import operator
import os
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from veribayes.config.analyses import ModelSpec
from veribayes.errors import InputError
from veribayes.regression.design import Design
from veribayes.tables.frames import as_frame

CASES = 40 * int(os.environ.get("VERIBAYES_PROPERTY_SCALE", "1"))
ROWS = 30
NAMES = ["CD4+", "CD4-", "a b", "a b c", "area (m²)", "dose (µg)", "C", "I", "scale", "class"]
NAMES += [
    "y.kg",
    "体重",
    "it's",
    'a"b',
    "1",
    "_0",
    "np",
    "x:y",
    "a~b",
    "{z}",
    "in",
    "#",
    "f0",
    "pi",
]
LEVELS = [["a", "b", "c"], ["1.1", "1.10", "2"], ["01", "1", "10"], ["A", "__other__", "x]:y"]]
TESTS = {"<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
JUNK = [*"()[]{}`'\"+-*/:^|~.,=<!0 ", "**", "lag(", "C(", "s(", " in ", " not ", "1e999", "Q("]


class Case:
    """A table with columns y, u, k, z, day and g. Each draw gives its text and its true values."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.levels = self.pick(LEVELS)
        self.values = {
            "y": random.uniform(1, 9, ROWS),
            "u": random.uniform(1, 9, ROWS).astype("float32").astype(float),
            "k": random.integers(1, 100, ROWS).astype(float),
            "z": np.where(random.random(ROWS) < 0.2, np.nan, random.integers(0, 4, ROWS)),
            "day": 19723.0 + random.integers(0, 9, ROWS),  # from 2024-01-01
            "g": random.choice(self.levels, ROWS),
        }
        self.table = pd.DataFrame(self.values).assign(
            day=pd.to_datetime(self.values["day"], unit="D")
        )
        types = {
            "u": ["float32", "Float64", "float64[pyarrow]"],
            "k": ["int8", "uint8", "Int64", object],
            "z": [float, "Int8"],
            "g": ["str", object, "category"],
        }
        self.table = self.table.astype({name: self.pick(types[name]) for name in types})

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def number(self, depth):
        if not depth:
            name = self.pick(["u", "k"])
            return f"«{name}»", self.values[name]
        (a, x), (b, w) = self.number(depth - 1), self.number(self.random.integers(depth))
        return self.pick(
            [
                (f"({a} * {b})", x * w),
                (f"({a} - 2 * {b})", x - 2 * w),
                (f"(-{a})**2", x**2),
                (f"np.maximum({a}, {b})", np.maximum(x, w)),
                (f"(({a} > 3) + ({b} > 50))", 1.0 * (x > 3) + (w > 50)),
                (f'({a} * («day» >= "2024-01-05"))', x * (self.values["day"] >= 19727)),
            ]
        )

    def condition(self, depth):
        """True is 1, false 0 and unknown a half, so that `and` is the least and `or` the most."""
        if depth:
            (a, p), (b, q) = self.condition(depth - 1), self.condition(depth - 1)
            return self.pick(
                [
                    (f"({a} {self.pick(['and', '&'])} {b})", np.minimum(p, q)),
                    (f"({a} {self.pick(['or', '|'])} {b})", np.maximum(p, q)),
                    (f"(not ({a}))", 1 - p),
                ]
            )
        sign, (text, x), level = self.pick(list(TESTS)), self.number(1), self.pick(self.levels)
        z, day, g = (self.values[name] for name in ("z", "day", "g"))
        return self.pick(
            [
                (f"{text} {sign} 40", 1.0 * TESTS[sign](x, 40)),
                (f'«z» {sign} "2"', np.where(np.isnan(z), 0.5, TESTS[sign](z, 2))),
                ("«z».isin([0, 1])", np.where(np.isnan(z), 0.5, z < 2)),
                ("«z».notna()", 1.0 * ~np.isnan(z)),
                (f'«day» {sign} "2024-01-04"', 1.0 * TESTS[sign](day, 19726)),
                (f'«g» != "{level}"', 1.0 * (g != level)),
            ]
        )

    def model(self):
        """A formula, a condition, the rows that it keeps, and [X y] on those."""
        where, truth = self.condition(self.random.integers(3))
        rows, y = truth == 1, self.values["y"]
        (a, x), (b, w) = self.number(1), self.number(2)
        u, k, g = (self.values[name][rows] for name in "ukg")
        left, y = self.pick([("«y»", y), ("log(«y»)", np.log(y)), (f"«y» - {a}", y - x)])
        x, w, dummies = x[rows], w[rows], [g == level for level in sorted(set(g))]
        one, centred = np.ones(len(u)), w - w.sum() / max(len(w), 1)
        right, columns = self.pick(
            [
                (f"I({a}) + center({b})", [one, x, centred]),
                ("(«u» + «k»)^2 - «u»", [one, k, u * k]),
                (f"C(«g») * I({b})", [one, *dummies[1:], w, *(d * w for d in dummies[1:])]),
                (f"0 + I({a}):C(«g»)", [x * d for d in dummies]),
                ("«k»:«u» + «day» - 1", [self.values["day"][rows], k * u]),
            ]
        )
        if self.random.random() < 0.2:
            left, y, right, columns = "«y»", self.values["y"], ". - «z» - «g» - «day»", [one, u, k]
        return f"{left} ~ {right}", where, rows, np.column_stack([*columns, y[rows]])

    def build(self, formula, where, names):
        for role, name in zip(self.values, names, strict=True):
            written = name if name == role else f"`{name}`"
            formula, where = (text.replace(f"«{role}»", written) for text in (formula, where))
        table = as_frame(self.table.set_axis(names, axis=1))
        return Design.build(ModelSpec(formula=formula, where=where), table), table

    def garbled(self, text):
        at = self.random.integers(len(text))
        return text[:at] + self.pick(JUNK) + text[at + self.random.integers(3) :]


@pytest.mark.parametrize("seed", range(CASES))
def test_the_design_is_what_was_written(seed):
    case = Case(seed)
    formula, where, rows, expected = case.model()
    plain, awkward = list(case.values), case.random.choice(NAMES, 6, replace=False).tolist()
    if rows.any():
        design, _ = case.build(formula, where, plain)
        assert design.table.index.tolist() == np.flatnonzero(rows).tolist()
        tolerance = 1e-12 * np.abs(expected).max(axis=0)
        assert design.matrix().shape == expected.shape
        assert (np.abs(design.matrix() - expected) <= tolerance).all()
        renamed, table = case.build(formula, where, awkward)
        assert np.array_equal(renamed.matrix(), design.matrix())
        assert np.array_equal(renamed.encode(table).matrix(), design.matrix())
    else:
        with pytest.raises(InputError, match="No row satisfies"):
            case.build(formula, where, plain)
    for texts in [(case.garbled(formula), where), (formula, case.garbled(where))]:
        with suppress(InputError):  # any other exception fails the test
            case.build(*texts, case.pick([plain, awkward]))
