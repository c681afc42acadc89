"""What the figure of the fit says of itself: its titles, notes and caption."""

from typing import Any

from veribayes.errors import counted, listing
from veribayes.report.figures.style import Style, showing
from veribayes.storage.results import Results

_MOST_IN_TITLE, _MOST_IN_NOTE = 3, 10


class FitWords:
    UNDEFINED = "The formula has no value where one predictor varies and the rest are held fixed."

    def __init__(self, results: Results, style: Style) -> None:
        self._model, self._view = results.model, results.views["effects"]
        self._style, self._interval = style, results.interval_name
        self._panels: list[dict[str, Any]] = self._view["panels"]
        self._grouped = any(effect["grouped"] for effect in self._model["effects"])
        held = [self._held(panel) for panel in self._panels]
        self._titled = all(len(some) <= _MOST_IN_TITLE for some in held)
        self._ever_held = {name: value for some in held for name, value in some.items()}
        self._link = self._model["outcome"]["link"]
        self._drawn = [one["points"] for panel in self._panels for one in panel["curves"]]
        self._adjusted = any(one["adjusted"] for one in self._drawn)
        self.response = style.fitted(results)

    def title(self, panel: dict[str, Any]) -> str:
        fixed = panel["facet"] | (self._held(panel) if self._titled else {})
        return f"At {', '.join(self._equations(fixed))}" if fixed else ""

    def notes(self) -> list[str]:
        view, shown = self._view, {name for panel in self._panels for name in _varied(panel)}
        splits = {by["name"]: by for panel in self._panels if (by := panel["by"])}
        count = len(shown & set(view["predictors"]))
        return [
            "" if self._titled else self._holding(),
            "The population's line, without level effects" * self._grouped,
            showing(count, len(view["predictors"]), "predictors")
            or f"Showing the first {len(self._panels)} panels" * view["cut_short"],
            *(
                showing(len(by["values"]), by["all_values"], f"levels of {self._style.name(name)}")
                for name, by in splits.items()
            ),
            showing(view["rows_shown"], self._model["rows"]["used"], "rows, chosen at random"),
        ]

    def caption(self, bands: set[str], lines: str) -> list[str]:
        """`bands` has the kinds that were drawn, and `lines` names any sampled ones."""
        dark = "The darker shading" if "a new value" in bands else "The shading"
        # A count that is moved to another mean keeps the scatter of its own.
        holds = ", and should hold most of the points" * (not (self._link and self._adjusted))
        return [
            self._subject(),
            f"{dark} is the {self._interval} of the mean." * ("the mean" in bands),
            f"The lighter is that of a new value{holds}." * ("a new value" in bands),
            f"The second panel has a line for each of {lines}." * bool(lines),
            *self._interactions(),
            f"{self._holding()}." * bool(self._ever_held and self._titled),
            self._points(),
        ]

    def _subject(self) -> str:
        fitted = f"The fitted mean of {self.response}"
        if self._model["outcome"]["kind"] == "proportion":
            fitted = f"The fitted {self.response[0].lower()}{self.response[1:]}"
        if not self._view["predictors"]:
            return f"{fitted}, over the rows in their order."
        names = dict.fromkeys(self._style.name(panel["name"]) for panel in self._panels)
        scale = ", on one scale" * (len(self._panels) > 1)
        return f"{fitted} against {listing(names, 6)}{scale}."

    def _interactions(self) -> list[str]:
        found, empty = [], 0
        for panel in self._panels:
            if not (by := panel["by"]):
                continue
            name, along = self._style.name(by["name"]), self._style.name(panel["name"])
            which = f"Each value of {name} has its own line"
            if by["nearest"]:
                which = f"Lines are drawn at {name} = {listing(by['values'])}, and each point "
                which += "goes with the nearest"
            # A link bends lines apart even where nothing interacts.
            unless = f" Unless they are parallel, the effect of {along} depends on {name}."
            found.append(f"{which}.{unless * (not self._link)}")
            cells = len(panel["levels"]) * len(by["values"])
            empty += cells and cells - sum(len(curve["x"]) for curve in panel["curves"])
        lacking = f"Left out for want of rows: {counted(empty, 'cell')}." * bool(empty)
        return [*list(dict.fromkeys(found))[:3], lacking]

    def _points(self) -> str:
        pooled = "Each point is the share of successes at one value, or among neighbouring rows. "
        pooled *= any(one.get("pooled") for one in self._drawn)
        if not self._adjusted:
            return pooled.strip() or "The points are the data."
        moved = self._ever_held or any((one["by"] or {}).get("nearest") for one in self._panels)
        steps = [
            "is moved to the values at which its line is drawn" * bool(moved),
            "has its level effects taken out" * self._grouped,
        ]
        how = listing(filter(None, steps)) or "is moved to its panel's values"
        return f"{pooled}The points are partial residuals, not the data: each row {how}."

    def _held(self, panel: dict[str, Any]) -> dict[str, str]:
        varied = _varied(panel)
        return {name: value for name, value in self._view["held"].items() if name not in varied}

    def _holding(self) -> str:
        if len(self._ever_held) > _MOST_IN_NOTE:
            return "Other predictors are held at their medians or commonest levels"
        return f"Held fixed where not drawn: {', '.join(self._equations(self._ever_held))}"

    def _equations(self, values: dict[str, str]) -> list[str]:
        name = self._style.name
        return [f"{name(column)} = {name(value)}" for column, value in values.items()]


def _varied(panel: dict[str, Any]) -> set[str]:
    return {panel["name"], *panel["facet"], *([panel["by"]["name"]] if panel["by"] else [])}
