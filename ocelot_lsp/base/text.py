"""Users' text, made safe to show."""


def printable(text: str, allowed: str = "") -> str:
    """No control character from a source or a path reaches a terminal, XML or a page."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in allowed else "?" for char in text)
