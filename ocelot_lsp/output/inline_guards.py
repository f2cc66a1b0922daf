"""Finds the `#ifdef`s under which a source has its inline tests."""

import re
from dataclasses import dataclass

from ocelot_lsp.frontend.c_text import closing_endif, masked
from ocelot_lsp.output.markers import HEAD, PRELUDE, begin_marker
from ocelot_lsp.project.sources import INLINE_GUARD

_OPENING = re.compile(rf"^(?:(?<=\ufeff)|\ufeff?)[ \t]*#[ \t]*ifdef[ \t]+({INLINE_GUARD}\w*).*\n", re.MULTILINE)


@dataclass(frozen=True)
class Guarded:
    """An `#ifdef` of Ocelot's with its `#endif`, as offsets into the source."""

    guard: str
    start: int
    inside: slice
    end: int


def guarded(text: str, block: str = PRELUDE) -> Guarded | None:
    """Return the one around a block. A source has inline tests if there is one around a prelude."""
    at = text.find(begin_marker(block))
    code = masked(text) if at >= 0 else ""
    for opening in reversed(list(_OPENING.finditer(code, 0, at))):
        if (closing := closing_endif(code, opening.end())) and closing.start() > at:
            start = opening.end() - len(opening[0].removeprefix("\ufeff"))
            return Guarded(opening[1], start, slice(opening.end(), closing.start()), closing.end())
    return None


def inline_tests_in(text: str) -> str:
    found = guarded(text)
    return text[found.inside] if found else ""


def without_inline_tests(text: str) -> str:
    """Return the source with empty lines in place of its inline tests."""
    for block in (HEAD, PRELUDE):
        if found := guarded(text, block):
            text = text[: found.start] + "\n" * text.count("\n", found.start, found.end) + text[found.end :]
    return text
