"""The sentences that open a section: what was found, in the data's units and labels."""

import math
from typing import Any

import pandas as pd

from veribayes.errors import counted, listing
from veribayes.report.digits import ENDS, cells_of, chance, significant
from veribayes.report.names import Names
from veribayes.report.outcome import Outcome
from veribayes.storage.results import Results

_MOST_NAMED = 5
_LONG_RANGE = 50  # past it, the ratio for a single unit is too near 1 to be read


def of_analysis(results: Results, names: Names) -> list[str]:
    outcome, record = Outcome.of(results, names), results.views["unasked"]["trends"]
    found = _trends(record["found"], outcome, names, results.interval_name)
    if not record["predictors"]:
        found = _level(results, outcome)
    if found and record["predictors"] > 1 + any(one["partner"] for one in record["found"]):
        found[0] = f"with the other predictors held fixed, {found[0]}"
    found += [_chances(one, outcome, names) for one in record["found"] if "chances" in one][:1]
    found += _others(record, names)
    if len(found) < 2:
        found += _groups(results, names)
    if "questions.json" in results:
        answers = results.record("questions.json")["answers"].values()
        found += [_claim(one) for one in answers if "probability" in one["figures"]][:1]
    return list(map(_capitalised, found))


def of_members(results: Results, names: Names, same_units: bool) -> list[str]:
    """How the first slope, or else the first parameter, falls out among the members."""
    (label,) = results.member_parameters(1)
    table = results.table("each.csv")
    rows = table[table["parameter"] == label].reset_index(drop=True)
    sides = {"above zero": rows["lower"] > 0, "below zero": rows["upper"] < 0}
    sides["across zero"] = ~(sides["above zero"] | sides["below zero"])
    counts = listing(f"{side} in {mask.sum():,}" for side, mask in sides.items() if mask.any())
    found = [
        f"Among {counted(len(rows), 'fit')}, the {results.interval_name} of "
        f"{names.in_prose(label)} lies {counts}."
    ]
    if same_units and len(rows) > 1:
        ends = rows.sort_values("median").iloc[[0, -1]]
        places = zip(cells_of(ends, ["median"])["median"], ends["member"], strict=True)
        found.append("Its median runs from {} ({}) to {} ({}).".format(*sum(places, ())))
    return found


def _capitalised(sentence: str) -> str:
    """Our own first words, but never the user's: a column's name keeps its case."""
    ours = sentence.startswith(("the ", "with the other ", "where "))
    return sentence[0].upper() + sentence[1:] if ours else sentence


def _trends(
    trends: list[dict[str, Any]], outcome: Outcome, names: Names, interval: str
) -> list[str]:
    """A sentence for each. The first about a pair of predictors says whether they interact."""
    pairs = [{one["of"], one["partner"]} for one in trends]
    found = []
    for at, trend in enumerate(trends):
        text = _trend(trend, outcome, names, interval)
        if trend["sizes"][1:] and pairs[at] not in pairs[:at]:
            both = f"{names.column(trend['of'])} and {names.column(trend['partner'])} interact"
            clear = any(
                one["clear"] for one, pair in zip(trends, pairs, strict=True) if pair == pairs[at]
            )
            text = f"{both}: {text}" if clear else f"the data leave open whether {both}: {text}"
        found.append(text)
    return found


def _trend(trend: dict[str, Any], outcome: Outcome, names: Names, interval: str) -> str:
    step, per = _step(trend, names.column(trend["of"]), bool(outcome.ratio))
    sizes = pd.DataFrame(trend["sizes"], columns=["lower", "median", "upper"], dtype=float) * step
    (size, span), *others = _sizes(sizes, outcome)
    text = f"{outcome.subject} {outcome.verb} {size} {per} ({interval} {span})"
    if trend["partner"]:
        places = {trend["partner"]: trend["at"][0], **trend["held"]}
        where = listing(f"{names.column(name)} is {value}" for name, value in places.items())
        text = f"where {where}, {text}"
    if others:
        size, span = others[0]
        return (
            f"{text}; where {names.column(trend['partner'])} is {trend['at'][1]}, {size} ({span})."
        )
    if trend["kind"] == "curve":
        text += ", the widest gap along its curve"
    elif trend["kind"] == "levels" and trend["levels"] > 2:
        text += f", the widest gap among its {trend['levels']:,} levels"
        return f"{text}{', which chance alone could give' * (not trend['clear'])}."
    if sizes["lower"][0] < 0 < sizes["upper"][0]:
        text += ", so the data leave the direction open"
    return f"{text}."


