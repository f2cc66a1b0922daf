"""Finds where a hand-written Check file builds its suite: new tests go above that function, and get a line in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ocelot_lsp.frontend.c_text import masked

_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\r?\n|[^\n])*", re.MULTILINE)
_ADDING = re.compile(r"suite_add_tcase\s*\(\s*([^,]+?)\s*,")
_CREATING = re.compile(r"(\w+)\s*=\s*suite_create\s*\(")
_ENDING = re.compile(r"return\b|srunner_run")
_GAP = re.compile(r"\s*END_TEST\b;?|")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*")


@dataclass(frozen=True)
class SuiteFunction:
    """Its places are offsets into the file's text."""

    start: int  # above the function and its comment
    suite: str  # the expression
    at: int  # where a statement can be added
    indent: str | None  # None if statements share a line there

    def statement(self, tcase: str, newline: str) -> str:
        adding = f"suite_add_tcase({self.suite}, {tcase}());"
        return f" {adding} " if self.indent is None else f"{self.indent}{adding}{newline}"


def suite_function(text: str, stem: str) -> SuiteFunction | None:
    """Of several, the one whose name has `stem` in it, or else the first."""
    commentless = masked(text)
    code = _DIRECTIVE.sub(lambda directive: "#" * len(directive[0]), commentless)
    found = []
    for after, opening, closing in _bodies(code):
        if place := _place(text, commentless, code, opening, closing):
            found.append((stem.lower() not in code[after:opening].lower(), _above(text, code, after), *place))
    return SuiteFunction(*min(found, key=lambda each: each[:2])[1:]) if found else None


def _bodies(code: str) -> Iterator[tuple[int, int, int]]:
    """For each outermost pair of braces: the end of whatever came before its declaration, and the two braces."""
    depth, after, opening = 0, 0, 0
    for token in re.finditer(r"[{};]|#+", code):
        if token[0] == "{":
            opening, depth = opening if depth else token.start(), depth + 1
        elif token[0] == "}" and depth:
            depth -= 1
            if not depth:
                yield after, opening, token.start()
        if not depth:
            after = token.end()


def _above(text: str, code: str, after: int) -> int:
    after = next(_GAP.finditer(code, after)).end()
    rest, line_end, _ = code[after:].partition("\n")
    start = after + len(rest + line_end) if after and not rest.strip() else after
    return next(_BLANK_LINES.finditer(text, start)).end()


def _place(text: str, commentless: str, code: str, opening: int, closing: int) -> tuple[str, int, str | None] | None:
    """After the last statement that adds a test case, or else before the one that runs or returns the suite."""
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
    """The statements of a body that are inside no block and no `#if`."""
    depth, conditionals, start = 0, 0, opening + 1
    for token in re.compile(r"[{}();]|#+").finditer(code, start, closing):
        if token[0][0] == "#":
            directive = commentless[token.start() : token.end()].lstrip("# \t")
            conditionals += directive.startswith("if") - directive.startswith("endif")
        depth += (token[0] in "{(") - (token[0] in "})")
        if not depth and token[0] in ";}":
            first = token.end() - len(code[start : token.end()].lstrip("# \t\r\n"))
            if token[0] == ";" and not conditionals:
                yield first, token.end()
            start = token.end()


def _indent(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]
