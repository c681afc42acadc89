"""What a reader sees in place of a column's or a parameter's name: the user's own labels."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

from veribayes.errors import listing
from veribayes.storage.results import Results

type Part = tuple[str, str | None]
"""A column, and its level if it has one."""

_MOST_LEVELS = 40
_BEFORE_A_PARAMETER = ["median of", "interval of", "that of", "settled on", "draws of"]


def slope_title(parts: Sequence[Part], labels: Mapping[str, str]) -> str:
    """Such as "Slope on Age", or "Arm: drug" for a difference between levels."""
    return "Slope on " * all(level is None for _, level in parts) + _joined(parts, labels)


def _joined(parts: Sequence[Part], labels: Mapping[str, str]) -> str:
    return " × ".join(
        labels.get(name, name) + ("" if level is None else f": {level}") for name, level in parts
    )


class Names:
    """For one analysis, or for the members of one entry. `labels` are those of the config."""

    def __init__(self, results: Results, labels: Mapping[str, str]) -> None:
        self._results, self._labels = results, labels
        self._record = results.record("each.json" if "each.json" in results else "model.json")
        self._wording: dict[str, dict[str, Any]] = self._record["wording"]

    def column(self, name: str) -> str:
        return self._labels.get(name, name)

    def term(self, design_column: str) -> str:
        """Such as "Supplement: VC × Dose: 2", for `supp[T.VC]:C(dose)[T.2]`."""
        parts = self._wording["parts"].get(design_column, [(design_column, None)])
        return _joined(parts, self._labels)

    def parameter(self, label: str, otherwise: str = "") -> str:
        return self._parameters.get(label, otherwise or label)

    def standing_alone(self, label: str) -> str:
        """Such as "Slope on age", where "age" could be taken for the column."""
        name, parameter = self.parameter(label), self._results.parameters[label]
        if parameter.role != "slope" or label in self._labels:
            return name
        parts = self._wording["parts"].get(parameter.entry or "", [(name, None)])
        return slope_title(parts, self._labels)

    def parameters(self, labels: Iterable[str]) -> list[str]:
        return list(map(self.parameter, labels))

    def in_prose(self, text: str) -> str:
        """A message, with its labels such as `coef[x]` put into words."""
        return self._labelled.sub(lambda match: self._spoken(match[0]), text)

    def in_title(self, text: str) -> str:
        """A phrase such as "Change in y for one unit of x", with its columns' labels."""
        known = "|".join(map(re.escape, sorted(self._labels, key=len, reverse=True)))
        before = r"\b(?:of|in|and|over|that) |, "
        after = r" between | for | and | is | in one |,| \(|\.?$"
        pattern = f"({before})({known})(?={after})"
        return re.sub(pattern, lambda match: match[1] + self.column(match[2]), text)

    def formula_term(self, term: str) -> str:
        """Such as "Supplement × Dose", for `supp:C(dose)`."""
        parts = (re.sub(r"^C\((\w+)\)$", r"\1", part) for part in term.split(":"))
        return self.column(term) if "`" in term else " × ".join(map(self.column, parts))

    @property
    def references(self) -> str:
        """A sentence, if any category has a reference level."""
        pairs = [f"{self.column(k)} = {v}" for k, v in self._wording["references"].items()]
        return f"Reference level{'s' * (len(pairs) > 1)}: {'; '.join(pairs)}." if pairs else ""

    @property
    def levels(self) -> dict[str, str]:
        """Each category's levels in order, as a list in words."""
        references = self._wording["references"]
        return {
            name: listing(
                (one + " (the reference)" * (one == references.get(name)) for one in levels),
                max(_MOST_LEVELS, levels.index(references.get(name, levels[0])) + 1),
            )
            for name, levels in self._wording["levels"].items()
        }

    @cached_property
    def _names_and_roles(self) -> dict[str, Sequence[str]]:
        if "each.json" in self._results:
            return dict(self._record["parameters"])
        return {label: (one.name, one.role) for label, one in self._results.parameters.items()}

    @cached_property
    def _parameters(self) -> dict[str, str]:
        plain = {label: name for label, (name, _) in self._names_and_roles.items()}
        worded = {f"coef[{column}]": self.term(column) for column in self._wording["parts"]}
        for column in self._record.get("spread", ()):
            worded[f"spread[{column}]"] = f"spread({self.term(column)})"
        for effect in self._record.get("effects", ()):
            columns, group = effect["columns"] * effect["grouped"], effect["name"]
            for kind, size in (("sd", 1), ("cor", 2)):
                for some in combinations(columns, size):
                    inside = f"{', '.join(map(self.term, some))} | {self.column(group)}"
                    worded[f"{kind}[{', '.join(some)} | {group}]"] = f"{kind}({inside})"
        # The key `sigma` labels a column of that name, if the model has one.
        own = {k: v for k, v in self._labels.items() if k not in self._wording["parts"]}
        return {label: own.get(label, worded.get(label, name)) for label, name in plain.items()}

    @cached_property
    def _labelled(self) -> re.Pattern[str]:
        labels = sorted((one for one in self._parameters if "[" in one), key=len, reverse=True)
        # A plain label, such as `sigma`, is a parameter only where the sentence makes it one.
        plain = "|".join(re.escape(one) for one in self._parameters if "[" not in one)
        before = "|".join(f"(?<={words} )" for words in _BEFORE_A_PARAMETER)
        return re.compile(
            "|".join([*map(re.escape, labels), rf"(?:{before})(?:{plain or '(?!)'})\b"])
        )

    def _spoken(self, label: str) -> str:
        name, (_, role) = self.parameter(label), self._names_and_roles[label]
        if label in self._labels or role not in ("intercept", "slope"):
            return name
        is_plain_intercept = role == "intercept" and name == "Intercept"  # else it has a label
        return "the intercept" if is_plain_intercept else f"the coefficient of {name}"
