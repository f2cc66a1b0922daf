"""Users' text, made safe to show."""

from collections.abc import Sequence


def printable(text: str, allowed: str = "") -> str:
    """No control character from a source or a path reaches a terminal, XML or a page."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in allowed else "?" for char in text)


def shortened_list(items: Sequence[str], limit: int) -> str:
    """Join the first few items with commas, and end with an ellipsis if there are more."""
    return ", ".join([*items[:limit], "…"] if len(items) > limit else items)
