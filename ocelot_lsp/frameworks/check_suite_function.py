"""Finds where a hand-written Check file builds its suite: new tests go above that function, and get a line in it."""

import re
from collections.abc import Iterator

from ocelot_lsp.frameworks.functions import above, bare_code, bodies_in
from ocelot_lsp.frameworks.syntax import Registration
from ocelot_lsp.frontend.c_text import masked

_ADDING = re.compile(r"suite_add_tcase\s*\(\s*([^,]+?)\s*,")
_CREATING = re.compile(r"(\w+)\s*=\s*suite_create\s*\(")
_ENDING = re.compile(r"return\b|srunner_run")


def suite_function(text: str, stem: str) -> Registration | None:
    """Find the function that builds the suite.

    Of several, take the one whose name has `stem` in it, or else the first.
    """
    commentless, code = masked(text), bare_code(text)
    found = []
    for after, opening, closing in bodies_in(code):
        if place := _place(text, commentless, code, opening, closing):
            suite, at, indent = place
            adding = f"suite_add_tcase({suite}, {{}}());"
            pattern = f" {adding} " if indent is None else f"{indent}{adding}\n"
            is_other = stem.lower() not in code[after:opening].lower()
            found.append((is_other, Registration(above(text, code, after), at, pattern)))
    return min(found, key=lambda each: (each[0], each[1].start))[1] if found else None


def _place(text: str, commentless: str, code: str, opening: int, closing: int) -> tuple[str, int, str | None] | None:
    """Find the place for a new line: after the last statement that adds a test case, or else before the one that runs
    or returns the suite.
    """
    statements = list(_unconditional(commentless, code, opening, closing))
    added = [(found[1], start, end) for start, end in statements if (found := _ADDING.match(code, start, end))]
    if added:
        suite, start, end = added[-1]
        rest, line_end, _ = code[end:].partition("\n")
        indent = None if rest.strip() else _indent(text, start)
        return suite, end if indent is None else end + len(rest + line_end), indent
    created = _CREATING.search(code, opening, closing)
    for start, end in statements if created else ():
        if created and start > created.end() and _ENDING.search(code, start, end):
            line = code.rfind("\n", 0, start) + 1
            return (created[1], start, None) if text[line:start].strip() else (created[1], line, text[line:start])
    return None


def _unconditional(commentless: str, code: str, opening: int, closing: int) -> Iterator[tuple[int, int]]:
    """Yield the statements of a body that are inside no block and no `#if`."""
    depth, conditionals, start = 0, 0, opening + 1
    for token in re.compile(r"[{}();]|#+").finditer(code, start, closing):
        if token[0][0] == "#":
            directive = commentless[token.start() : token.end()].lstrip("# \t")
            if directive.startswith("if"):
                conditionals += 1
            elif directive.startswith("endif"):
                conditionals -= 1
        depth += {"{": 1, "(": 1, "}": -1, ")": -1}.get(token[0], 0)
        if not depth and token[0] in ";}":
            first = token.end() - len(code[start : token.end()].lstrip("# \t\r\n"))
            if token[0] == ";" and not conditionals:
                yield first, token.end()
            start = token.end()


def _indent(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]
