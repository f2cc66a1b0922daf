"""Most edits are inside one function's body, and only move the functions below. Those need no parse."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.pipeline.function_list import FunctionInfo
from ocelot_lsp.server.text import common_start, split_lines

# An indented line that cannot open or close a body, a comment or a directive, or join the next line.
_HARMLESS = re.compile(r"([ \t](?:(?!/\*|\*/)[^{}#])*(?<!\\))?")


def moved_functions(functions: Sequence[FunctionInfo], old: str, new: str) -> tuple[FunctionInfo, ...] | None:
    """Return the functions of `new`, given those of `old`. None if it takes a parse to tell."""
    before, after = split_lines(old), split_lines(new)
    above = common_start(before, after)
    below = common_start(before[above:][::-1], after[above:][::-1])
    last, growth = len(before) - below, len(after) - len(before)  # the last line that changed, counting from 1
    edited = next((f for f in functions if f.line <= above and last < f.last_line <= len(before)), None)
    if not (
        edited
        and "{" in (line.rstrip()[-1:] for line in before[edited.line - 1 : above])
        and before[edited.last_line - 1].startswith("}")
        and not re.search(r"(?m)^[ \t]*#[ \t]*(line|\d)", old)
        and not before[above - 1].endswith("\\")
        and all(map(_HARMLESS.fullmatch, (*before[above:last], *after[above : last + growth])))
    ):
        return None

    def moved(line: int) -> int:
        return line + growth if line > last else line

    return tuple(
        replace(f, line=moved(f.line), first_line=moved(f.first_line), last_line=moved(f.last_line)) for f in functions
    )
