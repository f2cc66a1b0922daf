"""Finds the runs of macros that number a set of codes, such as a library's errors."""

import re
from itertools import pairwise

from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.tokens import words_in

_TAGS = frozenset({"type", "kind", "tag", "state", "status", "mode"})
_PLAIN_NUMBER = re.compile(r"\s*\(?\s*(-?\d+|0[xX][\da-fA-F]+)[uUlL]*\s*\)?\s*")


def numbered_codes(preprocessed: Preprocessed) -> dict[str, dict[int, str]]:
    """Return the run of each macro that counts on from its neighbour. A run has its names by their values."""
    own = ((name, text) for name, text in preprocessed.macros.items() if name in preprocessed.own_macros)
    matches = ((name, _PLAIN_NUMBER.fullmatch(text)) for name, text in own)
    numbers = [(name, int(match[1], 16 if "x" in match[1].lower() else 10)) for name, match in matches if match]
    runs: dict[str, dict[int, str]] = {}
    for (name, value), (next_name, next_value) in pairwise(numbers):
        if abs(value - next_value) == 1 and next_value not in runs.get(name, ()):
            runs[next_name] = runs.setdefault(name, {value: name})
            runs[next_name][next_value] = next_name
    return runs


def is_tag(name: str) -> bool:
    """Say whether a field or a variable is named like one that holds a code, and not an amount."""
    return not _TAGS.isdisjoint(words_in(name)[-1:])
