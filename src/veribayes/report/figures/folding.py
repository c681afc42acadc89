"""Labels broken into lines. One is shortened only when its lines cannot hold it."""

import re

from veribayes.report.figures.fonts import needs_cjk

# From the best places for a break to the worst: between phrases, words, and the parts of a name.
_BREAKS = [r"(?<=[,×] )", r"(?<= )(?<![=:] )(?!= )", r"(?<= )(?<!= )(?!= )", r"(?<=[ _:/])|(?=\[)"]
_CJK_WIDTH = 1.8  # in Latin letters


def folded(text: str, width: int, lines: int) -> str:
    width = _in_own_letters(text, width)
    if len(text) > width * lines:  # the end of a design column's name tells it from the rest
        half = max((width * lines - 1) // 2, 1)
        text = f"{text[:half]}…{text[-half:]}"
    cut = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(_in_whole_words(text, width, lines) or cut)


def fits(text: str, width: int, lines: int) -> bool:
    """Whether it can be folded with every word whole."""
    return bool(_in_whole_words(text, _in_own_letters(text, width), lines))


def length(text: str) -> float:
    """Of its longest line, in Latin letters."""
    return max(map(len, text.split("\n"))) * (_CJK_WIDTH if needs_cjk(text) else 1)


def _in_own_letters(text: str, width: int) -> int:
    return max(round(width / _CJK_WIDTH), 1) if needs_cjk(text) else width


def _in_whole_words(text: str, width: int, lines: int) -> list[str] | None:
    for pattern in _BREAKS:
        found = [""]
        for word in re.split(pattern, text):
            if found[-1] and len((found[-1] + word).rstrip()) > width:
                found.append("")
            found[-1] += word
        found = [line.rstrip() for line in found]
        if len(found) <= lines and max(map(len, found)) <= width:
            return found
    return None
