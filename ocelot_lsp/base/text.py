"""Users' text, made safe to show."""

import unicodedata
from collections.abc import Sequence

_LONGEST_QUOTED = 120  # characters
_LOOK_ALIKES = (
    "Zs",
    "Cf",
    "Pi",
    "Pf",
    "Pd",
)  # the spaces, quotes and dashes that a web page or a word processor brings


def printable(text: str, allowed: str = "") -> str:
    """No control character from a source or a path reaches a terminal, XML or a page."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in allowed else "?" for char in text)


def shortened_list(items: Sequence[str], limit: int) -> str:
    """Join the first few items with commas, and end with an ellipsis if there are more."""
    return ", ".join([*items[:limit], "…"] if len(items) > limit else items)


def about_line(text: str, number: int) -> str:
    """Return a sentence, with a leading space, that quotes a line and names any look-alike character in it."""
    line = "".join(text.split("\n")[number - 1 : number]).strip(" \t\r")
    if not line or len(line) > _LONGEST_QUOTED:
        return ""
    odd = next((each for each in line if not each.isascii() and unicodedata.category(each) in _LOOK_ALIKES), "")
    return f" The line is {line!r}{f', which has a {unicodedata.name(odd).lower()}' if odd else ''}."
