"""Numbers with the digits that their precision supports."""

import math

ABSENT = "–"


def rounded(value: float | None, unit: float) -> str:
    """`value`, down to the place of the first digit of `unit`."""
    if value is None or math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    place = math.floor(math.log10(unit)) if 0 < unit < math.inf else -3
    value = round(value, -place) + 0.0
    if -8 <= place <= 4 and abs(value) < 1e10:
        return f"{value:.{max(-place, 0)}f}".replace("-", "−")
    digits = math.floor(math.log10(abs(value))) - place if value else 0
    return f"{value:.{min(max(digits, 0), 15)}e}".replace("-", "−") if value else "0"


def significant(value: float | None, digits: int = 3) -> str:
    if not value or not math.isfinite(value):
        return rounded(value, 1)
    return rounded(value, abs(value) / 10 ** (digits - 1))


def chance(probability: float) -> str:
    if math.isnan(probability):
        return ABSENT
    if probability > 0.999:
        return "> 0.999"
    return "< 0.001" if probability < 0.001 else f"{probability:.3f}"