def _step(trend: dict[str, Any], name: str, as_ratio: bool) -> tuple[float, str]:
    """What the sizes are multiplied by, and the words for that step."""
    first, last = trend["between"]
    if trend["kind"] != "slope":
        word = "at" if trend["kind"] == "curve" else "for"
        return 1, f"{word} {name} = {last} {'as' if as_ratio else 'than'} {word} {first}"
    unit = "day" if trend["dates"] else "unit"
    if not as_ratio or 1 <= trend["range"] <= _LONG_RANGE:
        return 1, f"for each extra {unit} of {name}"
    step = 10.0 ** math.floor(math.log10(trend["range"] / 2))
    return step, f"for each extra {step:,g} {unit}s of {name}"


def _sizes(sizes: pd.DataFrame, outcome: Outcome) -> list[tuple[str, str]]:
    """Each as "0.3 higher" or "1.3 times as high", and its interval."""
    found = []
    for at in sizes.index:
        row = sizes.loc[[at]]
        if outcome.ratio:
            ratios = outcome.ratios(row)
            median, lower, upper = (cells_of(ratios, ["median"])[end][0] for end in ENDS)
            if not lower.strip("0."):  # no ratio is zero
                median, lower, upper = (significant(ratios[end], 2)[0] for end in ENDS)
            found.append((f"{median} times as high", f"{lower} to {upper}"))
            continue
        cells = cells_of(row, ["median"])
        median, lower, upper = (cells[k][0].removeprefix("−") for k in ("median", "lower", "upper"))
        if row["upper"].item() < 0:
            span = f"{upper} to {lower}"
        elif row["lower"].item() < 0:
            span = f"{lower} lower to {upper} higher"
        else:
            span = f"{lower} to {upper}"
        found.append((f"{median} {'lower' if row['median'].item() < 0 else 'higher'}", span))
    return found


def _chances(trend: dict[str, Any], outcome: Outcome, names: Names) -> str:
    (first, last), (start, end) = trend["between"], map(chance, trend["chances"])
    return (
        f"Averaged over the rows, {outcome.mean} is {start} at {names.column(trend['of'])} = "
        f"{first}, and {end} at {last}."
    )


def _level(results: Results, outcome: Outcome) -> list[str]:
    """For a model without predictors."""
    level = pd.DataFrame([results.views["unasked"]["trends"]["level"]], dtype=float)
    cells = cells_of(level, ["median"])
    is_chance = results.model["outcome"]["kind"] == "proportion"
    subject = outcome.mean if is_chance else f"the mean of {outcome.mean}"
    offset = ", apart from the offset," * bool(results.model["offsets"])
    estimate = f"{cells['median'][0]} ({results.interval_name} {cells['interval'][0]})"
    return [f"{subject}{offset} is {estimate}."]


def _others(record: dict[str, Any], names: Names) -> list[str]:
    clear, unclear = (
        listing(map(names.column, record[key]), _MOST_NAMED) for key in ("clear", "open")
    )
    if clear and unclear:
        return [f"There is also a clear relation with {clear}, and no clear one with {unclear}."]
    if clear:
        return [f"There is also a clear relation with {clear}."]
    return [f"There is no clear relation with {unclear}."] if unclear else []


def _groups(results: Results, names: Names) -> list[str]:
    factors = {effect["name"] for effect in results.model["effects"] if effect["grouped"]}
    shares = [one for one in results.model.get("variance_shares", ()) if one["source"] in factors]
    if not shares:
        return []
    link = results.model["outcome"]["link"]
    scale = f" on the {link} scale" if link else ""
    most = max(shares, key=lambda one: one["median"])
    return [
        f"Differences between the levels of {names.column(most['source'])} make up "
        f"{most['median']:.0%} of the variance{scale} ({most['lower']:.0%} to {most['upper']:.0%})."
    ]


def _claim(answer: dict[str, Any]) -> str:
    probability = chance(float(answer["figures"]["probability"][0]))
    return f"The probability that {answer['labels']['hypothesis'][0]} is {probability}."
