"""Recognises the ways in which a declaration says that its function does not return."""

import re

_KEYWORD = re.compile(rb"\b_Noreturn\b")
_ATTRIBUTE = re.compile(rb"(__attribute(__)?\s*\(\s*\(|\[\[)([^()\]]|\([^()]*\))*\b(noreturn|__noreturn__)\b")


def says_noreturn(declaration: bytes) -> bool:
    """Return whether preprocessed text has the keyword or the attribute. A name that holds the word does not count."""
    return bool(_KEYWORD.search(declaration) or _ATTRIBUTE.search(declaration))
