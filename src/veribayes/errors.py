"""What users are told when their input is wrong, or their model is doubtful."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A bad config, table, formula or prior. The message names the cause."""


class ModelWarning(UserWarning):
    """The result is right for this model, but the model or its data deserve a look."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the `known` names, or lists them."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    if not by_folded:
        return "None is defined."
    return f"Choose from {in_quotes(by_folded.values())}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_quotes(names: Iterable[object]) -> str:
    """A `listing` with each name in quotes."""
    return listing(f"'{name}'" for name in names)


def listing(items: Iterable[object], most: int = 12) -> str:
    """'a, b and c', cut short after `most` items."""
    everything = list(items)
    words = [str(item) for item in everything[:most]]
    if len(everything) > most:
        words.append(f"{len(everything) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
